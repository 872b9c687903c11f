"""Preprocessing a table: learnt from the training rows alone, and saved with the model."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from .._util.registry import savable
from ..classic.table.curves import Curve
from ..classic.table.features import MOST_CATEGORIES, TableFeatures
from ..datasets import Dataset
from ..datasets.tables import Table, meanings_of
from ..tables.cells import key, positions
from ..tables.meaning import TEXT, UNKNOWN, Meaning
from .columns import ID_NAME
from .samples import Samples, is_folder
from .scores import amount

_FAR = 0.5  # of the training range, beyond its ends; new data often goes a little past them
_MOST_NOTES = 5  # about such columns, so that a wide table does not fill the screen
_PACKAGE = str(Path(__file__).parent.parent)
_FARTHEST = 1e6  # standard deviations from the mean, where files before version 4 clip a number


@savable
@dataclass(eq=False)
class TableEncoder(TableFeatures):
    """The features of a table, and how to read new rows as the training rows were read."""

    ranges: Any = None  # each number's least and greatest value in training, as a row
    ids: list[str] = field(default_factory=list)
    numbered: tuple[int, str] | None = None  # the width and the label of a file with no header

    @classmethod
    def of(
        cls, samples: Samples, curve_of: Callable[[np.ndarray], Curve]
    ) -> tuple[Self, dict[str, str]]:
        """An encoder for these samples, and why it ignores some of the columns."""
        encoder, ignored = cls.learn(samples.x, samples.source.meanings, curve_of)
        columns = (samples.x[name].to_numpy() for name in encoder.numbers)
        encoder.ranges = np.array([(np.nanmin(each), np.nanmax(each)) for each in columns])
        encoder.ids = samples.source.ids
        if samples.source.numbered is not None:
            width, label = samples.source.numbered
            encoder.numbered = width, label
        return encoder, ignored

    def restore_state(self, state: dict[str, Any]) -> None:
        """Before version 4, a file has each number's mean and deviation in place of its curve."""
        if isinstance(scalings := state["numbers"], dict):
            ends = np.array([-_FARTHEST, _FARTHEST])
            curves = [(mean + deviation * ends, ends) for mean, deviation in scalings.values()]
            state = state | {"numbers": list(scalings), "curves": np.array(curves)}
        vars(self).update(vars(type(self)()) | state)

    def read(self, data: Any, encoding: str | None = None) -> pd.DataFrame:
        """New rows, their columns matched by name and read as the training columns were."""
        return self.features_in(self.table(data, "", encoding))  # no column is the label

    def table(
        self,
        data: Any,
        label: str | None,
        encoding: str | None,
        label_meaning: Mapping[str, Meaning] | None = None,
    ) -> Table:
        """The cells of new rows."""
        if is_folder(data):
            raise ValueError("it is a folder, but this model was trained on a table.")
        meanings = self.meanings
        if isinstance(data, Dataset) and data.columns:
            self._check_scales(meanings_of(data.columns))
            data = pd.DataFrame(data.x, columns=data.columns)
            meanings = {}  # its cells have been turned into numbers already
        elif isinstance(data, Dataset):
            data = data.x
        if _is_array(data):
            if self.categories or np.shape(data)[1:] != (len(self.columns),):
                raise ValueError(f"Give this model a data frame with the columns {self.columns}.")
            data = pd.DataFrame(data, columns=self.columns).infer_objects()
            meanings = {name: meanings[name] for name in meanings if data[name].dtype.kind in "OmM"}
        remembered = {name: meanings.get(name, UNKNOWN) for name in self.numbers}
        remembered |= dict.fromkeys([*self.categories, *self.ids], TEXT)
        remembered |= label_meaning or {}
        return Table(data, label, remembered, encoding, self.numbered, as_written=ID_NAME)

    def _check_scales(self, meanings: dict[str, Meaning]) -> None:
        """Refuse a `Dataset` whose numbers were read in another unit than in training."""
        trained = {key(name): meaning.unit for name, meaning in self.meanings.items()}
        for name, meaning in meanings.items():
            unit = trained.get(key(name))
            if unit and meaning.unit and unit != meaning.unit:
                raise ValueError(
                    f"column {name!r} is in {meaning.unit}, but it was in {unit} in training. "
                    "Convert it."
                )

    def ids_in(self, table: Table) -> list[pd.Series]:
        """The columns that identify new rows."""
        known = set(map(key, self.ids))
        used = set(map(key, self.columns))
        named = zip(table.names, table.columns, strict=True)
        return [
            column
            for name, column in named
            if key(name) in known or (ID_NAME.fullmatch(name) and key(name) not in used)
        ]

    def features_in(self, table: Table) -> pd.DataFrame:
        """The columns that the model needs, with a warning of any that are unlike training's."""
        found = {name: table.read(name)[0] for name in self.columns}
        for note in [*self._on_new_text(found), *self._on_far_numbers(found)]:
            warnings.warn(note, skip_file_prefixes=(_PACKAGE,), stacklevel=2)
        return table.frame(found)

    def _on_new_text(self, found: dict[str, np.ndarray]) -> list[str]:
        notes = []
        for name, known in self.categories.items():
            values = pd.factorize(found[name])[1]
            if len(known) < MOST_CATEGORIES and len(new := values[positions(values, known) < 0]):
                notes.append(
                    f"Column {name!r} has values that were absent or rare in training, such as "
                    f"{new[0]!r}. The model treats them as none of the values it knows."
                )
        return notes

    def _on_far_numbers(self, found: dict[str, np.ndarray]) -> list[str]:
        if self.ranges is None:
            return []
        notes = []
        for name, (least, greatest) in zip(self.numbers, self.ranges, strict=True):
            margin = _FAR * (greatest - least)
            count = np.sum((found[name] < least - margin) | (found[name] > greatest + margin))
            if count:
                is_date = name in self.cycles
                span = "dates" if is_date else f"range, {amount(least)} to {amount(greatest)},"
                notes.append(
                    f"Column {name!r} is far outside its training {span} in {count:,} of "
                    f"{len(found[name]):,} rows. Trust their predictions less."
                )
        if len(notes) > _MOST_NOTES:
            others = len(notes) - _MOST_NOTES
            notes[_MOST_NOTES:] = [f"{others:,} more columns go far outside their training ranges."]
        return notes


def _is_array(data: Any) -> bool:
    """Whether `data` is rows of values, without names."""
    if isinstance(data, list):
        return not any(isinstance(row, Mapping) for row in data[:1])
    return isinstance(data, np.ndarray)
