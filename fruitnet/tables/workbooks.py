"""A workbook as a grid of cells: which sheet holds the table, and what merged cells hold."""

import lzma
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd

from . import limits
from .cells import RECALCULATE, UNCALCULATED
from .layout import SAMPLE_ROWS, Expected, Layout, find_layout
from .xlsx import Sheet, TooLarge, Workbook

NOTES_ARE_SMALLER = 5  # a sheet of notes has under a fifth of the table's cells
# All that a damaged archive or damaged XML can raise. A locked archive raises RuntimeError.
DAMAGE = (
    BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError,
    SyntaxError, LookupError, StopIteration, ValueError, OverflowError,
)  # fmt: skip


def read_workbook(path: Path, expected: Expected) -> tuple[pd.DataFrame, Layout, list[int]]:
    """The cells below any header, the layout, and the numbers of the empty rows among the data.

    The cells are indexed by their rows in the sheet, and their columns are numbered from 0.
    """
    sheet = _sheet_with_table(_visible_sheets(path))
    # The grid leaves out empty rows and columns. `rows` and `columns` number those that it has.
    rows, row_indices = np.unique(sheet.rows, return_inverse=True)
    columns, column_indices = np.unique(sheet.columns, return_inverse=True)
    limits.check_size(int(columns[-1]), limits.MOST_COLUMNS, "columns")
    limits.check_grid(len(rows), len(columns), most_filled=len(sheet.values))
    grid = np.full((len(rows), len(columns)), None, object)
    grid[row_indices, column_indices] = np.fromiter(sheet.values, object)

    # A title that was merged across the table would pass for a header. So merged values are first
    # only copied downwards, and sideways once the header is known.
    merged = _merged_blocks(sheet, rows, columns)
    for down, across in merged:
        grid[down, across.start] = grid[down.start, across.start]
    layout = _layout(grid, rows, columns, expected)
    is_data = rows > layout.rows_above
    is_note = np.count_nonzero(pd.notna(grid), axis=1) == 1  # its row holds nothing else
    for down, across in merged:
        if is_data[down.start] and not is_note[down.start]:
            grid[down, across] = grid[down.start, across.start]

    cells = pd.DataFrame(grid[is_data], index=rows[is_data], columns=columns - 1, dtype=object)
    return cells, layout, _empty_rows(sheet, rows[is_data])


def _empty_rows(sheet: Sheet, filled_rows: np.ndarray) -> list[int]:
    """The rows that lie between the filled ones, unless they are merged with a row above."""
    if len(filled_rows) == 0:
        return []
    first = filled_rows[0]
    last = filled_rows[-1]
    is_empty = np.zeros(last + 1, bool)  # indexed by row number
    is_empty[first:last] = True
    is_empty[filled_rows] = False
    for merged in sheet.merged:
        is_empty[merged.top + 1 : merged.bottom + 1] = False
    return np.flatnonzero(is_empty).tolist()


def _visible_sheets(path: Path) -> list[Sheet]:
    """A workbook is a zip archive. Its unpacked size is checked before any of it is unpacked."""
    with path.open("rb") as file:
        with _reporting_damage():
            archive = ZipFile(file)
        size = sum(member.file_size for member in archive.infolist())
        limits.check_size(
            size, limits.MOST_WORKBOOK_BYTES, "bytes when unpacked (CSV may be larger)"
        )
        if limits.is_inflated(size, path.stat().st_size):
            raise ValueError(
                f"it would unpack to {size:,} bytes, over {limits.MOST_GROWTH} times its size. "
                "Save it again, or as CSV."
            )
        with _reporting_damage():
            return Workbook(archive).visible_sheets()


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except TooLarge:
        raise
    except DAMAGE:
        raise ValueError("it is damaged, locked or not a workbook. Save it again.") from None


def _sheet_with_table(sheets: list[Sheet]) -> Sheet:
    """The one sheet that holds the table. Sheets of notes are smaller, or have a single column."""
    sheets = [sheet for sheet in sheets if sheet.values]
    if not sheets:
        raise ValueError("it is empty, or its sheets are hidden. Save or export the table again.")
    sizes = list(map(_size, sheets))
    largest = max(sizes)
    rivals = [
        sheet.title
        for sheet, size in zip(sheets, sizes, strict=True)
        if NOTES_ARE_SMALLER * size > largest
    ]
    if len(rivals) > 1:
        raise ValueError(
            f"the sheets {rivals} each hold a table. Hide all but one, or save it alone."
        )
    return sheets[sizes.index(largest)]


def _size(sheet: Sheet) -> int:
    """The number of cells in rows that have more than one."""
    return sum(cells for cells in Counter(sheet.rows).values() if cells > 1)


def _merged_blocks(
    sheet: Sheet, rows: np.ndarray, columns: np.ndarray
) -> list[tuple[slice, slice]]:
    """The rows and the columns of each merged range, in a grid of just these rows and columns."""
    blocks = []
    area = 0
    for top, left, bottom, right in sheet.merged:
        size = (bottom - top + 1) * (right - left + 1)
        limits.check_size(size, limits.MOST_CELLS, "merged cells")
        first_row, end_row = rows.searchsorted([top, bottom + 1])
        first_column, end_column = columns.searchsorted([left, right + 1])
        if first_row >= end_row or first_column >= end_column:
            continue
        # A range keeps its value in its top left cell, so it is empty if the grid lacks that cell.
        if rows[first_row] == top and columns[first_column] == left:
            blocks.append((slice(first_row, end_row), slice(first_column, end_column)))
            area += (end_row - first_row) * (end_column - first_column)
    if area > len(rows) * len(columns):
        raise ValueError("it is damaged: its merged cells overlap. Save it again.")
    return blocks


def _layout(grid: np.ndarray, rows: np.ndarray, columns: np.ndarray, expected: Expected) -> Layout:
    """The layout, found from the first rows as text, with the empty rows and columns put back."""
    first_row = int(rows[0])
    is_sampled = rows < first_row + SAMPLE_ROWS
    top = grid[is_sampled]
    last_row = rows[is_sampled][-1]
    sample = np.full((last_row - first_row + 1, columns[-1]), "", object)
    for (row, column), cell in np.ndenumerate(top):
        if cell is None:
            continue
        text = "0" if cell is UNCALCULATED else str(cell)  # most formulas give numbers
        sample[rows[row] - first_row, columns[column] - 1] = text
    try:
        layout = find_layout(sample.tolist(), expected, first_row=first_row)
    except ValueError:
        _check_calculated(top)  # formulas without values may be the real cause
        raise
    if layout.has_header:
        _check_calculated(grid[rows == layout.rows_above])
    return layout


def _check_calculated(cells: np.ndarray) -> None:
    if any(cell is UNCALCULATED for cell in cells.flat):
        raise ValueError(f"it has formulas, but no stored values for them. {RECALCULATE}")
