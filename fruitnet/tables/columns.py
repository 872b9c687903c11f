"""Deciding what a column means, and reading it so. Nothing else in fruitnet makes that choice."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .cells import Distinct, distinct, forbid
from .clues import Clues
from .date_columns import read_dates, read_timestamps
from .meaning import PLAUSIBLE_GROWTH, TEXT, Kind, Meaning
from .number_columns import check_fractions, is_whole, read_numbers, without_codes
from .numerals import Numeral, parse_number
from .times import Duration, is_plausible_year, parse_date, parse_duration
from .units import PERCENT

# What a parser makes of a cell: a Numeral, a float, a WrittenDate or a Duration, according to the
# column's kind. It is None for a cell of another kind.
type Parsed = Any

TRUTH = {"false": 0.0, "true": 1.0, "0": 0.0, "1": 1.0, "0.0": 0.0, "1.0": 1.0}
# Each parser takes a cell and its tidy text.
PARSERS: dict[Kind, Callable[[object, str], Parsed]] = {
    "number": parse_number,
    "truth": lambda cell, text: TRUTH.get(text.lower()),
    "date": lambda cell, text: parse_date(text),
    "duration": lambda cell, text: parse_duration(text),
}
PLURALS = {
    "number": "numbers",
    "truth": "true or false",
    "date": "dates",
    "duration": "times",
    "unknown": "numbers",
}
CELLS_TRIED = 50  # different cells that each parser is tried on, to find the column's kind
# Words among numbers count as typos if there are this few, or one for so many numbers.
FEW_TYPOS = 2
VALUES_PER_TYPO = 10
LARGEST_VALUE = 1e100  # its square still fits in a float
LARGEST_SERIAL_DATE = 100_000  # in the year 2173; 20240131 and Unix times are far above it


def read_column(
    column: pd.Series, clues: Clues, remembered: Meaning | None = None
) -> tuple[np.ndarray, Meaning]:
    """The column as floats, or as tidy text if it is that, and what it was taken to mean.

    Missing values are NaN. Dates and times become days, and true and false 1 and 0. A stray word
    among numbers is an error. With the `remembered` meaning of a training column, the values are
    on that column's scale, or else are refused.
    """
    if remembered is None:
        is_text = isinstance(column.dtype, pd.CategoricalDtype)
    else:
        is_text = remembered.kind == "text"
    if is_text:
        return distinct(column).text(), TEXT

    if column.dtype.kind in "biufmM":
        values, meaning = _read_typed(column, clues, remembered)
    else:
        values, meaning = _read_written(distinct(column), clues, remembered)
    if meaning.kind == "text":
        return values, meaning

    largest = _largest_magnitude(values)
    if largest > LARGEST_VALUE:
        problem = "which is too large to learn from. Correct it or empty the cell."
        forbid(column, abs(values) > LARGEST_VALUE, problem)
    if remembered is not None:
        _check_scale(column, values, meaning, remembered)
        return values, remembered
    return values, replace(meaning, largest=largest)


def numerals_of(unique: Distinct) -> dict[int, Numeral]:
    """The numbers among a column's different cells, by index, if it would be read as numbers."""
    kind, parsed = _parse(unique, None)
    if kind != "number":
        return {}
    return {n: numeral for n, numeral in enumerate(parsed) if numeral is not None}


def _largest_magnitude(values: np.ndarray) -> float:
    """NaNs are ignored, and the answer is 0 if there is nothing else."""
    return float(np.fmax.reduce(abs(values), initial=0))


def _read_typed(
    column: pd.Series, clues: Clues, remembered: Meaning | None
) -> tuple[np.ndarray, Meaning]:
    """A column that pandas holds as dates, durations, truth values or numbers already."""
    if column.dtype.kind == "M":
        return read_timestamps(column, remembered)
    if column.dtype.kind == "m":
        days = column / pd.Timedelta(days=1)
        return days.to_numpy(float, na_value=np.nan), Meaning("duration")
    values = column.to_numpy(float, na_value=np.nan)
    if column.dtype.kind == "b":
        return values, Meaning("truth")

    if clues.layout is None:
        decimal = None
    elif column.dtype.kind == "f":
        decimal = clues.layout.likeliest_decimal  # pandas read the fractions with this mark
    else:
        decimal = clues.layout.decimal  # whole numbers would have been read with either mark
    return values, Meaning("number", decimal=decimal, separator=clues.separator)


def _read_written(
    unique: Distinct, clues: Clues, remembered: Meaning | None
) -> tuple[np.ndarray, Meaning]:
    """A column of text, or of cells of several types."""
    if not unique.present.any():
        return np.full(len(unique.codes), np.nan), Meaning("number")
    kind, parsed = _parse(unique, remembered)
    if kind == "text":
        return unique.text(), TEXT

    fix = "Correct it or empty the cell"
    if remembered is None:
        fix += ", or choose features without it"
    is_word = unique.present & ~_is_value(parsed)
    unique.forbid(is_word, f"but the column holds {PLURALS[kind]}. {fix}.")

    if kind == "number":
        return read_numbers(unique, parsed, clues, remembered)
    if kind == "date":
        return read_dates(unique, parsed, clues, remembered)
    if kind == "duration":
        return _read_durations(unique, parsed, remembered)
    return unique.by_row(np.array(parsed, float)), Meaning("truth")


def _is_value(parsed: list[Parsed]) -> np.ndarray:
    """A mask of the cells that the parser understood."""
    return np.array([value is not None for value in parsed], bool)


def _parse(unique: Distinct, remembered: Meaning | None) -> tuple[Kind, list[Parsed]]:
    """The column's kind and, unless it is text, each different cell's value or None."""
    kind = _likeliest_kind(unique, remembered)
    if kind == "text":
        return "text", []
    parsed = list(map(PARSERS[kind], unique.cells, unique.texts, strict=True))
    if remembered is not None:
        return kind, parsed

    if kind == "number":
        parsed = without_codes(parsed, unique.counts())
    if _is_text(unique, kind, parsed):
        return "text", []
    return kind, parsed


def _likeliest_kind(unique: Distinct, remembered: Meaning | None) -> Kind:
    """The kind that fits most rows, going by cells from all over the column.

    A tie goes to the training column's kind, and else to numbers.
    """
    present = np.flatnonzero(unique.present)
    stride = 1 + len(present) // CELLS_TRIED
    tried = present[::stride].tolist()
    counts = unique.counts()
    rows_fitting: dict[Kind, int] = {}
    for kind, parse in PARSERS.items():
        fitting = [n for n in tried if parse(unique.cells[n], unique.texts[n]) is not None]
        rows_fitting[kind] = int(counts[fitting].sum())

    most = max(rows_fitting.values())
    if remembered is None and most == 0:
        return "text"
    best = [kind for kind in PARSERS if rows_fitting[kind] == most]
    if remembered is not None and remembered.kind in best:
        return remembered.kind
    return best[0]


def _is_text(unique: Distinct, kind: Kind, parsed: list[Parsed]) -> bool:
    """Whether a column with both values and words is text, and not measurements with typos.

    Codes such as 1, 2, 3+ count as text.
    """
    is_value = _is_value(parsed)
    is_word = unique.present & ~is_value
    if not is_word.any():
        return False
    if kind == "truth":
        return True  # true, false and maybe are three categories
    if is_value.sum() > VALUES_PER_TYPO * is_word.sum():
        return False  # codes do not take so many different values

    counts = unique.counts()
    value_rows = counts[is_value].sum()
    word_rows = counts[is_word].sum()
    if word_rows > value_rows:
        return True
    if word_rows <= max(FEW_TYPOS, value_rows / VALUES_PER_TYPO):
        return False
    if kind == "number":  # codes have no fractions
        return all(is_whole(numeral) for numeral in parsed if numeral is not None)
    return True


def _read_durations(
    unique: Distinct, durations: list[Duration | None], remembered: Meaning | None
) -> tuple[np.ndarray, Meaning]:
    """Each row's duration in days.

    A short time such as 8:30 is read as hours and minutes. It is refused if that would make it far
    longer than the column's full times, as 59:30 would be beside 1:02:10.
    """
    filled = [Duration(np.nan) if duration is None else duration for duration in durations]
    days = np.array([duration.days for duration in filled], float)
    is_short = np.array([duration.is_short for duration in filled], bool)

    longest = _largest_magnitude(days[~is_short])
    if remembered is not None:
        longest = max(longest, remembered.largest)
    was_short_in_training = remembered is not None and remembered.has_short_times
    if longest > 0 and not was_short_in_training:
        unique.forbid(
            is_short & (abs(days) > PLAUSIBLE_GROWTH * longest),
            "which could start with hours or with minutes. Write H:MM:SS.",
        )
    return unique.by_row(days), Meaning("duration", has_short_times=bool(is_short.any()))


def _check_scale(
    column: pd.Series, values: np.ndarray, meaning: Meaning, remembered: Meaning
) -> None:
    """Refuse new values of another kind than in training.

    A bare number, which has no unit, may stand for a truth value, a duration or a date, as it does
    inside a spreadsheet. It is accepted if its size is plausible.
    """
    is_bare = meaning.kind == "number" and not meaning.units
    if is_bare and remembered.unit == PERCENT:
        check_fractions(column, values, remembered.largest)
    if is_bare and len(remembered.units) > 1:
        forbid(column, abs(values) > 0, "but training had several units here. Add its unit.")

    if meaning.kind == remembered.kind:
        return
    if remembered.kind == "unknown" and meaning.kind != "duration":
        return
    if remembered.kind == "number" and meaning.kind == "truth" and not remembered.units:
        return
    if is_bare and remembered.kind == "truth":
        wrong = (values != 0) & (values != 1)
    elif is_bare and remembered.kind == "duration":
        wrong = abs(values) > PLAUSIBLE_GROWTH * remembered.largest
    elif is_bare and remembered.kind == "date":
        is_too_late = values > max(LARGEST_SERIAL_DATE, remembered.largest)
        wrong = is_plausible_year(values) | is_too_late
    else:
        wrong = np.ones(len(values), bool)
    problem = f"but the column held {PLURALS[remembered.kind]} in training. Write it as it was."
    forbid(column, wrong & ~np.isnan(values), problem)
