"""Filtering on a GPU: it shortlists each query's best-scoring points, and the CPU measures them.

JAX is imported inside the functions, so that a machine with no GPU never waits for it.
"""

from __future__ import annotations  # `jax.jit` reads annotations, and `Array` is not imported

import math
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from ...._util.chunks import chunks
from ..results import Found
from .compiling import entry_point
from .distances import BY_NAME, Metric, distance
from .heap import offer, sort_heaps
from .projection import Margins, Projection, score_limit
from .scan import Scan

if TYPE_CHECKING:
    from jax import Array

# These are rough choices.
SPARE_PLACES = 32  # on a shortlist beyond k, for near ties
BLOCK_SIZE = 2**24  # features of the points on the device at once
MOST_SCORES = 2**26  # on the device at once
_LEAST_WIDTH = 64  # shorter rows count as this long, so that a block's scores fit many queries


def is_present() -> bool:
    """Whether JAX computes on a GPU. With no accelerator plug-in, JAX is not even imported."""
    if find_spec("jax_plugins") is None:
        return False
    import jax

    return jax.default_backend() == "gpu"


class GPUScan:
    """Searches on JAX's default device. A query with too many near ties goes to `fallback`."""

    def __init__(self, fallback: Scan, centre: np.ndarray) -> None:
        self.fallback = fallback
        self.projection = Projection(fallback.metric, centre)

    def search(self, queries: np.ndarray, k: int) -> Found:
        """The k nearest points to each query."""
        import jax

        points = self.fallback.points
        metric = self.fallback.metric
        found = Found.nothing(len(queries), k)
        is_unsure = np.zeros(len(queries), bool)
        projected, margins = self.projection.of_queries(queries)
        for block in chunks(len(points), max(points.shape[1], _LEAST_WIDTH), BLOCK_SIZE):
            on_device = jax.device_put(self.projection.of_points(points[block]))
            length = min(k + SPARE_PLACES, len(on_device))
            lists_every_point = length == len(on_device)
            for part in chunks(len(queries), len(on_device), MOST_SCORES):
                scores, places = _shortlister()(metric, projected[part], on_device, length)
                _measure(
                    BY_NAME[metric],
                    points,
                    np.array(scores),
                    np.array(places, np.int64) + block.start,
                    lists_every_point,
                    queries,
                    part.start,
                    margins,
                    found,
                    is_unsure,
                )
        sort_heaps(found)
        if is_unsure.any():
            found.put(is_unsure, self.fallback.search(queries[is_unsure], k))
        return found


@cache
def _shortlister() -> Callable[..., tuple[Array, Array]]:
    """The compiled function that gives each query's lowest scores, and their points."""
    import jax
    import jax.numpy as jnp

    def shortlist(metric: str, queries: Array, points: Array, length: int) -> tuple[Array, Array]:
        if metric == "l1":
            scores = abs(queries[:, None] - points[None]).sum(axis=2)
        elif metric == "linf":
            scores = abs(queries[:, None] - points[None]).max(axis=2)
        else:  # a GPU's default product keeps three digits, fewer than `score_limit` assumes
            scores = jnp.matmul(queries, points.T, precision="highest")
        overflowed = jnp.isnan(scores)  # such points must be measured
        return lowest(jnp.where(overflowed, -jnp.inf, scores), length)

    return jax.jit(shortlist, static_argnames=("metric", "length"))


def lowest(scores: Array, length: int) -> tuple[Array, Array]:
    """The `length` lowest scores of each row, in order, and their columns.

    On a GPU, `top_k` of more than 16 sorts all that it is given, so it is not given whole rows.
    A row is cut into groups. Its lowest scores lie in the `length` groups with the lowest minima,
    or in the few columns that are left over.

    >>> [found.tolist() for found in lowest(jnp.array([[5, 3, 9, 8, 7, 6, 4, 9, 1]]), 2)]
    [[[1, 3]], [[8, 1]]]
    """
    import jax
    import jax.numpy as jnp

    count, width = scores.shape
    group_size = math.isqrt(width // length)  # the two sorts are then about equally long
    groups = width // group_size
    in_groups = groups * group_size
    minima = scores[:, :in_groups].reshape(count, groups, group_size).min(axis=2)
    _, best_groups = jax.lax.top_k(-minima, length)
    group_columns = best_groups[:, :, None] * group_size + jnp.arange(group_size)
    left_over = jnp.tile(jnp.arange(in_groups, width), (count, 1))
    candidates = jnp.hstack([group_columns.reshape(count, -1), left_over])
    negated, places = jax.lax.top_k(-jnp.take_along_axis(scores, candidates, axis=1), length)
    return -negated, jnp.take_along_axis(candidates, places, axis=1)


@entry_point
def _measure(
    metric: Metric,
    points: np.ndarray,
    scores: np.ndarray,
    rows: np.ndarray,
    lists_every_point: bool,
    queries: np.ndarray,
    first_query: int,
    margins: Margins,
    found: Found,
    is_unsure: np.ndarray,
) -> None:
    """Go down each shortlist until a score is over the limit. If none is, it was too short."""
    for shortlist in range(len(rows)):
        query = first_query + shortlist
        is_settled = lists_every_point
        for place in range(rows.shape[1]):
            if scores[shortlist, place] > score_limit(margins, query, found.distances[query, 0]):
                is_settled = True
                break
            row = rows[shortlist, place]
            measured = distance(metric, points[row], queries[query])
            offer(found.distances[query], found.rows[query], measured, row)
            found.counts[query] += 1
        if not is_settled:
            is_unsure[query] = True
