"""The role that each column of a training table plays: a feature, an ID, a group or a time."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..datasets.tables import Table
from ..tables.cells import forbid
from .inputs import TableOptions
from .samples import Metadata

ID_NAME = re.compile(
    r"""
    (?i: (.*[ _.-])? (id|index|row|no\.?) )  # "ID", "order_id" or "Row no."
    | (?i: unnamed:[ ]\d+ )                  # pandas' name for a column with no heading
    | \#
    | .*[a-z]I[Dd]                           # "PassengerId"
    """,
    re.VERBOSE,
)
_ROWS_LOOKED_AT = 1000  # a rough choice
_FEWEST_NUMBERED = 10  # rows; fewer could count up by chance
# A column with few values, or with many rows for each, is a category, as a shop's number is.
_FEWEST_IDS = 4
_MOST_ROWS_FOR_AN_ID = 3  # on average


def choose_features(table: Table, options: TableOptions, metadata: Metadata) -> list[str]:
    """The columns to learn from. Why the others are left out goes into `metadata`."""
    label = str(table.label_column().name)
    if options.group is not None:
        (metadata.group_column,) = _find_columns(table, options.group, "the group")
    if options.time is not None:
        (metadata.time_column,) = _find_columns(table, options.time, "the time")
    unwanted = []
    if options.ignore is not None:
        unwanted = _find_columns(table, options.ignore, "ignored")

    if options.features is None:
        names = [name for name in table.filled_names() if name != label]
        metadata.ids = [name for name in names if _is_id(table.column(name))]
        if len(metadata.ids) == len(names):  # without them there would be nothing to learn from
            metadata.ids = []
        metadata.ignored = dict.fromkeys(metadata.ids, "it identifies rows")
    else:
        names = _find_columns(table, options.features, "a feature")
    metadata.ignored |= dict.fromkeys(unwanted, "as asked")
    if metadata.group_column is None:
        metadata.findings += _on_repeated_ids(table, metadata.ids)
    else:
        metadata.ignored[metadata.group_column] = "it groups rows"
        metadata.ids.append(metadata.group_column)
    return [name for name in names if name not in metadata.ignored]


def _find_columns(table: Table, given: str | Iterable[str], role: str) -> list[str]:
    """The names of the given columns, as the table spells them."""
    names = [given] if isinstance(given, str | int) else given
    found = [str(table.column(name).name) for name in names]
    label = str(table.label_column().name)
    if label in found:
        raise ValueError(f"column {label!r} is the label, so it cannot be {role} too.")
    return found


def _is_id(column: pd.Series) -> bool:
    """Whether a column only names or counts the rows.

    A model must not learn from one. In a file sorted by class, a row's number gives its class away.
    """
    name = str(column.name)
    if name.casefold() == "id":
        return True
    first_cells = column.iloc[:_ROWS_LOOKED_AT]
    numbers = pd.to_numeric(first_cells, errors="coerce").to_numpy(float, na_value=np.nan)
    if not ID_NAME.fullmatch(name):
        return _counts_rows(numbers)
    has_fractions = (numbers % 1 > 0).any()
    if has_fractions:
        return False
    if name.casefold().endswith("index"):  # it may be a measurement, as a heat index is
        return column.is_unique
    value_count = column.nunique()
    return value_count >= _FEWEST_IDS and value_count > len(column) / _MOST_ROWS_FOR_AN_ID


def _counts_rows(numbers: np.ndarray) -> bool:
    """Whether the numbers count up from 0 or from 1."""
    if len(numbers) < _FEWEST_NUMBERED or numbers[0] not in (0, 1):
        return False
    return bool((np.diff(numbers) == 1).all())


def _on_repeated_ids(table: Table, ids: list[str]) -> list[str]:
    repeated = [name for name in ids if table.column(name).dropna().duplicated().any()]
    return [
        f"Several rows share a value of {name!r}. If new data will have other values of it, "
        "split by that column with --group, or the scores may be too good."
        for name in repeated
    ]


def read_times(table: Table, name: str) -> np.ndarray:
    """Each row's date, or a number that grows with time."""
    times, meaning = table.read(name)
    if meaning.kind == "text":
        raise ValueError(
            f"column {name!r} holds neither dates nor numbers, so it cannot put the rows in order "
            "of time. Write dates as YYYY-MM-DD."
        )
    advice = "where a time should be. Fill it in or delete the row."
    forbid(table.column(name), np.isnan(times), advice)
    return times
