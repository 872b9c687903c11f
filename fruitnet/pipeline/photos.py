"""A collection of photos whose pixels are read only when they are needed."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..datasets.images import read_pictures, usual_shape
from ..datasets.pictures import Shape, shape
from .inputs import FilePath


@dataclass(frozen=True)
class Photos:
    """Some `rows` of a list of picture files, or of a stack of images."""

    source: list[str] | np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, photos: Sequence[FilePath] | np.ndarray) -> Self:
        """All of these files or images."""
        rows = np.arange(len(photos))
        if isinstance(photos, np.ndarray):
            return cls(photos, rows)
        return cls([os.fspath(file) for file in photos], rows)

    def __getitem__(self, chosen: np.ndarray | slice) -> Self:
        return replace(self, rows=self.rows[chosen])

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def files(self) -> list[str] | None:
        """The photos' paths, or None if they are a stack of images."""
        if isinstance(self.source, np.ndarray):
            return None
        return [self.source[row] for row in self.rows]

    def usual_shape(self) -> Shape:
        """The height, width and number of channels that the photos mostly have."""
        files = self.files
        if files is not None:
            return usual_shape(map(shape, files))
        _, height, width, channels = np.shape(self.source)
        return height, width, channels

    def pixels(self, side: int, channels: int = 3) -> np.ndarray:
        """Files are read as squares of this side. A stack's images stay as they are."""
        files = self.files
        if files is not None:
            return read_pictures(files, side, channels)
        stack = np.asarray(self.source)
        is_whole_stack = np.array_equal(self.rows, np.arange(len(stack)))
        return stack if is_whole_stack else stack[self.rows]  # indexing makes a copy


def digests(images: np.ndarray) -> list[str]:
    """A hash of each image, which is the same for copies and only for them."""
    return [hashlib.blake2b(image.tobytes(), digest_size=16).hexdigest() for image in images]
