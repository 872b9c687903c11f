"""A loop that is split over several devices, and perhaps over several hosts."""

import json
import zlib
from collections.abc import Callable, Sequence
from typing import Any, Literal

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from . import kinds
from .randomness import rewind, state_of
from .reach import Snapshot

DeviceChoice = Literal["all"] | int | Sequence[Any] | None

_MESSAGE_BYTES = 16384  # all hosts must send equally many; a generator's state takes about 200


class Devices:
    """The devices of a data-parallel run. Each holds all the weights and a share of each batch.

    XLA works out what they must exchange, so any loss computes what it would on one device.
    """

    def __init__(self, choice: DeviceChoice) -> None:
        chosen: Any = jax.devices()
        if isinstance(choice, int) and 1 <= choice <= len(chosen):
            chosen = chosen[:choice]
        elif isinstance(choice, Sequence) and choice and all(d in chosen for d in choice):
            chosen = list(choice)
        elif choice != "all":
            raise ValueError(
                f'devices takes "all", a count from 1 to {len(chosen)}, or a list from '
                f"jax.devices(), not {choice!r}."
            )
        self.mesh = Mesh(np.array(chosen), "samples")
        self.everywhere = NamedSharding(self.mesh, PartitionSpec())
        hosts = {device.process_index for device in chosen}
        self.spans_hosts = hosts != {jax.process_index()}
        if self.spans_hosts and len(hosts) < jax.process_count():
            raise ValueError('Every process must take part: use devices="all".')
        self.leads = jax.process_index() == min(hosts)  # only one process writes and shows progress

    def split(self, read: Callable[[np.ndarray], Any], count: int, axis: int) -> jax.Array:
        """An array with `count` samples on `axis`, of which each device reads only its own.

        The last sample is repeated until the shares are equal; the step drops those copies.
        """
        share = -(-count // self.mesh.size)
        positions = np.minimum(np.arange(share * self.mesh.size), count - 1).reshape(-1, share)
        pieces = [
            jax.device_put(read(own), device)
            for device, own in zip(self.mesh.devices, positions, strict=True)
            if device.process_index == jax.process_index()
        ]
        shape = (*pieces[0].shape[:axis], positions.size, *pieces[0].shape[axis + 1 :])
        sharding = NamedSharding(self.mesh, PartitionSpec(*[None] * axis, "samples"))
        return jax.make_array_from_single_device_arrays(shape, sharding, pieces)

    def spread(self, tree: Any) -> Any:
        """A copy of each array on every device."""

        def copies(x: Any) -> jax.Array:
            pieces = [jax.device_put(x, device) for device in self.mesh.local_devices]
            return jax.make_array_from_single_device_arrays(np.shape(x), self.everywhere, pieces)

        return jax.tree.map(copies, tree)

    def collect(self, tree: Any) -> Any:
        """The reverse of `spread`: ordinary arrays, which one process can use on its own."""
        return jax.tree.map(lambda x: x.addressable_data(0), tree)

    def agree(self, step: Callable[..., Any], generators: list[Any], facts: list[Any]) -> None:
        """Give each host the first one's arrays and random state, and check that `facts` match."""
        snapshot = Snapshot((step,))
        arrays = [node for node in snapshot.nodes if node.kind is kinds.JAX_ARRAY]
        facts = [*facts, [node.thing.size for node in arrays]]
        digest = zlib.crc32(b"".join(np.asarray(fact).tobytes() for fact in facts))
        if len(set(multihost_utils.process_allgather(np.uint32(digest)).tolist())) > 1:
            raise ValueError(
                "The processes differ in their data, model or checkpoint. Run the same script in "
                "each, call fn.seed before splitting the data, and keep files where all see them."
            )
        text = json.dumps([state_of(g) for g in generators], default=np.ndarray.tolist)
        message = np.frombuffer(text.encode().ljust(_MESSAGE_BYTES), np.uint8).view(np.uint32)
        ours = [node.thing for node in arrays]
        theirs, message = multihost_utils.broadcast_one_to_all((ours, message))
        for generator, state in zip(generators, json.loads(message.tobytes()), strict=True):
            rewind(generator, state)
        pairs = zip(ours, theirs, strict=True)
        snapshot.replace_arrays({id(a): jax.device_put(b.astype(a.dtype)) for a, b in pairs})
