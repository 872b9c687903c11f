"""Where the points come from: each source has its data, and the code that loads it."""

import os
import weakref
from dataclasses import dataclass, replace
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from typing import TYPE_CHECKING

import numpy as np

from .._util.checks import check_choice
from ..datasets import Dataset, fruit, read_table, toy
from ..datasets.tables import LABEL_NAMES, Table, errors_naming_file
from ..tables.cells import distinct

if TYPE_CHECKING:
    import pandas as pd

type PathOrFrame = str | os.PathLike[str] | pd.DataFrame
type Data = PathOrFrame | Dataset  # the text may also be a name in `BUILT_IN`

BUILT_IN = {
    "spirals": "Spirals",
    "rings": "Rings",
    "xor": "XOR",
    "moons": "Moons",
    "fruit": "Fruit",
}

MOST_CLASSES = 8  # each needs a colour, and a place in the diagram
FEWEST_ROWS = 10  # so that some can be held out
MOST_ROWS = 5000  # an epoch of these still fits into a frame
_FRUIT_STRIDE = 6  # leaves about 500 of the fruit, as many as can be told apart on a screen
_TOY_NOISE = 0.1  # without any, spirals and moons are thin lines


@dataclass(frozen=True)
class Source:
    """Two columns of numbers with their classes, and lines of code that put them in `data`."""

    data: Dataset
    code: tuple[str, ...]
    columns: tuple[str, str] = ("across", "up")
    usual_noise: float = 0
    note: str = ""  # says which rows were left out


def built_in(name: str) -> Source:
    """One of the data sets in `BUILT_IN`."""
    check_choice("data", name, BUILT_IN)
    if name == "fruit":
        data = fruit(simulated=True)[::_FRUIT_STRIDE]
        line = f"data = fn.datasets.fruit(simulated=True)[::{_FRUIT_STRIDE}]"
        return Source(data, (line,), ("red", "blue"))
    line = f'data = fn.datasets.toy("{name}", noise=0)'
    return Source(toy(name, noise=0), (line,), usual_noise=_TOY_NOISE)


def from_dataset(data: Dataset) -> Source:
    """A `Dataset` of the learner's own."""
    if not isinstance(data.x, np.ndarray) or not isinstance(data.y, np.ndarray):
        raise ValueError("A Dataset's x and y must be NumPy arrays. Convert them with np.asarray.")
    if data.x.shape[1:] != (2,) or data.x.dtype.kind not in "fiu":
        raise ValueError(
            f"The playground needs two columns of numbers, but this Dataset's x is {data.x.dtype} "
            f"{data.x.shape}. Keep two, or pass a table and choose them on the page."
        )
    source = Source(data, ("data = given  # the Dataset that you gave fn.playground",))
    if data.columns:
        source = replace(source, columns=(data.columns[0], data.columns[1]))
    return _fit_for_use(source)


class OwnTable:
    """The learner's file or data frame, and which of its columns the playground can use."""

    def __init__(self, table: PathOrFrame, name: str | None = None) -> None:
        """`name` is what the learner calls a file, if `table` is the path of a copy."""
        self.table = table
        self.path: str | None = None  # a data frame has none
        if isinstance(table, str | os.PathLike):
            self.path = os.path.abspath(os.path.expanduser(table)) if name is None else name
        self.title = "Your data frame" if self.path is None else Path(self.path).name
        try:
            with errors_naming_file(table):
                self._find_columns(Table(table))
        except (ValueError, OSError) as error:
            raise self._named(error) from None

    def _find_columns(self, cells: Table) -> None:
        names = cells.filled_names()
        self.numbers = [name for name in names if _holds_numbers(cells, name)]
        if len(self.numbers) < 2:
            raise ValueError(
                f"the playground needs two columns of numbers, but this has {len(self.numbers)}. "
                "Check that no cell among the numbers holds text."
            )
        self.labels = [name for name in names if _holds_classes(cells, name)]
        usable = [name for name in self.labels if len(set(self.numbers) - {name}) >= 2]
        if not usable:
            raise ValueError(
                "beside two columns of numbers, the playground needs a column of labels "
                f"with 2 to {MOST_CLASSES} different values. Add one."
            )
        self.usual_label = _likeliest_label(cells, usable, last_column=names[-1])

    def usual_columns(self) -> tuple[str, str, str]:
        """The columns to start with: across, up and the label."""
        others = [name for name in self.numbers if name != self.usual_label]
        others.sort(key=lambda name: name in self.labels)  # those with few values make poor axes
        return others[0], others[1], self.usual_label

    def source(self, across: str, up: str, label: str) -> Source:
        """The points in two of the columns, with their classes from a third."""
        if len({across, up, label}) < 3:
            raise ValueError("Choose three different columns: two of numbers, and the label.")
        try:
            data = read_table(self.table, label, features=[across, up])
        except (ValueError, OSError) as error:
            raise self._named(error) from None
        if self.path is not None:
            table = f"table = {self.path!r}"
        else:
            table = "table = given  # the data frame that you gave fn.playground"
        reading = f"data = fn.datasets.read_table(table, {label!r}, features={[across, up]!r})"
        return _fit_for_use(Source(data, (table, reading), (across, up)))

    def _named(self, error: Exception) -> ValueError:
        """The error, with the learner's name for the file in place of its path."""
        if self.path is not None:
            return ValueError(str(error).replace(str(self.table), self.title))
        return ValueError(f"{self.title}: {error}")


class UploadedTable(OwnTable):
    """A table sent by the browser. Its private copy is deleted with this object."""

    def __init__(self, name: str, content: bytes) -> None:
        folder = mkdtemp(prefix="fruitnet-")
        weakref.finalize(self, rmtree, folder, ignore_errors=True)
        suffix = Path(name).suffix  # the reader tells workbooks from text by this
        if not suffix.removeprefix(".").isalnum():
            suffix = ""
        copy = Path(folder, f"table{suffix}")
        copy.write_bytes(content)
        super().__init__(copy, name)


def _likeliest_label(cells: Table, candidates: list[str], last_column: str) -> str:
    """Prefer a column with no empty cell, then one that is named like a label, then the last."""

    def merit(name: str) -> tuple[bool, bool, bool]:
        is_complete = bool(cells.column(name).notna().all())
        return is_complete, name.casefold() in LABEL_NAMES, name == last_column

    return max(candidates, key=merit)


def _holds_numbers(cells: Table, name: str) -> bool:
    try:
        values, _ = cells.read(name)
    except ValueError:
        return False
    return values.dtype.kind == "f" and bool(np.isfinite(values).any())


def _holds_classes(cells: Table, name: str) -> bool:
    return 2 <= len(distinct(cells.column(name).dropna()).texts) <= MOST_CLASSES


def _fit_for_use(source: Source) -> Source:
    """The source without rows that have gaps or are too many, if what is left can be learnt."""
    data = source.data
    code = list(source.code)
    notes = []
    complete = np.isfinite(data.x).all(axis=1)
    if not complete.all():
        notes.append(f"Rows left out for an empty cell: {np.sum(~complete):,}.")
        code.append("data = data[np.isfinite(data.x).all(axis=1)]")
        data = data[complete]
    if len(data) > MOST_ROWS:
        notes.append(f"This is a random {MOST_ROWS:,} of the {len(data):,} rows.")
        code.append(f"data = data[np.random.default_rng(0).permutation(len(data))[:{MOST_ROWS}]]")
        data = data[np.random.default_rng(0).permutation(len(data))[:MOST_ROWS]]
    if len(data) < FEWEST_ROWS:
        raise ValueError(
            f"The playground needs {FEWEST_ROWS} rows with both numbers, but there are "
            f"{len(data)}. Add rows, or choose other columns."
        )
    if not 2 <= len(data.classes) <= MOST_CLASSES:
        raise ValueError(
            f"The playground needs 2 to {MOST_CLASSES} classes, but there are "
            f"{len(data.classes)}. Choose another label."
        )
    return replace(source, data=data, code=tuple(code), note=" ".join(notes))
