"""The vantage-point tree (Yianilos, 1993).

A node picks one of its points as the vantage point. The nearer half of the rest go to its inner
child, and the further half to its outer child. So each child lies in a shell around the vantage
point, between the distances `low` and `high`. By the triangle inequality, a query at distance d
from the vantage point is at least `low - d` and at least `d - high` from all of that child's
points. If k nearer points have been found already, the search skips the child.

The tree is kept in two arrays, so that `compiled/tree` can build and search the very same one.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._util.chunks import by_chunks
from .brute_force import TINY, distances

LEAF_SIZE = 24  # the most points in a node that is not split; a rough choice
VANTAGE_CANDIDATES = 32  # about how many points are tried as a vantage point; a rough choice
_DIFFERENCES_AT_ONCE = 2**18  # 2 MB of float64

# The columns of `Tree.shells`.
LOW, HIGH, FIRST_ROW = range(3)


class Node(NamedTuple):
    """The points at `Tree.order[start:stop]`. Unless it is a leaf, the vantage point is first."""

    number: int
    start: int
    stop: int

    def is_leaf(self) -> bool:
        """Whether it has too few points to be split."""
        return self.stop - self.start <= LEAF_SIZE

    def children(self) -> tuple[Node, Node]:
        """The inner child and the outer one."""
        middle = (self.start + 1 + self.stop) // 2
        inner = Node(2 * self.number + 1, self.start + 1, middle)
        outer = Node(2 * self.number + 2, middle, self.stop)
        return inner, outer


class Tree:
    """A tree over `points`. It can be searched once its root has been split.

    Attributes:
        order: The row numbers of the points, arranged so that those of a node lie side by side.
        shells: For each node, the least and the greatest distance from its parent's vantage point
            to its own points, and the lowest of its row numbers.

    >>> tree = Tree(np.arange(100.0)[:, None], "l1")
    >>> tree.split(tree.root)
    >>> tree.search(np.array([41.75]), k=2)[0]
    [(0.25, 42), (0.75, 41)]
    """

    def __init__(self, points: np.ndarray, metric: str) -> None:
        self.points = points
        self.metric = metric
        self.root = Node(0, 0, len(points))
        self.order = np.arange(len(points))
        levels = 1 + (len(points) // LEAF_SIZE).bit_length()
        self.shells = np.zeros((2**levels, 3))

    def split(self, node: Node) -> None:
        """Share out a node's points between its children, and so on down to the leaves."""
        if node.is_leaf():
            return
        rows = self.order[node.start : node.stop]
        vantage = self._pick_vantage(rows)
        others = rows[rows != vantage]
        from_vantage = self._distances_from(vantage, others)
        by_distance = np.argsort(from_vantage, kind="stable")

        self.order[node.start] = vantage
        inner, outer = node.children()
        halves = np.split(by_distance, [inner.stop - inner.start])
        for child, half in zip((inner, outer), halves, strict=True):
            child_rows = np.sort(others[half])
            self.order[child.start : child.stop] = child_rows
            self.shells[child.number] = from_vantage[half[0]], from_vantage[half[-1]], child_rows[0]
            self.split(child)

    def _distances_from(self, vantage: int, rows: np.ndarray) -> np.ndarray:
        """A few rows at a time, since the differences are float64 even if the points are bytes."""

        def measure(some_rows: np.ndarray) -> np.ndarray:
            return distances(self.metric, self.points[vantage], self.points[some_rows])

        return by_chunks(measure, rows, self.points.shape[1], _DIFFERENCES_AT_ONCE)

    def _pick_vantage(self, rows: np.ndarray) -> int:
        """The furthest of a few points from one other. Shells around an outer point cut cleanly."""
        step = max(len(rows) // VANTAGE_CANDIDATES, 2)
        candidates = rows[::step]
        other = rows[len(rows) // 2]
        from_other = distances(self.metric, self.points[other], self.points[candidates])
        return int(candidates[from_other.argmax()])

    def search(self, query: np.ndarray, k: int) -> tuple[list[tuple[float, int]], int]:
        """The k nearest points as (distance, row) pairs, and how many distances were measured.

        Pairs are compared as tuples, so of two equal distances the earlier row wins.
        """
        best = [(math.inf, 0)] * k
        measured = 0
        error = relative_error(len(query))
        waiting = [(0.0, self.root)]  # each node, after the least distance that it could hold
        while waiting:
            bound, node = waiting.pop()
            best_possible = bound, self.shells[node.number, FIRST_ROW]
            if best_possible >= best[-1]:
                continue

            # Measure all the points of a leaf, or else only the vantage point.
            stop = node.stop if node.is_leaf() else node.start + 1
            rows = self.order[node.start : stop]
            found = distances(self.metric, query, self.points[rows]).tolist()
            best = sorted([*best, *zip(found, rows.tolist(), strict=True)])[:k]
            measured += len(rows)
            if node.is_leaf():
                continue

            inner, outer = node.children()
            inner_bound = lower_bound(self.shells[inner.number], found[0], error)
            outer_bound = lower_bound(self.shells[outer.number], found[0], error)
            children = [(max(bound, inner_bound), inner), (max(bound, outer_bound), outer)]
            if inner_bound <= outer_bound:  # the nearer child goes last, and so is searched first
                children.reverse()
            waiting += children
        return best, measured


def lower_bound(shell: np.ndarray, to_vantage: float, error: float) -> float:
    """No point in a shell is nearer than this to a query that is `to_vantage` from its centre."""
    by_triangle_inequality = max(shell[LOW] - to_vantage, to_vantage - shell[HIGH])
    rounding = error * (to_vantage + shell[HIGH]) + TINY
    return by_triangle_inequality - rounding


def relative_error(features: int) -> float:
    """Twice the most that rounding can change a distance, as a share of that distance."""
    roundings = features + 8  # one for each term of the sum, and a few to spare
    return 2 * roundings * math.ulp(1.0)
