"""Dealing rows into folds, so that no model is scored on a copy of what it has learnt."""

import math

import numpy as np
import pandas as pd
from scipy import sparse

from ...functions.splitting import kfolds

FOLDS = 5
# With fewer different rows than this, a fold that holds a fifth of them is too few to go by.
_MANY_KINDS = 50


def copies_in(x: pd.DataFrame) -> np.ndarray:
    """A number for each row, which identical rows share.

    A table such as sex and class of ticket can only have a few different rows. Those repeat by
    chance, as they will in new data, and so they do not count as copies.

    >>> copies_in(pd.DataFrame({"a": [1, 2, 3, 4, 5, 1], "b": [6, 7, 8, 9, 9, 6]})).tolist()
    [0, 1, 2, 3, 4, 0]
    """
    numbers, kinds = pd.factorize(pd.util.hash_pandas_object(x, index=False))
    if len(kinds) >= _MANY_KINDS:
        return numbers
    possible_rows = math.prod(x.nunique(dropna=False).tolist())
    is_by_chance = len(kinds) < FOLDS or possible_rows <= min(len(x), 2 * _MANY_KINDS)
    return np.arange(len(x)) if is_by_chance else numbers


def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Groups in which rows are together if either of two groupings has them so.

    >>> joined(np.array([0, 0, 1, 2]), np.array([0, 1, 1, 2])).tolist()
    [0, 0, 0, 1]
    """
    count = len(first)
    links = sparse.coo_array((np.ones(count), (first, count + second)), (2 * count, 2 * count))
    _, components = sparse.csgraph.connected_components(links, directed=False)
    return pd.factorize(components[first])[0]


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
