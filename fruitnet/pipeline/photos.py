"""A collection of photos whose pixels are read only when they are needed."""

import hashlib
import os
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..datasets.images import read_pictures, usual_shape
from ..datasets.pictures import Shape, shape


@dataclass(frozen=True)
class Photos:
    """Some `rows` of a list of picture files, or of a stack of images."""

    all: list[str] | np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, photos: list[Any] | np.ndarray) -> Self:
        whole = list(map(os.fspath, photos)) if isinstance(photos, list) else photos
        return cls(whole, np.arange(len(whole)))

    def __getitem__(self, chosen: np.ndarray | slice) -> Self:
        return replace(self, rows=self.rows[chosen])

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def files(self) -> list[str] | None:
        if isinstance(self.all, np.ndarray):
            return None
        return [self.all[row] for row in self.rows]

    def usual_shape(self) -> Shape:
        if isinstance(self.all, np.ndarray):
            _, height, width, channels = self.all.shape
            return height, width, channels
        return usual_shape(map(shape, self.files or ()))

    def pixels(self, side: int, channels: int = 3) -> np.ndarray:
        """Files are read as squares of this side. A stack's images stay as they are."""
        if isinstance(self.all, np.ndarray):
            return self.all[self.rows]
        return read_pictures(self.files or [], side, channels)


def digests(images: np.ndarray) -> list[str]:
    """A short text for each image, which is the same for copies and only for them."""
    return [hashlib.blake2b(image.tobytes(), digest_size=16).hexdigest() for image in images]
