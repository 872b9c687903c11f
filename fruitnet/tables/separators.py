"""Finding the character that separates the cells of a text file, and cutting lines at it."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from .headers import Row
from .layout import SAMPLE_ROWS, Expected
from .numerals import readings
from .spellings import name_key

SEPARATORS = "\t;|,"  # a tie goes to the earlier one, since commas also turn up inside numbers


def split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """The cells of each row. A space as the separator stands for any run of spaces and tabs."""
    if separator == " ":
        lines = map(_with_single_spaces, lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _with_single_spaces(line: str) -> str:
    line = line.removeprefix("# ")  # NumPy's savetxt writes this before a header
    return " ".join(line.split())


def is_blank(cells: Row) -> bool:
    """Whether these cells hold nothing but spaces."""
    return not "".join(cells).strip()


def find_separator(lines: list[str], expected: Expected) -> str:
    """The separator that cuts most of these lines into the same number of cells.

    >>> find_separator(["Harvest, 2024", "red ;fruit", "0,5;apple", "0,25;grape"], Expected())
    ';'
    """
    separator = _best_separator(lines)
    if separator is not None:
        return separator

    rows_cut_by_spaces = _rows_of_one_width(lines, " ")
    filled = [line for line in lines if line.strip()]
    if len(filled) == 2 and rows_cut_by_spaces < 2:  # they may be a title and a single row
        first, second = filled
        separator = _best_separator([second])
        if separator is not None and not _may_be_one_column(first, second, expected):
            return separator

    if rows_cut_by_spaces > 0:
        return " "
    return "\t"  # the table has one column, and a tab is the least likely to cut its cells


def _best_separator(lines: list[str]) -> str | None:
    """The best of the `SEPARATORS`, or None if none of them makes a table."""
    scores = {separator: _rows_of_one_width(lines, separator) for separator in SEPARATORS}
    best = max(scores, key=lambda separator: scores[separator])
    return best if scores[best] > 0 else None


def _rows_of_one_width(lines: list[str], separator: str) -> int:
    """How many rows share the commonest width, or 0 if this separator does not make a table."""
    if not any(separator in line for line in lines):
        return 0
    try:
        sample = list(islice(split(lines, separator), SAMPLE_ROWS))
    except csv.Error:
        return 0
    rows = [row for row in sample if not is_blank(row)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    cuts_most_rows = widths.total() > len(rows) / 2
    # Titles and notes may outnumber the rows of a short table. It then takes three cells in the
    # last row to show a table, since a decimal comma alone would make two.
    ends_in_table = len(rows) > 2 and len(rows[-1]) > 2
    if cuts_most_rows or ends_in_table:
        return max(widths.values())
    return 0


def _may_be_one_column(first: str, second: str, expected: Expected) -> bool:
    """Whether a file's only two lines may each be a single cell, such as "price" and "1,250"."""
    if readings(second.strip()):
        return True
    if expected.numbered:
        return expected.numbered.width == 2  # the training file had the label and one feature
    heading = first.strip().strip('"')
    return name_key(heading) in map(name_key, expected.names)
