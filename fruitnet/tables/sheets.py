"""A text file, a workbook or a data frame as a grid of cells under their columns' names."""

import re
import sys
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from . import limits
from .layout import Expected, Layout
from .numbering import Numbered
from .text_files import Chooser, read_text, with_separators

WORKBOOKS = (".xlsx", ".xlsm")
OTHER_FORMATS = (".xls", ".ods", ".numbers", ".parquet", ".json", ".gz", ".zip", ".jpg", ".png")
TOTALS = re.compile(r"(grand |sub)?(totals?|sum|average|mean) ?:?", re.IGNORECASE)


class Grid(NamedTuple):
    """A table's cells, and what was found out in reading them."""

    cells: pd.DataFrame
    layout: Layout | None  # of a text file
    has_header: bool
    empty_rows: list[int]  # those among the data, which `cells` leaves out


def read_cells(path: Path, verbatim: Chooser, encoding: str | None, expected: Expected) -> Grid:
    """The cells, indexed by their rows in the file.

    `verbatim` picks a text file's columns that must keep their spelling.
    """
    if not path.is_file():
        raise FileNotFoundError(f"{path} is not a file. Check its name and folder.")
    if path.suffix.lower() in OTHER_FORMATS:
        raise ValueError(f"{path.suffix} files cannot be read as tables. Use CSV or .xlsx.")
    limits.check_size(path.stat().st_size, limits.MOST_BYTES, "bytes")
    if path.suffix.lower() in WORKBOOKS:
        from .workbooks import read_workbook  # openpyxl is slow to import

        cells, layout, empty_rows = read_workbook(path, expected)
        return Grid(_tidied(cells, layout, expected), None, layout.has_header, empty_rows)

    encoding = encoding or "utf-8"
    cells, layout = read_text(path, verbatim, encoding, expected)
    cells = _tidied(cells, layout, expected)
    empty_rows = pd.RangeIndex(layout.rows_above + 1, cells.index[-1]).difference(cells.index)
    rows = empty_rows.tolist()
    if layout.width > 1:  # with one column, a blank line is the only way to write an empty row
        rows = with_separators(path, encoding, layout, rows)
    return Grid(cells, layout, layout.has_header, rows)


def frame_cells(frame: Any, numbered: Numbered | None = None) -> pd.DataFrame:
    """A data frame, a dict of columns or of single values, or a list of dicts, as a pandas frame.

    Its columns keep their names, unless these are pandas' own 0, 1, 2 and `numbered` is given.

    >>> frame_cells({"red": 0.5, "blue": 0.25}).to_dict("list")
    {'red': [0.5], 'blue': [0.25]}
    """
    polars = sys.modules.get("polars")  # it is loaded already if this is one of its frames
    if polars is not None and isinstance(frame, polars.DataFrame):
        frame = pd.DataFrame({column.name: _from_polars(column) for column in frame.get_columns()})
    elif isinstance(frame, Mapping):
        frame = _from_dict(frame)
    elif isinstance(frame, list | tuple) and all(isinstance(row, Mapping) for row in frame):
        frame = pd.DataFrame([dict(row) for row in frame])
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(
            "Expected a path, a data frame, a dict of columns or a list of dicts, not a "
            f"{type(frame).__name__}. For arrays x and y, use an estimator, as in "
            "fn.classic.NeuralClassifier().fit(x, y)."
        )
    if frame.empty:
        raise ValueError("the data frame is empty.")
    if numbered is not None and frame.columns.inferred_type == "integer":
        width = len(frame.columns)
        if list(map(str, frame.columns)) in numbered.pandas_names(width):
            return frame.set_axis(numbered.names(width), axis=1)
    return frame


def _from_dict(columns: Mapping[Any, Any]) -> pd.DataFrame:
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


def _from_polars(column: Any) -> pd.Series:
    """Polars' own `to_pandas` needs pyarrow."""
    polars = sys.modules["polars"]
    if column.dtype.is_nested():
        return pd.Series(column.to_list(), dtype=object)
    is_categorical = column.dtype in (polars.Categorical, polars.Enum)
    return pd.Series(column.to_numpy(), dtype="category" if is_categorical else None)


def _tidied(cells: pd.DataFrame, layout: Layout, expected: Expected) -> pd.DataFrame:
    """A file's cells under their names, without the empty rows."""
    cells = _without_empty_rows(_named(cells, layout.names))
    if cells.empty and layout.has_header:
        raise ValueError(
            f"it has no rows below its header, row {layout.rows_above}. If that row is data, put "
            "the columns' names above it."
        )
    if cells.empty:
        raise ValueError("it is empty. Save or export the table again.")
    _refuse_totals(cells)
    if expected.numbered and not layout.has_header:
        _refuse_spare_separator(cells, expected.numbered)
    return cells


def _refuse_spare_separator(cells: pd.DataFrame, numbered: Numbered) -> None:
    """A separator at the end of every row could make up for a missing label, and shift the rest."""
    has_labels = numbered.label in cells and cells[numbered.label].notna().any()
    if has_labels and cells.iloc[:, -1].isna().all():
        raise ValueError(
            f"its last column is empty, so column {numbered.label} could be the label or the "
            "feature after it. Delete the separator that ends each row, or write ? after it."
        )


def _named(cells: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Name the columns, and drop the empty ones that have no name."""
    headed = dict(enumerate(names))
    kept = [
        n
        for n in sorted({*headed, *cells})
        if headed.get(n) or (n in cells and cells[n].notna().any())
    ]
    cells = cells.reindex(columns=kept)
    cells.columns = pd.Index([headed.get(n) or f"Unnamed: {n}" for n in kept])
    return cells


def _without_empty_rows(cells: pd.DataFrame) -> pd.DataFrame:
    filled = np.zeros(len(cells), np.int16)
    for _, column in cells.items():
        filled += pd.notna(column.array)
        if (filled > 1).all():
            return cells
    lone = cells[filled == 1]  # such a row may hold nothing but a tab or a no-break space
    blank = [row for row, *rest in lone.itertuples() if any(str(c).isspace() for c in rest)]
    gaps = [*cells.index[filled == 0], *blank]
    return cells.drop(index=gaps) if gaps else cells


def _refuse_totals(cells: pd.DataFrame) -> None:
    """Refuse a last row that starts with a word such as Total, if no other row has that word."""
    column = next(column for _, column in cells.items() if pd.notna(column.iloc[-1]))
    word = column.iloc[-1]
    is_total = len(cells) > 2 and isinstance(word, str) and TOTALS.fullmatch(word.strip())
    if is_total and (column == word).sum() == 1:
        raise ValueError(f"row {cells.index[-1]} is a row of totals ({word!r}). Delete it.")
