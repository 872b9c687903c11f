"""A few numbers that tell one data set from another, but not from itself after rounding."""

import copy
import gc
import itertools
import math
import operator
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import jax
import numpy as np

from .._util.arrays import is_array, is_float
from .._util.chunks import slices
from .._util.fields import fields
from ..engine.feeding import is_plain
from ..functions.batching import DataLoader, count_samples

# A sum of some numbers with fixed random weights, and the sum of their squares. The first tells
# them from other numbers, and the second gives the scale on which to compare it.
type Fingerprint = tuple[float, float]
type Facts = dict[str, str | Fingerprint]  # each under a name that an error message can give

# Checkpoints hold fingerprints, so changing any of the next three would stop them from resuming.
_MOST_ITEMS = 10_000  # of a list; more would noticeably delay the first step
_MOST_NUMBERS = 2**26  # enough for all of MNIST; of a larger array, evenly spaced rows are read
_CHUNK = 2**16  # numbers at a time, few enough to stay in the processor's cache

_TOLERANCE = 1e-5  # relative; another machine may prepare the same data with other last digits


def data_facts(name: str, data: object) -> Facts:
    """The size and the content of a loop's data. `name` is what messages should call it."""
    facts: Facts = {}
    if isinstance(data, DataLoader):
        facts[f"the number of samples in {name}"] = str(count_samples(data.data))
        facts[f"the batch size of {name}"] = str(data.batchsize)
        facts[f"the number of batches in {name}"] = str(len(data))
        facts[f"the shuffling of {name}"] = str(bool(data.shuffle))
        return facts | _field_facts(name, [data.data])
    if count := operator.length_hint(data):
        facts[f"the number of items in {name}"] = str(count)
    first_items = itertools.islice(_preview(data), _MOST_ITEMS)
    return facts | _field_facts(name, first_items)


def _preview(data: Any) -> Iterable[object]:
    """The items, as far as they can be read without using them up or running the user's code."""
    if isinstance(data, list | tuple | range | np.ndarray | jax.Array):
        return data
    if not is_plain(data) or type(data) is map:
        return ()
    if type(data) is zip:
        iterators = data.__reduce__()[1]  # the arguments that would rebuild this zip
        return zip(*map(_preview, iterators), strict=False)
    if type(data) is itertools.repeat:
        # Only the garbage collector can show its item without counting off a repetition.
        item = gc.get_referents(data)[-1]
        return [item]
    try:
        return copy.copy(data)
    except TypeError:  # a generator cannot be copied
        return ()


def _field_facts(name: str, items: Iterable[object]) -> Facts:
    """A fingerprint for each field, so that small labels are not lost among large inputs."""
    columns: dict[int, list[object]] = {}
    previous = None
    for item in items:
        if item is not previous:  # an item that is repeated, as in [(x, y)] * 500, is read once
            for number, field in enumerate(fields(item), 1):
                columns.setdefault(number, []).append(field)
        previous = item
    return {f"part {number} of {name}": fingerprint(column) for number, column in columns.items()}


def fingerprint(values: list[object]) -> Fingerprint:
    """The fingerprint of all the numbers in these values. It depends on their order."""
    weights = _weights()
    weighted_sum = 0.0
    sum_of_squares = 0.0
    chunks = itertools.chain.from_iterable(map(_chunks, values))
    for number, chunk in enumerate(chunks):
        chunk_weight = weights[number % _CHUNK]
        weighted_sum += chunk_weight * (chunk @ weights[: len(chunk)])
        sum_of_squares += chunk @ chunk
    return float(weighted_sum), float(sum_of_squares)


def _chunks(value: Any) -> Iterator[np.ndarray]:
    """The numbers in a value, as finite floats. Text counts by its bytes."""
    if hasattr(value, "iloc"):  # a pandas frame or series
        value = value.to_numpy()
    if isinstance(value, np.ndarray) and not is_array(value):  # it holds text or objects
        value = value.ravel().tolist()
    if isinstance(value, list | tuple):
        for part in value[:_MOST_ITEMS]:
            yield from _chunks(part)
    elif isinstance(value, str):
        yield from _chunks(np.frombuffer(value.encode(errors="replace"), np.uint8))
    elif isinstance(value, int | float | np.number | np.bool_):
        yield _finite(np.array([value], float))
    elif is_array(value) and _is_real(value.dtype):
        if value.size > _MOST_NUMBERS:
            stride = math.ceil(value.size / _MOST_NUMBERS)
            value = value[::stride]
        numbers = np.asarray(value).reshape(-1)
        for part in slices(len(numbers), _CHUNK):
            yield _finite(numbers[part].astype(float))


def _is_real(dtype: np.dtype) -> bool:
    """False for random keys, whose type has no `kind`, and for complex and structured arrays."""
    return is_float(dtype) or getattr(dtype, "kind", None) in ("b", "i", "u")


def _finite(numbers: np.ndarray) -> np.ndarray:
    """Replace NaN and infinity with 0, in place."""
    numbers[~np.isfinite(numbers)] = 0
    return numbers


@cache
def _weights() -> np.ndarray:
    return np.random.RandomState(0).standard_normal(_CHUNK)  # NumPy never changes this stream


def is_close(first: Fingerprint, second: Fingerprint) -> bool:
    """Whether two fingerprints come from the same numbers, give or take rounding."""
    if first == second:  # they may be infinite, and then their difference is NaN
        return True
    first_sum, first_squares = first
    second_sum, second_squares = second
    scale = math.sqrt(max(first_squares, second_squares))
    return abs(first_sum - second_sum) <= _TOLERANCE * scale
