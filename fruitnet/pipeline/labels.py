"""A table's labels, as classes or as numbers. Rows whose label is of no use are left out."""

import numpy as np

from .._util.checks import check_choice
from ..datasets.tables import Table
from ..tables.cells import forbid, listed
from .inputs import CLASSIFICATION, REGRESSION
from .samples import Classes, Metadata

_MOST_ROWS_NAMED = 50  # in a sentence; `left_out` has them all
_MOST_LONE_ROWS = 0.5  # of all; if more have a class to themselves, the label is an ID or the like


def read_labels(table: Table, task: str | None, metadata: Metadata) -> tuple[np.ndarray, Classes]:
    """Each row's class number and the classes, or else each row's number and no classes."""
    if task is not None:
        check_choice("task", task, (CLASSIFICATION, REGRESSION))
    if not table.label_is_guess:
        return _read_classes_or_numbers(table, task, metadata)
    name = table.label_column().name
    guess = f"The label was guessed to be the last column, {name!r}. Choose another with --label."
    metadata.findings.append(guess)
    try:
        return _read_classes_or_numbers(table, task, metadata)
    except ValueError as error:
        raise ValueError(f"{error} {guess}") from None


def _read_classes_or_numbers(
    table: Table, task: str | None, metadata: Metadata
) -> tuple[np.ndarray, Classes]:
    _leave_out(table, table.unlabelled(), "with no label", metadata)
    if task is None and table.label_is_quantity():
        task = REGRESSION
        metadata.findings.append(
            "The label has many different numbers, so it is predicted as a number. If they stand "
            "for classes, give --task classification."
        )
    if task == REGRESSION:
        return _read_numbers(table, metadata), []
    return _read_classes(table, metadata, any_numbers=task == CLASSIFICATION)


def _read_numbers(table: Table, metadata: Metadata) -> np.ndarray:
    column = table.label_column()
    label = str(column.name)
    y, meaning = table.read(label)
    if meaning.kind != "number":
        raise ValueError(
            f"the label {label!r} does not hold numbers, so regression cannot predict it. Choose "
            "another label, or leave out --task."
        )
    metadata.meanings[label] = meaning
    is_gap = np.isnan(y)  # such as "-", which might have been a class
    _leave_out(table, is_gap, "with no label", metadata)
    y = y[~is_gap]
    if y.min() == y.max():
        raise ValueError(f"every row of column {label!r} has {y[0]:g}, so there is none to learn.")
    return y


def _read_classes(
    table: Table, metadata: Metadata, any_numbers: bool
) -> tuple[np.ndarray, Classes]:
    y, classes = table.labels(any_numbers=any_numbers)
    class_sizes = np.bincount(y)
    is_lone = class_sizes[y] == 1
    if is_lone.mean() > _MOST_LONE_ROWS:
        forbid(
            table.label_column(),
            is_lone,
            "a class that no other row has. A class needs two rows, to learn from and to test on.",
        )
    if is_lone.any():
        metadata.rare_classes = [str(classes[number]) for number in y[is_lone]]
        why = f"whose class has no other row ({listed(metadata.rare_classes)})"
        _leave_out(table, is_lone, why, metadata)
        y, classes = table.labels(any_numbers=True)
    if len(classes) < 2:
        raise ValueError(
            f"every row of column {table.label_column().name!r} has the one class "
            f"{str(classes[0])!r}, or a class to itself. A classifier needs at least two classes."
        )
    if table.is_file:
        return y, _parse_classes(classes)
    return y, classes


def _leave_out(table: Table, mask: np.ndarray, why: str, metadata: Metadata) -> None:
    if mask.any():
        metadata.left_out += table.cells.index[mask].tolist()
        metadata.findings.append(drop_rows(table, mask, why))


def drop_rows(table: Table, mask: np.ndarray, why: str) -> str:
    """Drop the masked rows from a table, and return a sentence that names them."""
    if mask.all():
        raise ValueError(f"column {table.label_column().name!r} has no label that is of use.")
    rows = table.cells.index[mask].tolist()
    table.drop(mask)
    noun = "row" if len(rows) == 1 else "rows"
    return f"Left out {len(rows):,} {noun} {why}: {noun} {listed(rows, _MOST_ROWS_NAMED)}."


def _parse_classes(names: list[str]) -> Classes:
    """Classes as booleans or numbers, as pandas would read them, if that keeps their spelling.

    >>> _parse_classes(["1", "2"]), _parse_classes(["01", "2"])
    ([1, 2], ['01', '2'])
    """
    if set(names) <= {"True", "False"}:
        return [name == "True" for name in names]
    for number_type in int, float:
        try:
            numbers = [number_type(name) for name in names]
        except ValueError:
            continue
        if [str(number) for number in numbers] == names:
            return numbers
    return names
