"""Labelled samples to learn from, and what the user has said about them."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from ..tables.meaning import Meaning
from .photos import Photos

CLASSIFICATION = "classification"
REGRESSION = "regression"


class Choices(NamedTuple):
    """The arguments of `train` that say how to read a table."""

    label: str | None = None
    features: Iterable[str] | None = None
    ignore: Iterable[str] | None = None
    group: str | None = None
    time: str | None = None
    task: str | None = None
    encoding: str | None = None


@dataclass
class Source:
    """What was found out in reading the samples. It holds for any part of them."""

    ignored: dict[str, str] = field(default_factory=dict)  # columns, and why
    meanings: dict[str, Meaning] = field(default_factory=dict)  # how each column was read
    ids: list[str] = field(default_factory=list)  # the columns that identify rows
    numbered: tuple[int, str] | None = None  # the width and the label of a file with no header
    rare_classes: list[str] = field(default_factory=list)  # each had one row, which was left out
    left_out: list[Any] = field(default_factory=list)  # the numbers of all the rows left out
    copies: int = 0  # the samples that repeat another in their group
    findings: list[str] = field(default_factory=list)  # sentences for the report
    group: str | None = None  # the columns that decide how the rows are split
    time: str | None = None
    encoder: Any = None  # the `PretrainedEncoder` that made the features of photos, if one did
    activations: Any = None  # the photos' `Activations`, if that network is to be fine-tuned


@dataclass
class Samples:
    """A data frame, or photos' pixels or features; and each one's class number or numeric label."""

    x: Any
    y: np.ndarray
    classes: list[Any]  # none, if the labels are numbers to predict
    label: str | None
    groups: np.ndarray  # samples of one number are copies, or belong together, and are never split
    times: np.ndarray | None = None
    source: Source = field(default_factory=Source)
    photos: Photos | None = None  # where they came from

    def __getitem__(self, rows: np.ndarray) -> Self:
        times = None if self.times is None else self.times[rows]
        photos = None if self.photos is None else self.photos[rows]
        x = self.x.take(rows, axis=0)
        groups = self.groups[rows]
        return replace(self, x=x, y=self.y[rows], groups=groups, times=times, photos=photos)

    def __len__(self) -> int:
        return len(self.y)

    def first(self, count: int) -> Self:
        """Up to `count` of the samples."""
        return self[np.arange(min(count, len(self)))]

    @property
    def are_photos(self) -> bool:
        return self.photos is not None

    @property
    def is_regression(self) -> bool:
        return not self.classes

    @property
    def unit(self) -> str:
        return "photos" if self.are_photos else "rows"


def is_folder(data: Any) -> bool:
    """Whether `data` is the path of a folder."""
    return isinstance(data, str | os.PathLike) and Path(data).expanduser().is_dir()
