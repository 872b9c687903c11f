"""Splitting rows into folds, so that no model is scored on a copy of a row that it trained on.

Rows that must stay together form a group. An array called `groups` has each row's group number.
"""

import math

import numpy as np
import pandas as pd
from scipy import sparse

from ...functions.splitting import kfolds
from ...tables.cells import distinct
from ...tables.spellings import spelling_key

FOLDS = 5
# If the average row occurs this often, the table may simply have run out of different rows. The
# number is a rough choice.
_MANY_REPEATS = 5
_EMPTY = -1  # the number that all empty cells share


def assign_folds(groups: np.ndarray, y: np.ndarray | None, k: int = FOLDS) -> np.ndarray:
    """Each row's fold, at random. Groups stay whole, and each fold gets its share of each class.

    `y` has the class numbers, or is None in regression. There are fewer than `k` folds only if
    there are fewer groups.
    """
    group_of_row, class_of_group = classes_of_groups(groups, y)
    group_count = len(class_of_group)
    splits = kfolds((np.arange(group_count), class_of_group), min(k, group_count))

    fold_of_group = np.zeros(group_count, int)
    for fold, (_, validation) in enumerate(splits):
        groups_in_fold, _ = validation
        fold_of_group[groups_in_fold] = fold
    return fold_of_group[group_of_row]


def classes_of_groups(groups: np.ndarray, y: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group, numbered from 0, and the class that each group is stratified by.

    A group takes the class of its first row. Without class numbers, all groups have class 0.
    """
    _, first_rows, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
    if y is None:
        return group_of_row, np.zeros(len(first_rows), int)
    return group_of_row, y[first_rows]


def group_copies(table: pd.DataFrame) -> np.ndarray:
    """A group number for each row. Identical rows share one, however their text is spelt.

    A table such as sex and class of ticket can only have a few different rows. Those repeat by
    chance, as they will in new data, and so they do not count as copies.

    >>> group_copies(pd.DataFrame({"a": [1, 2, 3, 4, 5, 1], "b": [*"pqrst", "p "]})).tolist()
    [0, 1, 2, 3, 4, 0]
    """
    table = table.copy(deep=False)
    for name in table.select_dtypes(exclude="number"):
        table[name] = group_by_value(table[name])
    row_hashes = pd.util.hash_pandas_object(table, index=False)
    groups, different_rows = pd.factorize(row_hashes)
    if _repeats_by_chance(table, len(different_rows)):
        return np.arange(len(table))
    return groups


def _repeats_by_chance(table: pd.DataFrame, different_rows: int) -> bool:
    """Whether the table's columns have so few values that its rows cannot help repeating."""
    if different_rows < FOLDS:
        return True
    if len(table) < _MANY_REPEATS * different_rows:
        return False
    possible_rows = math.prod(table.nunique(dropna=False).tolist())
    return possible_rows <= len(table)


def group_by_value(column: pd.Series) -> np.ndarray:
    """A group number for each cell. All spellings of a value share one, and so do empty cells."""
    spellings = distinct(column)
    values = np.array([spelling_key(text) for text in spellings.texts], object)
    value_numbers, _ = pd.factorize(values)
    value_numbers = np.where(spellings.present, value_numbers, _EMPTY)
    groups, _ = pd.factorize(spellings.by_row(value_numbers, empty=_EMPTY))
    return groups


def merge_groups(groups: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Merge any groups that hold copies of the same row. `copies` comes from `group_copies`.

    Rows that repeat by chance can chain nearly all groups into one. The groups then stay as given.

    >>> merge_groups(np.array([0, 0, 1, 2, 3]), np.array([0, 1, 1, 2, 3])).tolist()
    [0, 0, 0, 1, 2]
    """
    # In this graph each group is a node, and so is each set of copies. A row links its two nodes.
    row_count = len(groups)
    node_count = 2 * row_count
    copy_nodes = row_count + copies
    graph = sparse.coo_array((np.ones(row_count), (groups, copy_nodes)), (node_count, node_count))
    _, component_of_node = sparse.csgraph.connected_components(graph, directed=False)
    merged, _ = pd.factorize(component_of_node[groups])

    # A merged group may be as large as two of the given ones, or as a whole fold.
    largest_given = int(np.bincount(groups).max())
    largest_allowed = max(2 * largest_given, row_count / FOLDS)
    merged_sizes = np.bincount(merged)
    if len(merged_sizes) == 1 or merged_sizes.max() > largest_allowed:
        return groups
    return merged
