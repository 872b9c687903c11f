"""Chooses how to search, from trials on a sample. The choice changes the speed, never the answer.

Costs are rough nanoseconds on one core.
"""

import math
from typing import Protocol

import numpy as np

from . import gpu
from .distances import L1, LINF, as_queries, norms, prepared
from .heap import Found
from .screen import Screen
from .sketch import Sketch, learn_axes
from .tree import LEAF, Tree

WIDTHS = (8, 16, 32, 48, 64, 96, 128, 192, 256)
SETUP = 2e5  # the cost of sketching at all
TRIAL = 1e7  # a job that costs less cannot repay a trial
FLAT = 3  # with no more features than this, a tree prunes well whatever the points
HEAVY = 1e9  # a job that costs less cannot repay starting a GPU


class Method(Protocol):
    """A way to search."""

    def search(self, queries: np.ndarray, k: int) -> Found:
        """The k nearest points to each query."""


def choose(
    points: np.ndarray, metric: int, algorithm: str, queries: np.ndarray, count: int, k: int
) -> Method:
    """The method likely to be fastest for `count` queries like `queries`."""
    size, features = points.shape
    if count * size * (7 + 0.08 * features) < SETUP + size * (5 + 1.2 * features):
        return Screen(points, metric)  # measuring every pair costs less than sketching the points
    probes = as_queries(_sample(queries, 16), points)
    sketch, cost = _best_sketch(points, metric, probes, count, k)
    building = size * math.log2(1 + size / LEAF) * (12 + 0.15 * features)
    tree_may_win = algorithm == "auto" and cost > building + (2 * TRIAL if features > FLAT else 0)
    if tree_may_win and building + count * _tree_cost(points, metric, probes, k) < cost:
        return Tree(points, metric)
    screen = Screen(points, metric, sketch)
    return gpu.Shortlist(screen, sketch.centre) if cost > HEAVY and gpu.present() else screen


def _sample(x: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` rows, fewer if they are long, drawn without touching the user's generators."""
    count = max(1, min(count, len(x), 2**22 // x.shape[1]))
    return x[np.random.default_rng(0).choice(len(x), count, replace=False)]


def _best_sketch(
    points: np.ndarray, metric: int, probes: np.ndarray, count: int, k: int
) -> tuple[Sketch, float]:
    """A narrow sketch scans faster but lets more points through. Find the best, and its cost."""
    size, features = points.shape
    newcomers = k * (1 + math.log(size / k))  # how many points enter a heap during a scan

    def cost(width: int, passing: float) -> float:
        scanning = size * (width + 3) * (0.017 if metric in (L1, LINF) else 0.01)
        return count * (scanning + passing * (20 + 0.07 * points[0].nbytes))

    # Learning axes costs about features·rows², so a smaller job learns from fewer rows.
    sample = _sample(points, int(np.clip(math.sqrt(4 * cost(features, 0) / features), 256, 2048)))
    rows = prepared(metric, sample)
    centre = rows.mean(axis=0, dtype=np.float64)
    options = [(Sketch(metric, centre), cost(features, newcomers))]
    widths = [width for width in WIDTHS if 2 * width <= features and 5 * width <= len(rows)]
    if widths and cost(features, 0) > TRIAL:
        rank = min(math.ceil(newcomers * len(rows) / size), len(rows))
        reach = Screen(sample, metric).search(probes, rank).distances[:, -1]
        scale = np.abs(rows - centre).max() or 1.0
        rows = ((rows - centre) / scale).astype(np.float32)
        queries = (prepared(metric, probes) - centre) / scale
        for axes in learn_axes(metric, rows, widths):
            with np.errstate(all="ignore"):
                sketches = rows @ axes
                pairs = zip(queries.astype(np.float32) @ axes, reach / scale, strict=True)
                passing = np.mean([(norms(metric, sketches - q) <= r).sum() for q, r in pairs])
            total = cost(axes.shape[1], newcomers * passing / rank) + 0.02 * size * axes.size
            options.append((Sketch(metric, centre, axes), total))
    return min(options, key=lambda option: option[1])


def _tree_cost(points: np.ndarray, metric: int, probes: np.ndarray, k: int) -> float:
    """The cost of one query to a tree, from how its work grows between two small trees."""
    size, features = points.shape
    each = 6 + 0.15 * features
    if features <= FLAT:
        return (20 + 5 * k) * features * each
    sample = _sample(points, min(size // 2 + 1, 2**20 // max(features, 64)))
    small, large = (
        Tree(rows, metric).search(probes, min(k, len(rows))).counts.mean()
        for rows in (sample[: len(sample) // 8 + 1], sample)
    )
    growth = min(math.log(large / small, 8), 1)
    return large * (size / len(sample)) ** growth * each
