"""What the rest of a table says about a cell such as 1,234 or 03/04/2020."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import pandas as pd

from .layout import SAMPLE_ROWS, Layout
from .meaning import Meaning, agree
from .numerals import proven_mark
from .times import proven_day_first


class Clues:
    """The decimal mark and the order of dates that a table's cells prove, if any do.

    A column whose own cells prove nothing is read like the other columns. The exception is when the
    training table's columns differed among themselves, for then one says nothing about another.
    """

    def __init__(
        self, cells: pd.DataFrame, layout: Layout | None, remembered: Iterable[Meaning] = ()
    ) -> None:
        """`layout` is None unless the table is a text file. `remembered` comes from training."""
        self._cells = cells
        self._remembered = list(remembered)
        self.layout = layout
        self.separator = layout.separator if layout else ""

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark, or None if the table does not tell."""
        if not agree(meaning.decimal for meaning in self._remembered):
            return None
        if self.layout:
            return self.layout.decimal
        return proven_mark(list(_texts(self._cells.iloc[:SAMPLE_ROWS])))

    @cached_property
    def day_first(self) -> bool | None:
        """Whether dates have the day before the month, or None if the table does not tell."""
        if not agree(meaning.day_first for meaning in self._remembered):
            return None
        return proven_day_first(_texts(self._cells))


def _texts(cells: pd.DataFrame) -> Iterator[str]:
    """The different texts in each column that pandas has not converted."""
    for _, column in cells.items():
        if column.dtype.kind == "O":
            yield from {cell.strip() for cell in column.tolist() if isinstance(cell, str)}
