"""Finding a table's separator, header and decimal mark, from its first rows."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from .cells import key, listed
from .headers import ENOUGH_ROWS, Row, TopRow, Verdict, numbers_in
from .limits import MOST_COLUMNS, check_size
from .numbering import Numbered, column_numbers
from .numerals import proven_mark

SAMPLE = 200  # rows to go by
SEPARATORS = "\t;|,"  # a tie goes to the earlier one: commas also turn up inside numbers
CUSTOMARY_MARKS = {",": ".", ";": ","}  # the decimal mark that usually goes with a separator
FEWEST_COUNTED = 3  # columns; a row of data may well be 0, 1 but is seldom 0, 1, 2


class Expected(NamedTuple):
    """What is known of a table's header before it is read. It settles doubtful cases."""

    names: tuple[str, ...] = ()  # the columns that are asked for by name
    numbered: Numbered | None = None  # the training file had no header
    has_numbers: bool = False  # some of the training file's columns were not text


NOTHING_EXPECTED = Expected()


class Layout(NamedTuple):
    """How a table is written."""

    separator: str
    rows_above: int  # those above the data: any titles, and last the header if there is one
    has_header: bool
    names: Row
    decimal: str | None  # None if the first rows do not tell

    @property
    def likeliest_decimal(self) -> str:
        return self.decimal or CUSTOMARY_MARKS.get(self.separator, ".")

    @property
    def width(self) -> int:
        """The number of columns, up to the last that has a name."""
        return max(n for n, name in enumerate(self.names, 1) if name)


def split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """The cells of each row. A space as the separator stands for any run of spaces and tabs."""
    if separator == " ":
        lines = (" ".join(line.removeprefix("# ").split()) for line in lines)  # as NumPy saves
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def text_layout(lines: list[str], expected: Expected = NOTHING_EXPECTED) -> Layout:
    """The layout of a text file that starts with these lines.

    >>> text_layout(["Harvest, 2024", "", "red ;fruit", "0,5;apple", "0,25;grape"])
    Layout(separator=';', rows_above=3, has_header=True, names=['red', 'fruit'], decimal=',')
    """
    agreeing = {separator: _agreeing(lines, separator) for separator in SEPARATORS}
    separator = max(agreeing, key=agreeing.__getitem__)
    if not agreeing[separator]:
        separator = " " if _agreeing(lines, " ") else "\t"
    return find_layout(split(lines, separator), expected, separator)


def find_layout(
    rows: Iterable[Row], expected: Expected, separator: str = "", first_row: int = 1
) -> Layout:
    """The layout of a table that is already cut into cells, from `first_row` on."""
    sample = []
    for row in islice(rows, SAMPLE):
        check_size(len(row), MOST_COLUMNS, "columns")
        sample.append(list(map(str.strip, row)))
    if not any(map(any, sample)):
        raise ValueError("it is empty. Save or export the table again.")

    notes = 0 if expected.names else _count_notes(sample)
    top = notes + _find_top(sample[notes:])
    has_header = _is_header(sample[top], sample[top + 1 :], expected, first_row + top)
    if has_header:
        start = top + 1
        names = _read_names(sample[top], expected.numbered)
    else:
        start = _find_start(sample, top, expected)
        names = _number_columns(sample[start:], expected.numbered)
    decimal = proven_mark([cell for row in sample[start:] for cell in row])
    return Layout(separator, first_row + start - 1, has_header, names, decimal)


def _agreeing(lines: list[str], separator: str) -> int:
    """How many rows share one width; 0 if this separator leaves most of them uncut."""
    if not any(separator in line for line in lines):
        return 0
    try:
        rows = [row for row in islice(split(lines, separator), SAMPLE) if "".join(row).strip()]
    except csv.Error:
        return 0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    is_table = 2 * widths.total() > len(rows) or (len(rows) > 2 and len(rows[-1]) > 2)
    return max(widths.values()) if is_table else 0


def _extent(row: Row) -> int:
    """The number of cells up to the last that is filled."""
    return max((n for n, cell in enumerate(row, 1) if cell), default=0)


def _commonest(widths: Iterable[int]) -> int:
    """The commonest width, or the widest of those that tie."""
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width))


def _count_notes(rows: list[Row]) -> int:
    """How many rows at the top are notes: narrower than the table, and ending in an empty row."""
    extents = list(map(_extent, rows))
    width = _commonest(filter(None, extents))
    first_wide = next(n for n, extent in enumerate(extents) if extent >= width)
    return max((n + 1 for n in range(first_wide) if not extents[n]), default=0)


def _find_top(rows: list[Row]) -> int:
    """The row that is the header, if any is.

    It is the fullest row above the first row of numbers, or else that row. Titles and notes fill
    few of the columns.
    """
    filled = {n: sum(map(bool, row)) for n, row in enumerate(rows) if any(row)}
    usual = sorted(filled.values())[len(filled) // 2]
    first = next((n for n in filled if filled[n] >= usual and numbers_in(rows[n])), None)
    above = [n for n in filled if 2 * filled[n] > usual and (first is None or n < first)]

    def merit(n: int) -> tuple[bool, bool, int, bool]:
        # Row names have no heading, so the first cell counts for nothing. Notes end in a gap.
        follows_gap = first is not None and n > 0 and n - 1 not in filled
        fits = len(rows[n]) == len(rows[max(filled) if first is None else first])
        return not numbers_in(rows[n]), fits, sum(map(bool, rows[n][1:])), follows_gap

    return max(above, key=merit, default=first or 0)


def _is_header(row: Row, below: list[Row], expected: Expected, number: int) -> bool:
    """Whether `row` holds the columns' names. `number` is its place in the file."""
    verdict = TopRow(row, below).verdict()
    place = f"row {number} ({listed([cell[:20] for cell in row[:4]])})"
    if expected.names:
        return verdict is not Verdict.DATA or _holds_most(row, expected.names)

    if expected.numbered:
        if _numbers_columns(row, verdict, expected.numbered):
            return True
        # In a few rows of nothing but text, any row's words may happen to look like names.
        is_certain = expected.has_numbers or len(below) >= ENOUGH_ROWS
        if verdict is Verdict.NAMES and is_certain:
            raise ValueError(
                f"{place} is a header, but the training file had none, so columns are matched by "
                "position. Delete that row, and keep the columns in the training file's order."
            )
        return False

    is_from_pandas = len(row) >= FEWEST_COUNTED and row == column_numbers(len(row), first=0)
    if verdict is Verdict.UNCLEAR and not is_from_pandas:
        raise ValueError(
            f"{place} could be the columns' names or a row of data. If it is data, put a row of "
            "names above it. If it is names, choose the label by its name, or make each name a "
            "word that its column does not hold."
        )
    return verdict is not Verdict.DATA


def _holds_most(row: Row, names: tuple[str, ...]) -> bool:
    """Whether the row has more than half of these names."""
    wanted = set(map(key, names))
    found = wanted.intersection(map(key, row))
    return 2 * len(found) > len(wanted)


def _numbers_columns(row: Row, verdict: Verdict, numbered: Numbered) -> bool:
    """Whether a row just numbers the columns, as they were in training or as pandas saves them."""
    if verdict not in (Verdict.NAMES, Verdict.NUMBERS_AS_NAMES):
        return False
    width = _extent(row)
    if width not in (numbered.width, numbered.width - 1):
        return False
    return row[:width] in [numbered.names(width), *numbered.pandas_names(width)]


def _read_names(header: Row, numbered: Numbered | None) -> Row:
    """The names in a header. One that just numbers the columns gives way to training's numbers."""
    if numbered:
        return numbered.names(_extent(header))
    return [" ".join(name.split()) for name in header]


def _find_start(rows: list[Row], top: int, expected: Expected) -> int:
    """Where the data starts if there is no header. Rows with gaps may lie above row `top`."""
    start = top
    for n in reversed(range(top)):
        if not any(rows[n]):
            continue
        is_sparse = 2 * sum(map(bool, rows[n])) <= len(rows[top])
        is_set_apart = is_sparse and n + 1 < start  # an empty row follows it
        if is_set_apart:
            return start
        row = TopRow(rows[n], rows[start:])
        if row.has_misfit():
            return start
        # New rows may be too few to show what fits, and each of them needs its prediction.
        is_new_row = expected.numbered is not None and len(rows[n]) == len(rows[top])
        if not (is_new_row or row.fits_below()):
            return start
        start = n
    return 0


def _number_columns(rows: list[Row], numbered: Numbered | None) -> Row:
    """Names for the columns of these rows of data."""
    filled = [row for row in rows if any(row)]
    cells = _commonest(map(len, filled))
    width = min(cells, max(map(_extent, filled)))  # separators at the rows' ends make no columns
    if numbered is None:
        return column_numbers(width)
    return numbered.names(max(width, min(cells, numbered.width)))  # unless training had them
