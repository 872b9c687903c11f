"""One number as people write it: 1,234.5 and 1.234,5 and (12) and 45% and $3 and 38.9 mm."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from .units import CURRENCIES, CURRENCY_NAMES, PERCENT, is_measure, standard_name

LONGEST_VALUE = 100  # characters; longer text is no number or date, and is not searched for one
# Typographic minus signs, marks and spaces, and the plain characters that they stand for.
TO_ASCII = str.maketrans("\u2212\u2013\uff0d\uff0e\uff0c\u2019\xa0\u202f\u2009", "---.,'   ")
# Of all digits, only a zero can change how a number is read: 0,123 has no thousands, as 1,123 may.
DIGITS_TO_ONES = str.maketrans("23456789", "11111111")


def _pattern(decimal: str, grouped: str) -> re.Pattern[str]:
    """Matches a number with this decimal mark. `grouped` matches digits with thousands marks."""
    return re.compile(
        rf"""(?P<sign>[+-]?)
        (?=[{decimal}]?\d)  # there is at least one digit
        (?P<whole>{grouped}|\d*)
        (?:[{decimal}](?P<fraction>\d*))?
        (?P<exponent>[eE][+-]?\d+)?""",
        re.VERBOSE,
    )


PATTERNS = {
    ".": _pattern(".", grouped=r"[1-9]\d{0,2}(?:,\d\d)*(?:[, ']\d{3})+"),  # 1,23,456 is Indian
    ",": _pattern(",", grouped=r"[1-9]\d{0,2}(?:[. ']\d{3})+"),
}
CURRENCY = "|".join(map(re.escape, sorted({*CURRENCY_NAMES, *CURRENCIES})))
CURRENCY_BEFORE = re.compile(rf"(?P<sign>[+(-]?)(?P<unit>{CURRENCY}) ?(?P<number>.+)")
LETTER = r"[^\W\d_]"
UNIT_AFTER = re.compile(
    rf"""(?P<number>[-+(\d.,][-\d.,' ]*?(?:[eE][+-]?\d+)?\)?)
    (?P<space>[ ]?)
    (?![eE][+-]?\d)  # an exponent is not a unit
    (?P<unit>
        {CURRENCY} | [%‰"″℃℉] |
        (?:°|{LETTER}) (?:[°·]|/\d*|{LETTER})* (?:\^?[23])? (?:[ ][a-z]+)?  # °C, l/100km, sq ft
    )
    \.?  # as in lbs.
    (?P<bracket>\)?)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Quantity:
    """A workbook's number whose format shows a unit. As text, it is the number alone."""

    value: float
    unit: str

    def __str__(self) -> str:
        return str(self.value)


class Numeral(NamedTuple):
    """A cell's value with each decimal mark, or NaN if it cannot be read with that mark."""

    by_point: float
    by_comma: float
    unit: str = ""
    is_spaced: bool = False  # the unit stands apart, as in 5 A but not 5A


def parse_number(cell: object, text: str) -> Numeral | None:
    """The number in a cell, given also its tidy text. A percentage becomes a fraction.

    >>> parse_number("38,9 mm", "38,9 mm")
    Numeral(by_point=nan, by_comma=38.9, unit='mm', is_spaced=True)
    """
    if isinstance(cell, float | np.floating | Decimal):
        return Numeral(float(cell), float(cell))
    if isinstance(cell, Quantity):
        return Numeral(cell.value, cell.value, cell.unit, is_spaced=True)
    if not 0 < len(text) <= LONGEST_VALUE:
        return None
    if not text.isascii():
        text = text.translate(TO_ASCII)
    number, unit, is_spaced = _split_unit(text)
    if number.endswith("-"):  # accounts write a negative number as 12- or as (12)
        number = "-" + number[:-1]
    elif number.startswith("(") and number.endswith(")"):
        number = "-" + number[1:-1]
    by_point = _value(number, ".")
    by_comma = _value(number, ",")
    if math.isnan(by_point) and math.isnan(by_comma):
        return None
    if unit == PERCENT:
        return Numeral(by_point / 100, by_comma / 100, unit)
    return Numeral(by_point, by_comma, unit, is_spaced)


def _split_unit(text: str) -> tuple[str, str, bool]:
    """The number, its unit's standard name, and whether a space parts them."""
    if match := CURRENCY_BEFORE.fullmatch(text):
        return match["sign"] + match["number"], standard_name(match["unit"]), False
    match = UNIT_AFTER.fullmatch(text)
    if match is None or match["unit"].lower() in ("am", "pm"):
        return text, "", False
    return match["number"] + match["bracket"], standard_name(match["unit"]), bool(match["space"])


def _value(number: str, mark: str) -> float:
    """The number's value if `mark` is its decimal mark, or NaN if it cannot be."""
    match = PATTERNS[mark].fullmatch(number)
    if match is None:
        return math.nan
    sign, whole, fraction, exponent = match.groups(default="")
    if not whole.isdigit():
        whole = re.sub(r"\D", "", whole)  # drop the thousands marks
    return float(f"{sign}{whole}.{fraction}{exponent}")


def readings(text: str) -> dict[str, float]:
    """The value of `text` with each decimal mark that it can be read with.

    Text such as 3rd or 400 nm has none, since only its column can tell a unit from a code.

    >>> readings("1,234"), readings("(1.234,5)"), readings("apple")
    ({'.': 1234.0, ',': 1.234}, {',': -1234.5}, {})
    """
    numeral = parse_number(text, text)
    if numeral is None or is_measure(numeral.unit):
        return {}
    values = {".": numeral.by_point, ",": numeral.by_comma}
    return {mark: value for mark, value in values.items() if not math.isnan(value)}


def proven_mark(texts: list[str]) -> str | None:
    """The decimal mark that some of these cells need, if none of them needs the other."""
    # Thousands of cells have only a few forms, such as 11.1, so few need to be parsed.
    forms = {text.translate(DIGITS_TO_ONES) for text in texts if "," in text or "." in text}
    marks = set()
    for form in forms:
        numeral = parse_number(form, form)
        if numeral is None:
            continue
        may_be_code = is_measure(numeral.unit) and not numeral.is_spaced  # such as 1.8T
        if may_be_code:
            continue
        if math.isnan(numeral.by_comma):
            marks.add(".")
        elif math.isnan(numeral.by_point):
            marks.add(",")
    return marks.pop() if len(marks) == 1 else None
