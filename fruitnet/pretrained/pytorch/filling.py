"""`from_pytorch`: read the modules, pair them with the layers, convert them and put them in."""

from collections.abc import Mapping, Sequence

import jax.numpy as jnp
import numpy as np
from jax import Array

from ...layers import GRUCell, Layer
from ...layers.graph import Place, Route
from .flattening import channels_flattened, pixel_by_pixel
from .modules import Weights, gather, is_in_declared_order, read_arrays
from .pairing import as_listed, pair_by_shape, pair_in_turn
from .slots import Slot, has_only_builtin_attention, slots_of


def from_pytorch[M: Layer](
    model: M,
    weights: Weights,
    *,
    order: Sequence[str] | None = None,
    flattened: Mapping[str, int] | None = None,
) -> M:
    """Fill `model` with the weights of a PyTorch module of the same shape, and return it.

    `weights` is a safetensors file, or a dict of arrays such as `module.state_dict()`. Each layer
    takes the module of its own name, or else the next one that has its shapes. If anything does
    not fit or is unclear, that is an error, and the model stays as it was.

    order: the modules' names, in the order of the model's layers. Any others are left out.
    flattened: for each module that reads a flattened image, that image's channels. It is needed
        only where a `Chain` does not show them.

    >>> weights = {"0.weight": np.array([[1.0, 2.0]]), "0.bias": np.array([10.0])}
    >>> fn.pretrained.from_pytorch(fn.Chain(fn.Dense(2, 1)), weights)([1, 1]).tolist()
    [13.0]
    """
    if not isinstance(model, Layer):
        raise TypeError(
            f"The model comes first, as a fruitnet layer; got a {type(model).__name__}."
        )
    arrays = read_arrays(weights)
    modules = gather(arrays, has_only_builtin_attention(model))
    if order is not None:
        modules = as_listed(modules, order)
    slots = slots_of(model, repeats=True)  # a state_dict has a shared module at each use
    if len(slots) != len(modules):
        slots = slots_of(model, repeats=False)
    if order is None:
        pairs = pair_by_shape(slots, modules, is_in_declared_order(list(arrays)))
    else:
        pairs = pair_in_turn(slots, modules)
    channels = channels_flattened(model, pairs, {} if flattened is None else flattened)

    changes = []
    for slot, module in pairs:
        own = {role: named.array for role, named in module.arrays.items()}
        if id(slot.layer) in channels:
            own = pixel_by_pixel(slot.layer, own, channels[id(slot.layer)])
        changes += [(slot, route, array) for route, array in slot.convert(own).items()]
    _put_in(changes)
    return model


def _put_in(changes: list[tuple[Slot, Route, np.ndarray]]) -> None:
    """Write the arrays into the model, once all have been checked.

    Each takes the type of the one that it replaces, and tied weights stay tied.
    """
    replacements: dict[int, Array] = {}
    replaced: list[tuple[Place, Array]] = []
    added: list[tuple[Layer, str, Array]] = []
    for slot, route, values in changes:
        attribute = route[0]
        if isinstance(slot.layer, GRUCell) and attribute not in vars(slot.layer):
            # This is PyTorch's second bias, which Flux's GRU lacks.
            added.append((slot.layer, attribute, jnp.asarray(values, slot.layer.Wh.dtype)))
            continue
        place = Place(slot.layer, route)
        old = place.read()
        new = jnp.asarray(np.array(values, old.dtype))
        tied = replacements.setdefault(id(old), new)
        if tied is not new and not np.array_equal(tied, new):
            raise ValueError(f"{slot} shares an array with another layer, but PyTorch's differ.")
        replaced.append((place, tied))
    for place, array in replaced:
        place.write(array)
    for layer, name, array in added:
        setattr(layer, name, array)
