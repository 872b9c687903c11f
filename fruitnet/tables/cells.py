"""Cells as text: tidying them, finding the different ones, and naming them in messages."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd

from .._util.text import printable

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "?", "-", "--", "—", "."}
# A terminal's colour codes, control characters other than spaces, and characters of no width.
INVISIBLE = re.compile(
    r"\x1b\[[\d;]*m|[\0-\x08\x0e-\x1b\x7f-\x84\x86-\x9f"
    r"\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]"
)
LONGEST_QUOTE = 40  # characters of a cell that a message shows
LONGEST_NAME = 120  # characters of a name that it shows; a name may be a survey's whole question

UNCALCULATED = "#UNCALCULATED!"  # stands for a formula whose value is not in the workbook
RECALCULATE = "Open the workbook in a spreadsheet program and save it again."
# What Excel, LibreOffice and Google Sheets show for a formula that failed. #N/A counts as missing.
FAILED_FORMULA = re.compile(
    r"#DIV/0!|#NAME\?|#(NULL|NUM|REF|VALUE|SPILL|CALC|FIELD|BLOCKED|BUSY|CONNECT|ERROR)!|Err:5\d\d"
)


def tidy(cell: object) -> str:
    """A cell's text with single spaces, and without invisible characters."""
    text = str(cell)
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", INVISIBLE.sub("", text))
    return " ".join(text.split())


def listed(names: Sequence[object], most: int = 12) -> str:
    """The first few names, for a message or a report."""
    shown = ", ".join(printable(str(name)[:LONGEST_NAME]) for name in names[:most])
    if len(names) > most:
        return f"{shown} and {len(names) - most:,} more"
    return shown


def refuse(column: pd.Series, rows: np.ndarray, problem: str) -> NoReturn:
    """Raise an error about the first row in the mask `rows`, numbered by the column's index."""
    first = int(rows.argmax())
    cell = column.iloc[first]
    if pd.isna(cell) is True:  # if the cell holds a list, isna gives an array
        content = "nothing"
    elif cell is UNCALCULATED:
        content = "a formula"
    else:
        content = repr(tidy(cell)[:LONGEST_QUOTE])
    where = f"row {printable(str(column.index[first]))}"
    if rows.sum() > 1:
        where += f" (and {rows.sum() - 1:,} more)"
    raise ValueError(f"{where} of column {column.name!r} has {content}, {problem}")


def forbid(column: pd.Series, rows: np.ndarray, problem: str) -> None:
    """Refuse the column if the mask `rows` is true for any row."""
    if rows.any():
        refuse(column, rows, problem)


class Distinct(NamedTuple):
    """A column's different cells, so that each is parsed only once however often it recurs."""

    column: pd.Series
    codes: np.ndarray  # for each row, its index in `cells`, or -1 if it is empty
    cells: list[object]
    texts: list[str]  # for each cell, its tidy text
    present: np.ndarray  # for each cell, false if it is a word such as "n/a"

    def counts(self) -> np.ndarray:
        """How many rows hold each cell."""
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.cells))

    def by_row(self, per_cell: np.ndarray, empty: float = np.nan) -> np.ndarray:
        """Turn a value for each cell into a value for each row. Empty rows get `empty`."""
        with_empty = np.append(per_cell, empty)  # the code -1 picks this last entry
        return with_empty[self.codes]

    def text(self) -> np.ndarray:
        """Each row's tidy text, or NaN."""
        texts = np.array(self.texts, object)
        texts[~self.present] = np.nan
        return self.by_row(texts)

    def forbid(self, marked: np.ndarray | list[bool], problem: str) -> None:
        """Refuse the column if the mask `marked` is true for any of its different cells."""
        if np.any(marked):
            refuse(self.column, self.by_row(np.asarray(marked), empty=False), problem)


def distinct(column: pd.Series) -> Distinct:
    """Find and tidy a column's different cells. A formula without a result is an error."""
    holds_objects = column.dtype == "str" or column.dtype == object
    try:
        codes, uniques = pd.factorize(np.asarray(column) if holds_objects else column)
    except TypeError:
        is_nested = ~column.map(pd.api.types.is_hashable).to_numpy(bool)
        refuse(column, is_nested, "which is more than one value. Give each its own column.")
    cells = uniques.tolist()
    texts = list(map(str, cells))
    joined = " ".join(texts)  # one look at all the cells is much faster than one at each
    if tidy(joined) != joined:
        texts = list(map(tidy, texts))
    present = np.array([text.lower() not in MISSING for text in texts], bool)
    unique = Distinct(column, codes, cells, texts, present)
    if "#" in joined or "Err:" in joined:
        _check_formulas(unique)
    return unique


def _check_formulas(unique: Distinct) -> None:
    uncalculated = [cell is UNCALCULATED for cell in unique.cells]
    unique.forbid(uncalculated, f"but no stored value for it. {RECALCULATE}")
    failed = [FAILED_FORMULA.fullmatch(text) is not None for text in unique.texts]
    unique.forbid(failed, "where a formula failed. Correct it or empty the cell.")
