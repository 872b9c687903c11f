"""Turning a table's numbers, dates, text and gaps into the inputs of a model."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from ..._util.registry import savable
from ...tables.cells import key, positions
from ...tables.meaning import Meaning
from .curves import Curve, evened

MOST_CATEGORIES = 100
_LEAST_REPEATING = 0.1  # of a text column's cells; with fewer, it holds names or free text
_MOST_FOR_A_CURVE = 50_000  # rows, which settle every percentile well enough
CYCLES = {"day": 1, "week": 7, "month": 365.2425 / 12, "year": 365.2425}  # in days
_FEWEST_DATES = 14  # different ones; fewer would not show each day of the week twice
_FEWEST_TURNS = 2  # a cycle that the dates go round less often cannot be told from a trend


@savable
@dataclass(eq=False)
class TableFeatures:
    """What is learnt about each column from the training rows. Calling it encodes any rows.

    A number follows its column's curve. An empty cell becomes 0, and has a flag of its own if
    training had empty cells there. Each common text value gets a column of 0 and 1. A date also
    gives its place in the day, week, month and year, and the time since the date before it.

    >>> table = pd.DataFrame({"size": [1, 3, 1, 3], "skin": ["red", "red", "green", "green"]})
    >>> TableFeatures.learn(table, {})[0](table[:2]).round(1).tolist()
    [[-0.6..., 0.0, 1.0], [0.6..., 0.0, 1.0]]
    """

    numbers: list[str] = field(default_factory=list)  # dates too, as days
    flagged: list[str] = field(default_factory=list)
    categories: dict[str, list[str]] = field(default_factory=dict)
    cycles: dict[str, list[str]] = field(default_factory=dict)  # for each column of dates
    meanings: dict[str, Meaning] = field(default_factory=dict)  # how training read each number
    curves: Any = None  # (numbers and times between dates, 2, knots)

    @classmethod
    def learn(
        cls,
        x: pd.DataFrame,
        meanings: Mapping[str, Meaning],
        curve_of: Callable[[np.ndarray], Curve] = evened,
    ) -> tuple[Self, dict[str, str]]:
        """The features of a table of floats and text, and why they ignore some of its columns."""
        ignored = useless_columns(x)
        if len(ignored) == x.shape[1]:
            reasons = "; ".join(f"{name!r}: {why}" for name, why in list(ignored.items())[:5])
            raise ValueError(f"no column is of use as a feature ({reasons}).")
        features = cls()
        for name in x.columns.drop(list(ignored)):
            features._learn_column(name, x[name], meanings.get(name))
        features.curves = np.array([curve_of(_some(each)) for each in features._quantities(x)])
        return features, ignored

    def _learn_column(self, name: str, column: pd.Series, meaning: Meaning | None) -> None:
        if column.hasnans:
            self.flagged.append(name)
        if _is_text(column):
            self.categories[name] = _common_values(column)
            return
        self.numbers.append(name)
        if meaning is not None:
            self.meanings[name] = meaning
            if meaning.kind == "date":
                self.cycles[name] = _cycles_in(column.dropna().to_numpy())

    @property
    def columns(self) -> list[str]:
        return [*self.numbers, *self.categories]

    @property
    def sources(self) -> list[str]:
        """For each feature, the column that it comes from."""
        between_dates = list(self.cycles)[1:]
        text = [name for name, known in self.categories.items() for _ in known]
        calendar = [name for name, cycles in self.cycles.items() for _ in 2 * cycles]
        return [*self.numbers, *between_dates, *self.flagged, *text, *calendar]

    def __call__(self, x: pd.DataFrame) -> np.ndarray:
        encoded = np.empty((len(x), len(self.sources)), np.float32)
        start = 0
        for part in self._parts(x):
            part = part.reshape(len(x), -1)
            encoded[:, start : start + part.shape[1]] = part
            start += part.shape[1]
        encoded[np.isnan(encoded)] = 0
        return encoded

    def _parts(self, x: pd.DataFrame) -> Iterator[np.ndarray]:
        """The features, in the order of `sources`."""
        for values, (knots, scaled) in zip(self._quantities(x), self.curves, strict=True):
            yield np.interp(values, knots, scaled)
        for name in self.flagged:
            yield x[name].isna().to_numpy()
        for name, known in self.categories.items():
            codes, spellings = pd.factorize(x[name])
            places = np.append(positions(spellings, known), -1)[codes]
            yield places[:, None] == np.arange(len(known))
        for name, cycles in self.cycles.items():
            for cycle in cycles:
                angle = 2 * np.pi * x[name].to_numpy(float) / CYCLES[cycle]
                yield np.column_stack([np.sin(angle), np.cos(angle)])

    def _quantities(self, x: pd.DataFrame) -> Iterator[np.ndarray]:
        for name in self.numbers:
            yield x[name].to_numpy(float)
        for earlier, later in itertools.pairwise(self.cycles):
            yield (x[later] - x[earlier]).to_numpy(float)


def useless_columns(x: pd.DataFrame) -> dict[str, str]:
    """The columns that no model could learn from, and why."""
    reasons = {}
    for name in x.columns:
        if x[name].isna().all():
            reasons[name] = "it is empty"
        elif _is_text(x[name]) and not _common_values(x[name]):
            reasons[name] = "it is text that hardly ever repeats"
    return reasons


def _is_text(column: pd.Series) -> bool:
    return column.dtype.kind not in "iuf"


def _common_values(column: pd.Series) -> list[str]:
    """The commonest values of those that repeat; none if the column is names or free text."""
    counts = column.value_counts()
    counts = counts.groupby([key(value) for value in counts.index]).sum()
    common = counts[counts > 1].nlargest(MOST_CATEGORIES)
    return sorted(common.index) if common.sum() > _LEAST_REPEATING * counts.sum() else []


def _cycles_in(days: np.ndarray) -> list[str]:
    if len(np.unique(days)) < _FEWEST_DATES:
        return []
    cycles = [name for name, length in CYCLES.items() if np.ptp(days) >= _FEWEST_TURNS * length]
    has_times = (days % 1 > 0).any()
    return [name for name in cycles if has_times or name != "day"]


def _some(values: np.ndarray) -> np.ndarray:
    """Enough of the values that are there, with the least and the greatest among them."""
    values = values[~np.isnan(values)]
    if not len(values):  # two columns of dates that are never both filled
        return np.zeros(1)
    if len(values) <= _MOST_FOR_A_CURVE:
        return values
    drawn = np.random.default_rng(0).choice(values, _MOST_FOR_A_CURVE)
    return np.append(drawn, [values.min(), values.max()])
