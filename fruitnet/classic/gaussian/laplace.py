"""Newton's method for the most probable scores of all classes at once.

The scores are f = a·K, with a row per class. They maximise Ψ = log p(y | f) − ½·a·f, and Laplace's
approximation to the log marginal likelihood is Ψ − ½·log |I + K·W| at that maximum.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, softmax

from .cholesky import Factors
from .conjugate import Products

_MOST_STEPS = 200


@dataclass
class Mode:
    """The maximum, as the weights a, the scores f and Ψ; and the steps it took to get there."""

    weights: np.ndarray
    scores: np.ndarray
    value: float
    steps: int


def find_mode(kernel: np.ndarray, y: np.ndarray, tol: float, cg_steps: int, exact: bool) -> Mode:
    """Climb until a step moves the log marginal likelihood by less than `tol`.

    `y` is one-hot. Each step tries `cg_steps` of conjugate gradients, and then, if `exact`,
    Cholesky factors.
    """

    def psi(a: np.ndarray, f: np.ndarray) -> float:
        return float((y * log_softmax(f, axis=0)).sum() - (a * f).sum() / 2)

    a, f = np.zeros((2, *y.shape))
    value = psi(a, f)
    for step in range(1, _MOST_STEPS + 1):
        p = softmax(f, axis=0)
        slope = y - p - a
        target, error = slope @ kernel, 1e-3 * float(np.linalg.norm(slope))
        held_back = Products(kernel, p).solve(target, error, cg_steps) if cg_steps else None
        if held_back is None:
            if not exact:
                break
            held_back, cg_steps = Factors(kernel, p).solve(target), 0
        da = slope - held_back
        df, rounding = da @ kernel, 1e-12 * (1 + abs(value))
        promised = (slope * df).sum() / 2  # the gain, were Ψ quadratic
        while psi(a + da, f + df) < value - rounding:
            da, df = da / 2, df / 2
        a, f = a + da, f + df
        gain, value = psi(a, f) - value, psi(a, f)
        # A sample's W changes by at most a factor exp(range of its df), which bounds the change
        # in the determinant without the cost of computing it.
        drift = (len(y) - 1) * np.ptp(df, axis=0).sum() / 2
        if abs(promised) < max(tol, rounding) and (gain + drift < tol or gain <= rounding):
            return Mode(a, f, value, step)
    raise np.linalg.LinAlgError("Newton's method did not converge")
