"""Telling a row of names from a row of data, by comparing it with the rows below it.

Each cell of the row gives one piece of `Evidence`, and together they give a `Verdict`.
"""

from collections import Counter
from enum import Enum, auto
from itertools import pairwise, zip_longest

from .cells import MISSING
from .numerals import parse_number, readings
from .times import FIRST_PLAUSIBLE_YEAR, LAST_PLAUSIBLE_YEAR, parse_date, parse_duration
from .units import DIMENSIONS, PERCENT, is_measure

CELLS_COMPARED = 5000  # more would slow the reading of a wide table, and tell nothing new
ENOUGH_ROWS = 10  # to show what a column usually holds; this many are compared in any table
FEWEST_ROWS = 3  # fewer than this cannot show that a cell does not belong in its column
NEARLY_ALL = 0.9  # of a column's cells; the rest may be typos
LONG_EVEN_SERIES = 5  # this many numbers hardly ever go in even steps by chance
LONG_SERIES = 8  # this many numbers are in order by chance only once in 20,160 rows

type Row = list[str]


class Verdict(Enum):
    """What a table's first row is."""

    NAMES = auto()
    NUMBERS_AS_NAMES = auto()  # such as years or wavelengths
    ONLY_WORDS = auto()  # there is nothing else to go by, but most tables do have a header
    UNCLEAR = auto()
    DATA = auto()


class Evidence(Enum):
    """How one cell of that row compares with the column below it."""

    OTHER_KIND = auto()  # such as a word above numbers, which is a name or else a typo
    NEW_WORD = auto()  # a word above categories but not among them: a name or a rare category
    FREE_WORD = auto()  # a word above words that hardly repeat, which tells nothing
    KNOWN_WORD = auto()  # a word that recurs below, as names seldom do
    VALUE = auto()  # a number, a date or the like, above others of its kind


class TopRow:
    """A row that may be a header, and the columns below it.

    >>> below = [["0.5", "pear"], ["0.25", "pear"]]
    >>> TopRow(["red", "fruit"], below).verdict().name, TopRow(["1", "fig"], below).verdict().name
    ('NAMES', 'DATA')
    """

    def __init__(self, row: Row, below: list[Row]) -> None:
        # Files that were joined end to end repeat their header, so a copy proves nothing.
        others = [other for other in below if any(other) and other != row]
        rows_compared = max(ENOUGH_ROWS, CELLS_COMPARED // len(row))
        self.below = others[:rows_compared]
        self.evidence: Counter[Evidence] = Counter()
        self.numbers: list[float] = []  # those in the row
        self.number_columns: list[list[str]] = []  # the cells below each of them
        for top, *cells in zip_longest(row, *self.below, fillvalue=""):
            if _is_missing(top):
                continue
            column = [cell for cell in cells if not _is_missing(cell)]
            self.evidence[_evidence(top, column)] += 1
            for number in numbers_in([top]):
                self.numbers.append(number)
                self.number_columns.append(column)

    def verdict(self) -> Verdict:
        """Whether the row holds names or data."""
        if self.evidence[Evidence.VALUE]:
            return self._verdict_on_values()
        return self._verdict_on_words()

    def has_misfit(self) -> bool:
        """Whether a cell is of another kind than its column, as a word above numbers is."""
        return self.evidence[Evidence.OTHER_KIND] > 0

    def fits_below(self) -> bool:
        """Whether a row with few cells is data with missing values, and not a title or a note."""
        fitting = self.evidence[Evidence.VALUE] + self.evidence[Evidence.KNOWN_WORD]
        return fitting > self.evidence[Evidence.NEW_WORD]

    def _verdict_on_words(self) -> Verdict:
        """The verdict on a row that has no value of its column's kind."""
        if self.has_misfit():
            return Verdict.NAMES
        filled_cells = self.evidence.total()
        known_words = self.evidence[Evidence.KNOWN_WORD]
        if filled_cells == 0 or known_words > filled_cells / 2:
            return Verdict.DATA
        if self.evidence[Evidence.NEW_WORD] > known_words:
            return Verdict.NAMES
        if known_words > 0:
            return Verdict.UNCLEAR
        return Verdict.ONLY_WORDS

    def _verdict_on_values(self) -> Verdict:
        """The verdict on a row that has some value of its column's kind."""
        misfits = self.evidence[Evidence.OTHER_KIND]
        known_words = self.evidence[Evidence.KNOWN_WORD]
        if known_words > misfits:
            return Verdict.DATA
        if misfits == 0:
            return self._verdict_on_numbers()
        # One misfit may be a typo in a row of data, so it takes more evidence to make a header.
        name_like_cells = misfits + self.evidence[Evidence.NEW_WORD]
        has_more_evidence = name_like_cells > 1 or _are_in_order(self.numbers)
        if has_more_evidence and known_words == 0:
            return Verdict.NAMES
        return Verdict.UNCLEAR

    def _verdict_on_numbers(self) -> Verdict:
        """Numbers are names if they are in order, and unlike the rows below them."""
        if not self.numbers or not self.below:
            return Verdict.DATA
        if _are_in_order(self.numbers):
            return self._verdict_on_series()
        are_all_outliers = all(self._outliers()) and len(self.below) >= ENOUGH_ROWS
        has_more_evidence = len(self.numbers) > 1 or self.evidence[Evidence.NEW_WORD] > 0
        if are_all_outliers and has_more_evidence:
            return Verdict.UNCLEAR
        return Verdict.DATA

    def _verdict_on_series(self) -> Verdict:
        """The verdict on numbers that are in order, as a few numbers often are by chance."""
        has_even_steps = _has_even_steps(self.numbers)
        long_enough = LONG_EVEN_SERIES if has_even_steps else LONG_SERIES
        next_row_is_in_order = _are_in_order(numbers_in(self.below[0]))
        if len(self.numbers) >= long_enough and not next_row_is_in_order:
            return Verdict.NUMBERS_AS_NAMES

        outliers = self._outliers()
        has_new_word = self.evidence[Evidence.NEW_WORD] > 0
        stands_out = all(outliers)
        if has_even_steps:  # these are rarer than mere order, so less other evidence is needed
            stands_out = any(outliers) or has_new_word
        if stands_out and len(self.below) >= FEWEST_ROWS:
            return Verdict.NUMBERS_AS_NAMES

        counts_columns = has_even_steps and self.numbers[:2] in ([0, 1], [1, 2])
        are_mostly_outliers = outliers.count(True) > len(outliers) / 2
        is_series_and_name = has_new_word and len(self.numbers) > 2
        if counts_columns or are_mostly_outliers or is_series_and_name:
            return Verdict.UNCLEAR
        return Verdict.DATA

    def _outliers(self) -> list[bool]:
        """Whether each of the row's numbers is unlike those below it."""
        pairs = zip(self.numbers, self.number_columns, strict=True)
        return [_is_outlier(number, numbers_in(column)) for number, column in pairs]


def numbers_in(cells: list[str]) -> list[float]:
    """The values of the cells that are numbers. A decimal point is tried before a comma."""
    numbers = []
    for cell in cells:
        values = readings(cell)
        if "." in values:
            numbers.append(values["."])
        elif "," in values:
            numbers.append(values[","])
    return numbers


def _is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def _kind(cell: str) -> str:
    """A rough kind for one cell, which serves only to compare it with other cells."""
    if cell.replace(".", "", 1).isdecimal():  # most cells are this plain, and parsing is slow
        return "number"
    numeral = parse_number(cell, cell)
    if numeral is not None:
        if numeral.unit == PERCENT:
            return "percentage"
        if not is_measure(numeral.unit):
            return "number"
        if numeral.is_spaced or numeral.unit in DIMENSIONS:  # which 3rd and 2B are not
            return "measure"
    if parse_date(cell) is not None or parse_duration(cell) is not None:
        return "time"
    return "word"


def _evidence(top: str, column: list[str]) -> Evidence:
    kind = _kind(top)
    counts = Counter(column)
    if top in counts:
        return Evidence.KNOWN_WORD if kind == "word" else Evidence.VALUE
    of_other_kinds = sum(count for cell, count in counts.items() if _kind(cell) != kind)
    if of_other_kinds > NEARLY_ALL * len(column):
        return Evidence.OTHER_KIND
    if kind != "word":
        return Evidence.VALUE
    # On average, each word of a column of categories comes at least twice.
    holds_categories = len(column) >= 2 * len(counts) and len(column) >= FEWEST_ROWS
    return Evidence.NEW_WORD if holds_categories else Evidence.FREE_WORD


def _are_in_order(numbers: list[float]) -> bool:
    """Whether they go as years or wavelengths do. A short series must be whole, and must rise."""
    are_rising = all(first < second for first, second in pairwise(numbers))
    if len(numbers) >= LONG_SERIES:
        are_falling = all(first > second for first, second in pairwise(numbers))
        return are_rising or are_falling
    are_whole = all(number.is_integer() for number in numbers)
    return len(numbers) > 1 and are_rising and are_whole


def _has_even_steps(numbers: list[float]) -> bool:
    """Whether they go as 10, 20, 30 do. Any two numbers would, so two must be consecutive."""
    steps = {second - first for first, second in pairwise(numbers)}
    if len(numbers) > 2:
        return len(steps) == 1
    return steps == {1}


def _is_outlier(number: float, column: list[float]) -> bool:
    """Whether a number is far from the column's, is whole unlike them, or is a year unlike them."""
    if not column:
        return False
    low = min(column)
    high = max(column)
    nearest = min(max(number, low), high)  # the closest point of the column's range
    leeway = max(high - low, abs(nearest) / 2)  # a few rows may span little of the usual range
    is_far = abs(number - nearest) > leeway
    is_only_whole = number.is_integer() and not any(map(float.is_integer, column))
    is_unexpected_year = _is_year(number) and not all(map(_is_year, column))
    return is_far or is_only_whole or is_unexpected_year


def _is_year(number: float) -> bool:
    return number.is_integer() and FIRST_PLAUSIBLE_YEAR <= number <= LAST_PLAUSIBLE_YEAR
