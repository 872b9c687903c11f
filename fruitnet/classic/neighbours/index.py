"""The search behind the public classes. It holds the points, and chooses a way for each job.

NumPy does the work for as long as the `budget` lasts, and compiled loops do it after that.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..._util.checks import check_choice, check_count
from ..._util.chunks import chunks
from . import brute_force, budget, shortlist
from .brute_force import METRICS
from .results import Found
from .tree import Tree

if TYPE_CHECKING:
    from .compiled.plan import Planner

ALGORITHMS = ("auto", "brute", "vptree")

# Limits on memory, as counts of float64 numbers. Both are rough choices.
CHUNK_SIZE = 2**23  # for one chunk of queries, with their answers and votes
TABLE_SIZE = 2**21  # for one table of scores, or for the points on one query's shortlist


class Neighbours(NamedTuple):
    """Distances and row numbers, nearest first, both of shape (queries, k)."""

    distances: np.ndarray
    indices: np.ndarray


def as_points(x: np.ndarray, copy: bool = True) -> np.ndarray:
    """Checked samples in the first of uint8, float32 and float64 that holds them.

    >>> as_points(np.array([[0, 255]])).dtype
    dtype('uint8')
    """
    if x.dtype.kind != "f" and x.min() >= 0 and x.max() <= 255:
        return x.astype(np.uint8, order="C", copy=copy)
    dtype = np.float32 if np.can_cast(x.dtype, np.float32) else np.float64
    return x.astype(dtype, order="C", copy=copy)


def check_k(k: int, count: int) -> None:
    """Refuse a number of neighbours that `count` points cannot supply."""
    check_count("k", k)
    if k > count:
        raise ValueError(
            f"k={k} is more than the number of points to search (n_samples={count})."
            f" Use k={count} or less, or more training data."
        )


class Index:
    """Finds neighbours among `points`, which come from `as_points`."""

    def __init__(self, points: np.ndarray, metric: str, algorithm: str) -> None:
        check_choice("metric", metric, METRICS)
        check_choice("algorithm", algorithm, ALGORITHMS)
        self.points = points
        self.metric = metric
        self.algorithm = algorithm
        self._budget = budget.budget_for(metric, points.dtype, algorithm == "vptree")
        self._tree = self._build_tree() if algorithm == "vptree" else None
        self._planner: Planner | None = None

    def search(self, queries: np.ndarray, k: int) -> Found:
        """Answer all the queries."""
        check_k(k, len(self.points))
        everything = Found.nothing(len(queries), k)
        for part, found in self.search_in_chunks(queries, k):
            everything.put(part, found)
        return everything

    def search_in_chunks(self, queries: np.ndarray, k: int) -> Iterator[tuple[slice, Found]]:
        """Answer the queries a chunk at a time, so that memory does not grow with their number."""
        check_k(k, len(self.points))
        k = int(k)
        # A query takes its own features, about six arrays of k while it votes, and a few more.
        numbers_per_query = queries.shape[1] + 6 * k + 8
        for part in chunks(len(queries), numbers_per_query, CHUNK_SIZE):
            unanswered = len(queries) - part.start
            found = self._search_with_numpy(queries[part], k, unanswered)
            if found is None:
                found = self._compiled().search(queries[part], k, unanswered)
            if self.metric == "cosine":  # between unit vectors, distance² = 2 - 2 cos
                found.distances[:] = found.distances**2 / 2
            yield part, found

    def _search_with_numpy(self, queries: np.ndarray, k: int, unanswered: int) -> Found | None:
        """The answers, or None if the budget will not last for all the `unanswered` queries."""
        if self._tree is not None:
            return self._search_tree(self._tree, queries, k, unanswered)
        size, features = self.points.shape
        if budget.brute_force_cost(self.metric, len(queries) * size, features) > budget.NEGLIGIBLE:
            return self._search_shortlists(queries, k, unanswered)
        distances, rows = brute_force.nearest(self.metric, self.points, queries, k)
        return Found(distances, rows, np.full(len(queries), size))

    def _search_shortlists(self, queries: np.ndarray, k: int, unanswered: int) -> Found | None:
        size, features = self.points.shape
        found = Found.nothing(len(queries), k)
        for part in chunks(len(queries), size, TABLE_SIZE):
            count = part.stop - part.start
            scoring = budget.shortlist_cost(self.metric, self.points, queries[part])
            cost = scoring + budget.brute_force_cost(self.metric, count * k, features)
            still_to_come = cost / count * (unanswered - part.stop)
            if cost > budget.NEGLIGIBLE and not self._budget.spend(cost, still_to_come):
                return None
            shortlists = shortlist.candidates(self.metric, self.points, queries[part], k)

            # Ties make the lists longer than k, which could not be foreseen.
            length = shortlists.shape[1]
            extra_cost = budget.brute_force_cost(self.metric, count * (length - k), features)
            if extra_cost > budget.NEGLIGIBLE and not self._budget.spend(extra_cost):
                return None
            if length * features > TABLE_SIZE:
                return None
            found.distances[part], found.rows[part] = shortlist.nearest_among(
                self.metric, self.points, queries[part], k, shortlists
            )
            found.counts[part] = length
        return found

    def _search_tree(
        self, tree: Tree, queries: np.ndarray, k: int, unanswered: int
    ) -> Found | None:
        """How well a tree prunes is not known beforehand, so each query is paid for afterwards."""
        if self._budget.left < 0:
            return None
        found = Found.nothing(len(queries), k)
        for number, query in enumerate(queries):
            best, measured = tree.search(query, k)
            found.distances[number], found.rows[number] = zip(*best, strict=True)
            found.counts[number] = measured
            cost = budget.tree_search_cost(self.metric, measured, len(query), k)
            if not self._budget.spend(cost, still_to_come=cost * (unanswered - number - 1)):
                return None
        return found

    def _build_tree(self) -> Tree:
        if self._budget.spend(budget.tree_building_cost(self.metric, *self.points.shape)):
            tree = Tree(self.points, self.metric)
            tree.split(tree.root)
            return tree
        from .compiled.tree import build_tree

        return build_tree(self.points, self.metric)

    def _compiled(self) -> Planner:
        if self._planner is None:
            from .compiled.plan import Planner

            self._planner = Planner(self.points, self.metric, self.algorithm, self._tree)
        return self._planner

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the points and the settings. The rest is built again from them."""
        return {"points": self.points, "metric": self.metric, "algorithm": self.algorithm}

    def __setstate__(self, state: dict[str, Any]) -> None:
        metric = state["metric"]
        if not isinstance(metric, str):  # version 0.1 pickled the metric's number
            metric = METRICS[metric]
        Index.__init__(self, state["points"], metric, state["algorithm"])
