"""Chooses a compiled search, from trials on a sample. That changes the speed, never the answer.

Costs are rough nanoseconds on one fast core. The other numbers here are rough choices.
"""

import math
from typing import Protocol

import numpy as np

from ...threads import single_threaded_blas
from ..brute_force import distances, lengths
from ..results import Found
from ..tree import LEAF_SIZE, Tree
from . import gpu
from .distances import as_queries
from .projection import Projection, as_compared, learn_axes
from .scan import Scan
from .tree import TreeSearch, build_tree

WIDTHS = (8, 16, 32, 48, 64, 96, 128, 192, 256)  # of the projections that are tried
PROJECTION_SETUP_COST = 2e5
TRIAL_COST = 1e7  # a job that costs less cannot repay a trial
GPU_START_COST = 1e9
FEW_FEATURES = 3  # with no more, a tree prunes well whatever the points
REPLAN_GROWTH = 4  # plan again when the number of queries has grown by this factor

_PROBES = 16  # queries in a trial
_SAMPLE_ROWS = (256, 2048)  # the fewest and the most points from which axes are learnt
_SAMPLE_SIZE = 2**22  # the most features in any sample
_TRIAL_TREE_SIZE = 2**20  # features in the larger trial tree, counting at least 64 a row
_TRIAL_TREE_RATIO = 8  # between the sizes of the two trial trees

#: A tree cannot win if the nearest of a sample is at more than this share of a typical distance.
#: Normally distributed points are like that from about ten features up.
_HOPELESS_NEARNESS = 0.4


class Method(Protocol):
    """A way to search."""

    def search(self, queries: np.ndarray, k: int) -> Found:
        """The k nearest points to each query."""


class Planner:
    """Searches by the best method for all the queries so far, since more can repay more set-up."""

    def __init__(self, points: np.ndarray, metric: str, algorithm: str, tree: Tree | None) -> None:
        self.points = points
        self.metric = metric
        self.algorithm = algorithm
        self.method: Method = Scan(points, metric) if tree is None else TreeSearch(tree)
        self._answered = 0
        self._planned_for = 0

    @single_threaded_blas()
    def search(self, queries: np.ndarray, k: int, unanswered: int) -> Found:
        """Answer `queries`, which are the first of a job's `unanswered` ones."""
        queries = as_queries(queries, self.points)
        expected = self._answered + unanswered
        has_tree = isinstance(self.method, TreeSearch)  # more queries only suit a tree better
        if not has_tree and expected >= REPLAN_GROWTH * self._planned_for:
            self.method = choose(self.points, self.metric, self.algorithm, queries, expected, k)
            self._planned_for = expected
        self._answered += len(queries)
        return self.method.search(queries, k)


def choose(
    points: np.ndarray, metric: str, algorithm: str, queries: np.ndarray, count: int, k: int
) -> Method:
    """The method likely to be fastest for `count` queries like `queries`."""
    size, features = points.shape
    measuring_every_pair = count * size * (7 + 0.08 * features)
    projecting_the_points = PROJECTION_SETUP_COST + size * (5 + 1.2 * features)
    if measuring_every_pair < projecting_the_points:
        return Scan(points, metric)
    probes = _sample(queries, _PROBES)
    projection, scan_cost = _best_projection(points, metric, probes, count, k)
    if algorithm == "auto" and _tree_is_faster(points, metric, probes, count, k, scan_cost):
        return TreeSearch(build_tree(points, metric))
    scan = Scan(points, metric, projection)
    if scan_cost > GPU_START_COST and gpu.is_present():
        return gpu.GPUScan(scan, projection.centre)
    return scan


def _sample(x: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` rows, fewer if they are long, drawn without touching the user's generators."""
    count = max(1, min(count, len(x), _SAMPLE_SIZE // x.shape[1]))
    return x[np.random.default_rng(0).choice(len(x), count, replace=False)]


def _best_projection(
    points: np.ndarray, metric: str, probes: np.ndarray, count: int, k: int
) -> tuple[Projection, float]:
    """A narrow projection scans faster but lets more points pass. Find the best, and its cost."""
    size, features = points.shape
    heap_entries = k * (1 + math.log(size / k))  # how many points enter a heap during a scan

    def scan_cost(width: int, measured: float) -> float:
        per_feature = 0.017 if metric in ("l1", "linf") else 0.01
        scoring = size * (width + 3) * per_feature
        measuring = measured * (20 + 0.07 * points[0].nbytes)
        return count * (scoring + measuring)

    # Learning axes costs about features × rows², so a smaller job learns from fewer rows.
    full_width_cost = scan_cost(features, 0)
    affordable_rows = math.sqrt(4 * full_width_cost / features)
    sample = _sample(points, int(np.clip(affordable_rows, *_SAMPLE_ROWS)))
    rows = as_compared(metric, sample)
    centre = rows.mean(axis=0, dtype=np.float64)
    best = Projection(metric, centre)
    best_cost = scan_cost(features, heap_entries)
    # A projection must at least halve the features, and be learnt from five rows an axis.
    widths = [width for width in WIDTHS if 2 * width <= features and 5 * width <= len(rows)]
    if not widths or full_width_cost <= TRIAL_COST:
        return best, best_cost

    # The `rank` nearest of the sample stand for the points that would enter a heap.
    rank = min(math.ceil(heap_entries * len(rows) / size), len(rows))
    radii = Scan(sample, metric).search(probes, rank).distances[:, -1]
    scale = np.abs(rows - centre).max()  # dividing by it keeps the rows within float32
    if scale == 0:
        return best, best_cost
    scaled_rows = ((rows - centre) / scale).astype(np.float32)
    with np.errstate(all="ignore"):  # a far query may overflow, which only spoils the estimate
        scaled_probes = ((as_compared(metric, probes) - centre) / scale).astype(np.float32)
        for axes in learn_axes(metric, scaled_rows, widths):
            passing = _count_within(metric, scaled_rows @ axes, scaled_probes @ axes, radii / scale)
            projecting = 0.02 * size * axes.size
            cost = projecting + scan_cost(axes.shape[1], heap_entries * passing / rank)
            if cost < best_cost:
                best = Projection(metric, centre, axes)
                best_cost = cost
    return best, best_cost


def _count_within(metric: str, rows: np.ndarray, probes: np.ndarray, radii: np.ndarray) -> float:
    """How many rows lie within a probe's radius, on average."""
    pairs = zip(probes, radii, strict=True)
    counts = [np.count_nonzero(lengths(metric, rows - probe) <= radius) for probe, radius in pairs]
    return float(np.mean(counts))


def _tree_is_faster(
    points: np.ndarray, metric: str, probes: np.ndarray, count: int, k: int, scan_cost: float
) -> bool:
    """Whether building and searching a tree would cost less than `scan_cost`."""
    size, features = points.shape
    levels = math.log2(1 + size / LEAF_SIZE)
    building = size * levels * (12 + 0.15 * features)
    if features <= FEW_FEATURES:
        measured = float((20 + 5 * k) * features)
    elif scan_cost <= building + 2 * TRIAL_COST or _are_all_about_as_far(points, metric, probes):
        return False
    else:
        measured = _measured_by_a_tree(points, metric, probes, k)
    searching = count * measured * (6 + 0.15 * features)
    return building + searching < scan_cost


def _are_all_about_as_far(points: np.ndarray, metric: str, probes: np.ndarray) -> bool:
    """Whether the nearest points are too far for a tree to prune. Then none need be compiled."""
    sample = _sample(points, max(_SAMPLE_ROWS))
    nearest = Scan(sample, metric).search(probes, 1).distances
    typical = [distances(metric, probe, sample[:_PROBES]) for probe in probes]
    return bool(np.median(nearest) > _HOPELESS_NEARNESS * np.median(typical))


def _measured_by_a_tree(points: np.ndarray, metric: str, probes: np.ndarray, k: int) -> float:
    """How many points a query would measure, from how that grows between two small trees."""

    def measured_among(rows: np.ndarray) -> float:
        found = TreeSearch(build_tree(rows, metric)).search(probes, min(k, len(rows)))
        return found.counts.mean()

    size, features = points.shape
    sample = _sample(points, min(size // 2 + 1, _TRIAL_TREE_SIZE // max(features, 64)))
    in_large = measured_among(sample)
    in_small = measured_among(sample[: len(sample) // _TRIAL_TREE_RATIO + 1])
    exponent = min(math.log(in_large / in_small, _TRIAL_TREE_RATIO), 1)
    return in_large * (size / len(sample)) ** exponent
