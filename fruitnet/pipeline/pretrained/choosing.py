"""Which pretrained network to use, and at which size, so that any folder takes only minutes."""

import warnings
from typing import NamedTuple

import numpy as np

from ...pretrained.downloads import DINOV2, RESNET18, WeightsUnavailable, files_of
from ..inputs import FilePath, NetworkOptions
from ..photos import Photos
from .encoder import PretrainedEncoder


class Tier(NamedTuple):
    """A network and its pictures' side in pixels, for folders of up to `most_photos`."""

    network: str
    size: int
    most_photos: int


MOST_PHOTOS = 900_000  # whose features fill 2 GB
# From the most accurate to the quickest. The choice goes by the number of photos, and not by the
# computer's speed, so that a folder gives the same model everywhere. The first tier keeps a small
# folder under a minute. Each limit but the last is ten to fifteen minutes' work for two slow cores.
TIERS = (
    Tier("dinov2", 168, 3000),
    Tier("dinov2", 140, 5000),
    Tier("resnet18", 224, 8000),
    Tier("resnet18", 160, 15_000),
    Tier("resnet18", 128, 25_000),
    Tier("resnet18", 96, 60_000),
    Tier("resnet18", 64, MOST_PHOTOS),
)
_PUBLISHED = {"dinov2": DINOV2, "resnet18": RESNET18}

# Small grey pictures, such as digits, are unlike photos. From this many, a cnn learns them well.
_SMALL_SIDE = 32
_ENOUGH_FOR_CNN = 1000


def choose_encoder(
    photos: Photos, options: NetworkOptions, fallback: str
) -> PretrainedEncoder | None:
    """The encoder for these photos.

    Unless a network is required, the result is None if the photos do not suit one, or if its
    weights cannot be had. In the second case a warning starts with the sentence `fallback`.
    """
    if not options.is_required and not _suit_a_network(photos):
        return None
    tier = choose_tier(len(photos), options.weights)
    try:
        return PretrainedEncoder.load(tier.network, tier.size, options.weights)
    except WeightsUnavailable as error:
        if options.is_required:
            raise
        warnings.warn(f"{fallback} {error}", stacklevel=2)
        return None


def _suit_a_network(photos: Photos) -> bool:
    if isinstance(photos.source, np.ndarray) and photos.source.dtype != np.uint8:
        return False
    height, width, channels = photos.usual_shape()
    are_small_and_grey = channels == 1 and max(height, width) <= _SMALL_SIDE
    if are_small_and_grey and len(photos) >= _ENOUGH_FOR_CNN:
        return False
    return channels in (1, 3)


def choose_tier(photo_count: int, weights: FilePath | None = None) -> Tier:
    """The most accurate tier that allows this many photos, of those that `weights` has."""
    if photo_count > MOST_PHOTOS:
        raise ValueError(
            f"{photo_count:,} photos are above the limit of {MOST_PHOTOS:,}. Use a part."
        )
    tiers = list(TIERS)
    if weights is not None:
        present = [name for name, published in _PUBLISHED.items() if files_of(published, weights)]
        if present:  # otherwise loading will say what the folder lacks
            tiers = [tier for tier in TIERS if tier.network in present]
    for tier in tiers:
        if photo_count <= tier.most_photos:
            return tier
    return tiers[-1]
