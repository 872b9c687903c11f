"""A CSV file, or other text with separators, as a grid of cells."""

import csv
import warnings
from collections.abc import Callable, Iterable
from itertools import compress, count, islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from . import limits
from .layout import SAMPLE_ROWS, Expected, Layout, find_layout
from .separators import find_separator, is_blank, split

BLOCK_SIZE = 2**18  # bytes or characters that are read at a time
FEWEST_LINES = 20  # the layout is found from at least this many lines, however long they are
MOST_LINES = 5 * SAMPLE_ROWS  # a row takes several lines if its quoted cells have line breaks
BYTE_ORDER_MARK = "\ufeff"
NAME_THE_ENCODING = (
    "Name its encoding with --encoding (in Python, encoding=): Excel on Windows writes cp1252 for "
    "'CSV' in Western Europe and the Americas, and utf-16 for 'Unicode Text'. Or save it as "
    "'CSV UTF-8' or as .xlsx."
)

type ColumnPicker = Callable[[Layout], list[int]]  # gives the indices of some columns


def read_text(
    path: Path, verbatim: ColumnPicker, encoding: str, expected: Expected
) -> tuple[pd.DataFrame, Layout]:
    """The cells below any header, indexed by their rows in the file, and the file's layout.

    `verbatim` picks the columns that must stay as they are spelt. pandas converts the others.
    """
    _check_encoding(encoding)
    try:
        with path.open(encoding=encoding) as file:
            return _read(path, file, verbatim, expected)
    except UnicodeError:
        raise ValueError(f"it is not {encoding.upper()} text. {NAME_THE_ENCODING}") from None
    except csv.Error as error:
        raise ValueError(f"it is not a table, or a quote is never closed: {error}.") from None
    except pd.errors.ParserError as error:
        raise ValueError(f"a quote is never closed, or a row is too long: {error}") from None


def rows_with_separators(path: Path, encoding: str, layout: Layout, rows: list[int]) -> list[int]:
    """Of these empty rows, the ones that are written with separators and not as blank lines."""
    if not rows:
        return []
    wanted = set(rows)
    with path.open(encoding=encoding) as file:
        _rewind(file)
        up_to_last = islice(split(file, layout.separator), max(rows))
        return [n for n, row in enumerate(up_to_last, 1) if n in wanted and len(row) > 1]


def _check_encoding(encoding: str) -> None:
    try:
        "\n".encode(encoding)
    except LookupError, ValueError:
        raise ValueError(
            f"{encoding!r} is not a known encoding. Give --encoding (in Python, encoding=) a name "
            "such as utf-8, cp1252 or utf-16."
        ) from None


def _read(
    path: Path, file: TextIO, verbatim: ColumnPicker, expected: Expected
) -> tuple[pd.DataFrame, Layout]:
    _rewind(file)
    file.readline(limits.MOST_LINE_BYTES)  # after this, `file.newlines` tells how lines end
    line_end = "\r" if file.newlines == "\r" else "\n"
    line_count = _count_lines(path, line_end, file.encoding)

    lines = _first_lines(file)
    separator = find_separator(lines, expected)
    layout = find_layout(split(lines, separator), expected, separator)
    width = len(layout.names)
    for row in islice(split(lines, separator), layout.rows_above, SAMPLE_ROWS):
        width = max(width, len(row))

    line_end_bytes = 2 if file.newlines == "\r\n" else 1
    content_bytes = path.stat().st_size - line_end_bytes * line_count
    limits.check_grid(line_count, width, content_bytes, limits.MOST_TEXT_GROWTH)

    source: Path | TextIO
    if _pandas_can_open(file, lines[0], layout):
        source = path.absolute()
    else:
        source = _skip_to_data(file, layout)
    first_row = layout.rows_above + 1
    try:
        cells = _parse(source, layout, width, verbatim(layout))
    except pd.errors.ParserError:
        # If a row is too long, our own message about it is clearer than pandas'.
        _check_widths(_skip_to_data(file, layout), count(first_row), layout)
        raise
    cells.index += first_row
    _check_suspect_rows(file, cells, layout, line_count)
    return cells.iloc[:, : len(layout.names)], layout


def _first_lines(file: TextIO) -> list[str]:
    """The lines that the layout is found from."""
    _rewind(file)
    lines = list(islice(file, FEWEST_LINES))
    lines += file.readlines(BLOCK_SIZE)
    return lines[:MOST_LINES]


def _pandas_can_open(file: TextIO, first_line: str, layout: Layout) -> bool:
    """Whether pandas may be given the path, in which case it reads with every core.

    It must then skip the rows above the data by itself, which is safe only for one plain line.
    """
    has_plain_quotes = ' "' not in first_line and first_line.count('"') % 2 == 0
    has_plain_line_ends = file.newlines in ("\n", "\r\n")
    is_plain = file.encoding == "utf-8" and has_plain_line_ends and has_plain_quotes
    return is_plain and layout.rows_above <= 1


def _check_suspect_rows(file: TextIO, cells: pd.DataFrame, layout: Layout, line_count: int) -> None:
    """Count the cells of the rows that may have too few or too many.

    pandas pads a short row, so its last cell is empty. A long row spills into the spare columns.
    """
    is_suspect = pd.isna(cells[layout.width - 1].array)
    for spare in cells.columns[len(layout.names) :]:
        is_suspect |= pd.notna(cells[spare].array)
    if not is_suspect.any():
        return
    lines = _skip_to_data(file, layout)
    has_a_line_per_row = layout.rows_above + len(cells) == line_count
    if has_a_line_per_row:  # the other lines then need not be cut into cells
        suspect_lines = compress(lines, is_suspect.tolist())
        _check_widths(suspect_lines, cells.index[is_suspect], layout)
    else:
        _check_widths(lines, cells.index, layout)


def _rewind(file: TextIO) -> None:
    """Go to the start of the text, past any byte-order mark."""
    file.seek(0)
    if file.read(1) != BYTE_ORDER_MARK:
        file.seek(0)


def _skip_to_data(file: TextIO, layout: Layout) -> TextIO:
    """Go to the first row below any titles and header."""
    _rewind(file)
    rows = split(file, layout.separator)
    for _ in range(layout.rows_above):
        next(rows, None)
    return file


def _count_lines(path: Path, line_end: str, encoding: str) -> int:
    """The number of lines, or a few more in UTF-16. Overlong lines and zero bytes are refused."""
    may_hold_zeros = b"\0" in line_end.encode(encoding)
    end_byte = ord(line_end)
    finished_lines = 0
    line_bytes = 0  # the length so far of the line that is being read
    with path.open("rb") as file:
        while block := file.read(BLOCK_SIZE):
            if not may_hold_zeros and b"\0" in block:  # pandas would cut the cell there
                before_zero, _, _ = block.partition(b"\0")
                line = finished_lines + before_zero.count(end_byte) + 1
                raise ValueError(
                    f"line {line:,} has a zero byte, so the file is damaged or is not "
                    f"{encoding.upper()} text. {NAME_THE_ENCODING}"
                )
            # A block is shorter than the limit, so only a line that spans blocks can be too long.
            has_line_end = end_byte in block
            line_bytes += block.find(end_byte) if has_line_end else len(block)
            if line_bytes > limits.MOST_LINE_BYTES:
                raise ValueError(
                    f"line {finished_lines + 1:,} is longer than the limit of "
                    f"{limits.MOST_LINE_BYTES:,} bytes. Check that the file is a table, with a "
                    "line for each row."
                )
            if has_line_end:
                line_bytes = len(block) - block.rfind(end_byte) - 1
            # NumPy counts about ten times faster than `block.count`.
            finished_lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == end_byte))
    return finished_lines + 1 if line_bytes else finished_lines


def _parse(source: Path | TextIO, layout: Layout, width: int, verbatim: list[int]) -> pd.DataFrame:
    """pandas' reading of the data, in columns that are numbered from 0, with one to spare."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # mixed columns are parsed later
        return pd.read_csv(
            source,
            skiprows=layout.rows_above if isinstance(source, Path) else 0,
            compression=None,
            sep=r"\s+" if layout.separator == " " else layout.separator,
            decimal=layout.likeliest_decimal,
            names=range(width + 1),  # with no column to spare, pandas may cut a long row silently
            dtype=dict.fromkeys(verbatim, object),
            index_col=False,
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
            skipinitialspace=True,
        )


def _check_widths(lines: Iterable[str], numbers: Iterable[int], layout: Layout) -> None:
    """Refuse a row with too few or too many cells, since its values may have shifted."""
    width = layout.width
    reference = f"the header (row {layout.rows_above})" if layout.has_header else "a usual row"
    for number, row in zip(numbers, split(lines, layout.separator), strict=False):
        extra_cells = row[len(layout.names) :]
        is_short = len(row) < width and not is_blank(row)
        is_long = not is_blank(extra_cells)
        if is_short or is_long:
            raise ValueError(
                f"row {number} has {len(row)} cells, but {reference} has {width}. Look for a "
                f"missing or extra {layout.separator!r}, a stray quote, or a note that is not data."
            )
