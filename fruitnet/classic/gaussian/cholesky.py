"""The curvature of the posterior, factorised exactly (Rasmussen and Williams, 2006, §3.5).

K is the kernel matrix and p holds the probabilities, one row per class. The likelihood's curvature
W couples the classes of each sample, as diag(p) − p·pᵀ. Everything needed comes from

    (K + W⁻¹)⁻¹ = E − E·R·(Σ E_c)⁻¹·Rᵀ·E,

where E has one block E_c = (K + diag(p_c)⁻¹)⁻¹ per class, and Rᵀ sums over the classes.

Three of LAPACK's and BLAS's routines are called by name, because they skip a triangle's zeros:
`dtrtri` inverts T, `dlauum` gives TᵀT, and `dtrmm` multiplies a matrix by T or by Tᵀ.
"""

import numpy as np
from scipy.linalg import blas, cholesky, lapack


class Factors:
    """Holds each E_c, and the inverse of their sum, as TᵀT with T lower triangular."""

    def __init__(self, kernel: np.ndarray, p: np.ndarray) -> None:
        self.class_factors: list[np.ndarray] = []
        self.log_determinant = 0.0  # of I + K·W
        sum_of_blocks = np.zeros(kernel.shape, order="F")  # the order that LAPACK works in
        for root_p in np.sqrt(p):
            # E_c = D·(I + D·K·D)⁻¹·D, for D = diag(√p_c). The matrix in brackets can always be
            # factorised, even if duplicated rows make K singular.
            matrix = kernel * root_p
            matrix *= root_p[:, None]
            matrix[np.diag_indices_from(matrix)] += 1
            factor = self._factor_of_inverse(matrix.T)  # the same matrix, in LAPACK's order
            factor *= root_p
            self.class_factors.append(factor)
            sum_of_blocks += lapack.dlauum(factor, lower=1)[0]
        self.sum_factor = self._factor_of_inverse(sum_of_blocks)

    def _factor_of_inverse(self, matrix: np.ndarray) -> np.ndarray:
        """Overwrite a matrix with T, where TᵀT is its inverse, and count in its determinant."""
        factor = cholesky(matrix, lower=True, overwrite_a=True, check_finite=False)
        self.log_determinant += 2 * np.log(factor.diagonal()).sum()
        return lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]

    def solve(self, v: np.ndarray) -> np.ndarray:
        """(K + W⁻¹)⁻¹·v, for v with one row per class."""
        first_term = np.array([row @ t.T @ t for t, row in zip(self.class_factors, v, strict=True)])
        shared = first_term.sum(axis=0) @ self.sum_factor.T @ self.sum_factor
        second_term = np.array([shared @ t.T @ t for t in self.class_factors])
        return first_term - second_term

    def posterior_covariances(self, variances: np.ndarray, cross: np.ndarray) -> np.ndarray:
        """For each new point, the covariance of its classes' scores: k** − k*ᵀ·(K + W⁻¹)⁻¹·k*.

        `variances` holds each point's prior variance, k**. `cross` has a row k* for each point,
        which is its prior covariance with the training points.
        """
        classes = len(self.class_factors)
        columns = np.asfortranarray(cross.T)
        first_term = np.empty((len(cross), classes))  # k*ᵀ·E_c·k*
        coupled = np.empty((classes, *cross.shape))
        for c, factor in enumerate(self.class_factors):
            t_k = blas.dtrmm(1, factor, columns, lower=1)
            first_term[:, c] = np.einsum("ij,ij->j", t_k, t_k)
            e_k = blas.dtrmm(1, factor, t_k, lower=1, trans_a=1, overwrite_b=1)
            coupled[c] = blas.dtrmm(1, self.sum_factor, e_k, lower=1, overwrite_b=1).T
        by_point = coupled.transpose(1, 0, 2)
        second_term = by_point @ by_point.mT
        own_variances = variances[:, None] - first_term
        return own_variances[:, None] * np.eye(classes) + second_term
