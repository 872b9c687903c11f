"""Drawing binary units, as `jax.random.bernoulli` does, from half as many random bits.

Making random bits is a large part of a training step. A coin needs no more than 16 of them, so
each 32-bit word serves two.
"""

import jax
import jax.numpy as jnp

_OUTCOMES = 2**16


def flip_coins(key: jax.Array, p: jax.Array) -> jax.Array:
    """For each entry of the table `p`, 1 with that probability and otherwise 0."""
    rows, columns = p.shape
    words = jax.random.bits(key, (rows, (columns + 1) // 2), jnp.uint32)
    high_halves = words >> 16
    low_halves = words & (_OUTCOMES - 1)
    outcomes = jnp.hstack([high_halves, low_halves])[:, :columns]
    is_on = outcomes.astype(p.dtype) + 0.5 < p * _OUTCOMES  # the half rounds p to the nearest step
    return is_on.astype(p.dtype)
