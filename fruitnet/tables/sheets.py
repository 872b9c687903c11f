"""A text file or a workbook as a grid of cells under their columns' names."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from . import limits
from .layout import Expected, Layout
from .numbering import Numbered
from .text_files import ColumnPicker, read_text, rows_with_separators

WORKBOOKS = (".xlsx", ".xlsm")
OTHER_FORMATS = (".xls", ".ods", ".numbers", ".parquet", ".json", ".gz", ".zip", ".jpg", ".png")
TOTALS = re.compile(r"(grand |sub)?(totals?|sum|average|mean) ?:?", re.IGNORECASE)
UNNAMED = "Unnamed: "  # as in pandas, a column without a heading is called this and its index


class Grid(NamedTuple):
    """A table's cells, and what was found out in reading them."""

    cells: pd.DataFrame
    layout: Layout | None  # None unless the table is a text file
    has_header: bool
    empty_rows: list[int]  # the numbers of the empty rows among the data, which `cells` leaves out


def read_cells(
    path: Path, verbatim: ColumnPicker, encoding: str | None, expected: Expected
) -> Grid:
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

    if not encoding:
        encoding = "utf-8"
    cells, layout = read_text(path, verbatim, encoding, expected)
    cells = _tidied(cells, layout, expected)
    all_rows = pd.RangeIndex(layout.rows_above + 1, cells.index[-1])
    empty_rows = all_rows.difference(cells.index).tolist()
    # A blank line is no row at all, except in a table of one column, which has no separators.
    if layout.width > 1:
        empty_rows = rows_with_separators(path, encoding, layout, empty_rows)
    return Grid(cells, layout, layout.has_header, empty_rows)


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


def _named(cells: pd.DataFrame, headings: list[str]) -> pd.DataFrame:
    """Name the columns, which come numbered from 0. Empty ones with no heading are dropped."""
    names = {index: heading for index, heading in enumerate(headings) if heading}
    for index in cells.columns:
        if index not in names and cells[index].notna().any():
            names[index] = f"{UNNAMED}{index}"
    kept = sorted(names)
    cells = cells.reindex(columns=kept)
    cells.columns = pd.Index([names[index] for index in kept])
    return cells


def _without_empty_rows(cells: pd.DataFrame) -> pd.DataFrame:
    filled_cells = np.zeros(len(cells), int)  # in each row
    for _, column in cells.items():
        filled_cells += np.where(pd.notna(column.array), 1, 0)
        if (filled_cells > 1).all():  # in most tables, the first two columns settle it
            return cells
    empty_rows = list(cells.index[filled_cells == 0])
    # A row with one cell may hold nothing but a tab or a no-break space.
    for number, *row in cells[filled_cells == 1].itertuples():
        if any(str(cell).isspace() for cell in row):
            empty_rows.append(number)
    return cells.drop(index=empty_rows) if empty_rows else cells


def _refuse_totals(cells: pd.DataFrame) -> None:
    """Refuse a last row that starts with a word such as Total, if no other row has that word."""
    if len(cells) <= 2:  # a total needs two rows to add up
        return
    first_filled = next(column for _, column in cells.items() if pd.notna(column.iloc[-1]))
    word = first_filled.iloc[-1]
    if not isinstance(word, str) or not TOTALS.fullmatch(word.strip()):
        return
    if np.count_nonzero(first_filled == word) == 1:
        raise ValueError(f"row {cells.index[-1]} is a row of totals ({word!r}). Delete it.")
