"""Turning a table's numbers, dates, text and empty cells into the inputs of a model."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from ..._util.classes import UNKNOWN
from ..._util.registry import savable
from ...tables.meaning import Meaning
from ...tables.spellings import match_spellings, spelling_key
from .curves import CurveFitter, quantile_curve

MOST_CATEGORIES = 100  # of a text column, each of which becomes a feature; a rough choice
_LEAST_REPEATING = 0.1  # of a text column's cells; with fewer, it holds names or free text
_MOST_VALUES_FOR_A_CURVE = 50_000  # which settle every percentile well enough
_MOST_REASONS_SHOWN = 5  # so that an error fits on a line or two

_DAYS_IN_A_YEAR = 365.2425
_CYCLE_DAYS = {"day": 1, "week": 7, "month": _DAYS_IN_A_YEAR / 12, "year": _DAYS_IN_A_YEAR}
_FEWEST_DATES = 14  # different ones; fewer would not show each day of the week twice
_FEWEST_TURNS = 2  # a cycle that the dates go round less often cannot be told from a trend


@savable
@dataclass(eq=False)
class TableFeatures:
    """What is learnt about each column from the training rows. Calling it encodes any rows.

    A number is scaled by its column's curve. An empty cell becomes 0, and has a flag of its own if
    training had empty cells there. Text is one-hot encoded. A date also gives its place in the day,
    week, month and year, and the time since the date in the column of dates before it.

    >>> table = pd.DataFrame({"size": [1, 3, 1, 3], "skin": ["red", "red", "green", "green"]})
    >>> features, ignored = TableFeatures.learn(table, {})
    >>> features(table[:2]).round(1).tolist()
    [[-0.6..., 0.0, 1.0], [0.6..., 0.0, 1.0]]
    """

    numbers: list[str] = field(default_factory=list)  # the columns of numbers, and dates as days
    flagged: list[str] = field(default_factory=list)  # the columns that had empty cells
    categories: dict[str, list[str]] = field(default_factory=dict)  # for each column of text
    cycles: dict[str, list[str]] = field(default_factory=dict)  # for each column of dates
    meanings: dict[str, Meaning] = field(default_factory=dict)  # how training read each number
    curves: np.ndarray = field(default_factory=lambda: np.empty(0))  # one for each of `_quantities`

    @classmethod
    def learn(
        cls,
        table: pd.DataFrame,
        meanings: Mapping[str, Meaning],
        fit_curve: CurveFitter = quantile_curve,
    ) -> tuple[Self, dict[str, str]]:
        """The features of a table of floats and text, and why they ignore some of its columns."""
        ignored = useless_columns(table)
        if len(ignored) == len(table.columns):
            reasons = [f"{name!r}: {reason}" for name, reason in ignored.items()]
            shown = "; ".join(reasons[:_MOST_REASONS_SHOWN])
            raise ValueError(f"no column is of use as a feature ({shown}).")
        features = cls()
        for name, column in table.items():
            if name not in ignored:
                features._learn_column(name, column, meanings.get(name))
        quantities = features._quantities(table)
        features.curves = np.array([fit_curve(_sample_for_curve(values)) for values in quantities])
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
        """The columns that the features are made from."""
        return [*self.numbers, *self.categories]

    @property
    def sources(self) -> list[str]:
        """For each feature, the column that it comes from."""
        sources = list(self.numbers)
        sources += [later for _, later in itertools.pairwise(self.cycles)]
        sources += self.flagged
        for name, categories in self.categories.items():
            sources += [name] * len(categories)
        for name, cycles in self.cycles.items():
            sources += [name, name] * len(cycles)  # a sine and a cosine
        return sources

    def __call__(self, table: pd.DataFrame) -> np.ndarray:
        # Filling one float32 array takes far less memory than joining the float64 blocks would.
        encoded = np.empty((len(table), len(self.sources)), np.float32)
        start = 0
        for block in self._blocks(table):
            block = block.reshape(len(table), -1)
            stop = start + block.shape[1]
            encoded[:, start:stop] = block
            start = stop
        encoded[np.isnan(encoded)] = 0
        return encoded

    def _blocks(self, table: pd.DataFrame) -> Iterator[np.ndarray]:
        """The features, one or a few at a time, in the order of `sources`."""
        for values, (knots, scaled) in zip(self._quantities(table), self.curves, strict=True):
            yield np.interp(values, knots, scaled)
        for name in self.flagged:
            yield table[name].isna().to_numpy()
        for name, categories in self.categories.items():
            yield _one_hot(table[name], categories)
        for name, cycles in self.cycles.items():
            for cycle in cycles:
                angle = 2 * np.pi * table[name].to_numpy(float) / _CYCLE_DAYS[cycle]
                yield np.column_stack([np.sin(angle), np.cos(angle)])

    def _quantities(self, table: pd.DataFrame) -> Iterator[np.ndarray]:
        """What the curves scale: each column of numbers, then the days between columns of dates."""
        for name in self.numbers:
            yield table[name].to_numpy(float)
        for earlier, later in itertools.pairwise(self.cycles):
            yield (table[later] - table[earlier]).to_numpy(float)


def useless_columns(table: pd.DataFrame) -> dict[str, str]:
    """The columns that no model could learn from, and why."""
    reasons = {}
    for name, column in table.items():
        if column.isna().all():
            reasons[name] = "it is empty"
        elif _is_text(column) and not _common_values(column):
            reasons[name] = "it is text that hardly ever repeats"
    return reasons


def _is_text(column: pd.Series) -> bool:
    return column.dtype.kind not in "iuf"  # NumPy's codes for integers and floats


def _common_values(column: pd.Series) -> list[str]:
    """The commonest values of those that repeat; none if the column is names or free text."""
    spelling_counts = column.value_counts()
    values = [spelling_key(spelling) for spelling in spelling_counts.index]
    counts = spelling_counts.groupby(values).sum()
    common = counts[counts > 1].nlargest(MOST_CATEGORIES)
    if common.sum() <= _LEAST_REPEATING * counts.sum():
        return []
    return sorted(common.index)


def _one_hot(column: pd.Series, categories: list[str]) -> np.ndarray:
    """A column for each category. An empty cell, or one with another value, is all zeros."""
    spelling_of_row, spellings = pd.factorize(column, use_na_sentinel=False)
    category_of_spelling = match_spellings(spellings, categories)
    category_of_spelling[pd.isna(spellings)] = UNKNOWN
    category_of_row = category_of_spelling[spelling_of_row]
    return category_of_row[:, None] == np.arange(len(categories))


def _cycles_in(days: np.ndarray) -> list[str]:
    """The cycles of the calendar that a model could learn from these dates."""
    if len(np.unique(days)) < _FEWEST_DATES:
        return []
    span = np.ptp(days)
    cycles = [name for name, length in _CYCLE_DAYS.items() if span >= _FEWEST_TURNS * length]
    has_times_of_day = (days % 1 > 0).any()
    if "day" in cycles and not has_times_of_day:
        cycles.remove("day")
    return cycles


def _sample_for_curve(values: np.ndarray) -> np.ndarray:
    """Enough of the values that are not missing, with the least and the greatest among them."""
    values = values[~np.isnan(values)]
    if len(values) == 0:  # the days between two columns of dates that are never both filled
        return np.zeros(1)
    if len(values) <= _MOST_VALUES_FOR_A_CURVE:
        return values
    drawn = np.random.default_rng(0).choice(values, _MOST_VALUES_FOR_A_CURVE)
    return np.append(drawn, [values.min(), values.max()])
