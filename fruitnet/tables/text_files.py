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
from .layout import SAMPLE, Expected, Layout, split, text_layout

BLOCK = 2**18  # bytes or characters that are read at a time
FEWEST_LINES = 20  # in the sample, however long they are
BYTE_ORDER_MARK = "\ufeff"
NAME_THE_ENCODING = (
    "Name its encoding with --encoding (in Python, encoding=): Excel on Windows writes cp1252 for "
    "'CSV' in Western Europe and the Americas, and utf-16 for 'Unicode Text'. Or save it as "
    "'CSV UTF-8' or as .xlsx."
)

Chooser = Callable[[Layout], list[int]]


def read_text(
    path: Path, verbatim: Chooser, encoding: str, expected: Expected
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


def with_separators(path: Path, encoding: str, layout: Layout, rows: list[int]) -> list[int]:
    """Those of these empty rows that are written with separators, and not as blank lines."""
    if not rows:
        return []
    wanted = set(rows)
    with path.open(encoding=encoding) as file:
        _rewind(file)
        numbered = enumerate(islice(split(file, layout.separator), max(rows)), 1)
        return [number for number, row in numbered if number in wanted and len(row) > 1]


def _check_encoding(encoding: str) -> None:
    try:
        "\n".encode(encoding)
    except LookupError, ValueError:
        raise ValueError(
            f"{encoding!r} is not a known encoding. Give --encoding (in Python, encoding=) a name "
            "such as utf-8, cp1252 or utf-16."
        ) from None


def _read(
    path: Path, file: TextIO, verbatim: Chooser, expected: Expected
) -> tuple[pd.DataFrame, Layout]:
    _rewind(file)
    file.readline(limits.MOST_LINE_BYTES)  # after which `newlines` tells how lines end
    height = _count_lines(path, "\r" if file.newlines == "\r" else "\n", file.encoding)

    _rewind(file)
    lines = [*islice(file, FEWEST_LINES), *file.readlines(BLOCK)]
    lines = lines[: 5 * SAMPLE]  # a row may take several lines
    layout = text_layout(lines, expected)
    sample = islice(split(lines, layout.separator), layout.rows_above, SAMPLE)
    width = max([len(layout.names), *map(len, sample)])
    end_bytes = 2 if file.newlines == "\r\n" else 1
    most_filled = path.stat().st_size - end_bytes * height
    limits.check_grid(height, width, most_filled, limits.MOST_TEXT_GROWTH)

    # Given a path, pandas uses every core. But it can be trusted to skip only a plain first row.
    is_plain = (
        layout.rows_above <= 1
        and file.encoding == "utf-8"
        and file.newlines in ("\n", "\r\n")
        and ' "' not in lines[0]
        and lines[0].count('"') % 2 == 0
    )
    source = path.absolute() if is_plain else _at_data(file, layout)
    try:
        cells = _parse(source, layout, width, verbatim(layout))
    except pd.errors.ParserError:
        _check_widths(_at_data(file, layout), count(layout.rows_above + 1), layout)
        raise
    cells.index += layout.rows_above + 1

    # pandas pads short rows and we allow for long ones, so either may have gone unnoticed.
    named = len(layout.names)
    suspect = pd.isna(cells[layout.width - 1].array)
    for spare in range(named, width + 1):
        suspect |= pd.notna(cells[spare].array)
    if suspect.any():
        body = _at_data(file, layout)
        if layout.rows_above + len(cells) == height:  # each row is one line, so most can be skipped
            _check_widths(compress(body, suspect.tolist()), cells.index[suspect], layout)
        else:
            _check_widths(body, cells.index, layout)
    return cells.iloc[:, :named], layout


def _rewind(file: TextIO) -> None:
    file.seek(0)
    if file.read(1) != BYTE_ORDER_MARK:
        file.seek(0)


def _at_data(file: TextIO, layout: Layout) -> TextIO:
    _rewind(file)
    list(islice(split(file, layout.separator), layout.rows_above))
    return file


def _count_lines(path: Path, end: str, encoding: str) -> int:
    """The number of lines, or a few more in UTF-16. Overlong lines and zero bytes are refused."""
    may_hold_zeros = b"\0" in end.encode(encoding)
    ends = 0
    open_line = 0  # the bytes since the last line's end
    with path.open("rb") as file:
        while block := file.read(BLOCK):
            if not may_hold_zeros and b"\0" in block:  # pandas would cut the cell there
                line = ends + block.count(ord(end), 0, block.find(0)) + 1
                raise ValueError(
                    f"line {line:,} has a zero byte, so the file is damaged or is not "
                    f"{encoding.upper()} text. {NAME_THE_ENCODING}"
                )
            last_end = block.rfind(ord(end))
            open_line += len(block) if last_end < 0 else block.find(ord(end))
            if open_line > limits.MOST_LINE_BYTES:
                raise ValueError(
                    f"line {ends + 1:,} is longer than the limit of {limits.MOST_LINE_BYTES:,} "
                    "bytes. Check that the file is a table, with a line for each row."
                )
            if last_end >= 0:
                open_line = len(block) - last_end - 1
            ends += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(end)))
    return ends + 1 if open_line else ends


def _parse(source: Path | TextIO, layout: Layout, width: int, verbatim: list[int]) -> pd.DataFrame:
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
    model = f"the header (row {layout.rows_above})" if layout.has_header else "a usual row"
    for number, row in zip(numbers, split(lines, layout.separator), strict=False):
        is_short = len(row) < width and "".join(row).strip()
        is_long = "".join(row[len(layout.names) :]).strip()
        if is_short or is_long:
            raise ValueError(
                f"row {number} has {len(row)} cells, but {model} has {width}. Look for a missing "
                f"or extra {layout.separator!r}, a stray quote, or a note that is not data."
            )
