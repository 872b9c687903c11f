"""When compiled loops are worth the wait.

Compiling them takes seconds, and each later process still needs most of a second to load numba and
the machine code. So a process searches with NumPy until it has spent about as long as that wait,
or meets a job that would. Then it compiles. A small job never waits, and a long run of small jobs
loses no more than the budget.

Costs are estimates in nanoseconds, fitted roughly to timings on one slow core. A faster machine
also compiles faster, so only their proportions matter. They never change an answer.
"""

import math
from functools import cache

import numpy as np

from .shortlist import score_type
from .tree import LEAF_SIZE

#: Between the time to load the compiled loops from disk and the time to compile them.
WAIT = 2e9

#: A call that costs less is not counted. Checking the input takes scikit-learn about as long.
NEGLIGIBLE = 1e6


class Budget:
    """The time that searches may still spend in NumPy."""

    def __init__(self) -> None:
        self.left = WAIT

    def spend(self, cost: float, still_to_come: float = 0) -> bool:
        """Take `cost`, and say whether enough is left for the rest of the job.

        One refusal ends the budget, since the loops are compiled then and need no more waiting.
        """
        self.left -= cost
        if self.left < still_to_come:
            self.left = -math.inf
        return self.left >= 0


@cache
def budget_for(metric: str, dtype: np.dtype, is_tree: bool) -> Budget:
    """The budget shared by all the searches in this process that need the same compiled loops."""
    return Budget()


def brute_force_cost(metric: str, pairs: float, features: int) -> float:
    """The cost of measuring so many pairs exactly, and sorting their distances."""
    per_feature = 8 if metric == "cosine" else 4.5
    return pairs * (130 + per_feature * features)


def shortlist_cost(metric: str, points: np.ndarray, queries: np.ndarray) -> float:
    """The cost of drawing up shortlists: of reading the points, and of scoring each pair."""
    size, features = points.shape
    reading = features * (8 if metric == "cosine" else 1.5)
    if metric in ("l1", "linf"):
        per_feature = 1.0
    else:  # a matrix product takes twice as long in float64 as in float32
        per_feature = 0.02 * score_type(metric, points, queries).itemsize
    scoring = len(queries) * (12 + per_feature * features)
    return size * (reading + scoring)


def tree_building_cost(metric: str, points: int, features: int) -> float:
    """Each level measures every point once, and each split makes some twenty calls to NumPy."""
    levels = (points // LEAF_SIZE).bit_length()
    return brute_force_cost(metric, levels * points, features) + 130_000 * 2**levels


def tree_search_cost(metric: str, measured: int, features: int, k: int) -> float:
    """The cost of a query that measured so many points: mostly Python's time at each node."""
    nodes = 8 + measured / 10
    return brute_force_cost(metric, measured, features) + nodes * (24_000 + 60 * k)
