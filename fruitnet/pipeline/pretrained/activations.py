"""What reaches a network's last blocks for each photo, kept on disk while they are trained."""

import tempfile
import weakref

import numpy as np

from ..._util.chunks import slices
from ...layers import Chain
from .encoder import PretrainedEncoder

# Where the trained part starts: at DINOv2's last three blocks, or at ResNet's last stage.
_FIRST_TRAINED = {"dinov2": -5, "resnet18": -3}


def split(encoder: PretrainedEncoder) -> tuple[Chain, Chain]:
    """The layers that stay as they are, and those that fine-tuning trains."""
    first = _FIRST_TRAINED[encoder.name]
    return encoder.network[:first], encoder.network[first:]


class Activations:
    """An array for each photo, in a temporary file. They are a hundred times the features' size."""

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115, as it is closed with this object
        weakref.finalize(self, self.file.close)
        self.shape: tuple[int, ...] = ()

    def add(self, encoder: PretrainedEncoder, pixels: np.ndarray) -> np.ndarray:
        """Keep the next photos' activations, and return their features."""
        early, late = split(encoder)
        arrays = encoder.run(early, pixels)
        self.shape = arrays.shape[1:]
        self.file.write(arrays.tobytes())
        return encoder.run(late, arrays)

    def read(self, rows: np.ndarray) -> np.ndarray:
        arrays = np.empty((len(rows), *self.shape), np.float32)
        for row, array in zip(rows, arrays, strict=True):
            self.file.seek(int(row) * array.nbytes)
            self.file.readinto(array)
        return arrays

    def features(self, encoder: PretrainedEncoder, rows: np.ndarray) -> np.ndarray:
        """These photos' features, under an encoder whose last blocks may have changed."""
        _, late = split(encoder)
        batches = (self.read(rows[part]) for part in slices(len(rows), encoder.batch))
        return np.concatenate([encoder.run(late, batch) for batch in batches])
