"""Stretching a transformer's learnt positions over a picture of another size."""

import math

import jax.numpy as jnp
import numpy as np
from jax import Array

# The parameter a of Keys's cubic, as in PyTorch. JAX's resize has -0.5, and gives other values.
_A = -0.75


def resized_grid(vectors: Array, rows: int, columns: int) -> Array:
    """A square grid's vectors, listed row by row, as a grid of (rows, columns, features)."""
    side = math.isqrt(len(vectors))
    grid = vectors.reshape(side, side, -1)
    down = jnp.asarray(_bicubic(side, rows), grid.dtype)
    across = jnp.asarray(_bicubic(side, columns), grid.dtype)
    return jnp.einsum("ri,cj,ijf->rcf", down, across, grid, precision="highest")


def _bicubic(old: int, new: int) -> np.ndarray:
    """The matrix that makes each of `new` values from the four nearest of `old` ones."""
    matrix = np.zeros((new, old))
    for row in range(new):
        position = (row + 0.5) * old / new - 0.5  # of the new value's centre, among the old
        for neighbour in range(math.floor(position) - 1, math.floor(position) + 3):
            matrix[row, np.clip(neighbour, 0, old - 1)] += _keys(abs(position - neighbour))
    return matrix


def _keys(distance: float) -> float:
    """The weight of a neighbour that is up to 2 away (Keys, 1981)."""
    if distance <= 1:
        return (_A + 2) * distance**3 - (_A + 3) * distance**2 + 1
    return _A * (distance**3 - 5 * distance**2 + 8 * distance - 4)
