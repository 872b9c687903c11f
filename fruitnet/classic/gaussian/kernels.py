"""Kernels, or covariance functions: how alike the scores of two points are expected to be.

The points have already been divided by the length scale.
"""

from dataclasses import dataclass

import numpy as np

from ..._util.chunks import chunks

BY_DISTANCE = ("rbf", "rational_quadratic")
KERNELS = (*BY_DISTANCE, "linear", "polynomial")


@dataclass
class Kernel:
    """amplitude² times exp(−d²/2), (1 + d²/2α)^−α, 1 + a·b or (1 + a·b)^degree."""

    name: str
    amplitude: float
    alpha: float
    degree: int

    def __call__(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The covariance of each row of `a` with each row of `b`."""
        half_squares_a = _squared_lengths(a) / 2
        half_squares_b = _squared_lengths(b) / 2
        matrix = a @ b.T
        for part in chunks(*matrix.shape):  # in place, since the matrix may fill most of memory
            half_squares = half_squares_a[part, None] + half_squares_b
            matrix[part] = self.amplitude**2 * self._formula(matrix[part], half_squares)
        return matrix

    def diagonal(self, a: np.ndarray) -> np.ndarray:
        """Each row's variance, which is its covariance with itself."""
        squares = _squared_lengths(a)
        return self.amplitude**2 * self._formula(squares, squares)

    def _formula(self, products: np.ndarray, half_squares: np.ndarray) -> np.ndarray:
        """The kernel at amplitude 1, from a·b and (a·a + b·b) / 2."""
        if self.name == "linear":
            return 1 + products
        if self.name == "polynomial":
            return (1 + products) ** self.degree
        half_squared_distances = np.maximum(half_squares - products, 0)
        if self.name == "rbf":
            return np.exp(-half_squared_distances)
        return (1 + half_squared_distances / self.alpha) ** -self.alpha


def _squared_lengths(a: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, a)
