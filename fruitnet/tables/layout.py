"""Finding a table's header, the start of its data and its decimal mark, from its first rows."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from statistics import median_high
from typing import NamedTuple

from .cells import listed
from .headers import ENOUGH_ROWS, Row, TopRow, Verdict, numbers_in
from .limits import MOST_COLUMNS, check_size
from .numbering import Numbered, column_numbers
from .numerals import proven_mark
from .spellings import spelling_key

SAMPLE_ROWS = 200  # the layout is found from this many rows at the top
CUSTOMARY_MARKS = {",": ".", ";": ","}  # the decimal mark that usually goes with a separator
FEWEST_COUNTED = 3  # columns; a row of data may well be 0, 1 but is seldom 0, 1, 2
CELLS_QUOTED = 4  # a message shows this many cells of a row
CHARACTERS_QUOTED = 20  # and this much of each


class Expected(NamedTuple):
    """What is known of a table's header before it is read. It settles doubtful cases."""

    names: tuple[str, ...] = ()  # the columns that are asked for by name
    numbered: Numbered | None = None  # given if the training file had no header
    has_numbers: bool = False  # whether any of the training file's columns was not text


class Layout(NamedTuple):
    """How a table is written."""

    separator: str
    rows_above: int  # the number of rows above the data: any titles, then any header
    has_header: bool
    names: Row
    decimal: str | None  # None if the first rows do not tell

    @property
    def likeliest_decimal(self) -> str:
        """The decimal mark that the cells prove, or else the one that goes with the separator."""
        if self.decimal is not None:
            return self.decimal
        return CUSTOMARY_MARKS.get(self.separator, ".")

    @property
    def width(self) -> int:
        """The number of columns, up to the last that has a name."""
        return _filled_width(self.names)


def find_layout(
    rows: Iterable[Row], expected: Expected, separator: str = "", first_row: int = 1
) -> Layout:
    """The layout of a table whose `rows` start at the row numbered `first_row` in its file.

    >>> find_layout([["Harvest"], [], ["red ", "fruit"], ["0,5", "apple"]], Expected(), ";")
    Layout(separator=';', rows_above=3, has_header=True, names=['red', 'fruit'], decimal=',')
    """
    sample = []
    for row in islice(rows, SAMPLE_ROWS):
        check_size(len(row), MOST_COLUMNS, "columns")
        sample.append([cell.strip() for cell in row])
    if not any(any(row) for row in sample):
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
    rows_above = first_row - 1 + start
    return Layout(separator, rows_above, has_header, names, decimal)


def _count_filled(row: Row) -> int:
    return len(row) - row.count("")


def _filled_width(row: Row) -> int:
    """The number of cells up to the last that is filled."""
    return max((n for n, cell in enumerate(row, 1) if cell), default=0)


def _commonest(widths: Iterable[int]) -> int:
    """The commonest width, or the widest of those that tie."""
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width))


def _count_notes(rows: list[Row]) -> int:
    """How many rows at the top are notes: narrower than the table, and ending in an empty row."""
    widths = [_filled_width(row) for row in rows]
    table_width = _commonest(width for width in widths if width > 0)
    notes = 0
    for number, width in enumerate(widths, 1):
        if width >= table_width:
            break
        if width == 0:
            notes = number
    return notes


def _find_top(rows: list[Row]) -> int:
    """The index of the row that is the header, if any row is.

    It is the best candidate above the first full row with numbers, or else that row itself. Titles
    and notes are no candidates, since they fill few of the columns.
    """
    filled = {n: _count_filled(row) for n, row in enumerate(rows) if any(row)}
    usual = median_high(filled.values())
    first_numeric = None
    candidates = []
    for n, count in filled.items():
        if count >= usual and numbers_in(rows[n]):
            first_numeric = n
            break
        if count > usual / 2:
            candidates.append(n)
    if first_numeric is None:
        data_row = rows[max(filled)]
    elif candidates:
        data_row = rows[first_numeric]
    else:
        return first_numeric

    def merit(n: int) -> tuple[bool, bool, int, bool]:
        """What speaks for a candidate, with the weightiest point first."""
        row = rows[n]
        has_only_words = not numbers_in(row)
        is_as_long_as_data = len(row) == len(data_row)
        names = _count_filled(row[1:])  # a first column of row names may have no heading
        # Notes often end with an empty row. In a table of text alone, so may a group of data rows.
        follows_notes = first_numeric is not None and n > 0 and n - 1 not in filled
        return has_only_words, is_as_long_as_data, names, follows_notes

    return max(candidates, key=merit)


def _is_header(row: Row, below: list[Row], expected: Expected, number: int) -> bool:
    """Whether `row` holds the columns' names. It is the row of this `number` in the file."""
    verdict = TopRow(row, below).verdict()
    if expected.names:
        return verdict is not Verdict.DATA or _holds_most(row, expected.names)

    if expected.numbered:
        if _holds_column_numbers(row, verdict, expected.numbered):
            return True
        # In a few rows of nothing but text, any row's words may happen to look like names.
        is_certain = expected.has_numbers or len(below) >= ENOUGH_ROWS
        if verdict is Verdict.NAMES and is_certain:
            raise ValueError(
                f"{_quoted(row, number)} is a header, but the training file had none, so columns "
                "are matched by position. Delete that row, and keep the columns in the training "
                "file's order."
            )
        return False

    is_from_pandas = len(row) >= FEWEST_COUNTED and row == column_numbers(len(row), first=0)
    if verdict is Verdict.UNCLEAR and not is_from_pandas:
        raise ValueError(
            f"{_quoted(row, number)} could be the columns' names or a row of data. If it is data, "
            "put a row of names above it. If it is names, choose the label by its name, or make "
            "each name a word that its column does not hold."
        )
    return verdict is not Verdict.DATA


def _quoted(row: Row, number: int) -> str:
    """A row's number and its first cells, for a message."""
    cells = [cell[:CHARACTERS_QUOTED] for cell in row[:CELLS_QUOTED]]
    return f"row {number} ({listed(cells)})"


def _holds_most(row: Row, names: tuple[str, ...]) -> bool:
    """Whether the row has more than half of these names."""
    wanted = set(map(spelling_key, names))
    found = wanted.intersection(map(spelling_key, row))
    return len(found) > len(wanted) / 2


def _holds_column_numbers(row: Row, verdict: Verdict, numbered: Numbered) -> bool:
    """Whether a row just numbers the columns, as they were in training or as pandas saves them."""
    if verdict not in (Verdict.NAMES, Verdict.NUMBERS_AS_NAMES):
        return False
    width = _filled_width(row)
    if width not in (numbered.width, numbered.width - 1):
        return False
    cells = row[:width]
    return cells == numbered.names(width) or cells in numbered.pandas_names(width)


def _read_names(header: Row, numbered: Numbered | None) -> Row:
    """The names in a header. If it only numbers the columns, training's numbers replace them."""
    if numbered:
        return numbered.names(_filled_width(header))
    return [" ".join(name.split()) for name in header]


def _find_start(rows: list[Row], top: int, expected: Expected) -> int:
    """Where the data starts if there is no header.

    Row `top` is data. The rows above it are data too, with missing values, up to the first that
    looks like a title or a note.
    """
    width = len(rows[top])
    start = top
    for n in reversed(range(top)):
        if not any(rows[n]):
            continue
        is_sparse = _count_filled(rows[n]) <= width / 2
        precedes_empty_row = n + 1 < start
        if is_sparse and precedes_empty_row:
            return start
        row = TopRow(rows[n], rows[start:])
        if row.has_misfit():
            return start
        # Rows to predict may be too few to show what fits, and none of them may be lost.
        is_row_to_predict = expected.numbered is not None and len(rows[n]) == width
        if not is_row_to_predict and not row.fits_below():
            return start
        start = n
    return 0


def _number_columns(rows: list[Row], numbered: Numbered | None) -> Row:
    """Names for the columns of these rows of data.

    Separators at the ends of the rows make no columns, unless the training file had those columns.
    """
    filled = [row for row in rows if any(row)]
    written_width = _commonest(map(len, filled))
    needed_width = max(map(_filled_width, filled))
    if numbered is None:
        return column_numbers(min(written_width, needed_width))
    needed_width = max(needed_width, numbered.width)
    return numbered.names(min(written_width, needed_width))
