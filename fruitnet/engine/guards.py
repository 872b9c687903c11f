"""The quick way to tell that a function still reaches just what a snapshot once found.

Taking a snapshot costs several microseconds an object. But once the ways to all the objects are
known, checking them takes a few lines each, and a guard is those lines, written out as a function:

    def check(n0):
        n1 = n0[0]
        if type(n1) is not c0 or n1.__code__ is not c1 and n1.__code__ != c1: return None
        ...
        return [n0, n1, ...]

A guard holds none of the user's arrays or models.
"""

import operator
from collections.abc import Callable
from functools import lru_cache
from types import CodeType
from typing import Any

from . import kinds
from .reach import Node, Snapshot

Namer = Callable[[Any], str]  # gives the name by which a guard's source can refer to an object


class GuardSource:
    """The lines that check a snapshot. After them, `n7` is the object that stands at node 7."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._constants: dict[str, Any] = {"GONE": (LookupError, ValueError, AttributeError)}
        self._lines = [f"if len(n0) != {len(snapshot.nodes[0].thing)}: return None"]
        variables = ["n0"]
        for node in snapshot.nodes[1:]:
            if _cannot_differ(node, snapshot):
                variables.append("None")
                continue
            variables.append(f"n{node.number}")
            self._lines.append(f"n{node.number} = {_reading(node.parent, node.key, self.name)}")
            self._give_up_if(_difference(node, self.name))
        for node in snapshot.nodes:  # further ways to an object must still lead to that one
            for key, child in node.children.items():
                if child.parent is not node or child.key != key:
                    self._give_up_if(f"{_reading(node, key, self.name)} is not n{child.number}")
        for group in _lookalikes(snapshot):  # and two objects must not have become one
            identities = ", ".join(f"id(n{node.number})" for node in group)
            self._give_up_if(f"len({{{identities}}}) != {len(group)}")
        self.things = f"[{', '.join(variables)}]"

    def name(self, constant: Any) -> str:
        """The name by which the source can refer to an object."""
        name = f"c{len(self._constants)}"
        self._constants[name] = constant
        return name

    def _give_up_if(self, condition: str | None) -> None:
        if condition:
            self._lines.append(f"if {condition}: return None")

    def function(self, result: str) -> Callable[[tuple[Any, ...]], Any]:
        """A function of other roots. It gives `result`, or None if anything has changed."""
        body = "".join(f"        {line}\n" for line in self._lines)
        source = (
            f"def check(n0):\n    try:\n{body}    except GONE: return None\n    return {result}"
        )
        namespace = dict(self._constants)
        exec(_compiled(source), namespace)
        return namespace["check"]


def _cannot_differ(node: Node, snapshot: Snapshot) -> bool:
    """Whether checking a node's parent has settled the node too."""
    parent_kind = node.parent and node.parent.kind
    if parent_kind is kinds.CLASS:
        return node.kind is kinds.CONSTANT and isinstance(node.key, int)  # a library's base class
    if parent_kind is not kinds.FUNCTION:
        return False
    is_unread = node.kind is kinds.ATTRIBUTES and not node.children and not snapshot.reflects
    return is_unread or (node.thing is None and node.key == "__closure__")


def _lookalikes(snapshot: Snapshot) -> list[list[Node]]:
    """Groups of distinct objects that their checks alone would not tell apart."""
    groups: dict[Any, list[Node]] = {}
    for node in snapshot.nodes:
        if node.has_identity and node.kind is not kinds.ATTRIBUTES:
            groups.setdefault((node.kind, type(node.thing), node.form), []).append(node)
    return [group for group in groups.values() if len(group) > 1]


@lru_cache(256)
def _compiled(source: str) -> CodeType:
    return compile(source, "<guard>", "exec")


def _reading(parent: Any, key: Any, name: Namer) -> str:
    """An expression for the child of a node. The user's own text is never part of the source."""
    holder, kind = f"n{parent.number}", parent.kind
    is_missing = parent.children[key].thing is kinds.MISSING
    if kind.read is operator.getitem or (kind is kinds.NAMESPACE and key in parent.thing):
        return f"{holder}[{key if type(key) is int else name(key)}]"
    if kind.read is getattr or (kind is kinds.CELL and not is_missing):
        return f"{holder}.{key}"  # one of the names in kinds.py
    if key == "__class__" and kind in (kinds.INSTANCE, kinds.NAMED_TUPLE):
        return f"type({holder})"
    if key == "__dict__" and kind is kinds.INSTANCE:
        return f"{name(kinds.dict_reader(type(parent.thing)))}({holder})"
    if kind in (kinds.CLASS, kinds.MODULE) and key in vars(parent.thing):
        return f"{holder}.__dict__[{name(key)}]"
    return f"{name(kind.read)}({holder}, {name(key)})"


def _difference(node: Node, name: Namer) -> str | None:
    """A condition that is true if another object could make the function do something else."""
    thing, kind = f"n{node.number}", node.kind
    parent: Any = node.parent
    if node.key in ("__closure__", "__globals__") and parent.kind is kinds.FUNCTION:
        return None  # the function's code settles these, and that its closure holds cells
    if kind is kinds.CELL and parent.key == "__closure__":
        return None
    if kind is kinds.CLASS:
        cls, length = node.thing, len(vars(node.thing))
        return f"{thing} is not {name(cls)} or len({thing}.__dict__) != {length}"
    if kind is kinds.MODULE:
        return f"{thing} is not {name(node.thing)}"
    if kind is kinds.ATTRIBUTES:
        return f"tuple({thing}) != {name(node.form)}"
    test = f"type({thing}) is not {name(type(node.thing))}"
    if kind is kinds.NUMPY_ARRAY:
        shape, dtype = name(node.thing.shape), name(node.thing.dtype)
        return f"{test} or {thing}.shape != {shape} or {thing}.dtype != {dtype}"
    if kind.form is not kinds.NO_FORM:
        form = {kinds.JAX_ARRAY: f"{thing}.aval", kinds.FUNCTION: f"{thing}.__code__"}.get(kind)
        expected = name(node.form)
        form = form or f"{name(kind.form)}({thing})"
        test += f" or (form := {form}) is not {expected} and form != {expected}"
    return f"{thing} is not {name(node.thing)} and ({test})" if kind is kinds.CONSTANT else test
