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

from .._util.text import printable
from ..tables.cells import distinct, forbid, key, listed, positions, tidy
from ..tables.clues import Clues
from ..tables.columns import read_column
from ..tables.labels import gaps_in, is_quantity, sorted_classes
from ..tables.layout import Expected, Layout
from ..tables.meaning import Meaning, agree
from ..tables.numbering import Numbered
from ..tables.sheets import Grid, frame_cells, read_cells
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
    with naming(path):
        table = Table(path, label, meanings_of(features), encoding, numbered)
        y, found = table.labels(classes)
        columns, meanings = table.features(features)
    dtype = np.result_type(*{column.dtype for column in columns.values()})
    x = np.empty((len(y), len(columns)), dtype, order="F")
    for n, column in enumerate(columns.values()):
        x[:, n] = column
    return Dataset(x, y, list(map(str, found)), Columns(meanings, table.numbering()))


@contextmanager
def naming(source: Any) -> Iterator[None]:
    """Start the message of any `ValueError` with the name of the file that it is about."""
    try:
        yield
    except ValueError as error:
        if not isinstance(source, str | os.PathLike) or str(error).startswith(str(source)):
            raise
        raise ValueError(printable(f"{source}: {str(error).strip()}")) from None


class Table:
    """The cells of a file or a data frame. A column is checked only when it is asked for."""

    def __init__(
        self,
        source: Any,
        label: str | None = None,
        remembered: Mapping[str, Meaning] | None = None,
        encoding: str | None = None,
        numbered: tuple[int, str] | None = None,
        as_written: re.Pattern[str] | None = None,
    ) -> None:
        """`remembered` says how the columns of these names were read in training.

        `numbered` is the width and the label of a training file that had no header. Columns
        without names are then matched by position, with or without the label among them.
        Columns whose names match `as_written` keep their spelling, such as 007.
        """
        self.numbered = Numbered(*numbered) if numbered else None
        if label is None and self.numbered:
            label = self.numbered.label
        self.label = label
        self.remembered = remembered or {}
        self.as_written = as_written
        self.is_file = isinstance(source, str | os.PathLike)
        grid = self._grid(source, encoding)
        self.has_header = grid.has_header
        self.empty_rows = grid.empty_rows
        self.clues = Clues(grid.cells, grid.layout, self.remembered.values())
        self.names = [tidy(name) for name in grid.cells.columns]
        self._keep(grid.cells)
        self.places: dict[str, list[int]] = {}
        for n, name in enumerate(self.names):
            self.places.setdefault(_folded(name), []).append(n)

    def _grid(self, source: Any, encoding: str | None) -> Grid:
        if not self.is_file:
            cells = frame_cells(source, self.numbered)
            return Grid(cells, layout=None, has_header=True, empty_rows=[])
        return read_cells(Path(source).expanduser(), self._verbatim, encoding, self._expected())

    def _expected(self) -> Expected:
        if self.numbered:
            has_numbers = any(meaning.kind != "text" for meaning in self.remembered.values())
            return Expected(numbered=self.numbered, has_numbers=has_numbers)
        names = list(self.remembered)
        if self.label and not str(self.label).isdigit():  # a number may be a column's place
            names.append(self.label)
        return Expected(names=tuple(names))

    def _keep(self, cells: pd.DataFrame) -> None:
        self.cells = cells
        self.columns = [column for _, column in cells.set_axis(self.names, axis=1).items()]

    def _verbatim(self, layout: Layout) -> list[int]:
        """The columns that pandas must not convert: labels, text, and numbers it could misread."""
        names = [_usual_label(layout.names) if self.label is None else self.label]
        marks = [meaning.decimal for meaning in self.remembered.values()]
        is_mark_proven = layout.decimal is not None and agree(marks)
        for name, meaning in self.remembered.items():
            had_other_mark = meaning.decimal not in (None, layout.likeliest_decimal)
            if meaning.kind == "text" or (had_other_mark and not is_mark_proven):
                names.append(name)
        if self.as_written:
            names += filter(self.as_written.fullmatch, layout.names)
        wanted = set(map(_folded, names))
        return [n for n, name in enumerate(layout.names) if _folded(name) in wanted]

    def column(self, name: object) -> pd.Series:
        """The cells under this name, whatever its case and spacing."""
        similar = self.places.get(_folded(name), [])
        found = [n for n in similar if self.names[n] == tidy(name)] or similar
        if len(found) > 1:
            places = " and ".join(str(n + 1) for n in found)
            raise ValueError(f"columns {places} are all named {name!r}. Give each its own name.")
        if not found:
            raise ValueError(f"there is no column {name!r}. {self._advice_on(name)}")
        return self.columns[found[0]]

    def _advice_on(self, absent: object) -> str:
        if self.has_header:
            close = difflib.get_close_matches(str(absent), self.names, 1)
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
        self._keep(self.cells[~mask])

    @property
    def label_is_guess(self) -> bool:
        """Whether the label is just the last column: none was given, and no name marks one."""
        return self.label is None and not any(name in self.places for name in LABEL_NAMES)

    def label_is_quantity(self) -> bool:
        """Guess whether the label is a number to predict, rather than a class."""
        return is_quantity(self.label_column())

    def unlabelled(self) -> np.ndarray:
        """A mask of the rows whose label is a gap."""
        return gaps_in(distinct(self.label_column()))

    def label_column(self) -> pd.Series:
        """The cells that name each row's class."""
        return self.column(_usual_label(self.names) if self.label is None else self.label)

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
            spelt = str(self.column(name).name)
            if spelt == label:
                raise ValueError(f"{label!r} is the label, so it cannot also be a feature.")
            values[spelt], meanings[spelt] = self.read(name)
        if not values:
            raise ValueError(f"it needs a column of features beside the label, {label!r}.")
        return values, meanings

    def filled_names(self) -> list[str]:
        """The columns' names, but for those with neither a heading nor a value."""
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
        """Columns that were read from this table, beside its rows' numbers."""
        typed = {name: pd.Series(x, dtype=x.dtype, copy=False) for name, x in columns.items()}
        return pd.DataFrame(typed, copy=False).set_axis(self.cells.index)

    def labels(
        self, classes: Iterable[Any] | None = None, *, any_numbers: bool = False
    ) -> tuple[np.ndarray, list[Any]]:
        """Each row's class number, and the classes, each in its commonest spelling.

        Numbers that look continuous are refused, unless `any_numbers` is true.
        """
        column = self.label_column()
        found = distinct(column)
        forbid(column, gaps_in(found), "where a label should be. Fill it in or delete the row.")
        if classes is None:
            spellings = found.texts if self.is_file else found.cells
            classes = sorted_classes(spellings, found.counts(), str(column.name), any_numbers)
        classes = list(classes)
        y = positions(found.texts, classes)[found.codes]
        forbid(column, y < 0, f"which is not one of the classes: {listed(classes)}")
        return y, classes


def _folded(name: object) -> str:
    return key(name).casefold()


def _usual_label(names: list[str]) -> str:
    usual = [name for name in names if _folded(name) in LABEL_NAMES]
    if len(usual) > 1:
        raise ValueError(f"each of the columns {usual} could be the label. Say which one is.")
    return (usual or [name for name in names if name and "Unnamed: " not in name] or names)[-1]
