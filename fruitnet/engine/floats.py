"""Noticing the Python floats that have another value at nearly every call.

A float is normally a constant, so a new value means a new trace, though nothing is compiled. For
one that is annealed in a hand-written loop, it pays to compile once more and take it as an input.
"""

from collections import Counter

from .reach import Snapshot

_CHANGES_UNTIL_INPUT = 20  # about so many traces take as long as one compilation


class FloatHistory:
    """The floats that some code could reach when it was last looked at, by their nodes' numbers."""

    def __init__(self) -> None:
        self._values: dict[int, float] = {}
        self._changes: Counter[int] = Counter()
        self._has_given_up = False

    def varying_in(self, snapshot: Snapshot) -> frozenset[int]:
        """Note the floats of a new snapshot, and give those that have changed again and again."""
        if self._has_given_up or not snapshot.names.isdisjoint(("isinstance", "type")):
            return frozenset()
        values = {n.number: n.thing for n in snapshot.nodes if type(n.thing) is float}
        self._changes.update(
            n for n, value in values.items() if self._values.get(n, value) != value
        )
        self._values = values
        return frozenset(n for n in values if self._changes[n] >= _CHANGES_UNTIL_INPUT)

    def give_up(self) -> None:
        """The code needs the floats' values, as for a branch."""
        self._has_given_up = True
