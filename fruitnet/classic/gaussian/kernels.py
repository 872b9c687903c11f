"""Covariance functions, for points that have already been divided by the length scale."""

from dataclasses import dataclass

import numpy as np

from ..._util.chunks import chunks

KERNELS = ("rbf", "rational_quadratic", "linear", "polynomial")
BY_DISTANCE = KERNELS[:2]


@dataclass
class Kernel:
    """amplitude² times exp(−d²/2), (1 + d²/2α)^−α, 1 + a·b or (1 + a·b)^degree."""

    name: str
    amplitude: float
    alpha: float
    degree: int

    def __call__(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The covariance of each row of `a` with each row of `b`."""
        matrix, half_a, half_b = a @ b.T, _squares(a) / 2, _squares(b) / 2
        for part in chunks(*matrix.shape):
            matrix[part] = self._formula(matrix[part], half_a[part, None] + half_b)
        return matrix

    def diagonal(self, a: np.ndarray) -> np.ndarray:
        """Each row's variance."""
        return self._formula(_squares(a), _squares(a))

    def _formula(self, products: np.ndarray, half_squares: np.ndarray) -> np.ndarray:
        if self.name not in BY_DISTANCE:
            values = (1 + products) ** (1 if self.name == "linear" else self.degree)
        else:
            half = np.maximum(half_squares - products, 0)  # d² / 2
            values = np.exp(-half) if self.name == "rbf" else (1 + half / self.alpha) ** -self.alpha
        return self.amplitude**2 * values


def _squares(a: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, a)
