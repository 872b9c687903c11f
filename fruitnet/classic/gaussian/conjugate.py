"""The curvature of the posterior through products with the kernel matrix K alone.

Cholesky factors take n³ operations and a matrix for each class. A product takes n² and no memory.

The likelihood's curvature is W = S·Sᵀ, with S = diag(√p) − p·√pᵀ for each sample. Conjugate
gradients solve systems in B = I + Sᵀ·K·S, whose eigenvalues are all 1 or more.
"""

import numpy as np
from scipy.linalg import eigh_tridiagonal
from scipy.sparse.linalg import LinearOperator, cg

# More of either makes the estimate of the determinant closer and slower. Both are rough choices.
_PROBES = 16
_LANCZOS_STEPS = 60

_LEAST_RELATIVE_ERROR = 1e-14  # about the best that float64 can do
_TINY = 1e-100  # stands in for a length of zero, which would be divided by


class Products:
    """Multiplies by S, Sᵀ and B. Vectors have a row per class, and may come in stacks."""

    def __init__(self, kernel: np.ndarray, p: np.ndarray) -> None:
        self.kernel = kernel
        self.p = p
        self.root_p = np.sqrt(p)

    def _times_s(self, v: np.ndarray) -> np.ndarray:
        scaled = self.root_p * v
        return scaled - self.p * scaled.sum(axis=-2, keepdims=True)

    def _times_s_transposed(self, v: np.ndarray) -> np.ndarray:
        mean_over_classes = (self.p * v).sum(axis=-2, keepdims=True)
        return self.root_p * (v - mean_over_classes)

    def _times_b(self, v: np.ndarray) -> np.ndarray:
        rows = self._times_s(v).reshape(-1, len(self.kernel))
        times_kernel = (rows @ self.kernel).reshape(v.shape)
        return v + self._times_s_transposed(times_kernel)

    def solve(self, v: np.ndarray, error: float, most_steps: int) -> np.ndarray | None:
        """(K + W⁻¹)⁻¹·v = S·B⁻¹·Sᵀ·v, or None if `most_steps` leave a residual above `error`."""

        def times_b(flat: np.ndarray) -> np.ndarray:
            return self._times_b(flat.reshape(v.shape)).ravel()

        b = LinearOperator((v.size, v.size), times_b, dtype=float)
        target = self._times_s_transposed(v).ravel()
        solution, failed = cg(b, target, rtol=_LEAST_RELATIVE_ERROR, atol=error, maxiter=most_steps)
        if failed:
            return None
        return self._times_s(solution.reshape(v.shape))

    def log_determinant(self, rng: np.random.Generator) -> float:
        """An estimate of log |B|: the mean of zᵀ·log(B)·z over vectors z of random signs."""
        signs = rng.choice([-1.0, 1.0], (_PROBES, *self.p.shape))
        diagonals, off_diagonals = self._lanczos(signs / np.sqrt(self.p.size))
        total = 0.0
        for diagonal, off_diagonal in zip(diagonals, off_diagonals, strict=True):
            values, vectors = eigh_tridiagonal(diagonal, off_diagonal[:-1])
            total += vectors[0] ** 2 @ np.log(values.clip(1))
        return total * self.p.size / _PROBES

    def _lanczos(self, v: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each of a stack of unit vectors, B as a tridiagonal matrix in its Krylov basis."""
        diagonals = np.empty((len(v), _LANCZOS_STEPS))
        off_diagonals = np.empty((len(v), _LANCZOS_STEPS))
        along_previous = np.zeros_like(v)
        for step in range(_LANCZOS_STEPS):
            following = self._times_b(v) - along_previous
            diagonal = (following * v).sum(axis=(1, 2), keepdims=True)
            following -= diagonal * v
            length = np.linalg.norm(following, axis=(1, 2), keepdims=True)
            diagonals[:, step] = diagonal.ravel()
            off_diagonals[:, step] = length.ravel()
            along_previous = length * v
            v = following / length.clip(_TINY)
        return diagonals, off_diagonals
