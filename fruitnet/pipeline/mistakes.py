"""The held-out photos that a model got most wrong."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from .samples import Samples

_MOST_MISTAKES = 18  # three rows of the plot
_SIDE = 160  # pixels, about what a photo gets in the plot


class Mistakes(NamedTuple):
    """Their rows among the held-out samples, their pixels, and their folders' and files' names."""

    rows: np.ndarray
    pixels: np.ndarray
    names: list[str] | None


def worst_mistakes(held_out: Samples, outputs: np.ndarray) -> Mistakes | None:
    """The photos whose predicted class leads the true one by most, or None for a table.

    If there is no mistake, one correct photo is kept, since the plot needs at least one. The
    photos are read here, since their files may be gone by the time that they are drawn.
    """
    if held_out.photos is None:
        return None
    label_probabilities = outputs[np.arange(len(held_out)), held_out.y]
    lead = outputs.max(axis=1) - label_probabilities
    count = np.clip(np.count_nonzero(lead), 1, _MOST_MISTAKES)
    rows = np.argsort(-lead, kind="stable")[:count]
    photos = held_out.photos[rows]
    names = None
    if photos.files is not None:
        names = ["/".join(Path(file).parts[-2:]) for file in photos.files]
    return Mistakes(rows, photos.pixels(_SIDE), names)
