"""Predictions as CSV, with a line for each new sample."""

import csv
import io
import math
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from .._util.text import inert, printable
from .inputs import Data
from .photo_encoder import PhotoEncoder
from .samples import Classes, Unencoded
from .table_encoder import TableEncoder

_FEWEST_DIGITS = 7  # significant ones; all that float32 has
_DIGITS_OF_AN_INTERVAL = 3  # that are kept of its width, however large the numbers are
_MOST_DIGITS = 17  # all that float64 has

type Column = tuple[str, Iterable[str]]  # a heading, and the cells


class NewRows(NamedTuple):
    """Samples to predict, and what ties their predictions to them."""

    x: Unencoded
    ids: list[Column]
    empty_lines: list[int]  # the positions of a file's empty rows, among all its rows

    @classmethod
    def read(cls, encoder: TableEncoder | PhotoEncoder, data: Data, encoding: str | None) -> Self:
        if isinstance(encoder, PhotoEncoder):
            files = encoder.files_named(data)
            if not files:
                raise ValueError(
                    "to_csv names each picture's file, so give it a picture's path, a folder or a "
                    "list of paths. For images in an array, use predict."
                )
            return cls(encoder.read(files), [("file", map(inert, files))], [])
        table = encoder.table(data, "", encoding)  # no column is the label
        ids = [(inert(column.name), _id_cells(column)) for column in encoder.ids_in(table)]
        empty_lines = []
        if table.empty_rows:
            filled_rows_before = table.cells.index.searchsorted(table.empty_rows)
            empty_rows_before = np.arange(len(table.empty_rows))
            empty_lines = (filled_rows_before + empty_rows_before).tolist()
        return cls(encoder.features_in(table), ids, empty_lines)

    def to_csv(self, predictions: list[Column]) -> str:
        """The predictions beside the IDs, with a line of empty cells for each empty row."""
        columns = [*predictions, *self.ids]
        headings = [heading for heading, _ in columns]
        lines = zip(*(cells for _, cells in columns), strict=True)

        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(headings)
        lines_written = 0
        for position in self.empty_lines:
            writer.writerows(islice(lines, position - lines_written))
            writer.writerow([""] * len(headings))
            lines_written = position + 1
        writer.writerows(lines)
        return text.getvalue()


def class_columns(classes: Classes, chosen: np.ndarray, probabilities: np.ndarray) -> list[Column]:
    """The predicted class, then the probability of each."""
    names = np.array([inert(name) for name in classes], object)
    columns: list[Column] = [("prediction", names[chosen])]
    for name, of_the_class in zip(classes, probabilities.T, strict=True):
        heading = f"p_{printable(str(name))}"
        columns.append((heading, _number_cells(of_the_class, _FEWEST_DIGITS)))
    return columns


def number_columns(predicted: np.ndarray, intervals: np.ndarray) -> list[Column]:
    """The predicted number, then the ends of its interval."""
    low, high = intervals.T
    digits = _digits_needed(intervals)
    return [
        ("prediction", _number_cells(predicted, digits)),
        ("low_90", _number_cells(low, digits)),
        ("high_90", _number_cells(high, digits)),
    ]


def _digits_needed(intervals: np.ndarray) -> int:
    """Enough significant digits to show an interval such as 1000000012.3 to 1000000015.6."""
    low, high = intervals.T
    narrowest = max((high - low).min(), np.finfo(float).tiny)  # above 0, for the logarithm
    largest = abs(intervals).max() + narrowest
    digits_in_common = math.ceil(math.log10(largest) - math.log10(narrowest))
    return int(np.clip(digits_in_common + _DIGITS_OF_AN_INTERVAL, _FEWEST_DIGITS, _MOST_DIGITS))


def _number_cells(values: np.ndarray, digits: int) -> Iterable[str]:
    specification = f".{digits}g"
    # `data` yields Python's floats one at a time, and those are quicker to format than NumPy's.
    return (format(value, specification) for value in values.data)


def _id_cells(column: pd.Series) -> Iterable[str]:
    if column.dtype.kind == "f":  # pandas holds whole numbers as floats if one is missing
        column = column.convert_dtypes()
    for cell, is_empty in zip(column.tolist(), column.isna().tolist(), strict=True):
        yield "" if is_empty else inert(cell)
