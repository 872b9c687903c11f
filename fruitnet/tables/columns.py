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
from .times import REAL_YEARS, Duration, parse_date, parse_duration
from .units import PERCENT

TRUTH = {"false": 0.0, "true": 1.0, "0": 0.0, "1": 1.0, "0.0": 0.0, "1.0": 1.0}
# Each takes a cell and its tidy text, and gives None for a cell of another kind.
PARSERS: dict[Kind, Callable[[Any, str], Any]] = {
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

    largest = float(max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0)))
    if largest > LARGEST_VALUE:
        problem = "which is too large to learn from. Correct it or empty the cell."
        forbid(column, abs(values) > LARGEST_VALUE, problem)
    if remembered is not None:
        _check_scale(column, values, meaning, remembered)
        return values, remembered
    return values, replace(meaning, largest=largest)


def numerals_of(found: Distinct) -> dict[int, Numeral]:
    """The numbers among a column's different cells, by place, if it would be read as numbers."""
    kind, parsed = _parse(found, None)
    if kind != "number":
        return {}
    return {n: numeral for n, numeral in enumerate(parsed) if numeral is not None}


def _read_typed(
    column: pd.Series, clues: Clues, remembered: Meaning | None
) -> tuple[np.ndarray, Meaning]:
    """A column that pandas holds as dates, durations, truth values or numbers already."""
    kind = column.dtype.kind
    if kind == "M":
        return read_timestamps(column, remembered)
    if kind == "m":
        days = column / pd.Timedelta(days=1)
        return days.to_numpy(float, na_value=np.nan), Meaning("duration")
    values = column.to_numpy(float, na_value=np.nan)
    if kind == "b":
        return values, Meaning("truth")
    decimal = None
    if clues.layout:  # whole numbers would have been read with either mark
        decimal = clues.layout.likeliest_decimal if kind == "f" else clues.layout.decimal
    return values, Meaning("number", decimal=decimal, separator=clues.separator)


def _read_written(
    found: Distinct, clues: Clues, remembered: Meaning | None
) -> tuple[np.ndarray, Meaning]:
    """A column of text, or of cells of several types."""
    if not found.present.any():
        return np.full(len(found.codes), np.nan), Meaning("number")
    kind, parsed = _parse(found, remembered)
    if kind == "text":
        return found.text(), TEXT

    is_word = found.present & np.array([each is None for each in parsed])
    fix = "Correct it or empty the cell"
    if remembered is None:
        fix += ", or choose features without it"
    found.forbid(is_word, f"but the column holds {PLURALS[kind]}. {fix}.")

    if kind == "number":
        return read_numbers(found, parsed, clues, remembered)
    if kind == "date":
        return read_dates(found, parsed, clues, remembered)
    if kind == "duration":
        return _read_durations(found, parsed, remembered)
    return found.by_row(np.array(parsed, float)), Meaning("truth")


def _parse(found: Distinct, remembered: Meaning | None) -> tuple[Kind, list[Any]]:
    """The column's kind and, unless it is text, each different cell's value or None."""
    kind = _likeliest_kind(found, remembered)
    if kind == "text":
        return "text", []
    parsed = list(map(PARSERS[kind], found.cells, found.texts, strict=True))
    if remembered is not None:
        return kind, parsed

    if kind == "number":
        parsed = without_codes(parsed, found.counts())
    is_value = np.array([each is not None for each in parsed])
    if _is_text(kind, parsed, found.counts(), is_value, found.present & ~is_value):
        return "text", []
    return kind, parsed


def _likeliest_kind(found: Distinct, remembered: Meaning | None) -> Kind:
    """The kind that fits most rows, going by cells from all over the column.

    A tie goes to the training column's kind, and else to numbers.
    """
    present = np.flatnonzero(found.present)
    tried = present[:: 1 + len(present) // CELLS_TRIED].tolist()
    fitting = {
        kind: [n for n in tried if parse(found.cells[n], found.texts[n]) is not None]
        for kind, parse in PARSERS.items()
    }
    if remembered is None and not any(fitting.values()):
        return "text"
    counts = found.counts()
    expected = remembered.kind if remembered else None
    return max(fitting, key=lambda kind: (counts[fitting[kind]].sum(), kind == expected))


def _is_text(
    kind: Kind, parsed: list[Any], counts: np.ndarray, is_value: np.ndarray, is_word: np.ndarray
) -> bool:
    """Tell text, and codes such as 1, 2, 3+, from measurements with some words among them."""
    if not is_word.any():
        return False
    if kind == "truth":
        return True  # true, false and maybe are three categories
    if is_value.sum() > 10 * is_word.sum():  # codes do not take so many different values
        return False
    value_rows = counts[is_value].sum()
    word_rows = counts[is_word].sum()
    if word_rows > value_rows:
        return True
    are_slips = word_rows <= max(2, value_rows / 10)  # two cells, or one in ten
    has_fractions = kind == "number" and not all(map(is_whole, filter(None, parsed)))
    return not are_slips and not has_fractions


def _read_durations(
    found: Distinct, durations: list[Duration | None], remembered: Meaning | None
) -> tuple[np.ndarray, Meaning]:
    """8:30 is hours and minutes. But 59:30 beside 1:02:10 is not, and is refused."""
    days, is_short = np.array([each or Duration(np.nan) for each in durations], float).T
    is_short = is_short.astype(bool)
    longest = np.fmax.reduce(abs(days[~is_short]), initial=0)
    if remembered is not None:
        longest = np.inf if remembered.has_short_times else max(longest, remembered.largest)
    if longest > 0:
        found.forbid(
            is_short & (abs(days) > PLAUSIBLE_GROWTH * longest),
            "which could start with hours or with minutes. Write H:MM:SS.",
        )
    return found.by_row(days), Meaning("duration", has_short_times=bool(is_short.any()))


def _check_scale(
    column: pd.Series, values: np.ndarray, meaning: Meaning, remembered: Meaning
) -> None:
    """Refuse new values of another kind than in training, unless they are its bare numbers."""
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
        is_year = (values >= REAL_YEARS[0]) & (values <= REAL_YEARS[1])
        wrong = is_year | (values > max(LARGEST_SERIAL_DATE, remembered.largest))
    else:
        wrong = np.ones(len(values), bool)
    problem = f"but the column held {PLURALS[remembered.kind]} in training. Write it as it was."
    forbid(column, wrong & ~np.isnan(values), problem)
