"""The choice between Cholesky factors and conjugate gradients, and what each needs of memory."""

import math

import numpy as np
import psutil

from .cholesky import Factors
from .conjugate import Products

SOLVERS = ("auto", "cholesky", "cg")

_BYTES_PER_NUMBER = 8
_WORKING_MATRICES = 4  # of the kernel's size, which factorising takes besides one for each class
_ROWS_PER_PRODUCT = 4  # factorising n rows costs about as much as n / 4 products

# These are rough choices.
_FACTOR_BYTES = 1 << 30  # what Cholesky factors may take, unless they are asked for by name
_USABLE_SHARE = 0.75  # of the free memory
_MOST_CG_STEPS = 10_000  # when there are no factors to fall back on


class StepSolver:
    """Solves the system of each Newton step: by conjugate gradients, or by factors if those fail.

    Args:
        kernel: The kernel matrix.
        solver: The user's choice, which is one of `SOLVERS`.
        may_factorise: Whether Cholesky factors may be used.
    """

    def __init__(self, kernel: np.ndarray, solver: str, may_factorise: bool) -> None:
        self.kernel = kernel
        self.may_factorise = may_factorise
        if not may_factorise:
            self.cg_steps = _MOST_CG_STEPS
        elif solver == "auto":  # try products for as long as factorising would take
            self.cg_steps = len(kernel) // _ROWS_PER_PRODUCT
        else:
            self.cg_steps = 0

    def __call__(self, p: np.ndarray, v: np.ndarray, error: float) -> np.ndarray:
        """(K + W⁻¹)⁻¹·v, as `laplace.find_mode` asks for it."""
        if self.cg_steps > 0:
            solution = Products(self.kernel, p).solve(v, error, self.cg_steps)
            if solution is not None:
                return solution
            self.cg_steps = 0  # the later steps are unlikely to be easier
        if not self.may_factorise:
            raise np.linalg.LinAlgError("Conjugate gradients did not converge")
        return Factors(self.kernel, p).solve(v)


def choose_solver(solver: str, rows: int, classes: int) -> str:
    """Settle "auto" as "cholesky" or "cg", and check that memory can hold the fit."""
    if solver == "auto":
        solver = "cholesky" if rows <= most_rows_factorised(classes) else "cg"
    if solver == "cholesky":
        check_room_for_factors(rows, classes)
    else:
        _check_memory(rows, matrices=1)
    return solver


def most_rows_factorised(classes: int) -> int:
    """How many rows are factorised at most, unless factors are asked for by name."""
    matrices = classes + _WORKING_MATRICES
    return math.isqrt(_FACTOR_BYTES // (_BYTES_PER_NUMBER * matrices))


def check_room_for_factors(rows: int, classes: int) -> None:
    """Refuse to make Cholesky factors that memory cannot hold."""
    _check_memory(rows, classes + _WORKING_MATRICES)


def _check_memory(rows: int, matrices: int) -> None:
    needed = _BYTES_PER_NUMBER * matrices * rows**2
    usable = _USABLE_SHARE * psutil.virtual_memory().available
    if needed > usable:
        raise MemoryError(
            f"A Gaussian process on {rows:,} rows needs {needed / 1e9:,.1f} GB, and can take "
            f"{usable / 1e9:.1f} GB here. Learn from a subset, as with "
            "GPClassifier(max_points=3000)."
        )
