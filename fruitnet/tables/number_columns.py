"""A column of numbers: its decimal mark and its unit.

A suffix is whatever follows a number. It may be a unit, as in 38.9 mm, or part of a code, as in 2B.
A bare number has no suffix and no currency.
"""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from .cells import Distinct, forbid
from .clues import Clues
from .layout import CUSTOMARY_MARKS
from .meaning import PLAUSIBLE_GROWTH, Meaning
from .numerals import Numeral
from .units import CURRENCIES, DIMENSIONS, PERCENT, conversion, is_measure

NO_NUMBER = Numeral(np.nan, np.nan)
NEARLY_ALL = 0.9  # of the cells with a suffix; the rest may be typos
MANY_VALUES = 10  # more different numbers than a set of sizes or grades has
LARGEST_FRACTION = 2  # a column with larger values than this was not written as fractions of one


def is_whole(numeral: Numeral) -> bool:
    """Whether a number has no fraction, whichever its decimal mark."""
    has_fraction = numeral.by_point % 1 > 0 or numeral.by_comma % 1 > 0  # false for NaN
    return not has_fraction


def without_codes(numerals: list[Numeral | None], counts: np.ndarray) -> list[Numeral | None]:
    """Keep 38.9 mm as a number, but turn 2B, 3rd and 3XL into None.

    A suffix is a unit if it looks like one, and if at least half of the column's numbers have a
    unit. `counts` has the number of rows that hold each numeral.
    """
    by_suffix: defaultdict[str, list[Numeral]] = defaultdict(list)
    rows: Counter[str] = Counter()
    for numeral, count in zip(numerals, counts.tolist(), strict=True):
        if numeral is not None:
            by_suffix[numeral.unit].append(numeral)
            rows[numeral.unit] += count
    suffixes = set(filter(is_measure, by_suffix))
    if not suffixes:
        return numerals

    dimensions = {DIMENSIONS.get(suffix) for suffix in suffixes}
    if len(dimensions) == 1 and None not in dimensions:  # such as g and kg
        units = suffixes
    else:
        units = set()
        rows_with_suffix = sum(rows[suffix] for suffix in suffixes)
        for suffix in suffixes:
            is_dominant = rows[suffix] >= NEARLY_ALL * rows_with_suffix
            if _is_unit(suffix, by_suffix[suffix], is_dominant):
                units.add(suffix)

    rows_with_unit = sum(rows[unit] for unit in units)
    codes = suffixes - units if rows_with_unit >= rows.total() / 2 else suffixes
    return [None if numeral is None or numeral.unit in codes else numeral for numeral in numerals]


def _is_unit(suffix: str, numerals: list[Numeral], is_dominant: bool) -> bool:
    """Whether a suffix looks like a unit, given the numbers that it follows.

    Codes vary in their suffixes, so it takes less evidence if nearly all cells have the same one.
    """
    is_spaced = any(numeral.is_spaced for numeral in numerals)
    has_fractions = not all(map(is_whole, numerals))
    is_word = len(suffix) > 1 and not suffix.isupper()
    if suffix in DIMENSIONS and (is_spaced or len(suffix) > 1 or is_dominant):
        return True
    if suffix.startswith("°"):
        return True
    if is_spaced and "/" in suffix:  # such as 5 mg/l
        return True
    if is_dominant:
        return has_fractions or len(numerals) > MANY_VALUES or (is_spaced and is_word)
    return is_spaced and has_fractions and is_word


def read_numbers(
    unique: Distinct, numerals: list[Numeral | None], clues: Clues, remembered: Meaning | None
) -> tuple[np.ndarray, Meaning]:
    """Each row's value, given the number in each of the column's different cells."""
    filled = [NO_NUMBER if numeral is None else numeral for numeral in numerals]
    by_point = np.array([numeral.by_point for numeral in filled], float)
    by_comma = np.array([numeral.by_comma for numeral in filled], float)
    allows_point = ~np.isnan(by_point)
    allows_comma = ~np.isnan(by_comma)
    needs_point = allows_point & ~allows_comma
    needs_comma = allows_comma & ~allows_point
    is_ambiguous = allows_point & allows_comma & (by_point != by_comma)  # such as 1,234

    if needs_point.any() and needs_comma.any():
        decimal = None
    elif needs_point.any():
        decimal = "."
    elif needs_comma.any():
        decimal = ","
    else:
        ambiguous = [unique.texts[n] for n in np.flatnonzero(is_ambiguous)]
        decimal = _mark_from_context(ambiguous, clues, remembered)
    if decimal is None:
        fix = "Save the numbers without thousands marks, or with another count of decimals."
        unique.forbid(is_ambiguous, f"whose mark could be for decimals or thousands. {fix}")
    uses_comma = needs_comma
    if decimal == ",":
        uses_comma = needs_comma | is_ambiguous
    values = np.where(uses_comma, by_comma, by_point)

    cell_units = np.array([numeral.unit for numeral in filled], object)
    values, units = _in_one_unit(unique, values, cell_units, remembered)
    meaning = Meaning("number", units=units, decimal=decimal, separator=clues.separator)
    return unique.by_row(values), meaning


def _mark_from_context(
    ambiguous: list[str], clues: Clues, remembered: Meaning | None
) -> str | None:
    """The decimal mark of a column whose own cells prove none.

    The rest of the table decides, else the training table, else the file's separator.
    """
    if clues.decimal is not None:
        return clues.decimal
    if remembered is not None and remembered.decimal is not None:
        # A file with another separator than in training may have another decimal mark too.
        customary = CUSTOMARY_MARKS.get(clues.separator, remembered.decimal)
        if clues.separator != remembered.separator and customary != remembered.decimal:
            return None
        return remembered.decimal
    if clues.layout is None:
        return None
    mark = clues.layout.likeliest_decimal
    if clues.separator == ",":
        return mark
    # Other separators are weaker evidence, so they never make a mark into one for thousands.
    if ambiguous and all(mark in text for text in ambiguous):
        return mark
    return None


def _in_one_unit(
    unique: Distinct, values: np.ndarray, cell_units: np.ndarray, remembered: Meaning | None
) -> tuple[np.ndarray, tuple[str, ...]]:
    """The values converted to one unit, and all the column's units with that one first.

    It is the training table's unit, or else the commonest.
    """
    if not any(cell_units):
        return values, ()
    units = _commonest_first(cell_units, unique.counts())
    target = units[0]
    if remembered is not None:
        for unit in units:
            _check_unit(unique, unit, cell_units == unit, remembered)
        if remembered.unit:
            target = remembered.unit

    converted = values.copy()
    for unit in units:
        factor = conversion(unit, target)
        if factor is None:
            unique.forbid(cell_units == unit, f"but others are in {target}. Use one unit.")
        else:
            with np.errstate(over="ignore"):  # an infinite value is refused later, with its row
                converted[cell_units == unit] *= factor

    bare = np.where(cell_units == "", values, np.nan)
    if target == PERCENT:
        largest = abs(values[cell_units == PERCENT]).max()
        check_fractions(unique.column, unique.by_row(bare), largest)
    elif is_measure(target):
        # A bare number is clear only if this table and the training table have just one unit.
        is_only_unit = remembered is not None and {*units, *remembered.units} == {target}
        if not is_only_unit:
            unique.forbid(abs(bare) > 0, f"but others are in {units[0]}. Add its unit.")
    others = [unit for unit in units if unit != target]
    return converted, (target, *others)


def _commonest_first(cell_units: np.ndarray, counts: np.ndarray) -> list[str]:
    """The different units, in order of how many rows have each."""
    rows: Counter[str] = Counter()
    for unit, count in zip(cell_units, counts.tolist(), strict=True):
        if unit:
            rows[unit] += count
    return [unit for unit, _ in rows.most_common()]


def _check_unit(unique: Distinct, unit: str, cells: np.ndarray, remembered: Meaning) -> None:
    """Refuse a unit that training did not have, unless it converts or is only for display."""
    if conversion(unit, remembered.unit) is not None:
        return
    if remembered.units:
        unique.forbid(cells, f"but the column was in {remembered.unit} in training. Convert it.")
    could_be_fractions = remembered.largest <= LARGEST_FRACTION
    if unit in CURRENCIES or (unit == PERCENT and could_be_fractions):
        return
    unique.forbid(cells, "but the column had no unit in training. Write the numbers as they were.")


def check_fractions(column: pd.Series, bare: np.ndarray, largest_percentage: float) -> None:
    """Beside 45%, the number 0.5 is 50%. But 50 is refused, since it is hardly 5000%."""
    too_large = abs(bare) > PLAUSIBLE_GROWTH * largest_percentage
    forbid(column, too_large, "but the column holds percentages. Write it with a % sign.")
