"""Labelled samples to learn from, and what was found out in reading them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from ..tables.meaning import Meaning
from .photos import Photos

if TYPE_CHECKING:
    from .pretrained.activations import Activations
    from .pretrained.encoder import PretrainedEncoder

type Classes = Sequence[Hashable]  # each spelt as the user spelt it
type Unencoded = pd.DataFrame | np.ndarray  # a table, or photos' pixels or pretrained features


@dataclass
class Metadata:
    """What was found out in reading the samples. Any subset of them shares it."""

    ignored: dict[str, str] = field(default_factory=dict)  # columns, and why
    meanings: dict[str, Meaning] = field(default_factory=dict)  # how each column was read
    ids: list[str] = field(default_factory=list)  # the columns that identify rows
    numbered: tuple[int, str] | None = None  # the width and the label of a file with no header
    rare_classes: list[str] = field(default_factory=list)  # each had one row, which was left out
    left_out: list[Hashable] = field(default_factory=list)  # the numbers of the rows left out
    copy_count: int = 0  # how many samples repeat another in their group
    findings: list[str] = field(default_factory=list)  # sentences for the report
    group_column: str | None = None
    time_column: str | None = None
    encoder: PretrainedEncoder | None = None  # what made the photos' features, if anything did
    activations: Activations | None = None  # of the photos, if that network is to be fine-tuned


@dataclass
class Samples:
    """Samples in the form that an encoder takes, and each one's class number or numeric label."""

    x: Unencoded
    y: np.ndarray
    classes: Classes  # empty if the labels are numbers to predict
    label: str | None  # the name of the labels' column
    copies: np.ndarray  # a number for each sample, which identical samples share
    groups: np.ndarray  # a number for each sample; no split separates those that share one
    times: np.ndarray | None = None
    metadata: Metadata = field(default_factory=Metadata)
    photos: Photos | None = None  # that `x` was made from

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            x=self.x.take(rows, axis=0),
            y=self.y[rows],
            copies=self.copies[rows],
            groups=self.groups[rows],
            times=None if self.times is None else self.times[rows],
            photos=None if self.photos is None else self.photos[rows],
        )

    def __len__(self) -> int:
        return len(self.y)

    def first(self, count: int) -> Self:
        """Up to `count` of the samples."""
        return self[np.arange(min(count, len(self)))]

    @property
    def table(self) -> pd.DataFrame:
        """`x`, for code that only tables reach."""
        assert isinstance(self.x, pd.DataFrame)
        return self.x

    @property
    def are_photos(self) -> bool:
        return self.photos is not None

    @property
    def is_regression(self) -> bool:
        return len(self.classes) == 0

    @property
    def class_shares(self) -> np.ndarray:
        """The share of the samples that each class has."""
        return np.bincount(self.y, minlength=len(self.classes)) / len(self)

    @property
    def noun(self) -> str:
        """What a sentence calls the samples."""
        return "photos" if self.are_photos else "rows"
