"""Preprocessing photos: learnt from the training ones alone, and saved with the model."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from .._util.registry import savable
from ..datasets import Dataset
from ..datasets.folders import list_pictures
from ..datasets.images import image_folder, read_pictures
from .samples import is_folder


@savable
@dataclass
class PhotoEncoder:
    """Brings photos to one size. For all but a CNN, it then describes their edges and colours."""

    shape: tuple[int, int, int]
    scaling: tuple[np.ndarray, np.ndarray] | None = None  # of the descriptions, if they are used

    @classmethod
    def learn(cls, x: np.ndarray, described: bool) -> Self:
        """An encoder for these images."""
        encoder = cls((x.shape[1], x.shape[2], x.shape[3]))
        if described:
            from sklearn.preprocessing import StandardScaler

            scaler = StandardScaler().fit(_describe(encoder.read(x)))
            encoder.scaling = scaler.mean_, scaler.scale_
        return encoder

    def files(self, path: Any) -> list[str]:
        """The picture at `path`, or those in that folder and its subfolders, in order of name."""
        path = Path(path).expanduser()
        if not path.exists():
            raise FileNotFoundError(f"{path} is not a file or a folder. Check its name.")
        if files := list_pictures(path) if path.is_dir() else [str(path)]:
            return files
        raise ValueError("it holds no pictures, and this model was trained on pictures.")

    def listed(self, data: Any) -> list[str]:
        """The files that `data` names, or none if it holds images."""
        if isinstance(data, str | os.PathLike):
            return self.files(data)
        is_list_of_files = (
            isinstance(data, list) and data and isinstance(data[0], str | os.PathLike)
        )
        return data if is_list_of_files else []

    def read(self, data: Any, encoding: str | None = None) -> np.ndarray:
        """A file, a folder, a list of files or a stack of images, at the training size.

        `encoding` is for tables, and has no effect here.
        """
        if isinstance(data, Dataset):
            data = data.x
        if files := self.listed(data):
            return read_pictures(files, self.shape[:2], self.shape[2])
        x = np.asarray(data)
        x = x[..., None] if (*x.shape[1:], 1) == self.shape else x
        if x.shape[1:] != self.shape or x.dtype != np.uint8 or not len(x):
            raise ValueError(
                f"This model takes picture files, or uint8 images of shape {self.shape}, "
                f"but got {x.dtype} of shape {x.shape}."
            )
        return x

    def read_labelled(self, data: Any, label: str | None, classes: list) -> tuple[Any, np.ndarray]:
        """The pictures in a folder with a subfolder for each class, and their class numbers."""
        check_folder(data, label)
        found = image_folder(data, classes=classes, size=self.shape[:2], channels=self.shape[2])
        return found.x, found.y

    def __call__(self, x: np.ndarray) -> np.ndarray:
        if self.scaling is None:
            return x
        mean, deviation = self.scaling
        return ((_describe(x) - mean) / np.maximum(deviation, 0.01)).astype(np.float32)


def check_folder(data: Any, label: str | None) -> None:
    """Refuse anything but a folder to score a model of photos on."""
    if label is not None or not is_folder(data):
        raise ValueError("this model is scored on a folder of pictures, a subfolder a class.")


def _describe(x: np.ndarray) -> np.ndarray:
    """The edges' directions and the mean colour in each of 4×4 patches."""
    from ..vision import hog

    count, height, width, channels = x.shape
    patches = x[:, : height // 4 * 4, : width // 4 * 4].reshape(
        count, 4, -1, 4, width // 4, channels
    )
    colours = patches.mean((2, 4), np.float32).reshape(count, -1) / 255
    return np.hstack([hog(x, bins=9, cell=min(height, width) // 4, block=2), colours])
