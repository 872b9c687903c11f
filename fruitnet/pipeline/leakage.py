"""Finding columns that give the answer away, such as "alive" when the label is "survived".

Sorting the rows by such a column puts nearly every label beside an equal or a close one.
"""

import numpy as np
import pandas as pd
from scipy import stats

from .samples import Samples

# A large table is searched in part. Both limits are rough choices, which keep the search quick.
_MOST_ROWS = 5000
_MOST_CELLS = 5_000_000
_FEWEST_CHANGES = 12  # in a random order; with fewer, an order that has none would prove little
_LEAK_SHARE = 0.03  # of those changes; the best honest columns leave several times as many


def leaking_columns(samples: Samples) -> list[str]:
    """The columns that each predict the label almost perfectly."""
    if samples.are_photos or len(samples.table.columns) == 1:
        return []
    shuffled = samples[_rows_to_search(samples)]
    y = stats.rankdata(shuffled.y) if samples.is_regression else shuffled.y
    count_changes = _changes_of_rank if samples.is_regression else _changes_of_class

    unavoidable = count_changes(np.sort(y))
    by_chance = count_changes(y) - unavoidable
    if by_chance < _FEWEST_CHANGES:
        return []
    leaking = []
    for name, column in shuffled.table.items():
        sorted_by_column = y[_sorting_order(column)]
        if count_changes(sorted_by_column) - unavoidable <= _LEAK_SHARE * by_chance:
            leaking.append(str(name))
    return leaking


def _rows_to_search(samples: Samples) -> np.ndarray:
    """Rows in a random order, without copies, which any column would sort side by side."""
    pairs = pd.DataFrame({"row": samples.copies, "label": samples.y})
    different_rows = np.flatnonzero(~pairs.duplicated())
    count = min(_MOST_ROWS, _MOST_CELLS // len(samples.table.columns))
    return np.random.default_rng(0).permutation(different_rows)[:count]


def _sorting_order(column: pd.Series) -> np.ndarray:
    if column.dtype.kind == "f":
        return np.argsort(column.to_numpy(), kind="stable")
    text_numbers, _ = pd.factorize(column)
    return np.argsort(text_numbers, kind="stable")


def _changes_of_class(y: np.ndarray) -> float:
    """How many labels differ from the one before."""
    return float(np.count_nonzero(np.diff(y)))


def _changes_of_rank(ranks: np.ndarray) -> float:
    """The squared steps between neighbours, scaled so that a random step counts 1 on average."""
    variance = ranks.var()
    if variance == 0:
        return 0.0
    return float((np.diff(ranks) ** 2).sum() / (2 * variance))
