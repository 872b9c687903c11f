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
from .layout import SAMPLE, Expected, Layout, find_layout
from .xlsx import Sheet, TooLarge, Workbook

NOTES_ARE_SMALLER = 5  # a sheet of notes has under a fifth of the table's cells
# All that a damaged archive or damaged XML can raise. A locked archive raises RuntimeError.
DAMAGE = (
    BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError,
    SyntaxError, LookupError, StopIteration, ValueError, OverflowError,
)  # fmt: skip


def read_workbook(path: Path, expected: Expected) -> tuple[pd.DataFrame, Layout, list[int]]:
    """The cells below any header, indexed by their rows; the layout; and the empty rows between."""
    sheet = _choose(_visible_sheets(path))
    rows, row_places = np.unique(sheet.rows, return_inverse=True)
    columns, column_places = np.unique(sheet.columns, return_inverse=True)
    limits.check_size(int(columns[-1]), limits.MOST_COLUMNS, "columns")
    limits.check_grid(len(rows), len(columns), most_filled=len(sheet.values))
    grid = np.full((len(rows), len(columns)), None, object)  # without the empty rows and columns
    grid[row_places, column_places] = np.fromiter(sheet.values, object)

    # A title that was merged across the table would pass for a header. So merged values are first
    # only copied downwards, and sideways once the header is known.
    merged = _merged_blocks(sheet, rows, columns)
    for down, across in merged:
        grid[down, across.start] = grid[down.start, across.start]
    layout = _layout(grid, rows, columns, expected)
    filled = pd.notna(grid).sum(axis=1)
    for down, across in merged:
        is_note = filled[down.start] == 1
        if rows[down.start] > layout.rows_above and not is_note:
            grid[down, across] = grid[down.start, across.start]

    below = rows > layout.rows_above
    cells = pd.DataFrame(grid[below], rows[below], columns - 1, dtype=object)
    return cells, layout, _empty_rows(sheet, rows[below])


def _empty_rows(sheet: Sheet, rows: np.ndarray) -> list[int]:
    """The rows that lie between these, unless they are merged with a row above."""
    if len(rows) == 0:
        return []
    is_empty = np.ones(rows[-1], bool)
    is_empty[: rows[0]] = False
    is_empty[rows[:-1]] = False
    for merged in sheet.merged:
        is_empty[merged.top + 1 : merged.bottom + 1] = False
    return np.flatnonzero(is_empty).tolist()


def _visible_sheets(path: Path) -> list[Sheet]:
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


def _choose(sheets: list[Sheet]) -> Sheet:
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
    """Where the merged ranges lie in a grid of just these rows and columns."""
    blocks = []
    area = 0
    for top, left, bottom, right in sheet.merged:
        limits.check_size(
            (bottom - top + 1) * (right - left + 1), limits.MOST_CELLS, "merged cells"
        )
        first_row, end_row = rows.searchsorted([top, bottom + 1])
        first_column, end_column = columns.searchsorted([left, right + 1])
        if first_row >= end_row or first_column >= end_column:
            continue
        if rows[first_row] == top and columns[first_column] == left:  # else it has no value
            blocks.append((slice(first_row, end_row), slice(first_column, end_column)))
            area += (end_row - first_row) * (end_column - first_column)
    if area > len(rows) * len(columns):
        raise ValueError("it is damaged: its merged cells overlap. Save it again.")
    return blocks


def _layout(grid: np.ndarray, rows: np.ndarray, columns: np.ndarray, expected: Expected) -> Layout:
    """Where the data starts, and a name or "" for every column from the first."""
    first_row = int(rows[0])
    top = grid[rows < first_row + SAMPLE]
    sample = np.full((rows[len(top) - 1] - first_row + 1, columns[-1]), "", object)
    for (row, column), cell in np.ndenumerate(top):
        if cell is not None:  # most formulas give numbers
            text = "0" if cell is UNCALCULATED else str(cell)
            sample[rows[row] - first_row, columns[column] - 1] = text
    try:
        layout = find_layout(sample.tolist(), expected, first_row=first_row)
    except ValueError:
        _check_calculated(top)
        raise
    if layout.has_header:
        _check_calculated(grid[rows == layout.rows_above])
    return layout


def _check_calculated(cells: np.ndarray) -> None:
    if any(cell is UNCALCULATED for cell in cells.flat):
        raise ValueError(f"it has formulas, but no stored values for them. {RECALCULATE}")
