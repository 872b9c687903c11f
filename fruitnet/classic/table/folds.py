"""Dealing rows into folds, so that no model is scored on a copy of what it has learnt."""

import math

import numpy as np
import pandas as pd
from scipy import sparse

from ...functions.splitting import kfolds
from ...tables.cells import distinct, key

FOLDS = 5
_ROWS_OF_A_KIND = 5  # on average, from which on a table may simply have run out of different rows


def copies_in(x: pd.DataFrame) -> np.ndarray:
    """A number for each row, which identical rows share, however their text is spelt.

    A table such as sex and class of ticket can only have a few different rows. Those repeat by
    chance, as they will in new data, and so they do not count as copies.

    >>> copies_in(pd.DataFrame({"a": [1, 2, 3, 4, 5, 1], "b": [*"pqrst", "p "]})).tolist()
    [0, 1, 2, 3, 4, 0]
    """
    x = x.copy(deep=False)
    for name in x.select_dtypes(exclude="number"):
        x[name] = spelt_alike(x[name])
    numbers, kinds = pd.factorize(pd.util.hash_pandas_object(x, index=False))
    if len(kinds) < FOLDS:
        return np.arange(len(x))
    if len(x) < _ROWS_OF_A_KIND * len(kinds):
        return numbers
    possible_rows = math.prod(x.nunique(dropna=False).tolist())
    return np.arange(len(x)) if possible_rows <= len(x) else numbers


def spelt_alike(column: pd.Series) -> np.ndarray:
    """A number for each cell, which the spellings of one value share. Gaps share one too."""
    found = distinct(column)
    numbers = pd.factorize(np.array([key(text) for text in found.texts], object))[0]
    numbers = np.where(found.present, numbers, -1)
    return pd.factorize(found.by_row(numbers, empty=-1))[0]


def joined(groups: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Groups in which rows are together if they are in one group, or are copies.

    Rows that repeat by chance can chain nearly all groups into one. The groups then stay as given.

    >>> joined(np.array([0, 0, 1, 2, 3]), np.array([0, 1, 1, 2, 3])).tolist()
    [0, 0, 0, 1, 2]
    """
    count = len(groups)
    links = sparse.coo_array((np.ones(count), (groups, count + copies)), (2 * count, 2 * count))
    _, components = sparse.csgraph.connected_components(links, directed=False)
    together = pd.factorize(components[groups])[0]
    largest_allowed = max(2 * int(np.bincount(groups).max()), count / FOLDS)
    is_chained = np.bincount(together).max() > largest_allowed or not together.any()
    return groups if is_chained else together


def deal(groups: np.ndarray, classes: np.ndarray | None, k: int = FOLDS) -> np.ndarray:
    """Each row's fold, at random. Groups stay whole, and each fold gets its share of each class.

    There are fewer than `k` folds only if there are fewer groups.
    """
    _, first_rows, groups = np.unique(groups, return_index=True, return_inverse=True)
    count = len(first_rows)
    strata = np.zeros(count, int) if classes is None else classes[first_rows]
    folds = np.zeros(count, int)
    for fold, (_, (held_out, _)) in enumerate(kfolds((np.arange(count), strata), min(k, count))):
        folds[held_out] = fold
    return folds[groups]
