"""Reading a loop's data in blocks of items, so that compiled code can take many steps at once.

A block holds a few megabytes, so memory stays flat however large or long the data is.
"""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from types import GeneratorType
from typing import Any

import jax
import numpy as np

from .._util.arrays import aligned, device_type
from .._util.fields import fields, map_fields
from .devices import Devices
from .items import LARGEST_NUMBER, PYTHON_NUMBERS, Example, describe

MOST_STEPS = 1024  # in a block; beyond this, the cost of a call is already too small to measure
MOST_BYTES = 8 << 20  # in a block; it should fit the processor's last cache
_FEWEST_STACKED = 8  # items of one shape in a row; fewer go singly, which compiles less

_CONTAINERS: tuple[Any, ...] = ([], (), range(0), {}.values())
_PLAIN_ITERATORS = (*(type(iter(container)) for container in _CONTAINERS), itertools.repeat)


class RowBatches(Iterator[Any]):
    """Batches of the given `rows` of some arrays. A negative `batchsize` gives single samples."""

    def __init__(self, data: Any, rows: np.ndarray, batchsize: int) -> None:
        self.data = data
        self.rows = rows  # those still to come
        self.batchsize = batchsize

    def next_rows(self) -> Any:
        """The rows of the next batch."""
        return self.rows[0] if self.batchsize < 0 else self.rows[: self.batchsize]

    def __next__(self) -> Any:
        if not len(self.rows):
            raise StopIteration
        rows = self.next_rows()
        self.rows = self.rows[max(self.batchsize, 1) :]
        return map_fields(itemgetter(rows), self.data)


@dataclass
class Block:
    """`count` items in a row. Each array has a row for each, and then spare ones to `capacity`."""

    count: int
    arrays: list[Any]
    capacity: int
    repeats: bool = False  # all the items are the same, and `arrays` holds just that one


def is_plain(iterator: Any) -> bool:
    """Whether reading ahead is harmless, because the iterator runs none of the user's code."""
    if type(iterator) is zip:
        return all(map(is_plain, iterator.__reduce__()[1]))
    if type(iterator) is GeneratorType:  # as JAX and pandas iterate over their own arrays
        module = iterator.gi_frame.f_globals.get("__name__", "") if iterator.gi_frame else ""
        return module.startswith(("jax.", "pandas.core.arrays."))
    if type(iterator) in (type(iter(np.empty(0))), map):  # over an array, or a pandas Series
        source, *rest = iterator.__reduce__()[1]
        over_array = isinstance(getattr(source, "__self__", source), np.ndarray | tuple)
        return over_array and all(map(is_plain, rest))
    return type(iterator) in (*_PLAIN_ITERATORS, RowBatches)


def _lists_under(iterator: Any) -> list[Any]:
    """The lists that an iterator reads."""
    if type(iterator) is zip:
        return [found for part in iterator.__reduce__()[1] for found in _lists_under(part)]
    return list(iterator.__reduce__()[1]) if type(iterator) is _PLAIN_ITERATORS[0] else []


def feed(data: Iterable[Any], devices: Devices | None, passes: int = 1) -> Feed:
    """One pass over `data`, or several in a row over a list."""
    iterator = iter(data)
    if type(iterator) is RowBatches and all(map(_keeps_its_kind, fields(iterator.data))):
        return RowFeed(iterator, devices)
    made = Feed(iterator, devices)
    if isinstance(data, list | tuple):
        made.repeats = all(item is data[0] for item in data)
        made.iterator = itertools.chain.from_iterable(itertools.repeat(data, passes))
    return made


def _keeps_its_kind(array: Any) -> bool:
    """False for integers that JAX cannot hold, of which some batches would become floats."""
    return isinstance(array, jax.Array) or device_type(array).kind == array.dtype.kind


class Feed:
    """The items of an iterator, singly or in blocks. One that runs the user's code is never read
    ahead, since that code may set globals or look at the model."""

    def __init__(self, iterator: Any, devices: Devices | None) -> None:
        self.iterator = iterator
        self.devices = devices
        self.may_read_ahead = is_plain(iterator)
        self.lists = _lists_under(iterator)
        self.repeats = type(iterator) is itertools.repeat
        self.taken = 0
        self.last_rows: Any = None  # where in the data set the last single item came from
        self._waiting: list[Any] = []
        self._is_ragged = False
        self._first: tuple[Example, list[Any]] | None = None  # the next item, described
        self._repeated: list[Any] | None = None  # its arrays as compiled code takes them

    def forget_copies(self) -> None:
        """The user's code has run, and may have changed the data."""
        self._first = self._repeated = None

    def _peek(self, count: int) -> list[Any]:
        missing = max(count - len(self._waiting), 0)
        self._waiting += itertools.islice(self.iterator, missing)
        return self._waiting

    def has_more(self) -> bool:
        return bool(self._peek(1))

    def take(self) -> Any:
        """The next item."""
        item = self._peek(1)[0]
        self.skip(1)
        return item

    def skip(self, count: int) -> None:
        """Go past some items."""
        peeked = min(count, len(self._waiting))
        del self._waiting[:peeked]
        self.taken += peeked + sum(1 for _ in itertools.islice(self.iterator, count - peeked))
        if not self.repeats:
            self.forget_copies()

    def example(self) -> Example:
        """What the next item is like."""
        self._first = self._first or describe(self._peek(1)[0])
        return self._first[0]

    def block(self, most: int) -> Block:
        """Up to `most` of the next items, all like `example()`. They are not yet taken."""
        example = self.example()
        if not self.may_read_ahead:
            return self._same_item(1, 1)
        if self.repeats:
            most = min(most, MOST_STEPS)
            return self._same_item(min(most, len(self._peek(most))), MOST_STEPS)
        capacity = _capacity(example)
        items = self._peek(min(most, capacity))[: min(most, capacity)]
        columns = None if self._is_ragged else _columns(items)
        if columns is None:
            alike = list(
                itertools.takewhile(lambda d: d[0].key == example.key, map(describe, items))
            )
            self._is_ragged |= len(alike) < len(items)
            if self._is_ragged and len(alike) < _FEWEST_STACKED:
                return self._same_item(1, 1)
            items = items[: len(alike)]
            columns = [np.array(column) for column in zip(*(d[1] for d in alike), strict=True)]
        arrays = [self._sent(_padded(column, capacity), 1) for column in columns]
        return Block(len(items), arrays, capacity)

    def prepare_next(self, block: Block, most: int) -> None:
        """A chance to make the block after this one, while the device is busy."""

    def _same_item(self, count: int, capacity: int) -> Block:
        if self._repeated is None:
            self._repeated = [self._sent(array, 0) for array in self._first[1]]  # type: ignore[index]
        return Block(count, self._repeated, capacity, repeats=True)

    def _sent(self, array: Any, axis: int) -> Any:
        """The array on the device or devices. Its samples lie along `axis`."""
        if self.devices is None:
            # On the CPU, compiled code reads NumPy's memory as it is, which is quicker.
            return array if jax.default_backend() == "cpu" else jax.device_put(array)
        if array.ndim == axis:
            return self.devices.spread(array)
        return self.devices.split(lambda own: array.take(own, axis), array.shape[axis], axis)


def _capacity(example: Example) -> int:
    """Every block of a shape has the same number of rows, so that one compilation serves all."""
    size = sum(math.prod(shape.shape) for shape in example.shapes) * np.float32().itemsize
    return min(max(MOST_BYTES // max(size, 1), 1), MOST_STEPS)


def _padded(rows: np.ndarray, capacity: int) -> np.ndarray:
    padded = aligned((capacity, *rows.shape[1:]), device_type(rows))
    padded[: len(rows)] = rows
    return padded


def _columns(items: list[Any]) -> list[np.ndarray] | None:
    """The quick way to stack items' fields, if each holds one type of NumPy array or number."""
    first = items[0]
    if not _all_equal(map(type, items)):
        return None
    if isinstance(first, tuple):
        if not _all_equal(map(len, items)):
            return None
        parts = [_columns(list(map(itemgetter(i), items))) for i in range(len(first))]
        return None if None in parts else list(itertools.chain(*parts))  # type: ignore[arg-type]
    if type(first) is np.ndarray:
        column = _stacked(items)
    elif type(first) in PYTHON_NUMBERS or isinstance(first, np.number | np.bool_):
        column = np.array(items)
    else:
        return None
    if column is None or column.dtype.kind not in "biuf" or not _keeps_its_kind(column):
        return None
    if type(first) in PYTHON_NUMBERS and (abs(column) > LARGEST_NUMBER).any():
        return None
    return [column]


def _stacked(arrays: list[np.ndarray]) -> np.ndarray | None:
    first = arrays[0]
    if not all(_all_equal(map(attrgetter(name), arrays)) for name in ("dtype", "shape")):
        return None
    try:  # for small arrays this is five times as quick as NumPy's own stacking
        return np.frombuffer(b"".join(arrays), first.dtype).reshape(len(arrays), *first.shape)  # type: ignore[arg-type]
    except TypeError, ValueError:  # one of them has gaps in memory, or holds objects
        return np.array(arrays)


def _all_equal(values: Iterable[Any]) -> bool:
    values = list(values)
    return values.count(values[0]) == len(values)


class RowFeed(Feed):
    """Blocks gathered straight from a data set's arrays, which may be mapped from a file."""

    iterator: RowBatches

    def __init__(self, iterator: RowBatches, devices: Devices | None) -> None:
        super().__init__(iterator, devices)
        self._examples: dict[tuple[int, ...], Example] = {}
        self._prepared: tuple[int, int, Block] | None = None  # its position, and its limit

    def forget_copies(self) -> None:
        self._prepared = None

    def has_more(self) -> bool:
        return bool(len(self.iterator.rows))

    def take(self) -> Any:
        self.last_rows = self.iterator.next_rows()
        self.taken += 1
        return next(self.iterator)

    def skip(self, count: int) -> None:
        size = max(self.iterator.batchsize, 1)
        count = min(count, math.ceil(len(self.iterator.rows) / size))
        self.iterator.rows = self.iterator.rows[count * size :]
        self.taken += count

    def example(self) -> Example:
        return self._example_for(self.iterator.next_rows().shape)

    def _example_for(self, samples: tuple[int, ...]) -> Example:
        def shape_of(array: Any) -> jax.ShapeDtypeStruct:
            dtype = jax.dtypes.canonicalize_dtype(array.dtype)
            return jax.ShapeDtypeStruct(samples + array.shape[1:], dtype)

        if samples not in self._examples:
            self._examples[samples] = Example(map_fields(shape_of, self.iterator.data))
        return self._examples[samples]

    def block(self, most: int) -> Block:
        prepared, self._prepared = self._prepared, None
        if prepared and prepared[:2] == (self.taken, most):
            return prepared[2]
        return self._gather(self.iterator.rows, most)

    def prepare_next(self, block: Block, most: int) -> None:
        rows = self.iterator.rows[block.count * max(self.iterator.batchsize, 1) :]
        left = most - block.count
        if len(rows) and left and not self._prepared:
            self._prepared = self.taken + block.count, left, self._gather(rows, left)

    def _gather(self, waiting: np.ndarray, most: int) -> Block:
        batchsize = self.iterator.batchsize
        size = min(max(batchsize, 1), len(waiting))
        samples = (size,) if batchsize > 0 else ()
        is_last_and_short = size < batchsize
        capacity = 1 if is_last_and_short else _capacity(self._example_for(samples))
        count = min(most, capacity, len(waiting) // size)
        rows = waiting[: count * size].reshape(count, *samples)

        def gathered(array: Any) -> Any:
            if self.devices and samples:  # each device reads only its share
                return self.devices.split(lambda own: _take(array, rows[:, own], capacity), size, 1)
            return self._sent(_take(array, rows, capacity), array.ndim + len(samples))

        return Block(count, list(map(gathered, fields(self.iterator.data))), capacity)


def _take(array: Any, rows: np.ndarray, capacity: int) -> Any:
    """`array[rows]`, padded. Bytes stay bytes, and data that is on a GPU stays there."""
    if isinstance(array, jax.Array):
        return array.take(np.resize(rows, (capacity, *rows.shape[1:])), 0, mode="clip")
    if jax.dtypes.canonicalize_dtype(array.dtype) != array.dtype or not array.flags.c_contiguous:
        return _padded(array[rows], capacity)
    stack = aligned((capacity, *rows.shape[1:], *array.shape[1:]), array.dtype)
    array.take(rows, 0, stack[: len(rows)], "clip")  # "clip" writes in place, without a buffer
    return stack
