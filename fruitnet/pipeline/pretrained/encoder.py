"""Photos as a pretrained network's features. The network is saved with the model."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import jax
import numpy as np

from ... import pretrained
from ..._util.chunks import in_equal_batches, slices
from ..._util.progress import Progress
from ..._util.registry import savable
from ...datasets import Dataset
from ...datasets.folders import list_classes
from ...layers import Chain
from ...pretrained.images import checked_images
from ..photo_encoder import PhotoEncoder, check_folder
from ..photos import Photos

_READ_AT_ONCE = 64  # photos, which several threads decode
# In a batch. A CPU is quickest on what its cache can hold, and a GPU needs more to be kept busy.
_PIXELS = {"cpu": 2**18}
_PIXELS_ELSEWHERE = 2**21


@savable
@dataclass
class PretrainedEncoder(PhotoEncoder):
    """It reads photos a few at a time, and keeps nothing of them but their features."""

    name: str = ""  # of the function in `fn.pretrained`
    network: Chain = field(default_factory=Chain)
    untuned: Chain | None = None  # if its last blocks were fine-tuned, those as they were before

    @classmethod
    def load(cls, name: str, size: int, weights: str | os.PathLike[str] | None = None) -> Self:
        network = getattr(pretrained, name)(size=size, weights=weights)
        return cls((size, size, 3), name=name, network=network)

    def read(self, data: Any, encoding: str | None = None) -> np.ndarray:
        """The features of a file, a folder, a list of files or a stack of images of any size."""
        return self.features(self.photos(data))

    def read_labelled(self, data: Any, label: str | None, classes: list) -> tuple[Any, np.ndarray]:
        check_folder(data, label)
        files, labels, _ = list_classes(Path(data).expanduser(), classes)
        return self.features(Photos.of(files)), np.array(labels)

    def photos(self, data: Any) -> Photos:
        if isinstance(data, Dataset):
            data = data.x
        files = self.listed(data)
        photos = Photos.of(files or np.asarray(checked_images(data)))
        if not len(photos):
            raise ValueError("There are no images to read.")
        return photos

    def features(self, photos: Photos) -> np.ndarray:
        return np.concatenate([self.run(self.network, x) for x in self.parts(photos)])

    def run(self, layers: Chain, x: np.ndarray) -> np.ndarray:
        """`layers(x)`, for the network or a part of it."""
        return in_equal_batches(layers, x, self.batch if len(x) > 1 else 1)

    def parts(self, photos: Photos) -> Iterator[np.ndarray]:
        """The pixels of a few batches at a time, under a progress bar."""
        count = max(_READ_AT_ONCE // self.batch, 1) * self.batch
        with Progress(f"Looking at the photos with {self.name}", len(photos)) as progress:
            for part in slices(len(photos), count):
                progress.show(part.start)
                yield photos[part].pixels(self.shape[0])
            progress.show(len(photos))

    @property
    def is_fine_tuned(self) -> bool:
        return self.untuned is not None

    @property
    def batch(self) -> int:
        pixels = _PIXELS.get(jax.default_backend(), _PIXELS_ELSEWHERE)
        return max(pixels // self.shape[0] ** 2, 1)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return x
