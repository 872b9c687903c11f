"""Finding the arrays in a model, and putting others in their place.

A model is a graph, not a tree: one array or layer may be reached by several routes. Such tied
weights are listed once here, so they get one gradient and one update.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np

from .._util.arrays import asarray
from ..functions.batching import like

Route = tuple[Any, ...]  # attribute names, keys and positions that lead from the root to an array


class Node:
    """An object whose attributes are searched for arrays. `Layer` is the public face of this."""

    __slots__ = ("__dict__", "__weakref__", "_compiled", "_layout")

    buffers: ClassVar[tuple[str, ...]] = ()
    edits: ClassVar[list[int]] = [0]  # counts changes to any node, so that caches can tell

    def __setattr__(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)
        Node.edits[0] += 1

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)


def is_array(x: Any) -> bool:
    """Whether `x` is an array of numbers, as opposed to a setting."""
    return isinstance(x, jax.Array) or (isinstance(x, np.ndarray) and x.dtype.kind not in "OUSMm")


def children(node: Any) -> Iterable[tuple[Any, Any]] | None:
    """The (key, child) pairs of a layer, dict, list or tuple; None for anything else."""
    if isinstance(node, Node):
        return vars(node).items()
    if isinstance(node, dict):
        return node.items()
    return enumerate(node) if isinstance(node, list | tuple) else None


def walk(node: Any, seen: set[int] | None = None) -> Iterator[Any]:
    """`node` and everything inside it, parents first, each layer once."""
    seen = set() if seen is None else seen
    if isinstance(node, Node):
        if id(node) in seen:
            return
        seen.add(id(node))
    yield node
    for _, child in children(node) or ():
        yield from walk(child, seen)


def follow(node: Any, route: Route) -> Any:
    """What lies at the end of `route`. A None on the way is the answer."""
    for key in route:
        if node is not None:
            node = (vars(node) if isinstance(node, Node) else node)[key]
    return node


def _put(node: Any, route: Route, value: Any) -> Any:
    """Store `value` at the end of `route`: in place, except that tuples must be made anew."""
    if not route:
        return value
    items, key = vars(node) if isinstance(node, Node) else node, route[0]
    child = _put(items[key], route[1:], value)
    if child is not items[key]:
        if isinstance(items, tuple):
            return like(items, (*items[:key], child, *items[key + 1 :]))
        items[key] = child
    return node


class Setting:
    """Anything in a model that is not an array, made comparable and hashable."""

    def __init__(self, value: Any) -> None:
        self.value = value
        try:
            hash(value)
            self.key = type(value), value
        except TypeError:
            self.key = type(value), id(value)

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Setting) and self.key == other.key

    def __repr__(self) -> str:
        return repr(self.value)


class Graph:
    """The distinct arrays of `root`, depth first, and where each one sits.

    `routes[i]` lists the ways to `arrays[i]`, and `homes[i]` the nearest layer on each, with the
    way from there. `outline` is a hashable description of all the rest, for `rebuild`.
    """

    def __init__(self, root: Any) -> None:
        self.root = root
        self.arrays: list[Any] = []
        self.trainable: list[bool] = []
        self.routes: list[list[Route]] = []
        self.homes: list[list[tuple[Any, Route]]] = []
        self._numbers: dict[int, int] = {}
        self._layers: dict[int, int] = {}
        self.outline = self._visit(root, (), root, 0, True)

    def _visit(self, node: Any, route: Route, home: Any, depth: int, trainable: bool) -> Any:
        if isinstance(node, Node):
            if id(node) in self._layers:
                return "same layer", self._layers[id(node)]
            self._layers[id(node)] = len(self._layers)
            home, depth = node, len(route)
        elif is_array(node):
            number = self._numbers.setdefault(id(node), len(self.arrays))
            if number == len(self.arrays):
                self.arrays.append(node)
                self.trainable.append(trainable and is_float(node.dtype))
                self.routes.append([])
                self.homes.append([])
            self.routes[number].append(route)
            self.homes[number].append((home, route[depth:]))
            return "array", number
        if (pairs := children(node)) is None:
            return "setting", Setting(node)
        buffers = node.buffers if node is home and isinstance(node, Node) else ()
        return type(node), tuple(
            (key, self._visit(child, (*route, key), home, depth, trainable and key not in buffers))
            for key, child in pairs
        )

    @property
    def parameters(self) -> list[int]:
        """The positions of the trainable arrays."""
        return [i for i, trainable in enumerate(self.trainable) if trainable]

    def read(self) -> list[Any]:
        """What now sits where the arrays were found."""
        return [follow(self.root, routes[0]) for routes in self.routes]

    def write(self, arrays: Sequence[Any]) -> None:
        """Put `arrays` into the live model, in place of those found."""
        for routes, array in zip(self.routes, arrays, strict=True):
            for route in routes:
                self.root = _put(self.root, route, array)
        Node.edits[0] += 1

    def store(self, arrays: Sequence[Any]) -> None:
        """Like `write`, but an untrained NumPy array that has not changed stays the user's own."""
        found = zip(self.arrays, arrays, self.trainable, strict=True)
        self.write(
            [old if not trained and _unchanged(old, new) else new for old, new, trained in found]
        )

    @contextmanager
    def holding(self, arrays: Sequence[Any]) -> Iterator[None]:
        """Let the live model hold `arrays` for a while."""
        before = self.read()
        try:
            self.write(arrays)
            yield
        finally:
            self.write(before)


def _unchanged(old: Any, new: Any) -> bool:
    return isinstance(old, np.ndarray) and np.array_equal(asarray(old), new)


def is_float(dtype: np.dtype) -> bool:
    """Whether arrays of this type can be trained."""
    return getattr(dtype, "kind", "") == "f" or dtype == jnp.bfloat16


def rebuild(outline: Any, values: Sequence[Any], layers: list[Node] | None = None) -> Any:
    """A new model with the given outline, and `values` for its arrays. Ties are kept."""
    layers = [] if layers is None else layers
    kind, content = outline
    if kind == "array":
        return values[content]
    if kind == "setting":
        return content.value
    if kind == "same layer":
        return layers[content]
    if issubclass(kind, Node):
        layers.append(layer := object.__new__(kind))
        vars(layer).update({key: rebuild(child, values, layers) for key, child in content})
        return layer
    items = {key: rebuild(child, values, layers) for key, child in content}
    if issubclass(kind, dict):
        return items
    return getattr(kind, "_make", kind)(items.values())
