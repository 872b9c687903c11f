"""Watching the objects that a copy must share with the user: classes, and all their methods reach.

A trace that changed one of those would change the real thing. So if the code might, its first call
runs on real values, as it had to anyway, and is traced only if it has left them all as they were.
"""

import zlib
from typing import Any

import numpy as np

from .._util.arrays import has_tracer
from . import kinds
from .context import NeedsPython
from .reach import Node, Snapshot, is_used_by

_DATA = (kinds.LIST, kinds.DEQUE, kinds.DICT, kinds.SET, kinds.INSTANCE, kinds.NUMPY_ARRAY)
_SETTERS = frozenset({"setattr", "delattr", "__setattr__"})


def may_change_shared(snapshot: Snapshot) -> bool:
    """Whether a change to something shared cannot be ruled out by reading the code."""
    shared = snapshot.shared & snapshot.checked
    if any(node.kind in _DATA and node.key != "__kwdefaults__" for node in shared):
        return True
    if any(node.code and node.code.sets_variables for node in shared):
        return True
    sets_attributes = any(node.code and node.code.sets_attributes for node in snapshot.checked)
    if not sets_attributes and snapshot.names.isdisjoint(_SETTERS):
        return False
    has_attributes = any(node.kind is kinds.ATTRIBUTES and node.children for node in shared)
    return bool(snapshot.used_classes) or snapshot.can_reach_classes or has_attributes


class Watch:
    """Notices a change to any shared object of a snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._shared = snapshot.shared
        self._nodes = [node for node in snapshot.nodes if node in self._shared and node.kind.put]
        self._snapshot = snapshot
        self._checksums: dict[Node, int] = {}

    def with_arrays(self) -> Watch:
        """Also notice a NumPy array that is changed in place."""
        arrays = (node for node in self._shared if node.kind is kinds.NUMPY_ARRAY)
        self._checksums = {node: checksum(node.thing) for node in arrays}
        return self

    def changed(self) -> str | None:
        """The name of something that has changed."""
        for node, before in self._checksums.items():
            if checksum(node.thing) != before:
                return node.name
        for node in self._nodes:
            if node in self._snapshot.checked and node.kind.form(node.thing) != node.form:
                return node.name
        for node, key, _ in self._replacements():
            if is_used_by(self._snapshot.checked, node, key):
                return node.name_of(key)
        return None

    def refuse_tracers(self) -> None:
        """A step that stores what is already there seems to change nothing, yet its trace leaves
        a tracer behind. Take that out again, and refuse the trace."""
        leaks = [(node, key) for node, key, value in self._replacements() if has_tracer(value)]
        for node, key in leaks:
            node.kind.put(node.thing, key, node.children[key].thing)  # type: ignore[misc]
        if leaks:
            raise NeedsPython(f"it changes {leaks[0][0].name_of(leaks[0][1])}")

    def _replacements(self) -> list[tuple[Node, Any, Any]]:
        found = []
        for node in self._nodes:
            if node.kind.form(node.thing) != node.form:
                continue
            for key, child in node.children.items():
                value = node.kind.read(node.thing, key)
                if value is not child.thing and is_used_by(self._shared, node, key):
                    found.append((node, key, value))
        return found


def checksum(array: Any) -> int:
    """A number that changes when a NumPy array does."""
    return zlib.crc32(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
