"""A distance between images that lets each pixel move a little to find its match.

This is the image distortion model of Keysers, Deselaers, Gollan and Ney (2007).
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

REACH = 2  # how many pixels a match may lie from its place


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
    # The candidates go on the last axis, where they fill the processor's vectors.
    ours = _gradients(query[..., None], 1)
    theirs = _gradients(candidates.transpose(1, 2, 0), 1 + REACH)
    moves = jnp.array(list(np.ndindex(2 * REACH + 1, 2 * REACH + 1)))

    def try_move(least: Array, move: Array) -> tuple[Array, None]:
        moved = jax.lax.dynamic_slice(theirs, (0, *move, 0), (*ours.shape[:3], len(candidates)))
        gaps = (ours[0] - moved[0]) ** 2 + (ours[1] - moved[1]) ** 2
        rows = gaps[:-2] + gaps[1:-1] + gaps[2:]
        return jnp.minimum(least, rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]), None

    unmatched = jnp.full((*query.shape, len(candidates)), jnp.inf, jnp.float32)
    return jax.lax.scan(try_move, unmatched, moves)[0].sum((0, 1))


def _gradients(x: Array, border: int) -> Array:
    """Sobel's two gradients of (H, W, K) images in a black border, stacked on a new first axis."""
    x = jnp.pad(x.astype(jnp.float32), [(border + 1, border + 1)] * 2 + [(0, 0)])
    down, across = x[2:] - x[:-2], x[:, 2:] - x[:, :-2]
    return jnp.stack(
        [
            down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:],
            across[:-2] + 2 * across[1:-1] + across[2:],
        ]
    )
