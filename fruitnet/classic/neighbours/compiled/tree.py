"""The vantage-point tree of `neighbours/tree.py`, built and searched by compiled loops.

Python spends microseconds at each node, which is too slow for a million points. These loops make
the same tree and visit the same nodes. They keep their own stacks, in place of recursion.
"""

from typing import NamedTuple

import numpy as np

from ...._util.machine_code import helper, inline
from ..results import Found
from ..tree import (
    FIRST_ROW,
    HIGH,
    LEAF_SIZE,
    LOW,
    VANTAGE_CANDIDATES,
    Node,
    Tree,
    lower_bound,
    relative_error,
)
from .compiling import entry_point, in_parallel, query_tasks
from .distances import BY_NAME, Metric, distance
from .heap import offer, ranks_before, sort_heaps
from .intrinsics import stack_of

# All four are rough choices.
TASK_SIZE = 2**18  # features under a node that one task splits all the way down
CACHE_SIZE = 2**16  # features that stay in the processor's cache in any order
SHORT_ROW_BYTES = 128  # rows this short are always copied into the tree's order
COPY_BYTES = 2**27  # longer rows are copied if they take no more than this in all

_lower_bound = inline(lower_bound)


class _Workspace(NamedTuple):
    """Room for splitting nodes. A node uses the same places here as in `Tree.order`."""

    distances: np.ndarray  # from the node's vantage point
    selected: np.ndarray  # the same distances, with the inner child's first
    rows: np.ndarray


def build_tree(points: np.ndarray, metric: str) -> Tree:
    """What `Tree.split` makes of the root. The nodes of one level are split in parallel."""
    tree = Tree(points, metric)
    size, features = points.shape
    workspace = _Workspace(np.empty(size), np.empty(size), np.empty_like(tree.order))

    def split(node: Node) -> tuple[Node, ...]:
        """Split a node, and return the nodes beneath it that are left to split."""
        to_leaves = (node.stop - node.start) * features <= TASK_SIZE or node.is_leaf()
        _split(BY_NAME[metric], points, tree.order, tree.shells, workspace, *node, to_leaves)
        return () if to_leaves else node.children()

    level = [tree.root]
    while level:
        level = [child for children in in_parallel(split, level) for child in children]
    return tree


class TreeSearch:
    """Searches a tree for many queries at once."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        points = tree.points
        # A copy in the tree's order is read faster, since a leaf's points then lie side by side.
        self.is_reordered = points[0].nbytes <= SHORT_ROW_BYTES or points.nbytes <= COPY_BYTES
        self.points = points.take(tree.order, axis=0) if self.is_reordered else points

    def search(self, queries: np.ndarray, k: int) -> Found:
        """The k nearest points to each query."""
        if not self.is_reordered or min(self.points.size, queries.size) < CACHE_SIZE:
            return self._search_in_turn(queries, k)
        # A tree of the queries puts near ones side by side, so they find their leaves in the cache.
        order = build_tree(queries, self.tree.metric).order
        found = self._search_in_turn(queries.take(order, axis=0), k)
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        return Found(*(array.take(places, axis=0) for array in found))

    def _search_in_turn(self, queries: np.ndarray, k: int) -> Found:
        tree = self.tree
        found = Found.nothing(len(queries), k)
        error = relative_error(queries.shape[1])

        def search_part(part: slice) -> None:
            heaps = found.of(part)
            _search(
                BY_NAME[tree.metric],
                self.points,
                self.is_reordered,
                tree.order,
                tree.shells,
                error,
                queries[part],
                heaps,
            )
            sort_heaps(heaps)

        in_parallel(search_part, query_tasks(len(queries), self.points.size))
        return found


@entry_point
def _split(
    metric: Metric,
    points: np.ndarray,
    order: np.ndarray,
    shells: np.ndarray,
    workspace: _Workspace,
    node: int,
    start: int,
    stop: int,
    to_leaves: bool,
) -> None:
    """Split a node, and if `to_leaves` is set, all the nodes beneath it."""
    distances, selected, spare_rows = workspace
    waiting_nodes = stack_of(np.int64)
    waiting_starts = stack_of(np.int64)
    waiting_stops = stack_of(np.int64)
    waiting_nodes[0], waiting_starts[0], waiting_stops[0] = node, start, stop
    top = 0
    while top >= 0:
        node, start, stop = waiting_nodes[top], waiting_starts[top], waiting_stops[top]
        top -= 1
        if stop - start <= LEAF_SIZE:
            continue

        _move_vantage_to_front(metric, points, order, start, stop)
        vantage = points[order[start]]
        first = start + 1
        for i in range(np.uint64(first), np.uint64(stop)):
            distances[i] = distance(metric, points[np.uint64(order[i])], vantage)
            selected[i] = distances[i]
        middle = (first + stop) // 2
        ties_start = _quickselect(selected, first, stop, middle)
        inner_ties = middle - ties_start
        _partition(order, spare_rows, distances, selected[middle], inner_ties, first, middle, stop)

        for child, low, high in (2 * node + 1, first, middle), (2 * node + 2, middle, stop):
            _record_shell(shells[child], selected, order, low, high)
            if to_leaves:
                top += 1
                waiting_nodes[top], waiting_starts[top], waiting_stops[top] = child, low, high


@helper
def _move_vantage_to_front(
    metric: Metric, points: np.ndarray, order: np.ndarray, start: int, stop: int
) -> None:
    """Pick the point that `Tree._pick_vantage` picks. The other rows keep their order."""
    step = max((stop - start) // VANTAGE_CANDIDATES, 2)
    other = points[order[(start + stop) // 2]]
    furthest = -1.0
    place = start
    for i in range(start, stop, step):
        from_other = distance(metric, points[order[i]], other)
        if from_other > furthest:
            furthest = from_other
            place = i
    vantage = order[place]
    for i in range(place, start, -1):
        order[np.uint64(i)] = order[np.uint64(i - 1)]
    order[start] = vantage


@helper
def _quickselect(values: np.ndarray, low: int, high: int, target: int) -> int:
    """Rearrange `values[low:high]` so that sorting would move none across the place `target`.

    Returns the first place of the values that equal the one at `target`.
    """
    random = high - low
    moves_equals = False
    pivot = 0.0
    while high - low > 1:
        if not moves_equals:
            random = (random * 1_103_515_245 + 12_345) % 2**31  # the C standard's example `rand`
            pivot = values[low + random * (high - low) // 2**31]
        # Move what is below the pivot to the front. Swapping every time is faster than a branch.
        edge = low
        for i in range(np.uint64(low), np.uint64(high)):
            value = values[i]
            values[i] = values[np.uint64(edge)]
            values[np.uint64(edge)] = value
            edge += int((value < pivot) | (moves_equals & (value == pivot)))
        if target < edge and moves_equals:
            break
        # If the pivot was the least value, nothing moved. The next pass then moves its equals.
        moves_equals = edge == low
        if target < edge:
            high = edge
        else:
            low = edge
    return low


@helper
def _partition(
    order: np.ndarray,
    spare_rows: np.ndarray,
    distances: np.ndarray,
    median: float,
    inner_ties: int,
    start: int,
    middle: int,
    stop: int,
) -> None:
    """Put the rows nearer than `median` before `middle`, and the rest after, each in their order.

    Of the rows that are exactly at the median, the first `inner_ties` go with the nearer ones.
    """
    inner_end = start
    outer_end = middle
    for i in range(np.uint64(start), np.uint64(stop)):
        is_inner = distances[i] < median
        if distances[i] == median:
            is_inner = inner_ties > 0
            inner_ties -= 1
        # Counting with 0 and 1 avoids a branch that would be mispredicted half the time.
        inner_step = int(is_inner)
        place = outer_end + inner_step * (inner_end - outer_end)
        spare_rows[np.uint64(place)] = order[i]
        inner_end += inner_step
        outer_end += 1 - inner_step
    for i in range(np.uint64(start), np.uint64(stop)):
        order[i] = spare_rows[i]


@helper
def _record_shell(
    shell: np.ndarray, distances: np.ndarray, order: np.ndarray, start: int, stop: int
) -> None:
    low = high = distances[start]
    for i in range(np.uint64(start), np.uint64(stop)):
        low = min(low, distances[i])
        high = max(high, distances[i])
    shell[LOW] = low
    shell[HIGH] = high
    shell[FIRST_ROW] = order[start]


@entry_point
def _search(
    metric: Metric,
    points: np.ndarray,
    is_reordered: bool,
    order: np.ndarray,
    shells: np.ndarray,
    error: float,
    queries: np.ndarray,
    found: Found,
) -> None:
    """`Tree.search` for each query. The results are left in heaps."""
    nodes = stack_of(np.int64)
    starts = stack_of(np.int64)
    stops = stack_of(np.int64)
    bounds = stack_of(np.float64)
    for number in range(len(queries)):
        query = queries[number]
        best_distances = found.distances[number]
        best_rows = found.rows[number]
        nodes[0], starts[0], stops[0] = 0, 0, len(order)
        bounds[0] = 0.0
        top = 0
        while top >= 0:
            node, start, stop = nodes[top], starts[top], stops[top]
            bound = bounds[top]
            top -= 1
            first_row = np.int64(shells[node, FIRST_ROW])
            if not ranks_before(bound, first_row, best_distances[0], best_rows[0]):
                continue

            is_leaf = stop - start <= LEAF_SIZE
            measured_stop = stop if is_leaf else start + 1
            for i in range(np.uint64(start), np.uint64(measured_stop)):
                place = i if is_reordered else np.uint64(order[i])
                measured = distance(metric, points[place], query)
                offer(best_distances, best_rows, measured, order[i])
            found.counts[number] += measured_stop - start
            if is_leaf:
                continue

            inner = 2 * node + 1
            outer = 2 * node + 2
            middle = (start + 1 + stop) // 2
            inner_bound = _lower_bound(shells[inner], measured, error)
            outer_bound = _lower_bound(shells[outer], measured, error)
            top += 2
            if inner_bound <= outer_bound:  # the nearer child goes on top, and is searched first
                inner_place, outer_place = top, top - 1
            else:
                inner_place, outer_place = top - 1, top
            nodes[inner_place], starts[inner_place], stops[inner_place] = inner, start + 1, middle
            nodes[outer_place], starts[outer_place], stops[outer_place] = outer, middle, stop
            bounds[inner_place] = max(bound, inner_bound)
            bounds[outer_place] = max(bound, outer_bound)
