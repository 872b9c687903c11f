"""Projections: short float32 stand-ins for rows, which are never further apart than the rows are.

If a point's projection is already too far from a query's, the point cannot be a neighbour, and its
long row need not be read. A projection is `(row - centre) @ axes`, for axes that cannot stretch a
distance:

- L2 and cosine: the first principal axes;
- L1: sums over groups of correlated features, since |a + b| <= |a| + |b|;
- L-infinity: some of the features.

Comparing two projections gives a score. For L1 and L-infinity it is their distance. For the others
it is the squared distance less the query's squared length, which takes one multiply-add a feature:
a point p is stored as [p, p·p] and a query q as [-2q, 1], and the score is their dot product.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...._util.machine_code import inline
from ..brute_force import directions, lengths

_FLOAT32_ROUNDING = 2.0**-24  # the relative error of one operation
_LONGEST_SAFE = 1e15  # the square of a longer distance comes close to overflowing float32
_LEAST_MARGIN = 1e-13  # covers underflow in float32, and the rounding of unit vectors
_K_MEANS_ROUNDS = 4  # a rough choice; poor groups only rule out fewer points


class Margins(NamedTuple):
    """What `score_limit` needs in order to allow for rounding, for some queries."""

    radii: np.ndarray  # each query's distance from the centre
    squared_lengths: np.ndarray  # of each query's projection, which its scores leave out
    projection_error: float  # relative to a row's distance from the centre
    score_error: float  # relative to the size of a score's terms
    is_squared: bool

    @classmethod
    def unused(cls, query_count: int) -> Margins:
        """Margins for a scan with no projection, where every score is 0 and passes."""
        return cls(np.zeros(query_count), np.zeros(query_count), 0.0, 0.0, False)


def as_compared(metric: str, rows: np.ndarray) -> np.ndarray:
    """Rows as the metric compares them: unit vectors for cosine, and otherwise unchanged."""
    if metric != "cosine":
        return rows
    unit_vectors, _ = directions(rows)
    return unit_vectors


@dataclass(frozen=True)
class Projection:
    """How rows are projected. With no axes, every feature is kept."""

    metric: str
    centre: np.ndarray
    axes: np.ndarray | None = None

    @property
    def is_squared(self) -> bool:
        """Whether scores stand for squared distances."""
        return self.metric in ("l2", "cosine")

    @property
    def width(self) -> int:
        """How many numbers are stored for a row."""
        kept = len(self.centre) if self.axes is None else self.axes.shape[1]
        return kept + 1 if self.is_squared else kept

    @np.errstate(over="ignore", invalid="ignore")  # `score_limit` lets every overflow pass
    def of_points(self, points: np.ndarray) -> np.ndarray:
        """Project some training rows."""
        projected = np.empty(points.shape, np.float32)
        np.subtract(as_compared(self.metric, points), self.centre, out=projected)
        if self.axes is not None:
            projected = projected @ self.axes
        if not self.is_squared:
            return projected
        return np.column_stack([projected, np.vecdot(projected, projected)])

    @np.errstate(over="ignore", invalid="ignore")
    def of_queries(self, queries: np.ndarray) -> tuple[np.ndarray, Margins]:
        """Project some queries, and work out their margins."""
        projected = self.of_points(queries)
        radii = lengths(self.metric, as_compared(self.metric, queries) - self.centre)
        squared_lengths = np.zeros(len(queries))
        projection_error = _error_of_sum(0 if self.axes is None else len(self.axes))
        if self.is_squared:
            squared_lengths[:] = projected[:, -1]
            projected *= -2
            projected[:, -1] = 1
            if self.axes is not None:  # each coordinate may err by that much
                projection_error *= math.sqrt(self.width)
        score_error = _error_of_sum(self.width)
        margins = Margins(radii, squared_lengths, projection_error, score_error, self.is_squared)
        return projected, margins


def _error_of_sum(terms: int) -> float:
    """The most relative error that a float32 sum of products can gather, in any order."""
    roundings = 1.01 * (terms + 4)  # one for each term, and a few to spare
    return math.expm1(roundings * _FLOAT32_ROUNDING)


@inline
def score_limit(margins: Margins, query: int, distance: float) -> float:
    """The highest score that float32 can give to a point within `distance` of a query.

    The error in a projection grows with the row's distance from the centre. For such a point that
    is at most the query's radius plus `distance`, so outliers do not widen the others' margins.
    """
    both_radii = 2 * margins.radii[query] + distance
    if both_radii > _LONGEST_SAFE:
        return np.inf
    projected_distance = distance + margins.projection_error * both_radii + _LEAST_MARGIN
    if not margins.is_squared:
        return projected_distance * (1 + margins.score_error)
    both_lengths = (1 + margins.projection_error) * both_radii
    rounding = 2 * margins.score_error * both_lengths * both_lengths
    return projected_distance * projected_distance + rounding - margins.squared_lengths[query]


def learn_axes(metric: str, sample: np.ndarray, widths: list[int]) -> list[np.ndarray]:
    """Axes for a projection of each width, from a centred float32 sample of rows.

    >>> learn_axes("linf", np.array([[0, 1, 0], [0, -1, 0]], np.float32), [1])[0].tolist()
    [[0.0], [1.0], [0.0]]
    """
    if metric == "l1":
        return [_groups_of_features(sample, width) for width in widths]
    find_axes = _most_variable_features if metric == "linf" else _principal_axes
    axes = find_axes(sample, max(widths))
    return [axes[:, :width].astype(np.float32) for width in widths]


def _principal_axes(sample: np.ndarray, width: int) -> np.ndarray:
    """One round of subspace iteration. Rough axes rule out a little less, and are just as safe."""
    first_guess = sample[:width].T
    improved = sample.T @ (sample @ first_guess)
    axes = np.linalg.qr(improved.astype(np.float64)).Q
    # Turn the axes among themselves, so that those of most variance come first.
    projected = sample @ axes.astype(np.float32)
    rising = np.linalg.eigh((projected.T @ projected).astype(np.float64)).eigenvectors
    return axes @ np.flip(rising, axis=1)


def _most_variable_features(sample: np.ndarray, width: int) -> np.ndarray:
    chosen = np.argsort(-sample.var(axis=0))[:width]
    return np.equal.outer(np.arange(sample.shape[1]), chosen)


def _groups_of_features(sample: np.ndarray, width: int) -> np.ndarray:
    """Put each feature in one group, by k-means on the directions of the sample's columns."""
    # Start from features that are evenly spaced, counting each by its standard deviation.
    running_spread = np.cumsum(sample.std(axis=0))
    even_steps = running_spread[-1] * (np.arange(width) + 0.5) / width
    group_sums = sample[:, np.searchsorted(running_spread, even_steps)]
    for _ in range(_K_MEANS_ROUNDS):
        sizes = np.linalg.norm(group_sums, axis=0)
        similarity = sample.T @ (group_sums / np.where(sizes > 0, sizes, 1))
        groups = np.equal.outer(similarity.argmax(axis=1), np.arange(width)).astype(np.float32)
        group_sums = sample @ groups
    return groups
