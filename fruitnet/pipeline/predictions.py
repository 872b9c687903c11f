"""Predictions as CSV, with a line for each new sample."""

import csv
import io
import math
from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from .._util.text import inert, printable
from .photo_encoder import PhotoEncoder
from .table_encoder import TableEncoder

_DIGITS = 7  # all that float32 has
_DIGITS_OF_AN_INTERVAL = 3  # that are kept of its width, however large the numbers are
_MOST_DIGITS = 17  # all that float64 has

type Column = tuple[str, Iterable[str]]  # a heading, and the cells


class NewRows(NamedTuple):
    """Samples to predict, and what ties their predictions to them."""

    x: Any
    ids: list[Column]
    empty_lines: list[int]  # the places of a file's empty rows, among all its rows

    @classmethod
    def read(cls, encoder: TableEncoder | PhotoEncoder, data: Any, encoding: str | None) -> Self:
        if isinstance(encoder, PhotoEncoder):
            files = data if isinstance(data, list) else encoder.files(data)
            return cls(encoder.read(files), [("file", map(inert, files))], [])
        table = encoder.table(data, "", encoding)
        ids = [(inert(column.name), _cells(column)) for column in encoder.ids_in(table)]
        places = []
        if table.empty_rows:
            rows_before = table.cells.index.searchsorted(table.empty_rows)
            places = (rows_before + np.arange(len(rows_before))).tolist()
        return cls(encoder.features_in(table), ids, places)

    def to_csv(self, columns: list[Column]) -> str:
        headings, cells = zip(*columns, *self.ids, strict=True)
        lines = zip(*cells, strict=True)
        writer = csv.writer(text := io.StringIO(), lineterminator="\n")
        writer.writerow(headings)
        written = 0
        for place in self.empty_lines:
            writer.writerows(islice(lines, place - written))
            writer.writerow([""] * len(headings))
            written = place + 1
        writer.writerows(lines)
        return text.getvalue()


def class_columns(classes: list[Any], chosen: np.ndarray, found: np.ndarray) -> list[Column]:
    """The predicted class, then the probability of each."""
    names = np.array([inert(name) for name in classes], object)
    columns: list[Column] = [("prediction", names[chosen])]
    for name, probabilities in zip(classes, found.T, strict=True):
        columns.append((f"p_{printable(str(name))}", _numbers(probabilities, _DIGITS)))
    return columns


def number_columns(predicted: np.ndarray, intervals: np.ndarray) -> list[Column]:
    """The predicted number, then the ends of its interval."""
    low, high = intervals.T
    narrowest = max((high - low).min(), np.finfo(float).tiny)
    leading_digits = math.log10(abs(intervals).max() + narrowest) - math.log10(narrowest)
    digits = int(np.clip(math.ceil(leading_digits) + _DIGITS_OF_AN_INTERVAL, _DIGITS, _MOST_DIGITS))
    named = {"prediction": predicted, "low_90": low, "high_90": high}
    return [(name, _numbers(values, digits)) for name, values in named.items()]


def _numbers(values: np.ndarray, digits: int) -> Iterable[str]:
    return map(f"%.{digits}g".__mod__, values.data)


def _cells(column: pd.Series) -> Iterable[str]:
    if column.dtype.kind == "f":  # pandas holds whole numbers so, if one is missing
        column = column.convert_dtypes()
    is_empty = column.isna().tolist()
    cells = zip(column.tolist(), is_empty, strict=True)
    return ("" if empty else inert(cell) for cell, empty in cells)
