"""Photos as a pretrained network's features. The network is saved with the model."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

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
from ..inputs import Data, FilePath
from ..photo_encoder import PhotoEncoder, labelled_folder
from ..photos import Photos
from ..samples import Classes

_READ_AT_ONCE = 64  # photos, which several threads decode
# Pixels in a batch. A CPU is quickest on what its cache can hold, and a GPU needs more to be busy.
_BATCH_PIXELS_ON_CPU = 2**18
_BATCH_PIXELS_ON_GPU = 2**21


@savable
@dataclass
class PretrainedEncoder(PhotoEncoder):
    """It reads photos a few at a time, and keeps nothing of them but their features."""

    name: str = ""  # of the function in `fn.pretrained`
    network: Chain = field(default_factory=Chain)
    untuned: Chain | None = None  # if its last blocks were fine-tuned, those as they were before

    @classmethod
    def load(cls, name: str, size: int, weights: FilePath | None = None) -> Self:
        network = getattr(pretrained, name)(size=size, weights=weights)
        return cls((size, size, 3), name=name, network=network)

    def read(self, data: Data, encoding: str | None = None) -> np.ndarray:
        """The features of a file, a folder, a list of files or a stack of images of any size."""
        return self.features(self.photos(data))

    def read_labelled(
        self, data: Data, label: str | None, classes: Classes
    ) -> tuple[np.ndarray, np.ndarray]:
        files, numbers, _ = list_classes(labelled_folder(data, label), classes)
        return self.features(Photos.of(files)), np.array(numbers)

    def photos(self, data: Data) -> Photos:
        """The photos in anything that `read` takes."""
        if isinstance(data, Dataset):
            data = data.x
        files = self.files_named(data)
        if files:
            return Photos.of(files)
        images = np.asarray(checked_images(data))
        if len(images) == 0:
            raise ValueError("There are no images to read.")
        return Photos.of(images)

    def features(self, photos: Photos) -> np.ndarray:
        """The network's output for each photo."""
        chunks = self.pixel_chunks(photos)
        return np.concatenate([self.run(self.network, pixels) for pixels in chunks])

    def run(self, layers: Chain, x: np.ndarray) -> np.ndarray:
        """`layers(x)`, for the network or a part of it."""
        is_single_photo = len(x) == 1  # which is not worth padding to a whole batch
        return in_equal_batches(layers, x, 1 if is_single_photo else self.batch_size)

    def pixel_chunks(self, photos: Photos) -> Iterator[np.ndarray]:
        """The pixels of a few batches at a time, under a progress bar."""
        batches_at_once = max(_READ_AT_ONCE // self.batch_size, 1)
        with Progress(f"Looking at the photos with {self.name}", len(photos)) as progress:
            for chunk in slices(len(photos), batches_at_once * self.batch_size):
                progress.show(chunk.start)
                yield photos[chunk].pixels(self.side)
            progress.show(len(photos))

    @property
    def is_fine_tuned(self) -> bool:
        return self.untuned is not None

    @property
    def side(self) -> int:
        """The network takes squares of this many pixels a side."""
        return self.shape[0]

    @property
    def batch_size(self) -> int:
        is_on_cpu = jax.default_backend() == "cpu"
        batch_pixels = _BATCH_PIXELS_ON_CPU if is_on_cpu else _BATCH_PIXELS_ON_GPU
        return max(batch_pixels // self.side**2, 1)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """`read` has made the features already, so nothing is left to encode."""
        return x
