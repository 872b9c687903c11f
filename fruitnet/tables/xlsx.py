"""The cells that an .xlsx file stores.

openpyxl's reader gives a formula or its value but not both, shows merged ranges only after making
a cell for each place in them, and makes every row that a file skips. So the XML is read here, and
openpyxl is asked only what addresses, number formats and serial dates mean.
"""

import math
import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils.cell import column_index_from_string
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel, from_ISO8601
from openpyxl.utils.escape import unescape

from .cells import UNCALCULATED
from .limits import MOST_WORKBOOK_COLUMNS, MOST_WORKBOOK_ROWS
from .numerals import SIGNS, Quantity
from .units import DIMENSIONS, PERCENT, standard_name

DIGITS = "0123456789"
LONGEST_FORMAT = 255  # characters, as in Excel
# In a number format: "text", \c for one character, [$€-407] for a currency, or other [settings].
FORMAT_TEXT = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].')


class TooLarge(ValueError):
    """A cell's address lies outside any spreadsheet."""


class Range(NamedTuple):
    """A rectangle of cells. Rows and columns are counted from 1, and both ends are included."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass
class Sheet:
    """The cells that hold something, as three lists of one length, and the merged ranges."""

    title: str
    rows: list[int] = field(default_factory=list)
    columns: list[int] = field(default_factory=list)
    values: list[Any] = field(default_factory=list)
    merged: list[Range] = field(default_factory=list)


class Workbook:
    """The parts of an archive that all its sheets share: texts, number formats and settings."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        main = next(path for kind, path in self._links("").values() if kind == "officeDocument")
        links = self._links(main)
        parts = dict(links.values())

        self._sheet_paths: dict[str, str] = {}
        self._awaits_calculation = False
        epoch = WINDOWS_EPOCH
        for tag, element in self._elements(main):
            if tag == "workbookPr" and element.get("date1904") in ("1", "true"):
                epoch = MAC_EPOCH
            elif tag == "calcPr":
                self._awaits_calculation = element.get("fullCalcOnLoad") in ("1", "true")
            elif tag == "sheet" and element.get("state", "visible") == "visible":
                link = next(value for name, value in element.items() if name.endswith("}id"))
                kind, path = links[link]
                if kind == "worksheet":
                    self._sheet_paths[path] = element.attrib["name"]

        self._texts = self._shared_texts(parts["sharedStrings"]) if "sharedStrings" in parts else []
        formats = self._number_formats(parts["styles"]) if "styles" in parts else []
        converters = {code: _converter(code, epoch) for code in set(formats)}
        self._converters = {str(style): converters[code] for style, code in enumerate(formats)}

    def visible_sheets(self) -> list[Sheet]:
        """The cells of each sheet that is not hidden."""
        return [self._sheet(title, path) for path, title in self._sheet_paths.items()]

    def _elements(self, path: str) -> Iterator[tuple[str, Element]]:
        """Each element of a part once it is complete, with its tag less the namespace."""
        with self._archive.open(path) as part:
            for _, element in iterparse(part):
                element.tag = element.tag.rpartition("}")[2]
                yield element.tag, element

    def _links(self, path: str) -> dict[str, tuple[str, str]]:
        """The kind and the path of each part that this one refers to."""
        folder, name = posixpath.split(path)
        links = {}
        for tag, element in self._elements(posixpath.join(folder, "_rels", f"{name}.rels")):
            if tag == "Relationship":
                kind = posixpath.basename(element.attrib["Type"])
                target = posixpath.normpath(posixpath.join(folder, element.attrib["Target"]))
                links[element.attrib["Id"]] = kind, target.lstrip("/")
        return links

    def _shared_texts(self, path: str) -> list[str]:
        texts = []
        for tag, element in self._elements(path):
            if tag == "si":
                texts.append(_text(element))
                element.clear()
        return texts

    def _number_formats(self, path: str) -> list[str]:
        """Each style's number format."""
        # The built-in formats of money show the reader's own currency, so they tell nothing.
        codes = {n: code for n, code in BUILTIN_FORMATS.items() if "$" not in code}
        styles = []
        for tag, element in self._elements(path):
            if tag == "numFmts":
                for custom in element:
                    codes[int(custom.attrib["numFmtId"])] = custom.attrib["formatCode"]
            elif tag == "cellXfs":
                styles = [int(style.get("numFmtId", 0)) for style in element]
        return [codes.get(number, "General")[:LONGEST_FORMAT] for number in styles]

    def _sheet(self, title: str, path: str) -> Sheet:
        sheet = Sheet(title)
        formulas = []  # their places in `sheet.values`
        row = 0
        for tag, element in self._elements(path):
            if tag == "row":
                row = int(float(element.get("r", row + 1)))
                _check_place(row, 1)
                column = 0
                for cell in element.findall("c"):
                    address = cell.get("r")
                    row, column = _place(address) if address else (row, column + 1)
                    value = self._value(cell)
                    if value is None:
                        continue
                    _check_place(row, column)
                    if cell.find("f") is not None:
                        formulas.append((len(sheet.values), cell.findtext("v")))
                    sheet.rows.append(row)
                    sheet.columns.append(column)
                    sheet.values.append(value)
                element.clear()
            elif tag == "mergeCell":
                corners = element.attrib["ref"].split(":")
                merged = Range(*_place(corners[0]), *_place(corners[-1]))
                _check_place(merged.bottom, merged.right)
                sheet.merged.append(merged)

        # Some programs store 0 for every formula, and ask the next program to calculate them.
        if self._awaits_calculation and all(stored == "0" for _, stored in formulas):
            for place, _ in formulas:
                sheet.values[place] = UNCALCULATED
        return sheet

    def _value(self, cell: Element) -> Any:
        """A cell's value, or None if it looks empty."""
        kind = cell.get("t", "n")
        stored = cell.findtext("v")
        if kind == "inlineStr" and (inline := cell.find("is")) is not None:
            text = _text(inline)
        elif not stored:
            is_empty_text = kind == "str" and stored is not None
            return None if is_empty_text or cell.find("f") is None else UNCALCULATED
        elif kind == "n":
            number = _number(stored)
            convert = self._converters.get(cell.get("s", "0"))
            return convert(number) if convert else number
        elif kind == "b":
            return stored in ("1", "true")
        elif kind == "d":
            return from_ISO8601(stored)
        elif kind == "s":
            text = self._texts[int(stored)]
        else:  # a formula's text, or an error such as #DIV/0!
            text = stored
        return text if text.strip() else None


def _number(stored: str) -> float:
    """A whole number stays an int, so that it is spelt 7 and not 7.0 if it names a class."""
    number = float(stored)
    is_whole = stored.lstrip("-").isdigit() and math.isfinite(number)
    return int(stored) if is_whole else number


def _text(element: Element) -> str:
    """Text may come in runs of different fonts. Hints on pronunciation are left out."""
    runs = [run.findtext("t", "") for run in element.findall("r")]
    text = element.findtext("t", "") + "".join(runs)
    return unescape(text) if "_x" in text else text


def _place(address: str) -> tuple[int, int]:
    """The row and the column of an address such as B7."""
    letters = address.rstrip(DIGITS)
    return int(address[len(letters) :]), column_index_from_string(letters)


def _check_place(row: int, column: int) -> None:
    if not 1 <= row <= MOST_WORKBOOK_ROWS or column > MOST_WORKBOOK_COLUMNS:
        raise TooLarge(
            f"it declares row {row:,} of column {column:,}, but a workbook has at most "
            f"{MOST_WORKBOOK_ROWS:,} rows and {MOST_WORKBOOK_COLUMNS:,} columns. Export it again."
        )


def _converter(code: str, epoch: datetime) -> Callable[[float], Any] | None:
    """What turns a stored number into the date, time or quantity that this format shows."""
    positive = code.split(";")[0]  # further sections are for negative numbers, zero and text
    symbols = FORMAT_TEXT.sub("", positive).lower()
    if is_date_format(code):
        is_clock = bool(re.search("[hs]", symbols)) and not re.search("[dy]", symbols)
        return partial(
            _moment, epoch=epoch, is_clock=is_clock, is_elapsed=is_timedelta_format(code)
        )
    if PERCENT in symbols:
        return partial(Quantity, unit=PERCENT)
    shown = "".join("".join(groups) for groups in FORMAT_TEXT.findall(positive)).strip(" ()")
    if currency := re.search(SIGNS, shown + symbols):
        return partial(Quantity, unit=standard_name(currency[0]))
    is_scaled = symbols.rstrip().endswith(",")  # as when 5000000 is shown as 5m
    if standard_name(shown) in DIMENSIONS and not is_scaled:
        return partial(Quantity, unit=standard_name(shown))
    return None


def _moment(number: float, epoch: datetime, is_clock: bool, is_elapsed: bool) -> Any:
    """A serial number as a date, a time of day or a duration."""
    is_duration = is_elapsed or (is_clock and not 0 <= number < 1)
    try:
        return from_excel(number, epoch, timedelta=is_duration)
    except OverflowError, ValueError:
        return "#VALUE!"  # a spreadsheet cannot show it either
