"""A user's table: choosing its label and features, and reading each as what it is."""

import difflib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..tables.columns import MISSING, as_feature, distinct, key, positions, refuse, tidy
from ..tables.numerals import readings
from ..tables.sheets import read_cells
from .dataset import Dataset

LABEL_NAMES = ("label", "class", "target")
MOST_CLASSES = 1000


def read_table(
    path: str | os.PathLike[str] | pd.DataFrame,
    label: str | None = None,
    *,
    features: Iterable[str] | None = None,
    classes: Iterable[object] | None = None,
) -> Dataset:
    """Read a CSV, TSV, .dat or .xlsx file. `.x` has a column for each name in `.columns`.

    label: the column of classes; by default the one named label, class or target, else the last.
    features: the columns for `.x`, in order; by default all the others.
    classes: the classes, in label order; by default those in the file, sorted. Give a test file
        the training set's `columns` and `classes`, and the two agree whatever their order.

    `.x` is float64 with NaN for empty cells, or an array of objects if a column holds text.

    >>> path = getfixture("tmp_path") / "fruit.csv"
    >>> _ = path.write_text("Harvest\\n\\nRed ;Blue;Fruit\\n0,5;0,25;pear\\n0,75;;apple\\n")
    >>> data = read_table(path, label="fruit")
    >>> data.x.tolist(), data.y.tolist(), data.classes, data.columns
    ([[0.5, 0.25], [0.75, nan]], [1, 0], ['apple', 'pear'], ['Red', 'Blue'])
    """
    with naming(path):
        table = Table(path, label)
        y, found = table.labels(classes)
        columns = table.features(features)
    x = np.empty((len(y), len(columns)), np.result_type(*{c.dtype for c in columns.values()}), "F")
    for n, column in enumerate(columns.values()):
        x[:, n] = column
    return Dataset(x, y, list(map(str, found)), list(columns))


@contextmanager
def naming(source: Any) -> Iterator[None]:
    """Start the message of any `ValueError` with the name of the file that it is about."""
    try:
        yield
    except ValueError as error:
        if not isinstance(source, str | os.PathLike) or str(error).startswith(str(source)):
            raise
        raise ValueError(f"{source}: {error}") from None


class Table:
    """The cells of a file or a data frame. A column is checked only when it is asked for."""

    def __init__(self, source: Any, label: str | None = None, text: Sequence[str] = ()) -> None:
        """The columns `label` and `text` are taken as they are spelt, even if that is in digits."""
        if not isinstance(source, str | os.PathLike | pd.DataFrame):
            raise TypeError(
                f"Expected a path or a data frame, not a {type(source).__name__}. For arrays x and "
                "y, use an estimator, as in fn.classic.NeuralClassifier().fit(x, y)."
            )
        self.label, self.is_file = label, not isinstance(source, pd.DataFrame)

        def verbatim(names: list[str]) -> list[int]:
            wanted = set(map(_folded, [*text, _usual_label(names) if label is None else label]))
            return [n for n, name in enumerate(names) if _folded(name) in wanted]

        if isinstance(source, str | os.PathLike):
            self.cells, self.decimal = read_cells(Path(source).expanduser(), verbatim)
        elif source.empty:
            raise ValueError("the data frame is empty.")
        else:
            self.cells, self.decimal = source, None
        self.names = [tidy(name) for name in self.cells.columns]
        self.columns = [column for _, column in self.cells.set_axis(self.names, axis=1).items()]
        self.places: dict[str, list[int]] = {}
        for n, name in enumerate(self.names):
            self.places.setdefault(_folded(name), []).append(n)

    def column(self, name: object) -> pd.Series:
        """The cells under this name, whatever its case and spacing."""
        similar = self.places.get(_folded(name), [])
        found = [n for n in similar if self.names[n] == tidy(name)] or similar
        if len(found) > 1:
            places = " and ".join(str(n + 1) for n in found)
            raise ValueError(f"columns {places} are all named {name!r}. Give each its own name.")
        if not found:
            close = difflib.get_close_matches(str(name), self.names, 1)
            listed = ", ".join(self.names[:12]) + ", ..." * (len(self.names) > 12)
            hint = f"Did you mean {close[0]!r}? If not, add it. " if close else ""
            raise ValueError(f"there is no column {name!r}. {hint}The columns are: {listed}")
        return self.columns[found[0]]

    def label_column(self) -> pd.Series:
        """The cells that name each row's class."""
        return self.column(_usual_label(self.names) if self.label is None else self.label)

    def features(self, names: Iterable[str] | None = None) -> dict[str, np.ndarray]:
        """These columns, or all but the label: each as floats if it holds numbers, else as text."""
        label = self.label_column().name
        if isinstance(names, str):
            names = [names]
        chosen = [name for name in self.names if name != label] if names is None else list(names)
        found = {}
        for column in map(self.column, chosen):
            if column.name == label:
                raise ValueError(f"{label!r} is the label, so it cannot also be a feature.")
            found[str(column.name)] = as_feature(column, self.decimal)
        if not found:
            raise ValueError(f"it needs a column of features beside the label, {label!r}.")
        return found

    def frame(self, columns: dict[str, np.ndarray]) -> pd.DataFrame:
        """Columns that were read from this table, beside its rows' numbers."""
        typed = {name: pd.Series(x, dtype=x.dtype, copy=False) for name, x in columns.items()}
        return pd.DataFrame(typed, copy=False).set_axis(self.cells.index)

    def labels(self, classes: Iterable[Any] | None = None) -> tuple[np.ndarray, list[Any]]:
        """Each row's class number, and the classes, each in its commonest spelling."""
        column = self.label_column()
        codes, cells, texts, _ = distinct(column)
        # "None" and "-" are fair names for a class, and so is "NA" among other capitals.
        names = {"none", "-", *["na"] * all(text.isupper() for text in texts if text != "NA")}
        absent = np.array([*(text.lower() in MISSING - names for text in texts), True])[codes]
        if absent.any():
            refuse(column, absent, "where a label should be. Fill it in or delete the row.")
        if classes is None:
            spellings = texts if self.is_file else cells
            classes = _classes(spellings, np.bincount(codes), str(column.name))
        classes = list(classes)
        y = positions(texts, classes)[codes]
        if (y < 0).any():
            listed = ", ".join(map(str, classes[:12])) + ", ..." * (len(classes) > 12)
            refuse(column, y < 0, f"which is not one of the classes: {listed}")
        return y, classes


def _folded(name: object) -> str:
    return key(name).casefold()


def _usual_label(names: list[str]) -> str:
    usual = [name for name in names if _folded(name) in LABEL_NAMES]
    if len(usual) > 1:
        raise ValueError(f"each of the columns {usual} could be the label. Say which one is.")
    return (usual or [name for name in names if name and "Unnamed: " not in name] or names)[-1]


def _classes(spellings: list[Any], counts: np.ndarray, column: str) -> list[Any]:
    """The distinct classes, sorted by value if all are numbers, else by name."""
    commonest: dict[str, Any] = {}
    for n in np.argsort(-counts, kind="stable")[: 10 * MOST_CLASSES]:
        commonest.setdefault(key(spellings[n]), spellings[n])
    values = {name: min(readings(name).values(), default=np.nan) for name in commonest}
    is_numeric = not np.isnan(list(values.values())).any()
    is_whole = all(value.is_integer() for value in values.values())
    are_sparse = len(values) > (20 if is_whole else 5) and (counts == 1).sum() > len(values) / 5
    if is_numeric and (are_sparse or (len(values) > 20 and not is_whole)):
        raise ValueError(
            f"the label {column!r} is continuous, with {len(counts):,} different numbers. "
            "Choose a column of classes as the label, or group the numbers into ranges."
        )
    if len(values) > MOST_CLASSES:
        raise ValueError(
            f"the label {column!r} has {len(counts):,} different values, above the limit of "
            f"{MOST_CLASSES:,} classes. Choose another column as the label."
        )
    order = sorted(values, key=lambda name: values[name] if is_numeric else name)
    return [commonest[name] for name in order]
