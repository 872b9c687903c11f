"""Data frames, dicts of columns and lists of dicts, all as pandas data frames."""

import sys
from collections.abc import Mapping
from itertools import pairwise
from typing import TYPE_CHECKING

import pandas as pd

from .numbering import Numbered

if TYPE_CHECKING:
    import polars


def frame_cells(frame: object, numbered: Numbered | None = None) -> pd.DataFrame:
    """A data frame, a dict of columns or of single values, or a list of dicts, as a pandas frame.

    Its columns keep their names, unless these are pandas' own 0, 1, 2 and `numbered` is given.

    >>> frame_cells({"red": 0.5, "blue": 0.25}).to_dict("list")
    {'red': [0.5], 'blue': [0.25]}
    """
    cells = _to_pandas(frame)
    if cells.empty:
        raise ValueError("the data frame is empty.")
    if numbered is not None and cells.columns.inferred_type == "integer":
        names = [str(name) for name in cells.columns]
        if names in numbered.pandas_names(len(names)):
            return cells.set_axis(numbered.names(len(names)), axis=1)
    return cells


def _to_pandas(frame: object) -> pd.DataFrame:
    if isinstance(frame, pd.DataFrame):
        return frame
    if isinstance(frame, Mapping):
        return _from_dict(frame)
    if isinstance(frame, list | tuple) and all(isinstance(row, Mapping) for row in frame):
        return pd.DataFrame([dict(row) for row in frame])
    if "polars" in sys.modules:  # polars is optional, and is loaded already if this is its frame
        import polars

        if isinstance(frame, polars.DataFrame):
            columns = frame.get_columns()
            return pd.DataFrame({column.name: _from_polars(column) for column in columns})
    raise TypeError(
        "Expected a path, a data frame, a dict of columns or a list of dicts, not a "
        f"{type(frame).__name__}. For arrays x and y, use an estimator, as in "
        "fn.classic.NeuralClassifier().fit(x, y)."
    )


def _from_dict(columns: Mapping) -> pd.DataFrame:
    """A single value counts as a column of one row. It is never repeated to fill more."""
    lists = {
        name: cells if pd.api.types.is_list_like(cells) else [cells]
        for name, cells in columns.items()
    }
    for before, name in pairwise(lists):
        if len(lists[name]) != len(lists[before]):
            raise ValueError(
                f"the columns differ in length: {before!r} has {len(lists[before]):,} and {name!r} "
                f"has {len(lists[name]):,}. Give each a value for every row, with None for a gap."
            )
    return pd.DataFrame(lists)


def _from_polars(column: polars.Series) -> pd.Series:
    """The column in pandas. Polars' own `to_pandas` is not used, since it needs pyarrow."""
    import polars

    if column.dtype.is_nested():
        return pd.Series(column.to_list(), dtype=object)
    if column.dtype in (polars.Categorical, polars.Enum):
        return pd.Series(column.to_numpy(), dtype="category")
    return pd.Series(column.to_numpy())
