"""Which pretrained network to use, and at which size, so that any folder takes only minutes."""

import os
import warnings
from typing import NamedTuple

import numpy as np

from ...pretrained.downloads import DINOV2, RESNET18, WeightsUnavailable, files_of
from ..photos import Photos
from .encoder import PretrainedEncoder

type Place = str | os.PathLike[str] | None


class Option(NamedTuple):
    network: str
    size: int
    most_photos: int


MOST_PHOTOS = 900_000  # whose features fill 2 GB
# From the most accurate to the quickest. It goes by the count alone, and not by the computer's
# speed, so that the same folder gives the same model everywhere. The first size keeps a small
# folder under a minute. Each limit but the last is ten to fifteen minutes' work for two slow cores.
OPTIONS = (
    Option("dinov2", 168, 3000),
    Option("dinov2", 140, 5000),
    Option("resnet18", 224, 8000),
    Option("resnet18", 160, 15_000),
    Option("resnet18", 128, 25_000),
    Option("resnet18", 96, 60_000),
    Option("resnet18", 64, MOST_PHOTOS),
)
_PUBLISHED = {"dinov2": DINOV2, "resnet18": RESNET18}

# Small grey pictures, such as digits, are unlike photos. From this many, a cnn learns them well.
_SMALL_SIDE = 32
_ENOUGH_FOR_CNN = 1000


class Wishes(NamedTuple):
    """The arguments of `train` that concern a pretrained network."""

    is_required: bool = False
    weights: Place = None
    fine_tune: bool = False

    @property
    def are_binding(self) -> bool:
        """Whether no other kind of model will do."""
        return self.is_required or self.fine_tune or self.weights is not None


def encoder_for(photos: Photos, wishes: Wishes, otherwise: str) -> PretrainedEncoder | None:
    """None if a network was not asked for, and does not suit the photos or cannot be had.

    `otherwise` is the sentence that tells the user what happens without the weights.
    """
    if not wishes.are_binding and not _suits(photos):
        return None
    option = option_for(len(photos), wishes.weights)
    try:
        return PretrainedEncoder.load(option.network, option.size, wishes.weights)
    except WeightsUnavailable as error:
        if wishes.are_binding:
            raise
        warnings.warn(f"{otherwise} {error}", stacklevel=2)
        return None


def _suits(photos: Photos) -> bool:
    if isinstance(photos.all, np.ndarray) and photos.all.dtype != np.uint8:
        return False
    height, width, channels = photos.usual_shape()
    are_small_and_grey = channels == 1 and max(height, width) <= _SMALL_SIDE
    return channels in (1, 3) and not (are_small_and_grey and len(photos) >= _ENOUGH_FOR_CNN)


def option_for(count: int, weights: Place = None) -> Option:
    """A folder of weights limits the choice to the networks in it."""
    if count > MOST_PHOTOS:
        raise ValueError(f"{count:,} photos are above the limit of {MOST_PHOTOS:,}. Use a part.")
    options = list(OPTIONS)
    if weights is not None:
        present = [name for name, published in _PUBLISHED.items() if files_of(published, weights)]
        options = [option for option in OPTIONS if option.network in present] or options
    return next((option for option in options if count <= option.most_photos), options[-1])
