"""A column of labels: its gaps, its classes, and whether it is a quantity instead."""

from typing import Any

import numpy as np
import pandas as pd

from .cells import MISSING, Distinct, distinct, key
from .columns import numerals_of
from .numerals import readings

MOST_CLASSES = 1000
MOST_COMPARED = 10 * MOST_CLASSES  # different cells; more cannot be spellings of so few classes
MANY_NUMBERS = 20  # more different numbers than a scale of grades or ratings has
MANY_FRACTIONS = 5  # a few numbers such as 0.5 and 1.5 may well name classes
RARE_SHARE = 0.2  # of the different numbers; if more occur only once, they are measurements
CLASS_NAMES = ("class", "label")  # "target" is as often a quantity
FEWEST_PER_CODE = 5  # rows; with fewer, even counts could be chance
MOST_UNEVEN = 3  # the commonest code's rows over the rarest's; a quantity has far thinner tails


def gaps_in(found: Distinct) -> np.ndarray:
    """Which rows have no label."""
    # "None" and "-" are fair names for a class, and so is "NA" among other capitals.
    gaps = MISSING - {"none", "-"}
    if all(text.isupper() for text in found.texts):
        gaps.remove("na")
    is_gap = np.array([text.lower() in gaps for text in found.texts], bool)
    return found.by_row(is_gap, empty=True)


def sorted_classes(
    spellings: list[Any], counts: np.ndarray, column: str, any_numbers: bool
) -> list[Any]:
    """The distinct classes, sorted by value if all are numbers, else by name."""
    commonest: dict[str, Any] = {}
    for n in np.argsort(-counts, kind="stable")[:MOST_COMPARED]:
        commonest.setdefault(key(spellings[n]), spellings[n])
    values = {name: min(readings(name).values(), default=np.nan) for name in commonest}
    numbers = np.array(list(values.values()), float)
    is_numeric = not np.isnan(numbers).any()
    if is_numeric and not any_numbers and _is_continuous(numbers, counts):
        raise ValueError(
            f"the label {column!r} is continuous, with {len(counts):,} different numbers. "
            "Choose a column of classes as the label, or group the numbers into ranges."
        )
    if len(values) > MOST_CLASSES:
        raise ValueError(
            f"the label {column!r} has {len(counts):,} different values, above the limit of "
            f"{MOST_CLASSES:,} classes. Choose another column as the label."
        )
    order = sorted(values, key=lambda name: values[name] if is_numeric else name)
    return [commonest[name] for name in order]


def is_quantity(column: pd.Series) -> bool:
    """Guess whether a label is a number to predict, rather than a class.

    >>> is_quantity(pd.Series(range(30))), is_quantity(pd.Series([*range(30)] * 5))
    (True, False)
    """
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind in "bmM":
        return False
    found = distinct(column)
    if len(found.cells) > MOST_COMPARED:  # the first rows tell as much, and far sooner
        found = distinct(column[found.codes < MOST_COMPARED])
    numerals = numerals_of(found)
    if not numerals:
        return False
    values = [np.fmin(numeral.by_point, numeral.by_comma) for numeral in numerals.values()]
    rows = pd.Series(found.counts()[list(numerals)]).groupby(np.array(values)).sum()
    numbers = rows.index.to_numpy(float)
    counts = rows.to_numpy()

    is_bare = not any(numeral.unit for numeral in numerals.values())
    if is_bare and _are_whole(numbers) and _are_class_codes(counts, str(column.name)):
        return False
    return len(numbers) > MANY_NUMBERS or _is_continuous(numbers, counts)


def _is_continuous(numbers: np.ndarray, counts: np.ndarray) -> bool:
    """Whether these different numbers, each in so many rows, can hardly be classes."""
    are_sparse = bool((counts == 1).sum() > RARE_SHARE * len(numbers))
    if _are_whole(numbers):
        return are_sparse and len(numbers) > MANY_NUMBERS
    return len(numbers) > (MANY_FRACTIONS if are_sparse else MANY_NUMBERS)


def _are_whole(numbers: np.ndarray) -> bool:
    return all(map(float.is_integer, numbers.tolist()))


def _are_class_codes(counts: np.ndarray, column: str) -> bool:
    """Whether whole numbers stand for classes, as 1 to 26 may for letters."""
    are_even = counts.min() >= FEWEST_PER_CODE and counts.max() <= MOST_UNEVEN * counts.min()
    return column.casefold() in CLASS_NAMES or bool(are_even)
