"""One column of cells, as numbers or as text. The column's index gives the rows for errors."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import compress
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd

from .numerals import CURRENCIES, readings

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "?", "-", "--", "—", "."}
UNSEEN = re.compile(r"\x1b\[[\d;]*m|[\0-\x08\x0e-\x1b\x7f\u200b\ufeff]")
WHOLE = re.compile(r"-?\d+\.0")
TRUTH = {"false": 0.0, "true": 1.0}
DAY_ZERO = pd.Timestamp("1899-12-30", tz="UTC")  # a spreadsheet's, so its serial numbers agree
YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|(?<=/)\d\d)\b")
OTHER_DATE = re.compile(
    r"\d{4}([-/.])\d\d?\1\d\d?(?!\d)|\d\d?[ -][A-Za-z]{3,9}[ -]\d{2,4}\b"
    r"|[A-Za-z]{3,9} \d\d?,? \d{4}"
)
# How a number, a date or a truth value can start.
MAYBE_NUMBER = re.compile(r"\n(?:[\W\d]|[a-z]{3,9} \d\d?,? \d{4}|true|false|inf)", re.IGNORECASE)


def tidy(cell: Any) -> str:
    """A cell's text with single spaces, and without what cannot be seen."""
    text = str(cell)
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", UNSEEN.sub("", text))
    return " ".join(text.split())


def key(cell: Any) -> str:
    """What two spellings of one value share. Case counts only in short codes, such as Aa and AA.

    >>> key(" White  Grape"), key("No"), key("Aa"), key(12.0)
    ('white grape', 'no', 'Aa', '12')
    """
    text = unicodedata.normalize("NFKC", tidy(cell))
    text = text[:-2] if WHOLE.fullmatch(text) else text
    return text.casefold() if len(text) > 2 or text.casefold() == "no" else text


def positions(cells: Iterable[Any], known: Iterable[Any]) -> np.ndarray:
    """Where each cell is among `known`, however it is spelt, or -1."""
    keys = list(map(key, known))
    exact = {name: n for n, name in enumerate(keys)}
    loose: dict[str | float, int] = {}
    for name, n in exact.items():
        loose[_loose(name)] = -1 if _loose(name) in loose else n  # aA may be AA or Aa
    found = [exact[k] if k in exact else loose.get(_loose(k), -1) for k in map(key, cells)]
    return np.array(found, int)


def _loose(name: str) -> str | float:
    """A data frame may hold 7 or 1.5 where the file had 007 or 1.50."""
    return readings(name).get(".", name.casefold())


def refuse(column: pd.Series, where: np.ndarray, problem: str) -> NoReturn:
    """Raise an error about the first of the cells marked in `where`."""
    row = int(where.argmax())
    cell = "nothing" if pd.isna(column.iloc[row]) else repr(tidy(column.iloc[row])[:40])
    others = f" (and {where.sum() - 1:,} more)" * int(where.sum() > 1)
    raise ValueError(
        f"row {column.index[row]}{others} of column {column.name!r} has {cell}, {problem}"
    )


class Distinct(NamedTuple):
    """A column's different cells, so that each is read only once."""

    codes: np.ndarray  # each row's place in `cells`, or -1 if it is empty
    cells: list[Any]
    texts: list[str]
    present: np.ndarray  # false for words such as "n/a"

    def text(self) -> np.ndarray:
        """Each row's tidy text, or NaN."""
        texts = np.array([*self.texts, np.nan], object)
        texts[:-1][~self.present] = np.nan
        return texts[self.codes]


def distinct(column: pd.Series) -> Distinct:
    """Find and tidy a column's different cells."""
    codes, found = pd.factorize(np.asarray(column) if column.dtype == "str" else column)
    texts = list(map(str, cells := found.tolist()))
    if tidy(joined := " ".join(texts)) != joined:
        texts = list(map(tidy, texts))
    return Distinct(codes, cells, texts, np.array([t.lower() not in MISSING for t in texts], bool))


def as_feature(column: pd.Series, decimal: str | None, insist: bool = False) -> np.ndarray:
    """The column as floats, or as tidy text if it is that, unless we `insist` on numbers.

    Missing values are NaN. Dates become days, and true and false 1 and 0. A stray word among
    numbers is an error.
    """
    if column.dtype.kind == "M":
        values = _days(pd.to_datetime(column, utc=True))
    elif column.dtype.kind in "biuf":
        values = column.to_numpy(float, na_value=np.nan)
    elif isinstance(column.dtype, pd.CategoricalDtype) and not insist:
        return distinct(column).text()
    elif (values := _parse(column, decimal, insist)).dtype == object:
        return values
    if (huge := abs(values) > 1e100).any():
        refuse(column, huge, "which is too large to learn from. Correct it or empty the cell.")
    return values


def _parse(column: pd.Series, decimal: str | None, insist: bool) -> np.ndarray:
    codes, cells, texts, present = found = distinct(column)
    listed = "\n".join(["", *compress(texts, present.tolist())])
    if listed and not insist and not MAYBE_NUMBER.search(listed):
        return found.text()
    counts = np.bincount(codes[codes >= 0], minlength=len(texts))

    def rows(marked: Any) -> np.ndarray:
        return np.append(marked, False)[codes]  # an empty cell has the code -1

    values, doubtful = _numbers(cells, texts, decimal)
    dates, unordered = _dates(texts)
    if counts[~np.isnan(dates)].sum() > counts[~np.isnan(values)].sum():
        values, doubtful = dates, unordered
    words = present & np.isnan(values)
    if not insist and _is_text(values, counts, words):
        return found.text()
    if words.any():
        kind = "dates" if values is dates else "numbers"
        fix = "Correct it or empty the cell" + ", or choose features without it" * (not insist)
        refuse(column, rows(words), f"but the column holds {kind}. {fix}.")
    if doubtful.any() and values is dates:
        refuse(column, rows(doubtful), "whose day or month could be first. Write YYYY-MM-DD.")
    if doubtful.any():
        fix = "Save the numbers without thousands marks, or with another count of decimals."
        refuse(column, rows(doubtful), f"whose mark could be for decimals or thousands. {fix}")
    if len(signs := [sign for sign in CURRENCIES if any(sign in text for text in texts)]) > 1:
        refuse(column, rows([signs[1] in t for t in texts]), f"but others are in {signs[0]}.")
    return np.append(values, np.nan)[codes]


def _is_text(values: np.ndarray, counts: np.ndarray, words: np.ndarray) -> bool:
    """Tell text, and codes such as 1, 2, 3+, from measurements with some words among them."""
    is_number = ~np.isnan(values)
    numeric, wordy = counts[is_number].sum(), counts[words].sum()
    if not wordy or is_number.sum() > 10 * words.sum():
        return False
    are_codes = wordy > max(2, numeric / 10) and not (values[is_number] % 1).any()
    return numeric < wordy or are_codes


def _numbers(cells: Any, texts: list[str], decimal: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's value or NaN, and whether that hangs on a decimal mark that is not known."""
    both = np.full((len(texts), 2), np.nan)
    if all(text.lower() in TRUTH or text.lower() in MISSING for text in texts):
        return np.array([TRUTH.get(t.lower(), np.nan) for t in texts]), np.zeros(len(texts), bool)
    for n, (cell, text) in enumerate(zip(cells, texts, strict=True)):
        if isinstance(cell, float):
            both[n] = cell
        elif found := readings(text):
            both[n] = found.get(".", np.nan), found.get(",", np.nan)
    point, comma = both[:, 0], both[:, 1]
    needs_point, needs_comma = (
        (point > -np.inf) & np.isnan(comma),
        (comma > -np.inf) & np.isnan(point),
    )
    if needs_point.any() or needs_comma.any():  # the column's own evidence outweighs the table's
        decimal = None if needs_point.any() == needs_comma.any() else ".,"[int(needs_comma.any())]
    by_comma = needs_comma | (~needs_point & (decimal == ","))
    values = np.where(by_comma, comma, point)
    return values, ((point < comma) | (point > comma)) & (decimal is None)


def _dates(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's day or NaN, and whether that hangs on an order of day and month not known."""
    days, doubtful = np.full(len(texts), np.nan), np.zeros(len(texts), bool)
    year_last = {n: match for n, text in enumerate(texts) if (match := YEAR_LAST.match(text))}
    others = [n for n, text in enumerate(texts) if OTHER_DATE.match(text)]
    day_first = any(int(m[1]) > 12 or m[2] == "." for m in year_last.values())
    if day_first == any(int(m[3]) > 12 for m in year_last.values()):
        doubtful[list(year_last)] = [int(m[1]) != int(m[3]) for m in year_last.values()]
    for chosen, order in (list(year_last), day_first), (others, False):
        if chosen:
            cells = [texts[n] for n in chosen]
            days[chosen] = _days(pd.to_datetime(cells, "coerce", order, utc=True, format="mixed"))
    return days, doubtful


def _days(dates: Any) -> np.ndarray:
    return np.asarray((dates - DAY_ZERO) / pd.Timedelta(days=1), float)
