"""The part that each column of a training table plays: a feature, an ID, a group or a time."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..datasets.tables import Table
from ..tables.cells import forbid
from .samples import Choices, Source

ID_NAME = re.compile(r"(?i:(.*[ _.-])?(id|index|row|no\.?)|unnamed: \d+|#)|.*[a-z]I[Dd]")
_ROWS_LOOKED_AT = 1000
_FEWEST_NUMBERED = 10  # rows; fewer could count up by chance
_MOST_ROWS_FOR_AN_ID = 3  # on average; with more it is a category, as a shop's number is


def choose_features(table: Table, choices: Choices, source: Source) -> list[str]:
    """The columns to learn from. Why the others are left out goes into `source`."""
    label = str(table.label_column().name)
    if choices.group is not None:
        (source.group,) = _names(table, choices.group, "the group")
    if choices.time is not None:
        (source.time,) = _names(table, choices.time, "the time")
    unwanted = [] if choices.ignore is None else _names(table, choices.ignore, "ignored")

    if choices.features is None:
        names = [name for name in table.filled_names() if name != label]
        source.ids = [name for name in names if _is_id(table.column(name))]
        if len(source.ids) == len(names):
            source.ids = []
        source.ignored = dict.fromkeys(source.ids, "it identifies rows")
    else:
        names = _names(table, choices.features, "a feature")
    source.ignored |= dict.fromkeys(unwanted, "as asked")
    if source.group is None:
        source.findings += _on_repeated_ids(table, source.ids)
    else:
        source.ignored[source.group] = "it groups rows"
        source.ids.append(source.group)
    return [name for name in names if name not in source.ignored]


def _names(table: Table, given: str | Iterable[str], part: str) -> list[str]:
    """Columns as the table spells them."""
    names = [given] if isinstance(given, str | int) else given
    found = [str(table.column(name).name) for name in names]
    label = str(table.label_column().name)
    if label in found:
        raise ValueError(f"column {label!r} is the label, so it cannot be {part} too.")
    return found


def _is_id(column: pd.Series) -> bool:
    """In a file sorted by class, a row's number gives its class away, and says nothing true."""
    name = str(column.name)
    if name.casefold() == "id":
        return True
    numbers = pd.to_numeric(column.iloc[:_ROWS_LOOKED_AT], errors="coerce")
    values = numbers.to_numpy(float, na_value=np.nan)
    if ID_NAME.fullmatch(name):
        if (values % 1 > 0).any():
            return False
        if name.casefold().endswith("index"):  # it may be a measurement, as a heat index is
            return column.is_unique
        return column.nunique() > max(3, len(column) / _MOST_ROWS_FOR_AN_ID)
    if len(values) < _FEWEST_NUMBERED or values[0] not in (0, 1):
        return False
    return bool((np.diff(values) == 1).all())


def _on_repeated_ids(table: Table, ids: list[str]) -> list[str]:
    repeated = [name for name in ids if table.column(name).dropna().duplicated().any()]
    return [
        f"Several rows share a value of {name!r}. If new data will have other values of it, "
        "split by that column with --group, or the scores may be too good."
        for name in repeated
    ]


def times_in(table: Table, name: str) -> np.ndarray:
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
