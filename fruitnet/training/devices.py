"""Where the work runs: on the CPU, on a GPU, or split over several devices and hosts."""

import json
import sys
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from .._util.arrays import asarray
from ..engine.randomness import rewind, state_of
from ..layers.graph import Graph, rebuild

DeviceChoice = Literal["all"] | int | Sequence[Any] | None


def gpu(model: Any) -> Any:
    """A copy of a model, or of some arrays, on the first GPU; without a GPU, the model itself.

    You seldom need it, since everything is on the GPU already when JAX sees one.
    """
    return _moved(model, device) if (device := _first_gpu()) else model


def cpu(model: Any) -> Any:
    """A copy of a model, or of some arrays, in main memory. It then computes on the CPU.

    >>> fn.cpu(fn.Dense(2, 3)).weight.device.platform
    'cpu'
    """
    return _moved(model, jax.local_devices(backend="cpu")[0])


@cache
def _first_gpu() -> Any:
    if jax.default_backend() != "cpu":
        return jax.local_devices()[0]
    print("fruitnet: JAX sees no GPU, so everything stays on the CPU.", file=sys.stderr)
    return None


def _moved(model: Any, device: Any) -> Any:
    graph = Graph(model)
    return rebuild(graph.outline, [jax.device_put(asarray(a), device) for a in graph.arrays])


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

    def agree(self, carry: Any, generators: list[Any], facts: Any) -> Any:
        """Give every host the first one's weights, state and chance; check that `facts` match."""
        digest = zlib.crc32(b"".join(np.asarray(fact).tobytes() for fact in facts))
        if len(set(multihost_utils.process_allgather(np.uint32(digest)).tolist())) > 1:
            raise ValueError(
                "The processes differ in their data, model or checkpoint. Run the same script in "
                "each, call fn.seed before splitting the data, and keep files where all see them."
            )
        text = json.dumps([state_of(g) for g in generators], default=np.ndarray.tolist)
        message = np.frombuffer(text.encode().ljust(16384), np.uint8).view(np.uint32)
        carry, message = multihost_utils.broadcast_one_to_all((carry, message))
        for generator, state in zip(generators, json.loads(message.tobytes()), strict=True):
            rewind(generator, state)
        return jax.device_put(carry)
