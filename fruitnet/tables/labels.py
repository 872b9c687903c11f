"""A column of labels: its missing cells, its classes, and whether it is a quantity instead."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .cells import MISSING, Distinct, distinct
from .columns import numerals_of
from .numerals import readings
from .spellings import spelling_key

MOST_CLASSES = 1000  # a column with more different values is hardly one of classes
MOST_COMPARED = 10 * MOST_CLASSES  # different cells; more cannot be spellings of so few classes
MANY_NUMBERS = 20  # more different numbers than a scale of grades or ratings has
MANY_FRACTIONS = 5  # a few numbers such as 0.5 and 1.5 may well name classes
RARE_SHARE = 0.2  # of the different numbers; if more occur only once, they are measurements
CLASS_NAMES = ("class", "label")  # a column named "target" is just as often a quantity
FEWEST_PER_CODE = 5  # rows; with fewer, even counts could be chance
MOST_UNEVEN = 3  # the commonest code's rows over the rarest's; a quantity has far thinner tails


def missing_labels(unique: Distinct) -> np.ndarray:
    """A mask of the rows that have no label."""
    # "None" and "-" are fair names for a class, and so is "NA" among other capitals.
    missing = MISSING - {"none", "-"}
    if all(text.isupper() for text in unique.texts):
        missing.remove("na")
    is_missing = np.array([text.lower() in missing for text in unique.texts], bool)
    return unique.by_row(is_missing, empty=True)


def sorted_classes(
    spellings: Sequence[object], counts: np.ndarray, column: str, any_numbers: bool
) -> list[object]:
    """Each class in its commonest spelling, sorted by value if all are numbers, else by name.

    `counts` has the number of rows with each spelling. Numbers that look continuous are refused,
    unless `any_numbers` is true.
    """
    commonest_first = np.argsort(-counts, kind="stable")
    commonest: dict[str, object] = {}
    for n in commonest_first[:MOST_COMPARED]:
        commonest.setdefault(spelling_key(spellings[n]), spellings[n])

    values = {key: min(readings(key).values(), default=np.nan) for key in commonest}
    numbers = np.array(list(values.values()), float)
    is_numeric = not np.isnan(numbers).any()
    if is_numeric and not any_numbers and _is_continuous(numbers, counts):
        raise ValueError(
            f"the label {column!r} is continuous, with {len(counts):,} different numbers. "
            "Choose a column of classes as the label, or group the numbers into ranges."
        )
    if len(commonest) > MOST_CLASSES:
        raise ValueError(
            f"the label {column!r} has {len(counts):,} different values, above the limit of "
            f"{MOST_CLASSES:,} classes. Choose another column as the label."
        )
    if is_numeric:
        return [commonest[key] for key in sorted(commonest, key=lambda key: values[key])]
    return [commonest[key] for key in sorted(commonest)]


def is_quantity(column: pd.Series) -> bool:
    """Guess whether a label is a number to predict, rather than a class.

    >>> is_quantity(pd.Series(range(30))), is_quantity(pd.Series([*range(30)] * 5))
    (True, False)
    """
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind in "bmM":
        return False
    unique = distinct(column)
    if len(unique.cells) > MOST_COMPARED:  # the first different cells tell as much, and far sooner
        unique = distinct(column[unique.codes < MOST_COMPARED])
    numerals = numerals_of(unique)
    if not numerals:
        return False

    # Several cells may spell one number, as 1 and 1.0 do, so their rows are added up.
    values = [np.fmin(numeral.by_point, numeral.by_comma) for numeral in numerals.values()]
    rows_per_cell = unique.counts()[list(numerals)]
    numbers, number_of_cell = np.unique(values, return_inverse=True)
    counts = np.bincount(number_of_cell, weights=rows_per_cell)

    has_units = any(numeral.unit for numeral in numerals.values())
    if not has_units and _are_whole(numbers) and _are_class_codes(counts, str(column.name)):
        return False
    return len(numbers) > MANY_NUMBERS or _is_continuous(numbers, counts)


def _is_continuous(numbers: np.ndarray, counts: np.ndarray) -> bool:
    """Whether these different numbers can hardly be classes, given how many rows hold each."""
    occurring_once = int(np.count_nonzero(counts == 1))
    many_are_rare = occurring_once > RARE_SHARE * len(numbers)
    if _are_whole(numbers):
        return many_are_rare and len(numbers) > MANY_NUMBERS
    if many_are_rare:
        return len(numbers) > MANY_FRACTIONS
    return len(numbers) > MANY_NUMBERS


def _are_whole(numbers: np.ndarray) -> bool:
    return all(map(float.is_integer, numbers.tolist()))


def _are_class_codes(counts: np.ndarray, column: str) -> bool:
    """Whether whole numbers stand for classes, as 1 to 26 may for letters."""
    if column.casefold() in CLASS_NAMES:
        return True
    rarest = int(counts.min())
    commonest = int(counts.max())
    return rarest >= FEWEST_PER_CODE and commonest <= MOST_UNEVEN * rarest
