"""fruitnet's side: what each layer needs from PyTorch, and how to turn that into its own arrays."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from jax import Array

from ..._util.arrays import is_array, is_float
from ...layers import Conv, ConvTranspose, GRUCell, GRUv3Cell, Layer, MultiHeadAttention, WeightNorm
from ...layers.cells import Cell
from ...layers.containers import Named
from ...layers.graph import Route, children
from .modules import PROJECTIONS

type Arrays = dict[str, np.ndarray]

# PyTorch's name for each of fruitnet's attributes.
_ROLES = {
    "weight": "weight",
    "scale": "weight",
    "bias": "bias",
    "mean": "running_mean",
    "variance": "running_var",
}


@dataclass
class Slot:
    """A layer, or a lone array of one, that one of PyTorch's modules fills."""

    layer: Layer
    name: str  # the path of attributes and positions that leads to it
    shapes: dict[str, tuple[int, ...]]  # of the module's arrays, by their role
    convert: Callable[[Arrays], dict[Route, np.ndarray]]  # to the layer's, by their place in it

    def __str__(self) -> str:
        where = f" at {self.name}" if self.name else ""
        return f"{self.layer.summary()}{where}"


def walk(
    node: object, route: Route = (), parents: tuple[int, ...] = ()
) -> Iterator[tuple[Route, object]]:
    """Everything in a model, in the order of its making. A shared layer comes at each use."""
    if id(node) in parents:
        return
    yield route, node
    for key, child in _children(node):
        is_list_of_layers = key == "layers" and isinstance(child, tuple | Named)
        # PyTorch calls a chain's first layer "0", and not "layers.0".
        child_route = route if is_list_of_layers else (*route, key)
        yield from walk(child, child_route, (*parents, id(node)))


def _children(node: object) -> list[tuple[Any, Any]]:
    found = children(node)
    return [] if found is None else list(found)


def slots_of(model: Layer, repeats: bool) -> list[Slot]:
    """`repeats` says whether a shared layer has slots at each use, or only at its first."""
    slots = []
    seen = set()
    for route, node in walk(model):
        if isinstance(node, Layer) and (repeats or id(node) not in seen):
            seen.add(id(node))
            slots += _slots(node, route)
    return slots


def has_only_builtin_attention(model: Layer) -> bool:
    """Whether it has a `MultiHeadAttention`, and no layer of its own is named like a projection."""
    layers = [node for _, node in walk(model) if isinstance(node, Layer)]
    others = [layer for layer in layers if not isinstance(layer, MultiHeadAttention)]
    has_own = any(vars(layer).keys() & PROJECTIONS.keys() for layer in others)
    return len(others) < len(layers) and not has_own


def _slots(layer: Layer, route: Route) -> list[Slot]:
    """A slot for the layer's usual arrays, and one for each other array of its own."""
    name = _dotted(route)
    if isinstance(layer, GRUv3Cell | WeightNorm):
        raise TypeError(
            f"PyTorch has no layer that computes what {type(layer).__name__} does. Use GRU in "
            "place of GRUv3, and remove weight norms on both sides first."
        )
    if isinstance(layer, Cell):
        return [_cell(layer, name)]
    if isinstance(layer, Conv | ConvTranspose):
        return [_convolution(layer, name)]
    own = dict(_own_arrays(layer))
    roles = {_ROLES[path[0]]: path for path in own if len(path) == 1 and path[0] in _ROLES}
    slots = [_as_they_are(layer, name, roles, own)] if roles else []
    for path in own:
        if path not in roles.values():
            slots.append(_as_they_are(layer, _dotted(route + path), {"weight": path}, own))
    return slots


def _dotted(route: Route) -> str:
    return ".".join(map(str, route))


def _own_arrays(node: object, path: Route = ()) -> Iterator[tuple[Route, Array]]:
    """A layer's arrays of floats, but not those of the layers in it."""
    for key, child in _children(node):
        if is_array(child) and is_float(child.dtype):
            yield (*path, key), child
        elif not isinstance(child, Layer):
            yield from _own_arrays(child, (*path, key))


def _as_they_are(layer: Layer, name: str, roles: dict[str, Route], own: dict[Route, Array]) -> Slot:
    """Dense, normalising and embedding layers keep their arrays as PyTorch does."""

    def convert(arrays: Arrays) -> dict[Route, np.ndarray]:
        return {path: arrays[role] for role, path in roles.items()}

    return Slot(layer, name, {role: own[path].shape for role, path in roles.items()}, convert)


def _convolution(layer: Conv | ConvTranspose, name: str) -> Slot:
    """PyTorch has the two axes of channels first and the other way round, and never flips."""
    *window, second, first = layer.weight.shape
    shapes = {"weight": (first, second, *window)}
    if layer.bias is not None:
        shapes["bias"] = layer.bias.shape

    def convert(arrays: Arrays) -> dict[Route, np.ndarray]:
        weight = np.moveaxis(arrays["weight"], (0, 1), (-1, -2))
        if isinstance(layer, ConvTranspose) or layer.flips:
            weight = np.flip(weight, tuple(range(len(window))))
        return {(role,): array for role, array in (arrays | {"weight": weight}).items()}

    return Slot(layer, name, shapes, convert)


def _cell(cell: Cell, name: str) -> Slot:
    """The gates are in the same order. PyTorch has two biases, of which only the sum matters."""
    shapes = {"weight_ih": cell.Wi.shape, "weight_hh": cell.Wh.shape}
    if cell.bias is not None:
        shapes |= {"bias_ih": cell.bias.shape, "bias_hh": cell.bias.shape}

    def convert(arrays: Arrays) -> dict[Route, np.ndarray]:
        own: dict[Route, np.ndarray] = {("Wi",): arrays["weight_ih"], ("Wh",): arrays["weight_hh"]}
        if cell.bias is None:
            return own
        if isinstance(cell, GRUCell):  # its reset gate scales the second bias, so they stay apart
            return own | {("bias",): arrays["bias_ih"], ("recurrent_bias",): arrays["bias_hh"]}
        return own | {("bias",): arrays["bias_ih"].astype(float) + arrays["bias_hh"]}

    return Slot(cell, name, shapes, convert)
