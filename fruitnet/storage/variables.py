"""What a loop's step changes besides models and optimisers: averages, counters and the like."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from ..engine import kinds
from ..engine.reach import Node, Snapshot, reachable
from ..engine.watch import checksum
from .codec import encode

_DATA = (kinds.LIST, kinds.DEQUE, kinds.DICT, kinds.SET, kinds.TOO_LONG)
_VALUES = (kinds.CONSTANT, kinds.TUPLE, kinds.NAMED_TUPLE, *kinds.ARRAYS)


def now_at(node: Node) -> Any:
    """What the way to a node leads to now. A step may have put a new object there."""
    if node.parent is None:
        return node.thing
    return node.parent.kind.read(now_at(node.parent), node.key)


class Variables:
    """The places within a snapshot that hold plain data, apart from those in `excluded`."""

    def __init__(self, snapshot: Snapshot, excluded: list[Node]) -> None:
        owned = _data_within(excluded)
        self._holders = [n for n in snapshot.nodes if n.kind.put and n not in owned]
        self._checksums = {
            node: checksum(node.thing)
            for node in snapshot.nodes
            if type(node.thing) is np.ndarray
            and node.kind is kinds.NUMPY_ARRAY
            and node not in owned
        }
        self._sizes = {node: _size(node.thing) for node in self._holders if node.kind in _DATA}

    def changed(self) -> dict[str, Any]:
        """The value of each that differs from the snapshot, by the way to it."""
        found = {}
        for name, value in self._differences():
            with suppress(TypeError):  # a file cannot hold it
                encode(value)
                found[name] = value
        return found

    def _differences(self) -> Iterator[tuple[str, Any]]:
        for node, before in self._checksums.items():
            if checksum(node.thing) != before:
                yield _way_to(node) + " in place", node.thing
        for node in self._holders:
            with suppress(LookupError, AttributeError, TypeError):  # the way there has gone
                yield from self._differences_in(node, now_at(node))

    def _differences_in(self, node: Node, holder: Any) -> Iterator[tuple[str, Any]]:
        if node.kind in _DATA and _size(holder) != self._sizes[node]:
            content = dict(holder) if isinstance(holder, dict) else list(holder)
            yield _way_to(node) + " in place", content
            return
        keys = [key for key, child in node.children.items() if child.kind in _VALUES]
        if node.kind is kinds.ATTRIBUTES:
            keys += [key for key in holder if key not in node.form]  # type: ignore[operator]
        for key in keys:
            value = node.kind.read(holder, key)
            if key not in node.children or value is not node.children[key].thing:
                yield f"{_way_to(node)}/{key!r}", {"key": key, "value": value}

    def restore(self, saved: dict[str, Any]) -> None:
        """Put back what `changed` gave."""
        nodes = {_way_to(node): node for node in (*self._holders, *self._checksums)}
        for name, value in saved.items():
            if name.endswith(" in place"):
                _refill(now_at(_find(nodes, name.removesuffix(" in place"))), value)
            else:
                node = _find(nodes, name.removesuffix(f"/{value['key']!r}"))
                node.kind.put(now_at(node), value["key"], _like(node, value))  # type: ignore[misc]


def _like(node: Node, saved: dict[str, Any]) -> Any:
    """A saved value, as a named tuple again if one stood there."""
    child = node.children.get(saved["key"])
    if child and child.kind is kinds.NAMED_TUPLE:
        return child.thing._make(saved["value"])
    return saved["value"]


def _find(nodes: dict[str, Node], way: str) -> Node:
    if way not in nodes:
        raise ValueError("The step's variables differ.")
    return nodes[way]


def _data_within(nodes: list[Node]) -> set[Node]:
    """The nodes with their attributes and items, but not what their functions can reach."""
    return reachable(nodes, stop=lambda node: node.kind in (kinds.FUNCTION, kinds.CLASS))


def _way_to(node: Node) -> str:
    return f"{_way_to(node.parent)}/{node.key!r}" if node.parent else ""


def _size(container: Any) -> Any:
    return tuple(container) if isinstance(container, dict | set) else len(container)


def _refill(container: Any, content: Any) -> None:
    if isinstance(container, np.ndarray):
        container[...] = content
        return
    container.clear()
    if isinstance(container, dict | set):
        container.update(content)
    else:
        container.extend(content)
