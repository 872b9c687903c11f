"""The plane of two features: checking the user's points, and laying a grid over them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

MARGIN = 0.06  # around the points, as a share of each feature's range; chosen by eye
_MISSING = ("nan", "None", "<NA>")  # how a missing label prints, in NumPy, Python and pandas


class Grid(NamedTuple):
    """Evenly spaced values of the first feature, `across`, and of the second, `up`."""

    across: np.ndarray
    up: np.ndarray

    def points(self) -> np.ndarray:
        """Every pair of the two as (N, 2), row by row from the bottom of the plot."""
        across, up = np.meshgrid(self.across, self.up)
        return np.column_stack([across.ravel(), up.ravel()])


def grid_around(points: np.ndarray, resolution: int) -> Grid:
    """A grid that covers the points and a margin, with `resolution` values along each side."""
    across = np.linspace(*_limits(points[:, 0]), resolution)
    up = np.linspace(*_limits(points[:, 1]), resolution)
    return Grid(across, up)


def _limits(feature: np.ndarray) -> tuple[float, float]:
    width = np.ptp(feature)
    if width == 0:  # a constant feature still needs some room
        width = abs(feature[0]) if feature[0] != 0 else 1
    return feature.min() - MARGIN * width, feature.max() + MARGIN * width


def checked_points(x: ArrayLike) -> np.ndarray:
    """`x` as an (N, 2) array of finite numbers."""
    try:
        points = np.asarray(x, float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"x should be two columns of numbers: {error}") from error
    if points.ndim != 2 or points.shape[1] != 2 or len(points) == 0:
        has_two_rows = points.ndim == 2 and len(points) == 2
        hint = "transpose it" if has_two_rows else "plot two features"
        raise ValueError(f"x should have shape (N, 2), a row a sample, not {points.shape}; {hint}")
    if not np.isfinite(points).all():
        row, column = np.argwhere(~np.isfinite(points))[0]
        raise ValueError(f"x has {points[row, column]} in row {row}, column {column}")
    return points


def checked_labels(y: ArrayLike, count: int) -> np.ndarray:
    """`y` as an array with a label, or a one-hot row, for each of `count` points."""
    labels = np.asarray(y)
    if labels.ndim == 0 or len(labels) != count:
        raise ValueError(f"x has {count} rows, but y has shape {labels.shape}")
    if labels.dtype.kind in "fO":  # only floats and Python objects can be missing
        first_column = labels.reshape(count, -1)[:, 0]
        for row, label in enumerate(first_column.tolist()):
            if not isinstance(label, str) and str(label) in _MISSING:
                raise ValueError(f"y has no label in row {row}; leave that row out")
    return labels
