"""Features of images, and random changes to them. All take a batch, (N, H, W, C) or (N, H, W)."""

from .augmentation import Augment, Augmentation, Blur, PixelDropout, augmented
from .features import colour_histogram, grey, hog
from .warps import Elastic, Flip, Rotate, Shear, Shift, Zoom, deskew

__all__ = [
    "Augment",
    "Augmentation",
    "Blur",
    "Elastic",
    "Flip",
    "PixelDropout",
    "Rotate",
    "Shear",
    "Shift",
    "Zoom",
    "augmented",
    "colour_histogram",
    "deskew",
    "grey",
    "hog",
]
