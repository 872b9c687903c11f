"""Finding the arrays in a model, and putting others in their place.

A model is a graph, not a tree: one array or layer may be reached by several routes. Such tied
weights are listed once here, so they get one gradient and one update.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from .._util.arrays import is_array, is_float
from .._util.fields import tuple_like
from .drafts import Node

Route = tuple[Any, ...]  # the attribute names, keys and positions that lead to something

# fruitnet's own notes on a layer. They are no part of the model, and are not saved.
FROZEN = "_is_frozen"
LEAVES = "_leaf_routes"


def attributes(layer: Node) -> dict[str, Any]:
    """A layer's own attributes."""
    return {name: value for name, value in vars(layer).items() if name not in (FROZEN, LEAVES)}


def children(node: Any) -> Iterable[tuple[Any, Any]] | None:
    """The (key, child) pairs of a layer, dict, list or tuple; None for anything else."""
    if isinstance(node, Node):
        return attributes(node).items()
    if isinstance(node, dict):
        return node.items()
    if isinstance(node, list | tuple):
        return enumerate(node)
    return None


def layers_in(model: Any, skip_buffers: bool = False) -> list[Any]:
    """Every layer of a model, parents first, each once."""
    found: dict[int, Node] = {}

    def visit(node: Any) -> None:
        if id(node) in found:
            return
        if isinstance(node, Node):
            found[id(node)] = node
        for key, child in children(node) or ():
            if not (skip_buffers and _is_buffer(node, key)):
                visit(child)

    visit(model)
    return list(found.values())


def outermost_layers(value: Any) -> list[Any]:
    """The layers in `value` that lie in no other layer."""
    if isinstance(value, Node):
        return [value]
    return [layer for _, child in children(value) or () for layer in outermost_layers(child)]


def _is_buffer(node: Any, key: Any) -> bool:
    return isinstance(node, Node) and key in getattr(node, "buffers", ())


def follow(node: Any, route: Route) -> Any:
    """What lies at the end of `route`. A None on the way is the answer."""
    for key in route:
        if node is None:
            break
        node = vars(node)[key] if isinstance(node, Node) else node[key]
    return node


def _put(node: Any, route: Route, value: Any) -> Any:
    """Store `value` at the end of `route`: in place, except that tuples must be made anew."""
    if not route:
        return value
    items = vars(node) if isinstance(node, Node) else node
    key = route[0]
    child = _put(items[key], route[1:], value)
    if child is items[key]:
        return node
    if isinstance(items, tuple):
        return tuple_like(items, (*items[:key], child, *items[key + 1 :]))
    items[key] = child
    return node


class Place(NamedTuple):
    """Where an array sits: in the nearest layer or, if there is none, in the whole model."""

    owner: Any
    route: Route

    def read(self) -> Any:
        return follow(self.owner, self.route)

    def write(self, value: Any) -> None:
        _put(self.owner, self.route, value)


class Graph:
    """The distinct arrays of `root`, depth first.

    For `arrays[i]`, `trainable[i]` says whether it is a parameter, `routes[i]` lists the routes to
    it from the root, and `places[i]` lists the places at their ends.
    """

    def __init__(self, root: Any) -> None:
        self.root = root
        self.arrays: list[Any] = []
        self.trainable: list[bool] = []
        self.routes: list[list[Route]] = []
        self.places: list[list[Place]] = []
        self.layers: list[Any] = []
        self._trained_layers = set(map(id, layers_in(root, skip_buffers=True)))
        self._seen_layers: set[int] = set()
        self._parameters: dict[int, int] = {}  # each one's position, by its identity
        self._visit(root, (), Place(root, ()), True)

    def _visit(self, node: Any, route: Route, place: Place, is_trained: bool) -> None:
        if is_array(node):
            self._add(node, route, place, is_trained and is_float(node.dtype))
            return
        if isinstance(node, Node):
            if id(node) in self._seen_layers:
                return
            self._seen_layers.add(id(node))
            self.layers.append(node)
            place = Place(node, ())
            is_trained = id(node) in self._trained_layers
        for key, child in children(node) or ():
            inner = Place(place.owner, (*place.route, key))
            self._visit(child, (*route, key), inner, is_trained and not _is_buffer(node, key))

    def _add(self, array: Any, route: Route, place: Place, is_parameter: bool) -> None:
        position = len(self.arrays)
        if is_parameter:  # only parameters are tied; a buffer that starts as one goes its own way
            position = self._parameters.setdefault(id(array), position)
        if position == len(self.arrays):
            self.arrays.append(array)
            self.trainable.append(is_parameter)
            self.routes.append([])
            self.places.append([])
        self.routes[position].append(route)
        self.places[position].append(place)

    @property
    def parameters(self) -> list[int]:
        """The positions of the trainable arrays."""
        return [i for i, trainable in enumerate(self.trainable) if trainable]

    def write(self, position: int, array: Any) -> None:
        """Put another array wherever the model had `arrays[position]`."""
        for place in self.places[position]:
            place.write(array)

    def write_all(self, arrays: Sequence[Any]) -> None:
        for position, array in enumerate(arrays):
            self.write(position, array)

    def has_changed(self) -> bool:
        """Whether another array has been put in the place of any."""
        pairs = zip(self.places, self.arrays, strict=True)
        return any(_now_at(places[0]) is not array for places, array in pairs)

    @contextmanager
    def holding(self, arrays: Sequence[Any]) -> Iterator[None]:
        """Let the model hold `arrays` for a while. One that it replaces stays replaced."""
        try:
            self.write_all(arrays)
            yield
        finally:
            for places, lent, own in zip(self.places, arrays, self.arrays, strict=True):
                for place in places:
                    if _now_at(place) is lent:
                        place.write(own)


def _now_at(place: Place) -> Any:
    try:
        return place.read()
    except LookupError:  # the loss has shortened a list
        return None
