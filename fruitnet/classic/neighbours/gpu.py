"""Screening on a GPU: it shortlists each query's best-scoring points, and the CPU measures them."""

import math
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from ..._util.chunks import chunks
from .distances import L1, LINF, distance
from .heap import Found, offer, sort_heaps
from .kernels import kernel
from .screen import Screen
from .sketch import Sketch, limit

SPARE = 32  # places on a shortlist beyond k, for near ties
SLAB = 2**24  # features of the points on the device at once
SCORES = 2**26  # scores on the device at once


def present() -> bool:
    """Whether JAX computes on a GPU. With no accelerator plug-in, JAX is not even imported."""
    if find_spec("jax_plugins") is None:
        return False
    import jax

    return jax.default_backend() == "gpu"


def lowest(scores: Any, length: int) -> tuple[Any, Any]:
    """The `length` lowest scores of each row, in order, and their columns.

    On a GPU, `top_k` of more than 16 sorts all that it is given, so it is not given whole rows.
    A row is cut into blocks. Its lowest scores lie in the `length` blocks with the lowest minima,
    or in the few columns that are left over.

    >>> [found.tolist() for found in lowest(jnp.array([[5, 3, 9, 8, 7, 6, 4, 9, 1]]), 2)]
    [[[1, 3]], [[8, 1]]]
    """
    import jax
    import jax.numpy as jnp

    count, width = scores.shape
    block_size = math.isqrt(width // length)  # the two sorts are then about equally long
    blocks = width // block_size
    in_blocks = blocks * block_size
    minima = scores[:, :in_blocks].reshape(count, blocks, block_size).min(axis=2)
    _, best_blocks = jax.lax.top_k(-minima, length)
    block_columns = best_blocks[:, :, None] * block_size + jnp.arange(block_size)
    left_over = jnp.tile(jnp.arange(in_blocks, width), (count, 1))
    candidates = jnp.hstack([block_columns.reshape(count, -1), left_over])
    negated, places = jax.lax.top_k(-jnp.take_along_axis(scores, candidates, axis=1), length)
    return -negated, jnp.take_along_axis(candidates, places, axis=1)


@cache
def _shortlister() -> Any:
    import jax
    import jax.numpy as jnp

    def shortlist(metric: int, queries: Any, points: Any, length: int) -> Any:
        if metric in (L1, LINF):
            gaps = abs(queries[:, None] - points[None])
            scores = gaps.sum(axis=2) if metric == L1 else gaps.max(axis=2)
        else:  # a GPU's default product keeps three digits, which is less than `limit` assumes
            scores = jnp.matmul(queries, points.T, precision="highest")
        return lowest(jnp.where(jnp.isnan(scores), -jnp.inf, scores), length)

    return jax.jit(shortlist, static_argnames=("metric", "length"))


class Shortlist:
    """Searches on JAX's default device. A query with too many near ties goes to `screen`."""

    def __init__(self, screen: Screen, centre: np.ndarray) -> None:
        self.screen, self.sketch = screen, Sketch(screen.metric, centre)

    def search(self, queries: np.ndarray, k: int) -> Found:
        """The k nearest points to each query."""
        import jax

        points, metric = self.screen.points, self.screen.metric
        found, unsure = Found.nothing(len(queries), k), np.zeros(len(queries), bool)
        sketches, margins = self.sketch.of_queries(queries)
        for slab in chunks(len(points), max(points.shape[1], 64), SLAB):
            on_device = jax.device_put(self.sketch.of_points(points[slab]))
            size = len(on_device)
            for part in chunks(len(queries), size, SCORES):
                scores, rows = _shortlister()(
                    metric, sketches[part], on_device, min(k + SPARE, size)
                )
                listed = np.array(scores), np.array(rows, np.int64) + slab.start
                asked = queries[part], margins[part], found.of(part), unsure[part]
                _measure(metric, points, *listed, k + SPARE >= size, *asked)
        sort_heaps(found)
        if unsure.any():
            for whole, redone in zip(found, self.screen.search(queries[unsure], k), strict=True):
                whole[unsure] = redone
        return found


@kernel
def _measure(
    metric: int,
    points: np.ndarray,
    scores: np.ndarray,
    rows: np.ndarray,
    complete: bool,
    queries: np.ndarray,
    margins: np.ndarray,
    found: Found,
    unsure: np.ndarray,
) -> None:
    """Go down each shortlist until a score is over the limit. If none is, it was too short."""
    for q in range(len(queries)):
        for place in range(rows.shape[1]):
            if scores[q, place] > limit(metric, margins[q], found.distances[q, 0]):
                break
            exact = distance(metric, points[rows[q, place]], queries[q])
            offer(found.distances[q], found.rows[q], exact, rows[q, place])
            found.counts[q] += 1
        else:
            unsure[q] |= not complete
