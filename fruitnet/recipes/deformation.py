"""A distance between images that lets each pixel move a little to find its match.

This is the image distortion model of Keysers, Deselaers, Gollan and Ney (2007).
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

REACH = 2  # how many pixels a match may lie from the pixel itself, along each axis


@jax.jit
def deformed_distances(queries: Array, candidates: Array) -> Array:
    """From each grey (N, H, W) query to each of its own (N, K, H, W) candidates, as (N, K).

    A pixel is described by the Sobel gradients of the 3×3 pixels around it. Its cost is the least
    squared difference from any description within `REACH`, and the distance sums those costs.

    >>> dot = np.zeros((1, 12, 12)); dot[0, 5, 5] = 1
    >>> deformed_distances(dot, np.stack([np.roll(dot, 2), np.roll(dot, 3)], 1)) > 0
    Array([[False,  True]], dtype=bool)
    """
    return jax.lax.map(lambda pair: _one_query(*pair), (queries, candidates))


def _one_query(query: Array, candidates: Array) -> Array:
    """The distance from one (H, W) query to each of its (K, H, W) candidates."""
    count, height, width = candidates.shape
    # The candidates go on the last axis, where they fill the processor's vectors. A border of one
    # pixel holds the 3×3 patches at the edges, and the candidates need room to move as well.
    query_gradients = _sobel(query[..., None], border=1)
    candidate_gradients = _sobel(candidates.transpose(1, 2, 0), border=1 + REACH)
    window = (2, height + 2, width + 2, count)

    def try_move(least_cost: Array, move: Array) -> tuple[Array, None]:
        top, left = move
        moved = jax.lax.dynamic_slice(candidate_gradients, (0, top, left, 0), window)
        squares = (query_gradients[0] - moved[0]) ** 2 + (query_gradients[1] - moved[1]) ** 2
        return jnp.minimum(least_cost, _patch_sums(squares)), None

    moves = jnp.array(list(np.ndindex(2 * REACH + 1, 2 * REACH + 1)))
    unmatched = jnp.full((height, width, count), jnp.inf, jnp.float32)
    least_cost, _ = jax.lax.scan(try_move, unmatched, moves)
    return least_cost.sum(axis=(0, 1))


def _patch_sums(x: Array) -> Array:
    """The sum of every 3×3 patch in the first two axes."""
    three_rows = x[:-2] + x[1:-1] + x[2:]
    return three_rows[:, :-2] + three_rows[:, 1:-1] + three_rows[:, 2:]


def _sobel(x: Array, border: int) -> Array:
    """Sobel's gradients, down and then across, of (H, W, K) images set in a black border."""
    padding = border + 1  # the filter itself uses up one pixel
    x = jnp.pad(x.astype(jnp.float32), [(padding, padding), (padding, padding), (0, 0)])
    down = x[2:] - x[:-2]
    across = x[:, 2:] - x[:, :-2]
    # Each difference is smoothed along the other axis, with the weights 1, 2, 1.
    smooth_down = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
    smooth_across = across[:-2] + 2 * across[1:-1] + across[2:]
    return jnp.stack([smooth_down, smooth_across])
