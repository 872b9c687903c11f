"""Reading images at places that lie between their pixels."""

import jax.numpy as jnp
from jax import Array


def places(x: Array) -> tuple[Array, Array]:
    """How far down and across from its image's centre each pixel is, both as (N, H, W)."""
    down, across = (jnp.arange(n, dtype=jnp.float32) - (n - 1) / 2 for n in x.shape[1:3])
    return jnp.broadcast_to(down[:, None], x.shape[:3]), jnp.broadcast_to(across, x.shape[:3])


def resample(x: Array, down: Array, across: Array) -> Array:
    """Interpolate bilinearly. Beyond the edge, the nearest pixel continues."""
    count, height, width, channels = x.shape
    row = jnp.clip(down + (height - 1) / 2, 0, height - 1)
    column = jnp.clip(across + (width - 1) / 2, 0, width - 1)
    top, left = (
        jnp.minimum(jnp.floor(row), max(height - 2, 0)),
        jnp.minimum(jnp.floor(column), max(width - 2, 0)),
    )
    corner = (jnp.arange(count)[:, None, None] * height + top.astype(int)) * width + left.astype(
        int
    )
    pixels = x.reshape(-1, channels)

    def between(start: Array) -> Array:
        a, b = (
            pixels.at[i].get(mode="clip", wrap_negative_indices=False)
            for i in (start, start + (width > 1))
        )
        return a + (b - a) * (column - left)[..., None]

    upper, lower = between(corner), between(corner + width * (height > 1))
    return upper + (lower - upper) * (row - top)[..., None]
