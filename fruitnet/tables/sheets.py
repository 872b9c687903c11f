"""A text file or a workbook as a grid of cells under their columns' names."""

import csv
import re
import warnings
import zipfile
from collections.abc import Callable
from itertools import compress, count, islice, zip_longest
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from .layout import SAMPLE, Layout, find_layout, split, text_layout

MOST_BYTES = 10**9
MOST_WORKBOOK_BYTES = 2 * 10**8  # unpacked
MOST_CELLS = 10**8
MOST_COLUMNS = 10_000
OTHER_FORMATS = (".xls", ".ods", ".numbers", ".parquet", ".json", ".gz", ".zip", ".jpg", ".png")
TOTALS = re.compile(r"\s*(grand |sub)?(totals?|sum|average|mean)\s*:?\s*", re.IGNORECASE)

Chooser = Callable[[list[str]], list[int]]


def read_cells(path: Path, verbatim: Chooser) -> tuple[pd.DataFrame, str | None]:
    """The cells, indexed by their rows in the file, and the decimal mark if it is known.

    `verbatim` picks, from the names, the columns that must keep their spelling.
    """
    if not path.is_file():
        raise FileNotFoundError(f"{path} is not a file. Check its name and folder.")
    if path.suffix.lower() in OTHER_FORMATS:
        raise ValueError(f"{path.suffix} files cannot be read as tables. Use CSV or .xlsx.")
    _check_size(path.stat().st_size, MOST_BYTES, "bytes")
    is_workbook = path.suffix.lower() in (".xlsx", ".xlsm")
    cells, layout = _read_workbook(path) if is_workbook else _read_text(path, verbatim)
    cells.index += layout.header_row + 1
    cells = _without_gaps(cells, layout.names)
    if cells.empty:
        raise ValueError(
            f"it has no rows below its header, row {layout.header_row}. If that row is data, put "
            "the columns' names above it."
        )
    _refuse_totals(cells)
    return cells, layout.decimal


def _check_size(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise ValueError(f"it has {size:,} {unit}, above the limit of {limit:,}. Use a part of it.")


def _read_text(path: Path, verbatim: Chooser) -> tuple[pd.DataFrame, Layout]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = [*islice(file, 20), *file.readlines(2**18)][: 5 * SAMPLE]
            layout = text_layout(lines)
            sample = islice(split(lines, layout.separator), layout.header_row - 1, SAMPLE)
            _check_size(width := max(map(len, sample)), MOST_COLUMNS, "columns")
            height = _count_lines(path, "\r" if file.newlines == "\r" else "\n")
            _check_size(width * height, MOST_CELLS, "cells")
            # Given a path, pandas uses every core. But it can be trusted to skip only a plain row.
            is_plain = layout.header_row == 1 and file.newlines in ("\n", "\r\n")
            is_plain &= ' "' not in lines[0] and lines[0].count('"') % 2 == 0
            source = path.absolute() if is_plain else _below_header(file, layout)
            try:
                cells = _parse(source, layout, width, verbatim(layout.names))
            except pd.errors.ParserError:
                _check_widths(_below_header(file, layout), layout)
                raise
            # pandas pads short rows and we allow for long ones, so either may have gone unnoticed.
            odd = pd.isna(cells[max(n for n, name in enumerate(layout.names) if name)].array)
            for spare in range(len(layout.names), width + 1):
                odd |= pd.notna(cells.pop(spare).array)
            if odd.any():  # only these need a look, unless some row takes several lines
                odd |= layout.header_row + len(cells) != height
                _check_widths(_below_header(file, layout), layout, odd)
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx.") from None
    except csv.Error as error:
        raise ValueError(f"it is not a table, or a quote is never closed: {error}.") from None
    except pd.errors.ParserError as error:
        raise ValueError(f"a quote is never closed, or a row is too long: {error}") from None
    return cells, layout


def _below_header(file: TextIO, layout: Layout) -> TextIO:
    file.seek(0)
    list(islice(split(file, layout.separator), layout.header_row))
    return file


def _count_lines(path: Path, end: str) -> int:
    ends, last = 0, ord(end)
    with path.open("rb") as file:
        while block := file.read(2**18):
            ends += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(end)))
            last = block[-1]
    return ends + (last != ord(end))


def _parse(source: Path | TextIO, layout: Layout, width: int, verbatim: list[int]) -> pd.DataFrame:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # mixed columns are parsed later
        return pd.read_csv(
            source,
            skiprows=int(isinstance(source, Path)),
            compression=None,
            sep=r"\s+" if layout.separator == " " else layout.separator,
            decimal=layout.decimal or ("," if layout.separator == ";" else "."),
            names=range(width + 1),  # with no column to spare, pandas may cut a long row silently
            dtype=dict.fromkeys(verbatim, object),
            index_col=False,
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
            skipinitialspace=True,
        )


def _check_widths(lines: Any, layout: Layout, odd: np.ndarray | None = None) -> None:
    """Refuse a row with too few or too many cells, since its values may have shifted."""
    width = max(n for n, name in enumerate(layout.names, 1) if name)
    numbers: Any = count(layout.header_row + 1)
    if odd is not None and not odd.all():
        lines, numbers = compress(lines, odd.tolist()), odd.nonzero()[0] + layout.header_row + 1
    for number, row in zip(numbers, split(lines, layout.separator), strict=False):
        is_short = len(row) < width and "".join(row).strip()
        if is_short or "".join(row[len(layout.names) :]).strip():
            raise ValueError(
                f"row {number} has {len(row)} cells, but the header (row {layout.header_row}) has "
                f"{width}. Look for a missing or extra {layout.separator!r}, a stray quote, or a "
                "note that is not data."
            )


def _read_workbook(path: Path) -> tuple[pd.DataFrame, Layout]:
    """The one sheet that holds the table. Sheets of notes are smaller, or have a single column."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive, warnings.catch_warnings(), path.open("rb") as file:
            size = sum(member.file_size for member in archive.infolist())
            _check_size(size, MOST_WORKBOOK_BYTES, "bytes when unpacked (CSV may be larger)")
            warnings.simplefilter("ignore")  # about styles and other things that are not data
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = {s.title: _rows(s) for s in book.worksheets if s.sheet_state == "visible"}
    except (zipfile.BadZipFile, KeyError, SyntaxError, EOFError):
        raise ValueError("it is damaged, locked or not a workbook. Save it again.") from None
    sizes = {title: sum(len(row) for row in rows if len(row) > 1) for title, rows in sheets.items()}
    largest = max(sizes, key=sizes.__getitem__)
    if len(rivals := [title for title in sizes if 5 * sizes[title] > sizes[largest]]) > 1:
        raise ValueError(
            f"the sheets {rivals} each hold a table. Hide all but one, or save it alone."
        )
    grid = pd.DataFrame(dict(enumerate(zip_longest(*sheets[largest]))), dtype=object)
    layout = find_layout(grid[:SAMPLE].map(lambda c: "" if pd.isna(c) else str(c)).values.tolist())
    # True numbers say nothing of the decimal mark in numbers that were typed as text.
    return grid[layout.header_row :].reset_index(drop=True), layout._replace(decimal=None)


def _rows(sheet: Any) -> list[list[Any]]:
    sheet.reset_dimensions()  # programs often record them wrongly
    rows, width = [], 0
    for cells in sheet.iter_rows(values_only=True):
        row = [None if isinstance(cell, str) and not cell.strip() else cell for cell in cells]
        while row and row[-1] is None:
            row.pop()
        rows.append(row)
        width = max(width, len(row))
        _check_size(width, MOST_COLUMNS, "columns")
        _check_size(width * len(rows) * bool(row), MOST_CELLS, "cells")
    while rows and not rows[-1]:
        rows.pop()
    return rows


def _without_gaps(cells: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Name the columns, and drop empty rows and the empty columns that have no name."""
    headed = dict(enumerate(names))
    kept = [
        n
        for n in sorted({*headed, *cells})
        if headed.get(n) or (n in cells and cells[n].notna().any())
    ]
    cells = cells.reindex(columns=kept)
    cells.columns = pd.Index([headed.get(n) or f"Unnamed: {n}" for n in kept])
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
    n, first = next(
        (n, c.iloc[-1]) for n, (_, c) in enumerate(cells.items()) if pd.notna(c.iloc[-1])
    )
    is_sum = len(cells) > 2 and isinstance(first, str) and TOTALS.fullmatch(first)
    if is_sum and (cells.iloc[:, n] == first).sum() == 1:
        raise ValueError(f"row {cells.index[-1]} is a row of totals ({first!r}). Delete it.")
