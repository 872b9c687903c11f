"""Preprocessing photos: learnt from the training ones alone, and saved with the model."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from .._util.registry import savable
from ..datasets import Dataset
from ..datasets.folders import list_pictures
from ..datasets.images import image_folder, read_pictures
from .inputs import Data, FilePath, as_folder
from .samples import Classes

_PATCHES = 4  # along each side of a photo; a rough choice
_LEAST_DEVIATION = 0.01  # so that standardising does not blow up a feature that hardly varies


@savable
@dataclass
class PhotoEncoder:
    """Brings photos to one size. For all but a CNN, it then measures their edges and colours."""

    shape: tuple[int, int, int]
    scaling: tuple[np.ndarray, np.ndarray] | None = None  # the features' means and deviations

    @classmethod
    def learn(cls, x: np.ndarray, uses_features: bool) -> Self:
        """An encoder for these images. Without `uses_features`, it passes their pixels on."""
        _, height, width, channels = x.shape
        encoder = cls((height, width, channels))
        if uses_features:
            from sklearn.preprocessing import StandardScaler

            scaler = StandardScaler().fit(_edges_and_colours(encoder.read(x)))
            encoder.scaling = scaler.mean_, scaler.scale_
        return encoder

    def files_named(self, data: Data) -> list[str]:
        """The picture files that `data` names, or none if it holds images."""
        if isinstance(data, str | os.PathLike):
            return _pictures_at(data)
        if isinstance(data, list) and len(data) > 0 and isinstance(data[0], str | os.PathLike):
            return data
        return []

    def read(self, data: Data, encoding: str | None = None) -> np.ndarray:
        """A file, a folder, a list of files or a stack of images, at the training size.

        `encoding` is for tables, and has no effect here.
        """
        if isinstance(data, Dataset):
            data = data.x
        height, width, channels = self.shape
        files = self.files_named(data)
        if files:
            return read_pictures(files, (height, width), channels)
        x = np.asarray(data)
        if channels == 1 and x.shape[1:] == (height, width):
            x = x[..., None]
        if x.shape[1:] != self.shape or x.dtype != np.uint8 or len(x) == 0:
            raise ValueError(
                f"This model takes picture files, or uint8 images of shape {self.shape}, "
                f"but got {x.dtype} of shape {x.shape}."
            )
        return x

    def read_labelled(
        self, data: Data, label: str | None, classes: Classes
    ) -> tuple[np.ndarray, np.ndarray]:
        """The pictures in a folder with a subfolder for each class, and their class numbers."""
        height, width, channels = self.shape
        folder = labelled_folder(data, label)
        pictures = image_folder(folder, classes=classes, size=(height, width), channels=channels)
        return pictures.x, pictures.y

    def __call__(self, x: np.ndarray) -> np.ndarray:
        if self.scaling is None:
            return x
        mean, deviation = self.scaling
        standardised = (_edges_and_colours(x) - mean) / np.maximum(deviation, _LEAST_DEVIATION)
        return standardised.astype(np.float32)


def labelled_folder(data: Data, label: str | None) -> Path:
    """The folder to score a model of photos on. Any other data is refused, and so is a `label`."""
    folder = as_folder(data)
    if label is not None or folder is None:
        raise ValueError("this model is scored on a folder of pictures, a subfolder a class.")
    return folder


def _pictures_at(path: FilePath) -> list[str]:
    """The picture at `path`, or those in that folder and its subfolders, in order of name."""
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"{path} is not a file or a folder. Check its name.")
    if not path.is_dir():
        return [str(path)]
    files = list_pictures(path)
    if not files:
        raise ValueError("it holds no pictures, and this model was trained on pictures.")
    return files


def _edges_and_colours(x: np.ndarray) -> np.ndarray:
    """Each patch's histogram of oriented gradients (HOG), and its mean colour."""
    from ..vision import hog  # a model of tables need not import it

    count, height, width, channels = x.shape
    patch_height = height // _PATCHES
    patch_width = width // _PATCHES
    edges = hog(x, bins=9, cell=min(patch_height, patch_width), block=2)

    cropped = x[:, : _PATCHES * patch_height, : _PATCHES * patch_width]
    patches = cropped.reshape(count, _PATCHES, patch_height, _PATCHES, patch_width, channels)
    colours = patches.mean(axis=(2, 4), dtype=np.float32) / 255
    return np.hstack([edges, colours.reshape(count, -1)])
