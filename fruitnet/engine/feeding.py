"""Reading training data in blocks of batches, so that compiled code can take many steps at once.

A block holds a few megabytes, so memory stays flat however large or long the data is.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from types import GeneratorType
from typing import Any

import jax
import numpy as np

from .._util.arrays import aligned, asarray, device_type, firm, numeric
from ..functions.batching import LoaderPass, batch, fields, map_fields, select
from ..layers.graph import is_array
from ..training.devices import Devices

MOST_STEPS, MOST_BYTES = 1024, 8 << 20
_FEWEST_STACKED = 8  # items of one shape in a row; fewer go singly, which compiles less

_CONTAINERS: tuple[Any, ...] = ([], (), range(0), {}.values())
_PLAIN_ITERATORS = (*(type(iter(c)) for c in _CONTAINERS), itertools.repeat)


@dataclass
class Block:
    """`count` consecutive items of the data."""

    count: int
    item: Callable[[int], Any]
    stack: Any = None  # the items as arrays, if they can be, padded to `capacity` rows
    example: Any = None  # the shapes and types of one item
    capacity: int = MOST_STEPS
    repeats: bool = False  # all items are the same one, and `stack` is just that
    is_alone: bool = False  # the user's code runs before and after it, so it is traced afresh
    rows: np.ndarray | None = None  # for a DataLoader, each item's rows in the data set
    first: int = 0  # the position of its first item in the data


def on_device(item: Any) -> Any:
    """An item with its arrays, lists and tables as JAX arrays, as compiled code would see them."""

    def convert(part: Any) -> Any:
        try:
            return firm(part) if isinstance(part, list) or np.ndim(part) else part
        except (TypeError, ValueError):
            return part

    return map_fields(convert, item)


def feed(data: Any, devices: Devices | None, read_ahead: bool, passes: int = 1) -> "Feed":
    """One pass over `data`, or several in a row over a list."""
    iterator = iter(data)
    loader = iterator.loader if type(iterator) is LoaderPass else None
    if loader and loader.collate in (None, True) and all(map(is_array, fields(loader.data))):
        return LoaderFeed(iterator, devices)
    read_ahead = read_ahead and is_plain(iterator)
    repeats = type(data) is itertools.repeat
    if isinstance(data, list | tuple):
        repeats = all(item is data[0] for item in data)
        iterator = itertools.chain.from_iterable(itertools.repeat(data, passes))
    return Feed(iterator, devices, repeats, runs_user_code=not read_ahead)


def is_plain(iterator: Any) -> bool:
    """Whether reading ahead is harmless, because the iterator runs none of the user's code."""
    if type(iterator) is zip:
        return all(map(is_plain, iterator.__reduce__()[1]))
    if type(iterator) is LoaderPass:
        plain = (np.ndarray, jax.Array, list, range)
        stored = all(isinstance(part, plain) for part in fields(iterator.loader.data))
        return stored and not callable(iterator.loader.collate)
    if type(iterator) is GeneratorType:  # as JAX and pandas iterate over their own arrays
        module = iterator.gi_frame.f_globals.get("__name__", "") if iterator.gi_frame else ""
        return module.startswith(("jax.", "pandas.core.arrays."))
    if type(iterator) in (type(iter(np.empty(0))), map):  # over an array, or a pandas Series
        source, *rest = iterator.__reduce__()[1]
        over_array = isinstance(getattr(source, "__self__", source), np.ndarray | tuple)
        return over_array and all(map(is_plain, rest))
    return type(iterator) in _PLAIN_ITERATORS


def _capacity(numbers_per_item: int) -> int:
    return min(max(MOST_BYTES // max(4 * numbers_per_item, 1), 1), MOST_STEPS)


def _padded(stack: np.ndarray, capacity: int) -> np.ndarray:
    """Every block of a shape has the same number of rows, so that one compilation serves all."""
    padded = aligned((capacity, *stack.shape[1:]), device_type(stack))
    padded[: len(stack)] = stack
    return padded


def _sent(array: Any) -> Any:
    """On the CPU, compiled code reads NumPy's memory as it is, which is quicker than a transfer."""
    return array if jax.default_backend() == "cpu" else jax.device_put(array)


def _example(stack: Any, axis: int) -> Any:
    return jax.tree.map(lambda a: jax.ShapeDtypeStruct(a.shape[axis:], a.dtype), stack)


@dataclass
class Feed:
    """Blocks from an iterator. One that `runs_user_code` is never read ahead, since that code may
    set globals or read the model."""

    iterator: Any
    devices: Devices | None
    repeats: bool = False
    runs_user_code: bool = False
    waiting: list[Any] = field(default_factory=list)
    is_ragged: bool = False
    taken: int = 0
    uploaded: Any = None

    def forget(self) -> None:
        """Drop any copy of the data, because the user's code has run and may have changed it."""
        self.uploaded = None

    def take(self, most: int) -> Block | None:
        """The next block, of at most `most` items. None at the end."""
        if block := self._next(most):
            block.first, self.taken = self.taken, self.taken + block.count
        return block

    def _next(self, most: int) -> Block | None:
        if not self._peek(1):
            return None
        try:
            if self.runs_user_code:
                block = self._single()
            else:
                block = self._repeated(most) if self.repeats else self._stacked(most)
        except (TypeError, ValueError):  # not arrays of numbers
            block = Block(1, self._peek(1).__getitem__)
        del self.waiting[: block.count]
        return block

    def _peek(self, count: int) -> list[Any]:
        self.waiting += itertools.islice(self.iterator, max(0, count - len(self.waiting)))
        return self.waiting[:count]

    def _upload(self, arrays: Any, axis: int) -> tuple[Any, Any]:
        """The arrays on the device or devices, and one item's shapes. Samples lie on `axis`."""

        def place(a: Any) -> Any:
            if self.devices is None:
                return firm(a) if isinstance(a, jax.Array) else _sent(a)
            if a.ndim == axis:
                return self.devices.spread(a)
            return self.devices.split(lambda own: a.take(own, axis), a.shape[axis], axis)

        return map_fields(place, arrays), _example(arrays, axis)

    def _repeated(self, most: int) -> Block:
        self.uploaded = self.uploaded or self._upload(map_fields(asarray, self.waiting[0]), 0)
        items = self._peek(min(most, MOST_STEPS))
        stack, example = self.uploaded
        return Block(len(items), items.__getitem__, stack, example, repeats=True)

    def _single(self) -> Block:
        self.forget()
        return replace(self._repeated(1), capacity=1, is_alone=self.runs_user_code)

    def _stacked(self, most: int) -> Block:
        capacity = _capacity(sum(map(np.size, fields(self.waiting[0]))))
        items = self._peek(capacity)
        if self.is_ragged:
            shapes = map_fields(np.shape, items[0])
            items = list(itertools.takewhile(lambda i: map_fields(np.shape, i) == shapes, items))
            if len(items) < _FEWEST_STACKED:
                return self._single()
        try:
            stacks = batch(items := items[:most])
        except ValueError:
            if self.is_ragged:
                raise
            self.is_ragged = True
            return self._stacked(most)
        padded = map_fields(lambda a: _padded(numeric(a), capacity), stacks)
        return Block(len(items), items.__getitem__, *self._upload(padded, 1), capacity)


class LoaderFeed(Feed):
    """Blocks gathered straight from a `DataLoader`'s arrays, which may be mapped from a file."""

    iterator: LoaderPass

    def _next(self, most: int) -> Block | None:
        loader, left = self.iterator.loader, self.iterator.rows
        if not len(left):
            return None
        size = min(max(loader.batchsize, 1), len(left))
        shape = (size,) if loader.batchsize > 0 else ()
        capacity = _capacity(size * sum(math.prod(a.shape[1:]) for a in fields(loader.data)))
        capacity = 1 if size < loader.batchsize else capacity  # the last, smaller batch
        count = min(most, capacity, len(left) // size)
        rows, self.iterator.rows = left[: count * size].reshape(count, *shape), left[count * size :]

        def place(array: Any) -> Any:
            if self.devices and shape:
                return self.devices.split(
                    lambda own: _gather(array, rows[:, own], capacity), size, 1
                )
            stack = _gather(array, rows, capacity)
            return self.devices.spread(stack) if self.devices else _sent(stack)

        stack = map_fields(place, loader.data)
        example = jax.tree.map(
            lambda a: jax.ShapeDtypeStruct(shape + a.shape[1 + len(shape) :], a.dtype), stack
        )
        return Block(
            count, lambda i: select(loader.data, rows[i]), stack, example, capacity, rows=rows
        )


def _gather(array: Any, rows: np.ndarray, capacity: int) -> Any:
    """`array[rows]`, padded. Bytes stay bytes, and data that is on a GPU stays there."""
    if isinstance(array, jax.Array):
        return array.take(np.resize(rows, (capacity, *rows.shape[1:])), 0, mode="clip")
    if jax.dtypes.canonicalize_dtype(array.dtype) != array.dtype or not array.flags.c_contiguous:
        return _padded(array[rows], capacity)
    stack = aligned((capacity, *rows.shape[1:], *array.shape[1:]), array.dtype)
    array.take(rows, 0, stack[: len(rows)], "clip")  # "clip" writes in place, without a buffer
    return stack
