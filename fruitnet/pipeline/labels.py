"""A table's labels, as classes or as numbers. Rows whose label is of no use are left out."""

from typing import Any

import numpy as np

from .._util.checks import check_choice
from ..datasets.tables import Table
from ..tables.cells import forbid, listed
from .samples import CLASSIFICATION, REGRESSION, Source

_MOST_ROWS_NAMED = 50  # in a sentence; `left_out` has them all


def read_labels(table: Table, task: str | None, source: Source) -> tuple[np.ndarray, list[Any]]:
    """Each row's class number and the classes, or else each row's number and no classes."""
    if task is not None:
        check_choice("task", task, (CLASSIFICATION, REGRESSION))
    if not table.label_is_guess:
        return _read(table, task, source)
    name = table.label_column().name
    guess = f"The label was guessed to be the last column, {name!r}. Choose another with --label."
    source.findings.append(guess)
    try:
        return _read(table, task, source)
    except ValueError as error:
        raise ValueError(f"{error} {guess}") from None


def _read(table: Table, task: str | None, source: Source) -> tuple[np.ndarray, list[Any]]:
    _leave_out(table, table.unlabelled(), "with no label", source)
    if task is None and table.label_is_quantity():
        task = REGRESSION
        source.findings.append(
            "The label has many different numbers, so it is predicted as a number. If they stand "
            "for classes, give --task classification."
        )
    if task == REGRESSION:
        return _numbers(table, source), []
    return _classes(table, source, any_numbers=task == CLASSIFICATION)


def _numbers(table: Table, source: Source) -> np.ndarray:
    column = table.label_column()
    label = str(column.name)
    y, meaning = table.read(label)
    if meaning.kind != "number":
        raise ValueError(
            f"the label {label!r} does not hold numbers, so regression cannot predict it. Choose "
            "another label, or leave out --task."
        )
    source.meanings[label] = meaning
    is_gap = np.isnan(y)  # such as "-", which might have been a class
    _leave_out(table, is_gap, "with no label", source)
    y = y[~is_gap]
    if y.min() == y.max():
        raise ValueError(f"every row of column {label!r} has {y[0]:g}, so there is none to learn.")
    return y


def _classes(table: Table, source: Source, any_numbers: bool) -> tuple[np.ndarray, list[Any]]:
    y, classes = table.labels(any_numbers=any_numbers)
    is_lone = np.bincount(y)[y] == 1
    if is_lone.mean() > 0.5:
        forbid(
            table.label_column(),
            is_lone,
            "a class that no other row has. A class needs two rows, to learn from and to test on.",
        )
    if is_lone.any():
        source.rare_classes = [str(classes[number]) for number in y[is_lone]]
        why = f"whose class has no other row ({listed(source.rare_classes)})"
        _leave_out(table, is_lone, why, source)
        y, classes = table.labels(any_numbers=True)
    if len(classes) < 2:
        raise ValueError(
            f"every row of column {table.label_column().name!r} has the one class "
            f"{str(classes[0])!r}, or a class to itself. A classifier needs at least two classes."
        )
    return y, _as_values(classes) if table.is_file else classes


def _leave_out(table: Table, marked: np.ndarray, why: str, source: Source) -> None:
    if marked.any():
        source.left_out += table.cells.index[marked].tolist()
        source.findings.append(leave_out(table, marked, why))


def leave_out(table: Table, marked: np.ndarray, why: str) -> str:
    """Drop the marked rows from a table, and return a sentence that names them."""
    if marked.all():
        raise ValueError(f"column {table.label_column().name!r} has no label that is of use.")
    rows = table.cells.index[marked].tolist()
    table.drop(marked)
    noun = "row" if len(rows) == 1 else "rows"
    return f"Left out {len(rows):,} {noun} {why}: {noun} {listed(rows, _MOST_ROWS_NAMED)}."


def _as_values(names: list[str]) -> list[Any]:
    """Classes as numbers or booleans, as pandas would read them, if that keeps their spelling."""
    kind: Any
    for kind in int, float, "True".__eq__:
        try:
            if [str(kind(name)) for name in names] == names:
                return list(map(kind, names))
        except ValueError:
            continue
    return names
