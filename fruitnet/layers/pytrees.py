"""Copies of a model that hold other values, such as gradients, and how JAX sees a model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import jax

from .._util.arrays import is_array
from .drafts import Node
from .graph import FROZEN, LEAVES, Graph, Route, children, follow

Routes = tuple[tuple[Route, ...], ...]  # for each leaf, all the routes to it


class _Setting:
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
        return isinstance(other, _Setting) and self.key == other.key

    def __repr__(self) -> str:
        return repr(self.value)


@dataclass(frozen=True)
class _Structure:
    """All of a model but its leaves. The whole graph is flattened at its root, to keep ties."""

    outline: Any
    routes: Routes = field(compare=False, repr=False)


def _structure(model: Any, routes: Routes) -> _Structure:
    leaves = {route: number for number, tied in enumerate(routes) for route in tied}
    layers: dict[int, int] = {}

    def outline(node: Any, route: Route) -> Any:
        if route in leaves:
            return "leaf", leaves[route]
        if id(node) in layers:
            return "same layer", layers[id(node)]
        pairs = children(node)
        if pairs is None:
            return "setting", _Setting(node)
        if isinstance(node, Node):
            layers[id(node)] = len(layers)
            if FROZEN in vars(node):
                pairs = [*pairs, (FROZEN, True)]
        return type(node), tuple((key, outline(child, (*route, key))) for key, child in pairs)

    return _Structure(outline(model, ()), routes)


def _build(outline: Any, leaves: Sequence[Any], layers: list[Node]) -> Any:
    kind, content = outline
    if kind == "leaf":
        return leaves[content]
    if kind == "setting":
        return content.value
    if kind == "same layer":
        return layers[content]
    if issubclass(kind, Node):
        layer = object.__new__(kind)
        layers.append(layer)
        vars(layer).update({key: _build(child, leaves, layers) for key, child in content})
        return layer
    items = {key: _build(child, leaves, layers) for key, child in content}
    if issubclass(kind, dict):
        return items
    return getattr(kind, "_make", kind)(items.values())


def _unflatten(structure: _Structure, values: Any) -> Any:
    leaves = list(values)
    seen = set()
    for position, leaf in enumerate(leaves):
        if id(leaf) in seen and is_array(leaf):
            leaves[position] = leaf.copy()  # one array given twice must not look like a tie
        seen.add(id(leaf))
    model = _build(structure.outline, leaves, [])
    if isinstance(model, Node) and not all(map(is_array, leaves)):
        vars(model)[LEAVES] = structure.routes  # None, an axis or a label looks like a setting
    return model


def _flatten(layer: Node) -> tuple[list[Any], _Structure]:
    routes = vars(layer).get(LEAVES) or tuple(map(tuple, Graph(layer).routes))
    return [follow(layer, tied[0]) for tied in routes], _structure(layer, routes)


def _flatten_with_keys(layer: Node) -> tuple[list[tuple[Any, Any]], _Structure]:
    leaves, structure = _flatten(layer)
    names = (".".join(map(str, tied[0])) for tied in structure.routes)
    return list(zip(map(jax.tree_util.GetAttrKey, names), leaves, strict=True)), structure


def register_pytree(cls: type) -> None:
    """Let `jax.jit`, `jax.grad` and `jax.vmap` take layers of this class."""
    jax.tree_util.register_pytree_with_keys(cls, _flatten_with_keys, _unflatten, _flatten)


def mirror(graph: Graph, values: Sequence[Any]) -> Any:
    """A copy of the graph's model that holds `values` in place of its arrays. Ties are kept."""
    return _unflatten(_structure(graph.root, tuple(map(tuple, graph.routes))), values)
