"""What reaches a network's last blocks for each photo, kept on disk while they are trained."""

import tempfile
import weakref

import numpy as np

from ..._util.chunks import slices
from ...layers import Chain
from .encoder import PretrainedEncoder

# How many layers at the end of each network are fine-tuned. They are DINOv2's last three blocks, or
# ResNet's last stage, and the two layers that follow.
_TRAINED_LAYERS = {"dinov2": 5, "resnet18": 3}


def frozen_and_trained(encoder: PretrainedEncoder) -> tuple[Chain, Chain]:
    """The layers that stay as they are, and those that fine-tuning trains."""
    count = _TRAINED_LAYERS[encoder.name]
    return encoder.network[:-count], encoder.network[-count:]


class Activations:
    """The frozen layers' output for each photo, in a temporary file.

    They take some hundred times the room of the features, which would be too much for memory.
    """

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115, as it is closed with this object
        weakref.finalize(self, self.file.close)
        self.shape: tuple[int, ...] = ()

    def add(self, encoder: PretrainedEncoder, pixels: np.ndarray) -> np.ndarray:
        """Keep the next photos' activations, and return their features."""
        frozen, trained = frozen_and_trained(encoder)
        arrays = encoder.run(frozen, pixels)
        self.shape = arrays.shape[1:]
        self.file.write(arrays.tobytes())
        return encoder.run(trained, arrays)

    def read(self, rows: np.ndarray) -> np.ndarray:
        """The activations of these photos, counted in the order that they were added."""
        arrays = np.empty((len(rows), *self.shape), np.float32)
        for row, array in zip(rows, arrays, strict=True):
            self.file.seek(int(row) * array.nbytes)
            self.file.readinto(array)
        return arrays

    def features(self, encoder: PretrainedEncoder, rows: np.ndarray) -> np.ndarray:
        """These photos' features, under an encoder whose last blocks may have changed."""
        _, trained = frozen_and_trained(encoder)
        batches = (self.read(rows[part]) for part in slices(len(rows), encoder.batch_size))
        return np.concatenate([encoder.run(trained, batch) for batch in batches])
