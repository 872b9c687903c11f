"""The curvature of the posterior, factorised exactly (Rasmussen and Williams, 2006, §3.5).

K is the kernel matrix and p holds the probabilities, one row per class. The likelihood's curvature
W couples the classes of each sample, as diag(p) − p·pᵀ. Everything needed comes from

    (K + W⁻¹)⁻¹ = E − E·R·(Σ E_c)⁻¹·Rᵀ·E,

where E has one block E_c = (K + diag(p_c)⁻¹)⁻¹ per class, and Rᵀ sums over the classes.
"""

import numpy as np
from scipy.linalg import blas, cholesky, lapack


class Factors:
    """Holds each E_c, and the inverse of their sum, as TᵀT with T lower triangular."""

    def __init__(self, kernel: np.ndarray, p: np.ndarray) -> None:
        self.blocks: list[np.ndarray] = []
        self.log_determinant = 0.0  # of I + K·W
        total = np.zeros(kernel.shape, order="F")
        for root in np.sqrt(p):
            scaled = kernel * root
            scaled *= root[:, None]
            scaled.flat[:: len(root) + 1] += 1  # so that duplicated rows need no added noise
            block = self._inverse_root(scaled.T)
            block *= root
            self.blocks.append(block)
            total += lapack.dlauum(block, lower=1)[0]
        self.coupling = self._inverse_root(total)

    def _inverse_root(self, matrix: np.ndarray) -> np.ndarray:
        factor = cholesky(matrix, lower=True, overwrite_a=True, check_finite=False)
        self.log_determinant += 2 * np.log(factor.diagonal()).sum()
        return lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]

    def solve(self, v: np.ndarray) -> np.ndarray:
        """(K + W⁻¹)⁻¹·v, for v with one row per class."""
        own = np.array([row @ t.T @ t for t, row in zip(self.blocks, v, strict=True)])
        shared = own.sum(axis=0) @ self.coupling.T @ self.coupling
        return own - [shared @ t.T @ t for t in self.blocks]

    def explained(self, cross: np.ndarray) -> np.ndarray:
        """How far the data lowers each new point's covariance between classes.

        `cross` has one row per new point: its covariance with the training points.
        """
        classes, columns = len(self.blocks), np.asfortranarray(cross.T)
        own, shared = np.empty((len(cross), classes)), np.empty((classes, *cross.shape))
        for c, block in enumerate(self.blocks):
            half = blas.dtrmm(1, block, columns, lower=1)
            own[:, c] = np.einsum("ij,ij->j", half, half)
            whole = blas.dtrmm(1, block, half, lower=1, trans_a=1, overwrite_b=1)
            shared[c] = blas.dtrmm(1, self.coupling, whole, lower=1, overwrite_b=1).T
        shared = shared.transpose(1, 0, 2)
        return own[:, None] * np.eye(classes) - shared @ shared.mT
