"""Brute force: score the sketch of every point, and measure exactly those that might be near."""

from functools import partial
from typing import Any

import numpy as np

from ..._util.chunks import chunks
from ..._util.lanes import larger, multiply_add
from ..._util.machine_code import inline
from .distances import L1, LINF, distance
from .heap import Found, offer, sort_heaps
from .kernels import in_parallel, kernel, shares
from .lanes import PANEL, lane_of, load_panel, lowest_bit, not_above, panel_zeros
from .sketch import Sketch, limit

SLAB = 2**24  # features in the points that one task scans, so that Ctrl-C never waits long
KEPT = 2**27  # bytes of sketches kept between searches; any more are made afresh
FEW = 16  # queries that cannot repay making sketches afresh


class Screen:
    """Searches all the points, a slab at a time. With no sketch, it measures every pair."""

    def __init__(self, points: np.ndarray, metric: int, sketch: Sketch | None = None) -> None:
        self.points, self.metric, self.sketch = points, metric, sketch
        self._row_work = points.shape[1] + 32  # meeting a point costs as much as 32 features
        self._slabs = chunks(len(points), self._row_work, SLAB)
        self._kept: dict[int, np.ndarray] = {}

    def search(self, queries: np.ndarray, k: int) -> Found:
        """The k nearest points to each query."""
        sketch = self.sketch
        if sketch and len(queries) < FEW and 4 * sketch.width * len(self.points) > KEPT:
            return Screen(self.points, self.metric).search(queries, k)
        found = Found.nothing(len(queries), k)
        parts = shares(len(queries), self._slabs[0].stop * self._row_work)
        sketched: dict[int, tuple[np.ndarray, np.ndarray]] = {}

        def scan(slab: slice, panels: np.ndarray, part: slice) -> None:
            asked, heaps = queries[part], found.of(part)
            if not slab.start:
                blank = np.zeros((len(asked), 0), np.float32), np.zeros((len(asked), 4))
                sketched[part.start] = sketch.of_queries(asked) if sketch else blank
            task = asked, *sketched[part.start], np.empty(len(asked), np.float32), heaps
            _scan(self.metric, self.points[: slab.stop], slab.start, panels, *task)
            if slab.stop == len(self.points):
                sort_heaps(heaps)

        for slab in self._slabs:
            in_parallel(partial(scan, slab, self._panels(slab)), parts)
        return found

    def _panels(self, slab: slice) -> np.ndarray:
        """A slab's sketches, as (panels, width, PANEL): one point in each lane."""
        points, sketch = self.points[slab], self.sketch
        count = -(-len(points) // PANEL)
        if sketch is None:
            return np.zeros((count, 0, PANEL), np.float32)
        if slab.start in self._kept:
            return self._kept[slab.start]
        panels = np.empty((count, sketch.width, PANEL), np.float32)

        def fill(part: slice) -> None:
            s = sketch.of_points(points[part.start * PANEL : part.stop * PANEL])
            s = np.pad(s, ((0, -len(s) % PANEL), (0, 0))) if len(s) % PANEL else s
            panels[part] = s.reshape(-1, PANEL, sketch.width).transpose(0, 2, 1)

        in_parallel(fill, chunks(count, PANEL * points.shape[1], 2**20))
        if 4 * sketch.width * slab.stop <= KEPT:
            self._kept[slab.start] = panels
        return panels


@inline
def _step(metric: int, scores: Any, points: Any, query: float) -> Any:
    if metric == L1:
        return scores + abs(points - query)
    if metric == LINF:
        return larger(scores, abs(points - query))
    return multiply_add(points, query, scores)


@inline
def _score(metric: int, panel: Any, sketches: Any, limits: Any, first: int) -> Any:
    """Score a panel against four queries, in registers. Also says whether any pair passes."""
    last = len(limits) - 1
    q0, q1, q2, q3 = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
    s0 = s1 = s2 = s3 = panel_zeros()
    for feature in range(np.uint64(len(panel))):
        points = load_panel(panel[feature], 0)
        s0 = _step(metric, s0, points, sketches[q0, feature])
        s1 = _step(metric, s1, points, sketches[q1, feature])
        s2 = _step(metric, s2, points, sketches[q2, feature])
        s3 = _step(metric, s3, points, sketches[q3, feature])
    passing = not_above(s0, limits[q0]) | not_above(s1, limits[q1])
    return (s0, s1, s2, s3), passing | not_above(s2, limits[q2]) | not_above(s3, limits[q3])


@inline
def _likeliest(scores: Any, waiting: Any) -> Any:
    """The waiting lane of lowest score. Measuring it first often rules out the others."""
    while True:
        lane = lowest_bit(waiting)
        waiting &= (waiting - 1) & not_above(scores, lane_of(scores, lane))
        if not waiting:
            return lane


@kernel
def _scan(
    metric: int,
    points: np.ndarray,
    start: int,
    panels: np.ndarray,
    queries: np.ndarray,
    sketches: np.ndarray,
    margins: np.ndarray,
    limits: np.ndarray,
    found: Found,
) -> None:
    """Offer `points[start:]` to each query's heap, tightening its limit as the heap improves."""
    distances, rows, counts = found
    # Picking the likeliest pays for long rows with scores. Those of L∞ tie too often.
    is_costly = points.strides[0] > 1024 and panels.shape[1] > 0 and metric != LINF
    for q in range(len(queries)):
        limits[q] = limit(metric, margins[q], distances[q, 0])
    for turn in range(len(panels)):
        # A large prime stride shuffles the panels: in sorted data each would beat the one before.
        p = turn * 2_654_435_761 % len(panels)
        left = len(points) - start - p * PANEL
        filled = (1 << left) - 1 if left < PANEL else -1
        for first in range(0, len(queries), 4):
            scores, any_pass = _score(metric, panels[p], sketches, limits, first)
            if not any_pass:
                continue
            for q in range(first, min(first + 4, len(queries))):
                own = scores[q - first]
                waiting = not_above(own, limits[q]) & filled  # a bit for each point of the panel
                while waiting:
                    lane = _likeliest(own, waiting) if is_costly else lowest_bit(waiting)
                    row = start + p * PANEL + lane
                    offer(distances[q], rows[q], distance(metric, points[row], queries[q]), row)
                    counts[q] += 1
                    limits[q] = limit(metric, margins[q], distances[q, 0])
                    waiting &= ~(1 << lane) & not_above(own, limits[q])
