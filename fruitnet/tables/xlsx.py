"""The cells that an .xlsx file stores.

An .xlsx file is a zip archive of XML files, which the standard calls parts. They are read here, and
openpyxl is asked only what addresses, number formats and serial dates mean. Its own reader does not
suit: it gives a formula or its value but not both, and it makes an object for every cell of a
merged range and for every row that a file skips, so a small file could take much memory.
"""

import math
import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from string import digits
from typing import NamedTuple
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils.cell import column_index_from_string
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel, from_ISO8601
from openpyxl.utils.escape import unescape

from .cells import UNCALCULATED
from .limits import MOST_WORKBOOK_COLUMNS, MOST_WORKBOOK_ROWS
from .numerals import CURRENCY, Quantity
from .units import DIMENSIONS, PERCENT, standard_name

XML_TRUE = ("1", "true")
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


class Link(NamedTuple):
    """A reference from one part of the archive to another."""

    kind: str  # such as "worksheet" or "styles"
    path: str


@dataclass
class Sheet:
    """The cells that hold something, as three lists of one length, and the merged ranges."""

    title: str
    rows: list[int] = field(default_factory=list)
    columns: list[int] = field(default_factory=list)
    values: list[object] = field(default_factory=list)
    merged: list[Range] = field(default_factory=list)


class Workbook:
    """The parts of an archive that all its sheets share: texts, number formats and settings."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        root_links = self._links("").values()
        main = next(link.path for link in root_links if link.kind == "officeDocument")
        links = self._links(main)
        paths = {link.kind: link.path for link in links.values()}

        self._sheet_titles: dict[str, str] = {}  # by path
        self._awaits_calculation = False
        epoch = WINDOWS_EPOCH
        for tag, element in self._elements(main):
            if tag == "workbookPr" and element.get("date1904") in XML_TRUE:
                epoch = MAC_EPOCH
            elif tag == "calcPr":
                self._awaits_calculation = element.get("fullCalcOnLoad") in XML_TRUE
            elif tag == "sheet" and element.get("state", "visible") == "visible":
                # The attribute is named "{namespace}id", and the namespace varies.
                link_id = next(value for name, value in element.items() if name.endswith("}id"))
                link = links[link_id]
                if link.kind == "worksheet":
                    self._sheet_titles[link.path] = element.attrib["name"]

        self._texts = self._shared_texts(paths["sharedStrings"]) if "sharedStrings" in paths else []
        formats = self._number_formats(paths["styles"]) if "styles" in paths else []
        by_format = {code: _converter(code, epoch) for code in set(formats)}
        self._converters = {str(style): by_format[code] for style, code in enumerate(formats)}

    def visible_sheets(self) -> list[Sheet]:
        """The cells of each sheet that is not hidden."""
        return [self._sheet(title, path) for path, title in self._sheet_titles.items()]

    def _elements(self, path: str) -> Iterator[tuple[str, Element]]:
        """Each element of a part once it is complete, and its tag without the namespace."""
        with self._archive.open(path) as part:
            for _, element in iterparse(part):
                _, _, element.tag = element.tag.rpartition("}")
                yield element.tag, element

    def _links(self, path: str) -> dict[str, Link]:
        """The parts that this one refers to, by their ids."""
        folder, name = posixpath.split(path)
        links = {}
        for tag, element in self._elements(posixpath.join(folder, "_rels", f"{name}.rels")):
            if tag == "Relationship":
                kind = posixpath.basename(element.attrib["Type"])
                target = posixpath.normpath(posixpath.join(folder, element.attrib["Target"]))
                links[element.attrib["Id"]] = Link(kind, target.lstrip("/"))
        return links

    def _shared_texts(self, path: str) -> list[str]:
        """The workbook's texts, each stored once in an <si>. Cells refer to them by index."""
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
        formulas: dict[int, str | None] = {}  # the stored results, by index in `sheet.values`
        row = 0
        for tag, element in self._elements(path):
            if tag == "row":
                # A row or a cell without an address, "r", follows the one before it.
                row = int(float(element.get("r", row + 1)))
                _check_address(row, 1)
                column = 0
                for cell in element.findall("c"):
                    if address := cell.get("r"):
                        row, column = _parse_address(address)
                    else:
                        column += 1
                    value = self._value(cell)
                    if value is None:
                        continue
                    _check_address(row, column)
                    if _has_formula(cell):
                        formulas[len(sheet.values)] = cell.findtext("v")
                    sheet.rows.append(row)
                    sheet.columns.append(column)
                    sheet.values.append(value)
                element.clear()
            elif tag == "mergeCell":
                sheet.merged.append(_parse_range(element.attrib["ref"]))

        # Some programs store 0 for every formula, and ask the next program to calculate them.
        if self._awaits_calculation and all(stored == "0" for stored in formulas.values()):
            for index in formulas:
                sheet.values[index] = UNCALCULATED
        return sheet

    def _value(self, cell: Element) -> object:
        """A cell's value, or None if it looks empty.

        A cell has a type "t", a style "s" and a stored value <v>. The types are "n" for a number,
        "b" for true or false, "d" for a date, "s" for a shared text, "inlineStr" for a text in the
        cell itself, "str" for a formula's text, and "e" for an error such as #DIV/0!.
        """
        kind = cell.get("t", "n")
        if kind == "inlineStr":
            inline = cell.find("is")
            if inline is not None:
                return _unless_blank(_text(inline))

        stored = cell.findtext("v")
        if not stored:
            result_is_empty_text = kind == "str" and stored is not None
            if _has_formula(cell) and not result_is_empty_text:
                return UNCALCULATED
            return None
        if kind == "n":
            number = _number(stored)
            convert = self._converters.get(cell.get("s", "0"))
            return convert(number) if convert else number
        if kind == "b":
            return stored in XML_TRUE
        if kind == "d":
            return from_ISO8601(stored)
        if kind == "s":
            return _unless_blank(self._texts[int(stored)])
        return _unless_blank(stored)


def _has_formula(cell: Element) -> bool:
    return cell.find("f") is not None


def _unless_blank(text: str) -> str | None:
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
    return unescape(text) if "_x" in text else text  # a control character is stored as _x000D_


def _parse_address(address: str) -> tuple[int, int]:
    """The row and the column of an address such as B7."""
    letters = address.rstrip(digits)
    row = int(address.removeprefix(letters))
    return row, column_index_from_string(letters)


def _parse_range(text: str) -> Range:
    """A range such as B7:C9, or just B7."""
    corners = text.split(":")
    top, left = _parse_address(corners[0])
    bottom, right = _parse_address(corners[-1])
    _check_address(bottom, right)
    return Range(top, left, bottom, right)


def _check_address(row: int, column: int) -> None:
    if not 1 <= row <= MOST_WORKBOOK_ROWS or column > MOST_WORKBOOK_COLUMNS:
        raise TooLarge(
            f"it declares row {row:,} of column {column:,}, but a workbook has at most "
            f"{MOST_WORKBOOK_ROWS:,} rows and {MOST_WORKBOOK_COLUMNS:,} columns. Export it again."
        )


def _converter(code: str, epoch: datetime) -> Callable[[float], object] | None:
    """What turns a stored number into the date, time or quantity that this format shows."""
    positive, _, _ = code.partition(";")  # further sections are for negative numbers, zero and text
    symbols = FORMAT_TEXT.sub("", positive).lower()
    if is_date_format(code):
        shows_time = "h" in symbols or "s" in symbols
        shows_date = "d" in symbols or "y" in symbols
        is_clock = shows_time and not shows_date
        is_elapsed = is_timedelta_format(code)
        return partial(_date_or_time, epoch=epoch, is_clock=is_clock, is_elapsed=is_elapsed)
    if PERCENT in symbols:
        return partial(Quantity, unit=PERCENT)

    pieces = ["".join(groups) for groups in FORMAT_TEXT.findall(positive)]
    literal_text = "".join(pieces).strip(" ()")
    if currency := re.search(CURRENCY, literal_text + symbols):
        return partial(Quantity, unit=standard_name(currency[0]))
    unit = standard_name(literal_text)
    is_scaled = symbols.rstrip().endswith(",")  # as when 5000000 is shown as 5m
    if unit in DIMENSIONS and not is_scaled:
        return partial(Quantity, unit=unit)
    return None


def _date_or_time(number: float, epoch: datetime, is_clock: bool, is_elapsed: bool) -> object:
    """A serial number as a date, a time of day or a duration."""
    is_duration = is_elapsed or (is_clock and not 0 <= number < 1)
    try:
        return from_excel(number, epoch, timedelta=is_duration)
    except OverflowError, ValueError:
        return "#VALUE!"  # a spreadsheet cannot show it either
