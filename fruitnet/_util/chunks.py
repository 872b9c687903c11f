"""Working through many rows a few at a time, so that memory stays small."""

from collections.abc import Callable
from typing import Any

import numpy as np


def slices(count: int, size: int) -> list[slice]:
    """Slices of `size` rows that cover `count` of them. The last may be shorter."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def chunks(count: int, width: int, cells: int = 1 << 18) -> list[slice]:
    """Slices of `count` rows of `width` numbers, each with about `cells` numbers in all.

    >>> chunks(5, 2, cells=6)
    [slice(0, 3, None), slice(3, 5, None)]
    """
    return slices(count, max(1, cells // width))


def by_chunks(f: Callable[[Any], Any], x: Any, width: int = 0, cells: int = 1 << 21) -> np.ndarray:
    """`f(x)` a few rows at a time, so that its workings, `width` numbers a row, stay small."""
    count = x.shape[0]
    stored_per_row = max(x.size // count, 1)  # the size of a sparse table leaves out its zeros
    first_part, *other_parts = chunks(count, max(width, stored_per_row), cells)
    first = np.asarray(f(x[first_part]))
    if not other_parts:
        return first
    result = np.empty((count, *first.shape[1:]), first.dtype)
    result[first_part] = first
    for part in other_parts:
        result[part] = f(x[part])
    return result


def in_equal_batches(
    f: Callable[[np.ndarray], Any], x: np.ndarray, size: int, axis: int = 0
) -> np.ndarray:
    """`f(x)` in batches of `size`. The last is filled up, since a new shape would compile anew.

    >>> in_equal_batches(lambda batch: batch + len(batch), np.arange(3), 2).tolist()
    [2, 3, 4]
    """
    outputs = []
    for part in slices(x.shape[axis], size):
        batch = x.take(part.start + np.arange(size), axis, mode="clip")
        outputs.append(np.take(np.asarray(f(batch)), range(part.stop - part.start), axis))
    return np.concatenate(outputs, axis)
