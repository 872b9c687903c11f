"""What a traced function returned and replaced, as a recipe for doing the same to real objects."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

from .._util.arrays import note_origin, origin
from .._util.interrupts import uninterrupted
from . import kinds
from .context import NeedsPython
from .copies import Copy
from .reach import Node

Step = tuple[int, Callable[..., Any], Callable[[list[Any]], Any]]


class Outcome:
    """A list of steps over a table of values: the reachable objects, then all that is made.

    An object that was in the copy from the start stands for the user's own, so a function can
    return the very model that it was given.
    """

    def __init__(self, copy: Copy, result: Any, changes: list[tuple[Node, Any, Any]]) -> None:
        self._outputs: list[Any] = []
        self._table: list[Any] = []
        self._first = len(copy.things)
        self._output_places: list[int] = []
        self._building: list[Step] = []
        self._writing: list[Step] = []
        self._places = {
            id(copy.things[node.number]): node.number
            for node in copy.snapshot.nodes
            if node.kind is not kinds.CONSTANT
        }
        self._met: list[int] = []
        self._result = self._place_of(result)
        self.returned = [place for place in self._met if place < self._first]  # of the user's own
        for node, key, value in changes:
            operands = node.number, self._constant(key), self._place_of(value)
            self._step(self._writing, node.kind.put, *operands)
        del self._places
        self.gives_one_array = self._output_places == [self._result] and not changes
        self.origin = origin(result)

    def take_outputs(self) -> list[Any]:
        """The tracers whose values compiled code must give. They are not kept."""
        outputs, self._outputs = self._outputs, []
        return outputs

    def apply(self, things: list[Any], outputs: list[Any]) -> Any:
        """Make the changes to the user's `things`, and give the function's result."""
        table = things + self._table
        for place, output in zip(self._output_places, outputs, strict=True):
            table[place] = output
        _run(self._building, table)
        if self._writing:
            uninterrupted(lambda: _run(self._writing, table))
        return table[self._result]

    def _constant(self, value: Any) -> int:
        self._table.append(value)
        return self._first + len(self._table) - 1

    def _step(self, steps: list[Step], make: Any, *operands: int) -> int:
        place = self._constant(None)
        steps.append((place, make, itemgetter(*operands)))
        return place

    def _place_of(self, value: Any) -> int:
        """Where in the table `value` will stand."""
        if id(value) in self._places:
            self._met.append(self._places[id(value)])
            return self._met[-1]
        kind = kinds.kind_of(value)
        if kind is kinds.CONSTANT:
            if _mentions_tracer(value):
                raise NeedsPython("it writes a value into text")
            return self._constant(value)
        if kind is kinds.JAX_ARRAY:
            return self._output(value)
        if kind is kinds.NAMED_TUPLE and not value:
            return self._constant(value)
        if kind in (kinds.TUPLE, kinds.NAMED_TUPLE):
            parts = [self._place_of(part) for part in value]
            return self._step(self._building, _tuple, self._constant(type(value)), *parts)
        if kind is kinds.NUMPY_ARRAY:
            return self._step(self._building, _copy, self._constant(value), self._constant(None))
        if (
            kind is kinds.LIST
            or (kind is kinds.DICT and type(value) is dict)
            or _has_only_a_dict(value, kind)
        ):
            return self._mutable(value, kind)
        raise NeedsPython(f"it gives or keeps a new {type(value).__name__}")

    def _output(self, array: Any) -> int:
        place = self._places[id(array)] = self._constant(None)
        self._outputs.append(array)
        self._output_places.append(place)
        if name := origin(array):
            self._step(self._building, note_origin, place, self._constant(name))
        return place

    def _mutable(self, value: Any, kind: kinds.Kind) -> int:
        """First make it empty and then fill it, since what it holds may lead back to it."""
        made = self._constant(type(value)), self._constant(kind is kinds.INSTANCE)
        place = self._places[id(value)] = self._step(self._building, _empty, *made)
        fill = {kinds.LIST: _fill_list, kinds.DICT: _fill_dict, kinds.INSTANCE: _fill_instance}[
            kind
        ]
        entries = vars(value) if kind is kinds.INSTANCE else value
        keys = () if kind is kinds.LIST else tuple(entries)
        parts = entries if kind is kinds.LIST else entries.values()
        operands = [self._place_of(part) for part in parts]
        self._step(self._building, fill, place, self._constant(keys), *operands)
        return place


def _run(steps: list[Step], table: list[Any]) -> None:
    for place, make, operands in steps:
        table[place] = make(*operands(table))


def _has_only_a_dict(value: Any, kind: kinds.Kind) -> bool:
    return kind is kinds.INSTANCE and hasattr(value, "__dict__") and not kinds.slots(type(value))


def _mentions_tracer(constant: Any) -> bool:
    if isinstance(constant, tuple):
        return any(map(_mentions_tracer, constant))
    return isinstance(constant, str) and ("Tracer" in constant or "Traced<" in constant)


def _tuple(cls: type, *parts: Any) -> Any:
    return tuple.__new__(cls, parts)


def _copy(array: Any, _: None) -> Any:
    return array.copy()


def _empty(cls: type, is_instance: bool) -> Any:
    return kinds.blank(cls) if is_instance else cls()


def _fill_list(items: list[Any], _: tuple[Any, ...], *parts: Any) -> None:
    items.extend(parts)


def _fill_dict(entries: dict[Any, Any], keys: tuple[Any, ...], *parts: Any) -> None:
    entries.update(zip(keys, parts, strict=True))


def _fill_instance(instance: Any, keys: tuple[str, ...], *parts: Any) -> None:
    _fill_dict(object.__getattribute__(instance, "__dict__"), keys, *parts)
