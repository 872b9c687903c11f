"""What differs for a sparse table, such as word counts, which is too large to fill with its zeros.

The objective in `model.py` only multiplies by x, so it takes a sparse table as it is. Two other
steps need a form whose time and memory follow the number of stored entries.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from .model import Problem


def without_empty_columns(problem: Problem) -> tuple[Problem, sparse.csr_array]:
    """A smaller problem, and the matrix by which its weights give those of `problem`.

    A column with no entries changes no score, so its best weights are 0.
    """
    x: sparse.csr_array = problem.x
    used_columns = np.unique(x.indices)
    smaller = replace(problem, x=x[:, used_columns], l2=problem.l2[used_columns])
    identity = sparse.eye_array(x.shape[1], format="csr")
    return smaller, identity[used_columns]


def sparse_hessian(x: sparse.csr_array, contributions: np.ndarray) -> np.ndarray:
    """Σ contribution·x·xᵀ over the rows, each with a 1 for the bias."""
    ones = sparse.csr_array(np.ones((x.shape[0], 1)))
    rows = sparse.hstack([x, ones], format="csr", dtype=float)
    return ((rows.T * contributions) @ rows).toarray()
