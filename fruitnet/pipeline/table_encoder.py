"""Preprocessing a table: learnt from the training rows alone, and saved with the model."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeGuard

import numpy as np
import pandas as pd

from .._util.classes import UNKNOWN
from .._util.registry import savable
from ..classic.table.curves import CurveFitter
from ..classic.table.features import MOST_CATEGORIES, TableFeatures
from ..datasets import Dataset
from ..datasets.tables import Table, meanings_of
from ..tables.meaning import NOT_REMEMBERED, TEXT, Meaning
from ..tables.spellings import match_spellings, spelling_key
from .columns import ID_NAME
from .inputs import Data, as_folder
from .samples import Samples
from .scores import format_number

# A new number is far if it lies this share of the training range beyond that range. New data often
# goes a little past its ends.
_FAR = 0.5
_MOST_NOTES = 5  # about far numbers, so that a wide table does not fill the screen
_PACKAGE_FOLDER = str(Path(__file__).parent.parent)  # a warning points at the first line outside it
_OBJECTS_AND_TIMES = "OmM"  # NumPy's codes for objects, durations and dates
_OLD_CLIP = 1e6  # standard deviations from the mean, where files before version 4 clip a number


@savable
@dataclass(eq=False)
class TableEncoder(TableFeatures):
    """The features of a table, and how to read new rows as the training rows were read."""

    ranges: np.ndarray | None = None  # for each of `numbers`, its least and greatest in training
    ids: list[str] = field(default_factory=list)
    numbered: tuple[int, str] | None = None  # the width and the label of a file with no header

    @classmethod
    def of(cls, samples: Samples, fit_curve: CurveFitter) -> tuple[Self, dict[str, str]]:
        """An encoder for these samples, and why it ignores some of the columns."""
        table = samples.table
        encoder, ignored = cls.learn(table, samples.metadata.meanings, fit_curve)
        columns = [table[name].to_numpy() for name in encoder.numbers]
        encoder.ranges = np.array([(np.nanmin(column), np.nanmax(column)) for column in columns])
        encoder.ids = samples.metadata.ids
        if samples.metadata.numbered is not None:
            width, label = samples.metadata.numbered
            encoder.numbered = width, label  # a plain tuple, which can be saved
        return encoder, ignored

    def restore_state(self, state: dict[str, Any]) -> None:
        """Fill a blank encoder from a file. An older file lacks some of the attributes."""
        defaults = vars(type(self)())
        vars(self).update(defaults | state)
        if isinstance(state["numbers"], dict):
            # Before version 4, a file has each column's mean and deviation in place of its curve.
            scalings = state["numbers"]
            z_scores = np.array([-_OLD_CLIP, _OLD_CLIP])
            curves = [(mean + spread * z_scores, z_scores) for mean, spread in scalings.values()]
            self.numbers = list(scalings)
            self.curves = np.array(curves)

    def read(self, data: Data, encoding: str | None = None) -> pd.DataFrame:
        """New rows, their columns matched by name and read as the training columns were."""
        return self.features_in(self.table(data, "", encoding))  # no column is the label

    def table(
        self,
        data: Data,
        label: str | None,
        encoding: str | None,
        label_meaning: Mapping[str, Meaning] | None = None,
    ) -> Table:
        """The cells of new rows."""
        if as_folder(data) is not None:
            raise ValueError("it is a folder, but this model was trained on a table.")
        meanings = self.meanings
        if isinstance(data, Dataset) and data.columns:
            self._check_units(meanings_of(data.columns))
            data = pd.DataFrame(data.x, columns=data.columns)
            meanings = {}  # its cells have been turned into numbers already
        elif isinstance(data, Dataset):
            data = data.x
        if _is_array(data):
            frame = self._name_columns(data)
            # Only text, dates and durations need to be read as in training. Numbers are as given.
            unread = [name for name in meanings if frame[name].dtype.kind in _OBJECTS_AND_TIMES]
            meanings = {name: meanings[name] for name in unread}
            data = frame
        remembered = {name: meanings.get(name, NOT_REMEMBERED) for name in self.numbers}
        remembered |= dict.fromkeys([*self.categories, *self.ids], TEXT)
        if label_meaning is not None:
            remembered |= label_meaning
        return Table(data, label, remembered, encoding, self.numbered, as_written=ID_NAME)

    def _name_columns(self, rows: list | np.ndarray) -> pd.DataFrame:
        """Rows without names, as a data frame. A model that has columns of text refuses them."""
        if self.categories or np.shape(rows)[1:] != (len(self.columns),):
            raise ValueError(f"Give this model a data frame with the columns {self.columns}.")
        return pd.DataFrame(rows, columns=self.columns).infer_objects()

    def _check_units(self, meanings: dict[str, Meaning]) -> None:
        """Refuse a `Dataset` whose numbers were read in another unit than in training."""
        trained = {spelling_key(name): meaning.unit for name, meaning in self.meanings.items()}
        for name, meaning in meanings.items():
            unit = trained.get(spelling_key(name))
            if unit and meaning.unit and unit != meaning.unit:
                raise ValueError(
                    f"column {name!r} is in {meaning.unit}, but it was in {unit} in training. "
                    "Convert it."
                )

    def ids_in(self, table: Table) -> list[pd.Series]:
        """The columns that identify new rows."""
        training_ids = {spelling_key(name) for name in self.ids}
        features = {spelling_key(name) for name in self.columns}
        ids = []
        for name, column in zip(table.names, table.columns, strict=True):
            looks_like_id = ID_NAME.fullmatch(name) and spelling_key(name) not in features
            if spelling_key(name) in training_ids or looks_like_id:
                ids.append(column)
        return ids

    def features_in(self, table: Table) -> pd.DataFrame:
        """The columns that the model needs, with a warning of any that are unlike training's."""
        columns = {}
        for name in self.columns:
            columns[name], _ = table.read(name)
        for note in [*self._on_new_text(columns), *self._on_far_numbers(columns)]:
            warnings.warn(note, skip_file_prefixes=(_PACKAGE_FOLDER,), stacklevel=2)
        return table.frame(columns)

    def _on_new_text(self, columns: dict[str, np.ndarray]) -> list[str]:
        notes = []
        for name, categories in self.categories.items():
            if len(categories) >= MOST_CATEGORIES:  # training had other values too
                continue
            _, values = pd.factorize(columns[name])
            new_values = values[match_spellings(values, categories) == UNKNOWN]
            if len(new_values) > 0:
                notes.append(
                    f"Column {name!r} has values that were absent or rare in training, such as "
                    f"{new_values[0]!r}. The model treats them as none of the values it knows."
                )
        return notes

    def _on_far_numbers(self, columns: dict[str, np.ndarray]) -> list[str]:
        if self.ranges is None:  # the model comes from an older file
            return []
        notes = []
        for name, (least, greatest) in zip(self.numbers, self.ranges, strict=True):
            values = columns[name]
            margin = _FAR * (greatest - least)
            far_count = np.count_nonzero((values < least - margin) | (values > greatest + margin))
            if far_count == 0:
                continue
            if name in self.cycles:
                span = "dates"
            else:
                span = f"range, {format_number(least)} to {format_number(greatest)},"
            notes.append(
                f"Column {name!r} is far outside its training {span} in {far_count:,} of "
                f"{len(values):,} rows. Trust their predictions less."
            )
        if len(notes) <= _MOST_NOTES:
            return notes
        summary = f"{len(notes) - _MOST_NOTES:,} more columns go far outside their training ranges."
        return [*notes[:_MOST_NOTES], summary]


def _is_array(data: Data) -> TypeGuard[list | np.ndarray]:
    """Whether `data` is rows of values, without names."""
    if isinstance(data, list):
        return len(data) == 0 or not isinstance(data[0], Mapping)
    return isinstance(data, np.ndarray)
