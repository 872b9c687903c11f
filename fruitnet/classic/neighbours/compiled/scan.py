"""A linear scan that filters first: score every point's projection, and measure those that pass.

It does the job of `shortlist`, but never stores a table of scores. They are made in registers, for
one panel of points and four queries at a time. A panel is a SIMD vector's worth of points.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numba import types

from ...._util.chunks import chunks
from ...._util.lanes import larger, multiply_add
from ...._util.machine_code import inline
from ..results import Found
from .compiling import chosen_by_types, entry_point, in_parallel, query_tasks
from .distances import BY_NAME, L1, LInf, Metric, distance
from .heap import offer, sort_heaps
from .intrinsics import PANEL_SIZE, Vector, lane_of, load_panel, lowest_bit, not_above, panel_zeros
from .projection import Margins, Projection, score_limit

# These are rough choices.
BLOCK_SIZE = 2**24  # features of the points that one task scans, so that Ctrl-C never waits long
KEPT_BYTES = 2**27  # of projections kept between searches; any more are made afresh
FEW_QUERIES = 16  # fewer do not repay making projections afresh
_PROJECTION_TASK = 2**20  # features that one task projects
_WORK_PER_POINT = 32  # meeting a point costs about as much as reading this many features
_LONG_ROW_BYTES = 1024  # a longer row is so slow to measure that the order is worth choosing

_LARGE_PRIME = 2_654_435_761  # Knuth's multiplier for hashing


class Scan:
    """Searches all the points, a block at a time. With no projection, it measures every pair."""

    def __init__(
        self, points: np.ndarray, metric: str, projection: Projection | None = None
    ) -> None:
        self.points = points
        self.metric = metric
        self.projection = projection
        self._kept_panels: dict[int, np.ndarray] = {}  # by the first row of their block

    def search(self, queries: np.ndarray, k: int) -> Found:
        """The k nearest points to each query."""
        size, features = self.points.shape
        if len(queries) < FEW_QUERIES and not self._can_keep(size):
            return Scan(self.points, self.metric).search(queries, k)

        found = Found.nothing(len(queries), k)
        work_per_point = features + _WORK_PER_POINT
        blocks = chunks(size, work_per_point, BLOCK_SIZE)
        tasks = query_tasks(len(queries), blocks[0].stop * work_per_point)
        projected_tasks: dict[int, tuple[np.ndarray, Margins]] = {}
        has_long_rows = self.points[0].nbytes > _LONG_ROW_BYTES
        has_useful_scores = self.projection is not None and self.metric != "linf"  # those often tie
        best_first = has_long_rows and has_useful_scores

        def scan_block(block: slice, panels: np.ndarray, task: slice) -> None:
            if task.start not in projected_tasks:
                projected_tasks[task.start] = self._project_queries(queries[task])
            projected, margins = projected_tasks[task.start]
            heaps = found.of(task)
            _scan(
                BY_NAME[self.metric],
                self.points[block],
                block.start,
                panels,
                queries[task],
                projected,
                margins,
                np.empty(len(projected), np.float32),
                best_first,
                heaps,
            )
            if block.stop == size:
                sort_heaps(heaps)

        for block in blocks:
            in_parallel(partial(scan_block, block, self._panels(block)), tasks)
        return found

    def _can_keep(self, point_count: int) -> bool:
        """Whether the projections of so many points may stay in memory."""
        if self.projection is None:
            return True
        return point_count * self.projection.width * np.float32().nbytes <= KEPT_BYTES

    def _project_queries(self, queries: np.ndarray) -> tuple[np.ndarray, Margins]:
        if self.projection is None:
            return np.zeros((len(queries), 0), np.float32), Margins.unused(len(queries))
        return self.projection.of_queries(queries)

    def _panels(self, block: slice) -> np.ndarray:
        """A block's projections, of shape (panels, width, PANEL_SIZE): one point in each lane."""
        points = self.points[block]
        projection = self.projection
        panel_count = math.ceil(len(points) / PANEL_SIZE)
        if projection is None:
            return np.zeros((panel_count, 0, PANEL_SIZE), np.float32)
        if block.start in self._kept_panels:
            return self._kept_panels[block.start]
        panels = np.empty((panel_count, projection.width, PANEL_SIZE), np.float32)

        def fill(part: slice) -> None:
            rows = points[part.start * PANEL_SIZE : part.stop * PANEL_SIZE]
            projected = projection.of_points(rows)
            empty_lanes = -len(rows) % PANEL_SIZE
            if empty_lanes:
                projected = np.pad(projected, ((0, empty_lanes), (0, 0)))
            panels[part] = projected.reshape(-1, PANEL_SIZE, projection.width).mT

        in_parallel(fill, chunks(panel_count, PANEL_SIZE * points.shape[1], _PROJECTION_TASK))
        if self._can_keep(block.stop):
            self._kept_panels[block.start] = panels
        return panels


@entry_point
def _scan(
    metric: Metric,
    points: np.ndarray,
    first_row: int,
    panels: np.ndarray,
    queries: np.ndarray,
    projected: np.ndarray,
    margins: Margins,
    limits: np.ndarray,
    best_first: bool,
    found: Found,
) -> None:
    """Offer a block of points to each query's heap. `limits` is room for a number a query.

    A point is measured only if its score is within the query's limit, which falls as the heap
    improves. With `best_first`, a panel's points are measured in the order of their scores.
    """
    distances, rows, counts = found
    for query in range(len(queries)):
        limits[query] = score_limit(margins, query, distances[query, 0])
    for turn in range(len(panels)):
        # The panels are shuffled, because in sorted data each would beat the one before.
        panel = turn * _LARGE_PRIME % len(panels)
        panel_start = panel * PANEL_SIZE
        points_left = len(points) - panel_start
        # Sets of lanes are integers with a bit for each lane, so -1 is all of them.
        filled_lanes = (1 << points_left) - 1 if points_left < PANEL_SIZE else -1
        for first in range(0, len(queries), 4):
            four_scores, passing = _score_four(metric, panels[panel], projected, limits, first)
            if not passing:
                continue
            for query in range(first, min(first + 4, len(queries))):
                scores = four_scores[query - first]
                waiting = not_above(scores, limits[query]) & filled_lanes
                while waiting:
                    lane = _lane_of_lowest(scores, waiting) if best_first else lowest_bit(waiting)
                    place = panel_start + lane
                    measured = distance(metric, points[place], queries[query])
                    offer(distances[query], rows[query], measured, first_row + place)
                    counts[query] += 1
                    limits[query] = score_limit(margins, query, distances[query, 0])
                    waiting &= ~(1 << lane)
                    waiting &= not_above(scores, limits[query])


@inline
def _score_four(
    metric: Metric, panel: np.ndarray, projected: np.ndarray, limits: np.ndarray, first: int
) -> tuple[tuple[Vector, ...], int]:
    """A panel's scores for four queries, and the lanes that are within any of their limits.

    The four are written out so that their scores stay in registers. The last query is repeated if
    fewer than four are left.
    """
    last = len(limits) - 1
    second = min(first + 1, last)
    third = min(first + 2, last)
    fourth = min(first + 3, last)
    scores1 = scores2 = scores3 = scores4 = panel_zeros()
    for feature in range(np.uint64(len(panel))):
        points = load_panel(panel[feature], 0)
        scores1 = _add_feature(metric, scores1, points, projected[first, feature])
        scores2 = _add_feature(metric, scores2, points, projected[second, feature])
        scores3 = _add_feature(metric, scores3, points, projected[third, feature])
        scores4 = _add_feature(metric, scores4, points, projected[fourth, feature])
    passing = not_above(scores1, limits[first]) | not_above(scores2, limits[second])
    passing |= not_above(scores3, limits[third]) | not_above(scores4, limits[fourth])
    return (scores1, scores2, scores3, scores4), passing


@chosen_by_types
def _add_feature(
    metric: types.NamedTuple, scores: types.Type, points: types.Type, query: types.Float
) -> Callable[..., Vector]:
    """A panel's scores with one more feature taken in."""
    if metric.instance_class is L1:
        return lambda metric, scores, points, query: scores + abs(points - query)
    if metric.instance_class is LInf:
        return lambda metric, scores, points, query: larger(scores, abs(points - query))
    return lambda metric, scores, points, query: multiply_add(points, query, scores)


@inline
def _lane_of_lowest(scores: Vector, lanes: int) -> int:
    """Which of `lanes` has the lowest score. Measuring that point often rules out the others."""
    while True:
        lane = lowest_bit(lanes)
        lanes &= ~(1 << lane)
        lanes &= not_above(scores, lane_of(scores, lane))
        if not lanes:
            return lane
