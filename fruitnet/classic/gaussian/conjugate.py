"""The curvature of the posterior through products with the kernel matrix K alone.

The likelihood's curvature is W = S·Sᵀ, with S = diag(√p) − p·√pᵀ for each sample. Conjugate
gradients solve systems in B = I + Sᵀ·K·S, whose eigenvalues are all 1 or more.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy.linalg import eigh_tridiagonal
from scipy.sparse.linalg import LinearOperator, cg

_PROBES, _LANCZOS_STEPS = 16, 60


class Products:
    """Multiplies by S, Sᵀ and B. Vectors have a row per class, and may come in stacks."""

    def __init__(self, kernel: np.ndarray, p: np.ndarray) -> None:
        self.kernel, self.p, self.root = kernel, p, np.sqrt(p)

    def _s(self, v: np.ndarray) -> np.ndarray:
        return self.root * v - self.p * (self.root * v).sum(axis=-2, keepdims=True)

    def _s_transposed(self, v: np.ndarray) -> np.ndarray:
        return self.root * (v - (self.p * v).sum(axis=-2, keepdims=True))

    def _b(self, v: np.ndarray) -> np.ndarray:
        spread = self._s(v).reshape(-1, len(self.kernel)) @ self.kernel
        return v + self._s_transposed(spread.reshape(v.shape))

    def solve(self, v: np.ndarray, error: float, most: int) -> np.ndarray | None:
        """(K + W⁻¹)⁻¹·v with a residual below `error`, or None if `most` steps do not get there."""
        b = LinearOperator(
            (v.size,) * 2, lambda u: self._b(u.reshape(v.shape)).ravel(), dtype=float
        )
        u, failed = cg(b, self._s_transposed(v).ravel(), rtol=1e-14, atol=error, maxiter=most)
        return None if failed else self._s(u.reshape(v.shape))

    def log_determinant(self, rng: np.random.Generator) -> float:
        """An estimate of log |B|: the mean of zᵀ·log(B)·z over random signs z, by Lanczos."""
        probes = rng.choice([-1.0, 1.0], (_PROBES, *self.p.shape)) / np.sqrt(self.p.size)
        steps = np.array(list(islice(self._lanczos(probes), _LANCZOS_STEPS)))
        total = 0.0
        for diagonal, beside in steps.T:
            values, vectors = eigh_tridiagonal(diagonal, beside[:-1])
            total += vectors[0] ** 2 @ np.log(values.clip(1))
        return total * self.p.size / _PROBES

    def _lanczos(self, v: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each of a stack of unit vectors, the next entries of B in its Krylov basis."""
        behind = np.zeros_like(v)
        while True:
            ahead = self._b(v) - behind
            diagonal = (ahead * v).sum(axis=(1, 2), keepdims=True)
            ahead -= diagonal * v
            beside = np.linalg.norm(ahead, axis=(1, 2), keepdims=True)
            yield diagonal.ravel(), beside.ravel()
            behind, v = beside * v, ahead / beside.clip(1e-100)
