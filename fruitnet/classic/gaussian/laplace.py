"""Laplace's approximation for a Gaussian process with a softmax on top.

Each class has a score at each point. Before any labels are seen, a class's scores f follow a
Gaussian whose covariance is the kernel matrix K. With f = a·K, the most probable scores maximise

    Ψ = log p(y | f) − ½·a·f.

Laplace's approximation is the Gaussian that has the posterior's curvature at that mode. W stands
for the likelihood's part of the curvature. Arrays here have a row for each class.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, softmax

# These are rough choices.
_MOST_STEPS = 200
_SOLVE_ERROR = 1e-3  # relative to the gradient; the next step mends what a rough one leaves
_ROUNDING = 1e-12  # a smaller relative change in Ψ may be only rounding

#: `solve(p, v, error)` gives (K + W⁻¹)⁻¹·v, for the W of the probabilities p, within `error`.
type Solve = Callable[[np.ndarray, np.ndarray, float], np.ndarray]


@dataclass
class Mode:
    """The maximum: the weights a, the scores f and Ψ there, and the steps taken to reach it."""

    weights: np.ndarray
    scores: np.ndarray
    psi: float
    steps: int

    def log_marginal_likelihood(self, log_determinant: float) -> float:
        """The approximation to log p(y), given log |I + K·W|."""
        return float(self.psi - log_determinant / 2)


def find_mode(kernel: np.ndarray, y: np.ndarray, tol: float, solve: Solve) -> Mode:
    """Newton's method, until a step moves the log marginal likelihood by less than `tol`.

    `y` holds the labels, one-hot.
    """

    def psi(a: np.ndarray, f: np.ndarray) -> float:
        log_likelihood = (y * log_softmax(f, axis=0)).sum()
        return float(log_likelihood - (a * f).sum() / 2)

    a = np.zeros(y.shape)
    f = np.zeros(y.shape)
    before = psi(a, f)
    for step in range(1, _MOST_STEPS + 1):
        p = softmax(f, axis=0)
        gradient = y - p - a  # of Ψ, with respect to f

        # Newton's step is df = (K⁻¹ + W)⁻¹·gradient. Written for a, it needs no inverse of K.
        error = _SOLVE_ERROR * float(np.linalg.norm(gradient))
        da = gradient - solve(p, gradient @ kernel, error)
        df = da @ kernel
        expected_gain = (gradient * df).sum() / 2  # were Ψ quadratic

        rounding = _ROUNDING * (1 + abs(before))
        after = psi(a + da, f + df)
        while after < before - rounding:  # the step overshoots, so halve it
            da /= 2
            df /= 2
            after = psi(a + da, f + df)
        a = a + da
        f = f + df

        gain = after - before
        is_near_mode = abs(expected_gain) < max(tol, rounding)
        has_settled = gain + _most_determinant_change(df) < tol or gain <= rounding
        if is_near_mode and has_settled:
            return Mode(a, f, after, step)
        before = after
    raise np.linalg.LinAlgError("Newton's method did not converge")


def _most_determinant_change(df: np.ndarray) -> float:
    """A bound on how far a step moves ½·log |I + K·W|, which would be costly to compute.

    A sample's W changes by at most a factor of exp(the range of its df), and its rank is one less
    than the number of classes.
    """
    rank = len(df) - 1
    return rank * np.ptp(df, axis=0).sum() / 2
