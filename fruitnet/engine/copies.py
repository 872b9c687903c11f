"""A private copy of all that a function can reach, with tracers in place of its arrays.

The engine traces this copy. Whatever the function does to lists, variables and attributes is thus
done to the copy: nothing of the user's needs to be put back, and other threads see no tracer.
"""

import builtins
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

from . import kinds
from .reach import Node, Snapshot
from .tripwire import Tripwire, TripwireFunction

Change = tuple[Node, Any, Any]  # a container, a key, and what now stands there


class Copy:
    """`things[n]` is the copy of node n. `arrays` gives what to put for each array's node."""

    def __init__(self, snapshot: Snapshot, arrays: dict[Node, Any]) -> None:
        self.snapshot = snapshot
        self._made: dict[Node, Any] = dict(arrays)
        self._made |= {node: TripwireFunction(str(node.problem)) for node in snapshot.avoidable}
        self.things = [self._copy_of(node) for node in snapshot.nodes]
        for node in snapshot.nodes:
            if self.is_private(node):
                self.fill(node)

    def is_private(self, node: Node) -> bool:
        """Whether the node is a copy that can change. Globals are copied name by name."""
        if node.kind is kinds.NAMESPACE:
            return True
        return node.kind.put is not None and node not in self.snapshot.shared

    def _copy_of(self, node: Node) -> Any:
        if node not in self._made:
            is_shared = node in self.snapshot.shared and node.kind is not kinds.NAMESPACE
            self._made[node] = node.thing if is_shared else self._make(node)
        return self._made[node]

    def _make(self, node: Node) -> Any:
        """An object that cannot change, whole; or one that can, still empty."""
        thing, kind = node.thing, node.kind

        def part(key: Any) -> Any:
            return self._copy_of(node.children[key])

        if kind in (kinds.TUPLE, kinds.NAMED_TUPLE):
            return tuple.__new__(type(thing), map(part, range(len(thing))))
        if kind is kinds.METHOD:
            return MethodType(part("__func__"), part("__self__"))
        if kind is kinds.PARTIAL:
            made = type(thing)(abs)
            made.__setstate__((part("func"), part("args"), part("keywords"), None))
            return made
        if kind is kinds.FUNCTION:
            namespace = part("__globals__") if node.code else thing.__globals__
            made = FunctionType(
                thing.__code__, namespace, thing.__name__, None, part("__closure__")
            )
            made.__qualname__ = thing.__qualname__
            return made
        if kind is kinds.NAMESPACE:
            return {"__builtins__": builtins, "__name__": thing.get("__name__", "__main__")}
        if kind is kinds.CELL:
            return CellType()
        if kind is kinds.MODULE:
            return ModuleType(thing.__name__)
        if kind is kinds.INSTANCE:
            return kinds.blank(type(thing))
        if kind is kinds.ATTRIBUTES:
            return vars(self._copy_of(node.parent))  # type: ignore[arg-type]
        return kinds.empty_like(thing)

    def fill(self, node: Node) -> None:
        """Give the copy of a node the copies of its children, in place of whatever it holds."""
        copy, kind = self.things[node.number], node.kind
        children = {key: self.things[child.number] for key, child in node.children.items()}
        if kind in (kinds.LIST, kinds.DEQUE):
            copy.clear()
            copy.extend(children.values())
            return
        if kind is kinds.SET:
            copy.clear()
            copy.update(node.form)
            return
        if kind is kinds.ATTRIBUTES:
            children = {
                name: children[name] if name in children else _stand_in(name, value)
                for name, value in list(node.thing.items())
            }
        if kind is kinds.INSTANCE:
            children = {name: _stand_in(name, None) for name in kinds.slots(type(copy))} | children
        if kind in (kinds.DICT, kinds.ATTRIBUTES):
            copy.clear()
        for key, child in children.items():
            is_fixed = kind in (kinds.FUNCTION, kinds.INSTANCE) and key in _FIXED
            if child is not kinds.MISSING and not is_fixed:
                kind.put(copy, key, child)  # type: ignore[misc]

    def changes(self) -> list[Change]:
        """Each (node, key, value) at which the copy now holds another object than it was given.

        The key is None if a container has gained or lost entries.
        """
        found: list[Change] = []
        for node in filter(self.is_private, self.snapshot.nodes):
            copy = self.things[node.number]
            if node.kind.form(copy) != node.form:
                found.append((node, None, copy))
                continue
            for key, child in node.children.items():
                value = node.kind.read(copy, key)
                if value is not self.things[child.number] and not _is_same_constant(child, value):
                    found.append((node, key, value))
        return found


_FIXED = ("__closure__", "__globals__", "__dict__", "__class__")  # set when an object is made


def _stand_in(name: str, value: Any) -> Any:
    """What to put for an attribute that no code seemed to mention, in case some does after all."""
    is_special = name.startswith("__")
    return value if is_special else Tripwire(f"a library reads .{name}, which the code never names")


def _is_same_constant(node: Node, value: Any) -> bool:
    if node.kind is not kinds.CONSTANT or kinds.kind_of(value) is not kinds.CONSTANT:
        return False
    return node.kind.form(value) == node.form
