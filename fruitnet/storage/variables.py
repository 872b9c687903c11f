"""What a loop's step changes besides weights and optimiser states: averages, counters and more."""

import warnings
from collections import deque
from collections.abc import Collection, Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..engine import kinds
from ..engine.reach import Node, Snapshot, reachable
from ..engine.watch import checksum
from .packing import MISMATCH, CannotPack, Packer, path_to

_CONTAINERS = (kinds.LIST, kinds.DEQUE, kinds.DICT, kinds.SET, kinds.TOO_LONG)
_OPAQUE = (kinds.TOO_LONG, kinds.NUMPY_ARRAY)  # the snapshot does not show what is in them
_WHOLE = object()  # the key of a variable that is all the contents of a container or NumPy array


class Variable(NamedTuple):
    """Something that a step can assign to: an attribute, item or global of `holder`."""

    holder: Node
    key: Hashable

    @property
    def name(self) -> str:
        """The variable as the user's code would write it."""
        if self.key is _WHOLE:
            return self.holder.name
        return self.holder.name_of(self.key)

    def read(self) -> object:
        """Its present value."""
        if self.key is _WHOLE:
            return _contents(self.holder.thing)
        return self.holder.kind.read(self.holder.thing, self.key)

    def write(self, value: object) -> None:
        """Give it a value that `read` returned."""
        put = self.holder.kind.put
        if self.key is _WHOLE:
            _refill(self.holder.thing, value)
        elif put is None:
            raise ValueError(MISMATCH)
        else:
            put(self.holder.thing, self.key, value)


class Variables:
    """Finds what has changed since a snapshot was taken, and can put such changes back.

    The arrays of `models` and everything in the optimisers' `states` are left out, since a
    checkpoint saves them by other means.
    """

    def __init__(self, snapshot: Snapshot, models: list[Node], states: list[Node]) -> None:
        self._in_models = data_within(models)
        in_states = data_within(states, stop=self._in_models) - self._in_models
        nodes = [node for node in snapshot.nodes if node not in in_states]
        self._holders = [node for node in nodes if node.kind.put is not None]

        # Containers and NumPy arrays can change in place, which a summary of each will show.
        containers = [node for node in self._holders if node.kind in _CONTAINERS]
        arrays = [
            node
            for node in nodes
            if node.kind is kinds.NUMPY_ARRAY
            and type(node.thing) is np.ndarray
            and node not in self._in_models
        ]
        self._first_summaries = {node: _summary(node) for node in containers + arrays}

        self._packer = Packer(snapshot)
        self._restored: list[Variable] = []
        self._warned: set[str] = set()
        for node in nodes:
            if node.kind is kinds.UNKNOWN and isinstance(node.thing, Iterator):
                self._warn(node.name, node.thing)

    def changed(self) -> list[list]:
        """For each variable that has changed, its holder's path and the packed change.

        A change is `(key, value)`, or just `(contents,)` for a whole container or array.
        """
        changes = []
        self._packer.reset()
        for variable in self._changed_variables():
            value = variable.read()
            change = (value,) if variable.key is _WHOLE else (variable.key, value)
            try:
                changes.append([path_to(variable.holder), self._packer.pack(change)])
            except CannotPack:
                self._warn(variable.name, value)
        return changes

    def restore(self, saved: list[list]) -> None:
        """Put back what `changed` gave."""
        self._packer.reset()
        for path, packed in saved:
            holder = self._packer.node_at(path)
            match self._packer.unpack(packed):
                case (key, value):
                    variable = Variable(holder, key)
                case (value,):
                    variable = Variable(holder, _WHOLE)
                case _:
                    raise ValueError(MISMATCH)
            variable.write(value)
            self._restored.append(variable)

    def _warn(self, name: str, value: object) -> None:
        if name not in self._warned:
            self._warned.add(name)
            warnings.warn(
                f"A checkpoint cannot hold {name}, a {type(value).__name__}, so a resumed run "
                "starts it afresh. If training depends on it, keep it as numbers and arrays.",
                stacklevel=2,
            )

    def _changed_variables(self) -> list[Variable]:
        # What was restored always counts as changed. It may equal the snapshot all the same, if
        # these very objects were trained before the snapshot was taken.
        whole = [node for node, first in self._first_summaries.items() if _summary(node) != first]
        whole += [variable.holder for variable in self._restored if variable.key is _WHOLE]
        saved_whole = set(whole)

        # A container that is saved whole needs none of its items saved beside it.
        changed = [variable for variable in self._restored if variable.holder not in saved_whole]
        changed += [Variable(node, _WHOLE) for node in whole]
        for holder in self._holders:
            if holder not in saved_whole and holder.kind is not kinds.TOO_LONG:
                changed.extend(self._assigned_in(holder))
        return list(dict.fromkeys(changed))  # each once, and in order

    def _assigned_in(self, holder: Node) -> Iterator[Variable]:
        """The holder's variables that have another value than in the snapshot, or are new."""
        for key, child in holder.children.items():
            variable = Variable(holder, key)
            is_weight = holder in self._in_models and child.kind in kinds.ARRAYS
            if not is_weight and variable.read() is not child.thing:
                yield variable
        if holder.kind is kinds.ATTRIBUTES and isinstance(holder.form, tuple):
            first_names = holder.form
            for name in holder.thing:
                if name not in first_names:
                    yield Variable(holder, name)


def data_within(nodes: list[Node], stop: Collection[Node] = ()) -> set[Node]:
    """The nodes with their attributes and items, but not what their functions can reach."""
    code = (kinds.FUNCTION, kinds.CLASS)
    found = reachable(nodes, stop=lambda node: node.kind in code or node in stop)
    return {node for node in found if node.kind not in code}


def _summary(node: Node) -> object:
    """A value that changes if a container's length or keys do, or an opaque one's contents."""
    if node.kind in _OPAQUE:
        return _content_hash(node.thing)
    return node.kind.form(node.thing)


def _content_hash(value: object) -> int:
    if type(value) is np.ndarray and value.dtype != object:
        return checksum(value)
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple | deque):
        return hash(tuple(map(_content_hash, value)))
    if isinstance(value, int | float | str):
        return hash(repr(value))  # their own hashes would not tell -1 from -2, or 1 from 1.0
    return id(value)


def _contents(container: np.ndarray | dict | list | deque | set) -> np.ndarray | dict | list:
    if isinstance(container, np.ndarray):
        return container
    return dict(container) if isinstance(container, dict) else list(container)


def _refill(container: np.ndarray | dict | list | deque | set, contents: Any) -> None:
    if isinstance(container, np.ndarray):
        container[...] = contents
        return
    container.clear()
    if isinstance(container, dict | set):
        container.update(contents)
    else:
        container.extend(contents)
