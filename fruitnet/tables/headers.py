"""Telling a row of names from a row of data, by comparing it with the rows below it."""

from collections import Counter
from enum import Enum, auto
from itertools import pairwise, zip_longest

from .cells import MISSING
from .numerals import parse_number, readings
from .times import REAL_YEARS, parse_date, parse_duration
from .units import DIMENSIONS, PERCENT, is_measure

CELLS_COMPARED = 5000  # more would slow the reading of a wide table, and tell nothing new
ENOUGH_ROWS = 10  # to show what a column usually holds; even the widest table has so many compared
FEWEST_ROWS = 3  # below a row of numbers, if they are to show that it does not belong with them
NEARLY_ALL = 0.9  # of a column's cells; the rest may be slips of the pen
LONG_RUN = 5  # so many numbers hardly ever go in even steps by chance
LONG_SERIES = 8  # and so many are hardly ever in order by chance: once in 20,160 rows

Row = list[str]


class Verdict(Enum):
    """What a table's first row is."""

    NAMES = auto()
    NUMBERS_AS_NAMES = auto()  # such as years or wavelengths
    ONLY_WORDS = auto()  # with nothing else to go by; most tables do have a header
    UNCLEAR = auto()
    DATA = auto()


class Sign(Enum):
    """What one cell of that row suggests."""

    OTHER_KIND = auto()  # such as a word above numbers: a name, or else a slip
    NEW_WORD = auto()  # above words that repeat: a name, or else a rare category
    FREE_WORD = auto()  # above words that hardly repeat, so it tells nothing
    KNOWN_WORD = auto()  # it recurs below, as names seldom do
    VALUE = auto()  # a number, a date or the like, above others


class TopRow:
    """A row that may be a header, and the columns below it.

    >>> below = [["0.5", "pear"], ["0.25", "pear"]]
    >>> TopRow(["red", "fruit"], below).verdict().name, TopRow(["1", "fig"], below).verdict().name
    ('NAMES', 'DATA')
    """

    def __init__(self, row: Row, below: list[Row]) -> None:
        # Files that were joined end to end repeat their header, so a copy proves nothing.
        others = [other for other in below if any(other) and other != row]
        self.below = others[: max(ENOUGH_ROWS, CELLS_COMPARED // len(row))]
        self.signs: Counter[Sign] = Counter()
        self.numbers: list[float] = []
        self.under_numbers: list[list[str]] = []
        for top, *cells in zip_longest(row, *self.below, fillvalue=""):
            if _is_gap(top):
                continue
            column = [cell for cell in cells if not _is_gap(cell)]
            self.signs[_sign(top, column)] += 1
            for number in numbers_in([top]):
                self.numbers.append(number)
                self.under_numbers.append(column)

    def verdict(self) -> Verdict:
        """Whether the row holds names or data."""
        if self.signs[Sign.VALUE]:
            return self._verdict_on_values()
        return self._verdict_on_words()

    def has_misfit(self) -> bool:
        """Whether a cell is of another kind than its column, as a word above numbers is."""
        return self.signs[Sign.OTHER_KIND] > 0

    def fits_below(self) -> bool:
        """Whether a row with few cells is data with gaps, rather than a title or a note."""
        fitting = self.signs[Sign.VALUE] + self.signs[Sign.KNOWN_WORD]
        return fitting > self.signs[Sign.NEW_WORD]

    def _verdict_on_words(self) -> Verdict:
        known = self.signs[Sign.KNOWN_WORD]
        if self.has_misfit():
            return Verdict.NAMES
        if 2 * known > self.signs.total() or not self.signs:
            return Verdict.DATA
        if self.signs[Sign.NEW_WORD] > known:
            return Verdict.NAMES
        return Verdict.UNCLEAR if known else Verdict.ONLY_WORDS

    def _verdict_on_values(self) -> Verdict:
        misfits = self.signs[Sign.OTHER_KIND]
        known = self.signs[Sign.KNOWN_WORD]
        if known > misfits:
            return Verdict.DATA
        if not misfits:
            return self._verdict_on_numbers()
        # One misfit may be a slip in a row of data, so it takes a second sign to make a header.
        has_second_sign = misfits + self.signs[Sign.NEW_WORD] > 1 or _are_in_order(self.numbers)
        return Verdict.NAMES if has_second_sign and not known else Verdict.UNCLEAR

    def _verdict_on_numbers(self) -> Verdict:
        """Numbers are names if they are in order, and unlike the rows below them."""
        if not self.numbers or not self.below:
            return Verdict.DATA
        if _are_in_order(self.numbers):
            return self._verdict_on_series()
        has_second_sign = len(self.numbers) > 1 or self.signs[Sign.NEW_WORD] > 0
        is_outlier = all(self._odd_numbers()) and len(self.below) >= ENOUGH_ROWS
        return Verdict.UNCLEAR if is_outlier and has_second_sign else Verdict.DATA

    def _verdict_on_series(self) -> Verdict:
        """The numbers are in order, but a few numbers often are so by chance."""
        is_run = _is_run(self.numbers)
        is_long = len(self.numbers) >= (LONG_RUN if is_run else LONG_SERIES)
        if is_long and not _are_in_order(numbers_in(self.below[0])):
            return Verdict.NUMBERS_AS_NAMES

        are_odd = self._odd_numbers()
        has_new_word = self.signs[Sign.NEW_WORD] > 0
        stands_out = all(are_odd)
        if is_run:  # even steps are rarer than mere order, so one more sign is enough
            stands_out = any(are_odd) or has_new_word
        if stands_out and len(self.below) >= FEWEST_ROWS:
            return Verdict.NUMBERS_AS_NAMES

        counts_columns = is_run and self.numbers[:2] in ([0, 1], [1, 2])
        are_mostly_odd = 2 * sum(are_odd) > len(are_odd)
        if counts_columns or are_mostly_odd or (has_new_word and len(self.numbers) > 2):
            return Verdict.UNCLEAR
        return Verdict.DATA

    def _odd_numbers(self) -> list[bool]:
        """Whether each of the row's numbers is unlike those below it."""
        columns = map(numbers_in, self.under_numbers)
        return list(map(_is_odd, self.numbers, columns, strict=True))


def numbers_in(cells: list[str]) -> list[float]:
    """The values of the cells that are numbers."""
    return [next(iter(found.values())) for found in map(readings, cells) if found]


def _is_gap(cell: str) -> bool:
    return cell.lower() in MISSING


def _kind(cell: str) -> str:
    if cell.replace(".", "", 1).isdecimal():  # most cells are so plain, and parsing is slow
        return "number"
    numeral = parse_number(cell, cell)
    if numeral is not None and numeral.unit == PERCENT:
        return "percentage"
    if numeral is not None and not is_measure(numeral.unit):
        return "number"
    if numeral is not None and (numeral.is_spaced or numeral.unit in DIMENSIONS):
        return "measure"  # unlike 3rd or 2B
    if parse_date(cell) is not None or parse_duration(cell) is not None:
        return "time"
    return "word"


def _sign(top: str, column: list[str]) -> Sign:
    kind = _kind(top)
    counts = Counter(column)
    if top in counts:
        return Sign.KNOWN_WORD if kind == "word" else Sign.VALUE
    of_other_kinds = sum(count for cell, count in counts.items() if _kind(cell) != kind)
    if of_other_kinds > NEARLY_ALL * len(column):
        return Sign.OTHER_KIND
    if kind != "word":
        return Sign.VALUE
    # On average, each word of a column of categories comes at least twice.
    repeats = 2 * len(counts) <= len(column) and len(column) >= FEWEST_ROWS
    return Sign.NEW_WORD if repeats else Sign.FREE_WORD


def _are_in_order(numbers: list[float]) -> bool:
    """Whether they go as years or wavelengths do. A short series must be whole, and must rise."""
    rising = sorted(set(numbers))
    if len(numbers) >= LONG_SERIES:
        return numbers in (rising, rising[::-1])
    return len(numbers) > 1 and numbers == rising and all(map(float.is_integer, numbers))


def _is_run(numbers: list[float]) -> bool:
    """Whether they go in even steps, as 10, 20, 30 do. Two numbers must be consecutive."""
    steps = {second - first for first, second in pairwise(numbers)}
    return len(steps) == 1 if len(numbers) > 2 else steps == {1}


def _is_odd(number: float, column: list[float]) -> bool:
    """Whether a number is far from the column's, or is its only whole number or only year."""
    if not column:
        return False
    low = min(column)
    high = max(column)
    nearest = min(max(number, low), high)
    leeway = max(high - low, abs(nearest) / 2)  # a few rows may span little of the usual range
    is_far = abs(number - nearest) > leeway
    is_only_whole = number.is_integer() and not any(map(float.is_integer, column))
    is_only_year = _is_year(number) and not all(map(_is_year, column))
    return is_far or is_only_whole or is_only_year


def _is_year(number: float) -> bool:
    return number.is_integer() and REAL_YEARS[0] <= number <= REAL_YEARS[1]
