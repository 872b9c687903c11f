"""The names of columns in a table that has no header: "1", "2" and so on."""

from typing import NamedTuple


def column_numbers(width: int, first: int = 1) -> list[str]:
    """The names of this many columns."""
    return [str(first + n) for n in range(width)]


class Numbered(NamedTuple):
    """A training file that had no header: how many columns it had, and which was the label."""

    width: int
    label: str

    def names(self, width: int) -> list[str]:
        """The names of a new table's columns. If it has one fewer, that one is the label.

        >>> Numbered(4, "2").names(4), Numbered(4, "2").names(3)
        (['1', '2', '3', '4'], ['1', '3', '4'])
        """
        names = column_numbers(self.width)
        if width == self.width:
            return names
        if width == self.width - 1:
            return [name for name in names if name != self.label]
        columns = "column" if width == 1 else "columns"
        raise ValueError(
            f"it has {width} {columns}, but the training file had "
            f"{self.width} and no header, so columns are matched by position. Give the same "
            f"{self.width} in the same order, or all but the label, which was column {self.label}."
        )

    def pandas_names(self, width: int) -> list[list[str]]:
        """What pandas calls those columns: it counts from 0, before or after the label is dropped.

        >>> Numbered(4, "2").pandas_names(3)
        [['0', '1', '2'], ['0', '2', '3']]
        """
        counted_afresh = column_numbers(width, first=0)
        with_label_dropped = [str(n) for n in range(self.width) if str(n + 1) != self.label]
        return [counted_afresh, with_label_dropped]
