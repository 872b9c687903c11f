"""The exact distance between two rows, equal to `brute_force.distances` bit for bit.

The result of a float64 sum depends on its order, so terms are added in the order of `np.sum`.

Some loops count in `np.uint64`. That spares numba a check for negative indices at each step.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import types

from ...._util.lanes import larger
from ...._util.machine_code import helper, inline
from ..brute_force import TINY
from .compiling import chosen_by_types
from .intrinsics import Vector, eight_zeros, lane_of, load_eight, stack_of

_LONGEST_RUN = 128  # `np.sum` halves a row until its parts have at most this many terms
_BYTES_PER_SUM = 2**15  # so many squares of bytes cannot overflow int32


# Each metric is a type of its own, so that numba compiles the loops for that metric alone.
class L2(NamedTuple):
    """The root of the sum of the squared differences."""


class L1(NamedTuple):
    """The sum of the absolute differences."""


class LInf(NamedTuple):
    """The largest absolute difference."""


class Cosine(NamedTuple):
    """L2 between two rows, each divided by its length."""

    length_a: float = 1.0
    length_b: float = 1.0


class _Length(NamedTuple):
    """The L2 length of the first row alone."""


type Metric = L2 | L1 | LInf | Cosine | _Length
BY_NAME: dict[str, Metric] = {"l2": L2(), "l1": L1(), "linf": LInf(), "cosine": Cosine()}


def as_queries(x: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A copy of `x` for the loops: bytes if the points are bytes too, and otherwise float64."""
    both_are_bytes = x.dtype == np.uint8 and points.dtype == np.uint8
    return x.astype(np.uint8 if both_are_bytes else np.float64, order="C")


@chosen_by_types
def distance(metric: types.NamedTuple, a: types.Array, b: types.Array) -> Callable[..., float]:
    """The distance between two contiguous rows of bytes, float32 or float64."""
    kind = metric.instance_class
    if kind is Cosine:
        return _between_directions
    if a.dtype == types.uint8 and b.dtype == types.uint8:
        if kind is LInf:
            return _largest_byte_difference
        if kind is L1:
            return lambda metric, a, b: float(_sum_of_bytes(metric, a, b))
        return lambda metric, a, b: math.sqrt(_sum_of_bytes(metric, a, b))
    if kind is LInf:
        return _largest_difference
    if kind is L1:
        return lambda metric, a, b: _sum(metric, a, b)
    return lambda metric, a, b: math.sqrt(_sum(metric, a, b))


@chosen_by_types
def _term(metric: types.NamedTuple, a: types.Type, b: types.Type) -> Callable[..., Vector]:
    """What one feature adds to a sum, or what each feature in a vector does."""
    kind = metric.instance_class
    if kind is L1 and a == types.int32:  # numba would widen the difference, which is slower
        return lambda metric, a, b: abs(np.int32(a - b))
    if kind is L1:
        return lambda metric, a, b: abs(a - b)
    if kind is L2:
        return lambda metric, a, b: (a - b) * (a - b)
    if kind is _Length:
        return lambda metric, a, b: a * a
    return _cosine_term


def _cosine_term(metric: Cosine, a: Vector, b: Vector) -> Vector:
    difference = a / metric.length_a - b / metric.length_b
    return difference * difference


@inline
def _sum(metric: Metric, a: np.ndarray, b: np.ndarray) -> float:
    """The sum of all the terms. Fewer than eight are simply added in turn."""
    if len(a) >= 8:
        return _pairwise_sum(metric, a, b)
    total = 0.0
    for i in range(np.uint64(len(a))):
        total += _term(metric, np.float64(a[i]), np.float64(b[i]))
    return total


@helper
def _pairwise_sum(metric: Metric, a: np.ndarray, b: np.ndarray) -> float:
    """Halve the row until the parts are short, sum each part, and add the halves' sums.

    Two stacks stand in for recursion. For each halving under way they hold the size of the right
    half, until that is begun, and from then on the sum of the left half.
    """
    right_sizes = stack_of(np.int64)
    left_sums = stack_of(np.float64)
    depth = 0
    start = 0
    size = len(a)
    while True:
        while size > _LONGEST_RUN:
            left_size = size // 16 * 8  # half, rounded down to whole vectors of eight
            right_sizes[depth] = size - left_size
            size = left_size
            depth += 1

        # Sum one part: in eight running sums, then those in pairs, then the terms left over.
        stop = start + size
        vectors_stop = stop - size % 8
        sums = eight_zeros()
        for i in range(start, vectors_stop, 8):
            sums = sums + _term(metric, load_eight(a, i), load_eight(b, i))
        first_four = (lane_of(sums, 0) + lane_of(sums, 1)) + (lane_of(sums, 2) + lane_of(sums, 3))
        last_four = (lane_of(sums, 4) + lane_of(sums, 5)) + (lane_of(sums, 6) + lane_of(sums, 7))
        total = first_four + last_four
        for j in range(np.uint64(vectors_stop), np.uint64(stop)):
            total += _term(metric, np.float64(a[j]), np.float64(b[j]))

        while depth > 0 and right_sizes[depth - 1] == 0:  # a right half is finished
            depth -= 1
            total += left_sums[depth]
        if depth == 0:
            return total
        left_sums[depth - 1] = total
        start = stop
        size = right_sizes[depth - 1]
        right_sizes[depth - 1] = 0


def _largest_difference(metric: LInf, a: np.ndarray, b: np.ndarray) -> float:
    largest = 0.0
    vectors_stop = len(a) - len(a) % 8
    if vectors_stop > 0:
        in_each_lane = eight_zeros()
        for i in range(0, vectors_stop, 8):
            in_each_lane = larger(in_each_lane, abs(load_eight(a, i) - load_eight(b, i)))
        for lane in range(8):
            largest = max(largest, lane_of(in_each_lane, lane))
    for j in range(np.uint64(vectors_stop), np.uint64(len(a))):
        largest = max(largest, abs(np.float64(a[j]) - np.float64(b[j])))
    return largest


def _between_directions(metric: Cosine, a: np.ndarray, b: np.ndarray) -> float:
    """A row of zeros has no direction. It counts as at right angles to all but other zeros."""
    length_a = math.sqrt(_sum(_Length(), a, a))
    length_b = math.sqrt(_sum(_Length(), b, b))
    if length_a < TINY and length_b < TINY:
        return 0.0
    if length_a < TINY or length_b < TINY:
        return math.sqrt(2.0)
    return math.sqrt(_sum(Cosine(length_a, length_b), a, b))


@helper
def _sum_of_bytes(metric: Metric, a: np.ndarray, b: np.ndarray) -> int:
    """Whole numbers add up exactly in any order, so int32 gives float64's result, and sooner."""
    total = 0
    for start in range(0, len(a), _BYTES_PER_SUM):
        stop = min(start + _BYTES_PER_SUM, len(a))
        subtotal = np.int32(0)
        for i in range(np.uint64(start), np.uint64(stop)):
            subtotal = np.int32(subtotal + _term(metric, np.int32(a[i]), np.int32(b[i])))
        total += int(subtotal)
    return total


def _largest_byte_difference(metric: LInf, a: np.ndarray, b: np.ndarray) -> float:
    largest = np.uint8(0)
    for i in range(len(a)):
        difference = np.uint8(max(a[i], b[i]) - min(a[i], b[i]))
        largest = max(largest, difference)
    return float(largest)
