"""A user's table: choosing its label and features, and reading each as what it is."""

import difflib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._util.classes import UNKNOWN
from .._util.text import printable
from ..tables.cells import distinct, forbid, listed, tidy
from ..tables.clues import Clues
from ..tables.columns import read_column
from ..tables.frames import frame_cells
from ..tables.labels import is_quantity, missing_labels, sorted_classes
from ..tables.layout import Expected, Layout
from ..tables.meaning import Meaning, agree
from ..tables.numbering import Numbered
from ..tables.sheets import UNNAMED, Grid, read_cells
from ..tables.spellings import match_spellings, name_key, refuse_repeated
from .dataset import Dataset

LABEL_NAMES = ("label", "class", "target")


class Columns(list[str]):
    """The names of a table's features, which also remember how each was read."""

    def __init__(self, meanings: Mapping[str, Meaning], numbered: Numbered | None = None) -> None:
        super().__init__(meanings)
        self.meanings = dict(meanings)
        self.numbered = numbered


def meanings_of(names: Iterable[str] | None) -> dict[str, Meaning]:
    """How these columns were read, if they come from `read_table`."""
    return names.meanings if isinstance(names, Columns) else {}


def read_table(
    path: str | os.PathLike[str] | pd.DataFrame,
    label: str | None = None,
    *,
    features: Iterable[str] | None = None,
    classes: Iterable[object] | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Read a CSV, TSV, .dat or .xlsx file, or a pandas or polars data frame.

    label: the column of classes; by default the one named label, class or target, else the last.
    features: the columns for `.x`, in order; by default all the others.
    classes: the classes, in label order; by default those in the file, sorted. Give a test file
        the training set's `columns` and `classes`, and it is read as the training file was.
    encoding: that of a text file, such as "cp1252" or "utf-16"; by default UTF-8.

    The columns of a file with no header are named "1", "2" and so on.

    `.x` has a column for each name in `.columns`. It is float64 with NaN for empty cells, or an
    array of objects if a column holds text.

    >>> path = getfixture("tmp_path") / "fruit.csv"
    >>> _ = path.write_text("Harvest\\n\\nRed ;Blue;Fruit\\n0,5;0,25;pear\\n0,75;;apple\\n")
    >>> data = read_table(path, label="fruit")
    >>> data.x.tolist(), data.y.tolist(), data.classes, data.columns
    ([[0.5, 0.25], [0.75, nan]], [1, 0], ['apple', 'pear'], ['Red', 'Blue'])
    """
    numbered = features.numbered if isinstance(features, Columns) else None
    with errors_naming_file(path):
        table = Table(path, label, meanings_of(features), encoding, numbered)
        y, table_classes = table.labels(classes)
        columns, meanings = table.features(features)
    dtype = np.result_type(*{column.dtype for column in columns.values()})
    x = np.empty((len(y), len(columns)), dtype, order="F")  # filled a column at a time
    for n, column in enumerate(columns.values()):
        x[:, n] = column
    class_names = [str(name) for name in table_classes]
    return Dataset(x, y, class_names, Columns(meanings, table.numbering()))


@contextmanager
def errors_naming_file(source: object) -> Iterator[None]:
    """Start the message of any `ValueError` with the name of the file that it is about."""
    try:
        yield
    except ValueError as error:
        is_file = isinstance(source, str | os.PathLike)
        is_named_already = is_file and str(error).startswith(str(source))
        if not is_file or is_named_already:
            raise
        raise ValueError(printable(f"{source}: {str(error).strip()}")) from None


class Table:
    """The cells of a file or a data frame. A column is checked only when it is asked for."""

    def __init__(
        self,
        source: object,
        label: str | None = None,
        remembered: Mapping[str, Meaning] | None = None,
        encoding: str | None = None,
        numbered: tuple[int, str] | None = None,
        as_written: re.Pattern[str] | None = None,
    ) -> None:
        """`source` is a path, or anything that `frame_cells` takes.

        `remembered` says how the columns of these names were read in training.

        `numbered` is the width and the label of a training file that had no header. Columns
        without names are then matched by position, with or without the label among them.
        Columns whose names match `as_written` keep their spelling, such as 007.
        """
        self.numbered = Numbered(*numbered) if numbered else None
        if label is None and self.numbered:
            label = self.numbered.label
        self.label = label
        self.remembered = {} if remembered is None else remembered
        self.as_written = as_written
        self.is_file = isinstance(source, str | os.PathLike)
        grid = self._grid(source, encoding)
        self.has_header = grid.has_header
        self.empty_rows = grid.empty_rows
        self.clues = Clues(grid.cells, grid.layout, self.remembered.values())
        self.names = [tidy(name) for name in grid.cells.columns]
        self._set_cells(grid.cells)
        self._indices: dict[str, list[int]] = {}  # of the columns whose names have each key
        for index, name in enumerate(self.names):
            self._indices.setdefault(name_key(name), []).append(index)

    def _grid(self, source: object, encoding: str | None) -> Grid:
        if isinstance(source, str | os.PathLike):
            return read_cells(Path(source).expanduser(), self._verbatim, encoding, self._expected())
        cells = frame_cells(source, self.numbered)
        return Grid(cells, layout=None, has_header=True, empty_rows=[])

    def _expected(self) -> Expected:
        if self.numbered:
            has_numbers = any(meaning.kind != "text" for meaning in self.remembered.values())
            return Expected(numbered=self.numbered, has_numbers=has_numbers)
        names = list(self.remembered)
        if self.label and not str(self.label).isdigit():  # a number does not imply a header
            names.append(self.label)
        return Expected(names=tuple(names))

    def _set_cells(self, cells: pd.DataFrame) -> None:
        self.cells = cells
        renamed = cells.set_axis(self.names, axis=1)
        self.columns = [column for _, column in renamed.items()]

    def _label_among(self, names: list[str]) -> str:
        return _default_label(names) if self.label is None else self.label

    def _verbatim(self, layout: Layout) -> list[int]:
        """The columns that pandas must not convert: labels, text, and numbers it could misread."""
        names = [self._label_among(layout.names)]
        marks = [meaning.decimal for meaning in self.remembered.values()]
        is_mark_proven = layout.decimal is not None and agree(marks)
        for name, meaning in self.remembered.items():
            had_other_mark = meaning.decimal not in (None, layout.likeliest_decimal)
            could_be_misread = had_other_mark and not is_mark_proven
            if meaning.kind == "text" or could_be_misread:
                names.append(name)
        if self.as_written:
            names += [name for name in layout.names if self.as_written.fullmatch(name)]
        wanted = set(map(name_key, names))
        return [index for index, name in enumerate(layout.names) if name_key(name) in wanted]

    def column(self, name: object) -> pd.Series:
        """The cells under this name, whatever its case and spacing. An exact match comes first."""
        similar = self._indices.get(name_key(name), [])
        exact = [index for index in similar if self.names[index] == tidy(name)]
        matches = exact if exact else similar
        if len(matches) > 1:
            numbers = " and ".join(str(index + 1) for index in matches)
            raise ValueError(f"columns {numbers} are all named {name!r}. Give each its own name.")
        if not matches:
            raise ValueError(f"there is no column {name!r}. {self._advice_on(name)}")
        return self.columns[matches[0]]

    def _advice_on(self, absent: object) -> str:
        if self.has_header:
            close = difflib.get_close_matches(str(absent), self.names, n=1)
            hint = f"Did you mean {close[0]!r}? If not, add it. " if close else ""
            return f"{hint}The columns are: {listed(self.names)}"
        if self.numbered and str(absent) == self.numbered.label:
            return "The file has one column fewer than the training file, so it lacks the label."
        return (
            f"The file has no header, so its columns are numbered from 1 to {self.names[-1]}. "
            "Use a number, or add a row of names."
        )

    def numbering(self) -> Numbered | None:
        """What to give as `numbered`, to read other tables like this one."""
        if self.has_header or self.numbered:
            return self.numbered
        return Numbered(len(self.names), str(self.label_column().name))

    def drop(self, mask: np.ndarray) -> None:
        """Remove the marked rows. The others keep their numbers."""
        self._set_cells(self.cells[~mask])

    @property
    def label_is_guess(self) -> bool:
        """Whether the label is just the last column: none was given, and no name marks one."""
        return self.label is None and not any(name in self._indices for name in LABEL_NAMES)

    def label_is_quantity(self) -> bool:
        """Guess whether the label is a number to predict, rather than a class."""
        return is_quantity(self.label_column())

    def unlabelled(self) -> np.ndarray:
        """A mask of the rows whose label is missing."""
        return missing_labels(distinct(self.label_column()))

    def label_column(self) -> pd.Series:
        """The cells that name each row's class."""
        return self.column(self._label_among(self.names))

    def features(
        self, names: Iterable[str] | None = None
    ) -> tuple[dict[str, np.ndarray], dict[str, Meaning]]:
        """These columns or all but the label, each as floats or as text, and what each means."""
        label = self.label_column().name
        if names is None:
            names = [name for name in self.filled_names() if name != label]
        elif isinstance(names, str):
            names = [names]
        values = {}
        meanings = {}
        for name in names:
            heading = str(self.column(name).name)
            if heading == label:
                raise ValueError(f"{label!r} is the label, so it cannot also be a feature.")
            values[heading], meanings[heading] = self.read(name)
        if not values:
            raise ValueError(f"it needs a column of features beside the label, {label!r}.")
        return values, meanings

    def filled_names(self) -> list[str]:
        """The columns' names, except for columns that have neither a heading nor a value."""
        if self.has_header:
            return self.names
        return [name for name in self.names if self.column(name).notna().any()]

    def read(self, name: str) -> tuple[np.ndarray, Meaning]:
        """One column as floats or as text, and what it means."""
        column = self.column(name)
        remembered = self.remembered.get(name)
        layout = self.clues.layout
        has_points = layout is not None and layout.likeliest_decimal == "."
        if has_points and remembered is None and column.dtype == object:
            # A label was kept as text. If it holds plain numbers, pandas converts them fastest.
            with suppress(ValueError):
                column = pd.to_numeric(column)
        return read_column(column, self.clues, remembered)

    def frame(self, columns: dict[str, np.ndarray]) -> pd.DataFrame:
        """Columns that were read from this table, as a frame with the table's row numbers."""
        typed = {name: pd.Series(x, dtype=x.dtype, copy=False) for name, x in columns.items()}
        return pd.DataFrame(typed, copy=False).set_axis(self.cells.index)

    def labels(
        self, classes: Iterable[object] | None = None, *, any_numbers: bool = False
    ) -> tuple[np.ndarray, list[Any]]:
        """Each row's class number, and the classes, each in its commonest spelling.

        Numbers that look continuous are refused, unless `any_numbers` is true.
        """
        column = self.label_column()
        unique = distinct(column)
        is_missing = missing_labels(unique)
        forbid(column, is_missing, "where a label should be. Fill it in or delete the row.")
        if classes is None:
            spellings = unique.texts if self.is_file else unique.cells  # a frame keeps its types
            classes = sorted_classes(spellings, unique.counts(), str(column.name), any_numbers)
        classes = list(classes)
        refuse_repeated(classes)
        class_of_cell = match_spellings(unique.texts, classes)
        y = class_of_cell[unique.codes]
        forbid(column, y == UNKNOWN, f"which is not one of the classes: {listed(classes)}")
        return y, classes


def _default_label(names: list[str]) -> str:
    """The column that is named as a label, or else the last that has a heading."""
    label_like = [name for name in names if name_key(name) in LABEL_NAMES]
    if len(label_like) > 1:
        raise ValueError(f"each of the columns {label_like} could be the label. Say which one is.")
    if label_like:
        return label_like[0]
    headed = [name for name in names if name and UNNAMED not in name]
    return headed[-1] if headed else names[-1]
