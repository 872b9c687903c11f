"""Reading training data in blocks of batches, so that compiled code can take many steps at once.

A block holds a few megabytes, so memory stays flat however large or long the data is.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import GeneratorType
from typing import Any

import jax
import numpy as np

from ..arrays import aligned, asarray, device_type, firm, numeric
from ..batching import DataLoader, LoaderPass, batch, fields, map_fields, select
from ..layers.graph import is_array

MOST_STEPS, MOST_BYTES = 4096, 8 << 20

_CONTAINERS: tuple[Any, ...] = ([], (), range(0), {}.values())
_PLAIN_ITERATORS = (*(type(iter(c)) for c in _CONTAINERS), itertools.repeat)


@dataclass
class Block:
    """`count` consecutive items of the data."""

    count: int
    item: Callable[[int], Any]
    stack: Any = None  # the items as arrays, if they can be, padded to `capacity` rows
    capacity: int = MOST_STEPS
    repeats: bool = False  # all items are the same one, and `stack` is just that
    rows: np.ndarray | None = None  # for a DataLoader, each item's rows in the data set
    first: int = 0  # the position of its first item in the data


def on_device(item: Any) -> Any:
    """An item with its arrays, lists and tables as JAX arrays, as compiled code would see them."""

    def convert(field: Any) -> Any:
        try:
            return firm(field) if isinstance(field, list) or np.ndim(field) else field
        except (TypeError, ValueError):
            return field

    return map_fields(convert, item)


def feed(data: Any, read_ahead: bool, passes: int = 1) -> "Feed":
    """One pass over `data`, or several in a row over a list."""
    iterator = iter(data)
    loader = iterator.loader if type(iterator) is LoaderPass else None
    if loader and loader.collate in (None, True) and all(map(is_array, fields(loader.data))):
        return LoaderFeed(iterator)
    if not (read_ahead and is_plain(iterator)):
        return OneByOne(itertools.chain(iterator, *[data] * (passes - 1)))
    repeats = type(data) is itertools.repeat
    if isinstance(data, list | tuple):
        repeats = all(item is data[0] for item in data)
        iterator = itertools.chain.from_iterable(itertools.repeat(data, passes))
    return Feed(iterator, repeats)


def is_plain(iterator: Any) -> bool:
    """Whether reading ahead is harmless, because the iterator runs none of the user's code."""
    if type(iterator) is zip:
        return all(map(is_plain, iterator.__reduce__()[1]))
    if type(iterator) is LoaderPass:
        plain = (np.ndarray, list, range)
        stored = all(isinstance(field, plain) for field in fields(iterator.loader.data))
        return stored and not callable(iterator.loader.collate)
    if type(iterator) is GeneratorType:  # as JAX and pandas iterate over their own arrays
        module = iterator.gi_frame.f_globals.get("__name__", "") if iterator.gi_frame else ""
        return module.startswith(("jax.", "pandas.core.arrays."))
    if type(iterator) in (type(iter(np.empty(0))), map):  # over an array, or a pandas Series
        source, *rest = iterator.__reduce__()[1]
        over_array = isinstance(getattr(source, "__self__", source), np.ndarray | tuple)
        return over_array and all(map(is_plain, rest))
    return type(iterator) in _PLAIN_ITERATORS


def _capacity(item: Any) -> int:
    size = sum(np.size(field) for field in fields(item))
    return int(np.clip(MOST_BYTES // max(4 * size, 1), 1, MOST_STEPS))


def _padded(stack: np.ndarray, capacity: int) -> np.ndarray:
    """Every block of a shape has the same number of rows, so that one compilation serves all."""
    padded = aligned((capacity, *stack.shape[1:]), device_type(stack))
    padded[: len(stack)] = stack
    return padded


class Feed:
    """Blocks from an iterator that may be read ahead."""

    def __init__(self, iterator: Iterator[Any], repeats: bool = False) -> None:
        self.iterator, self.repeats = iterator, repeats
        self.waiting: list[Any] = []
        self.is_ragged = False
        self.taken = 0
        self.uploaded: Any = None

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
            block = self._repeated(most) if self.repeats else self._stacked(most)
        except (TypeError, ValueError):  # not arrays of numbers
            block = Block(1, self._peek(1).__getitem__)
        del self.waiting[: block.count]
        return block

    def _peek(self, count: int) -> list[Any]:
        self.waiting += itertools.islice(self.iterator, max(0, count - len(self.waiting)))
        return self.waiting[:count]

    def _repeated(self, most: int) -> Block:
        if self.uploaded is None:
            self.uploaded = map_fields(lambda field: firm(asarray(field)), self.waiting[0])
        items = self._peek(min(most, MOST_STEPS))
        return Block(len(items), items.__getitem__, self.uploaded, repeats=True)

    def _stacked(self, most: int) -> Block:
        capacity = _capacity(self.waiting[0])
        items = self._peek(min(most, capacity))
        if self.is_ragged:
            shapes = map_fields(np.shape, items[0])
            items = list(itertools.takewhile(lambda i: map_fields(np.shape, i) == shapes, items))
        try:
            stacks = batch(items)
        except ValueError:
            if self.is_ragged:
                raise
            self.is_ragged = True
            return self._stacked(most)
        stacks = map_fields(lambda stack: _padded(numeric(stack), capacity), stacks)
        return Block(len(items), items.__getitem__, jax.device_put(stacks), capacity)


class OneByOne(Feed):
    """Single items from any other iterator: its code may set globals, or read the model."""

    def _next(self, most: int) -> Block | None:
        items = list(itertools.islice(self.iterator, 1))
        return Block(1, items.__getitem__) if items else None


class LoaderFeed(Feed):
    """Blocks gathered straight from a `DataLoader`'s arrays."""

    iterator: LoaderPass

    def _next(self, most: int) -> Block | None:
        loader: DataLoader = self.iterator.loader
        left = self.iterator.rows
        if not len(left):
            return None
        size = min(max(loader.batchsize, 1), len(left))
        shape = (size,) if loader.batchsize > 0 else ()
        capacity = _capacity(
            map_fields(lambda a: np.broadcast_to(0, shape + a.shape[1:]), loader.data)
        )
        count = min(most, capacity, len(left) // size)
        rows, self.iterator.rows = left[: count * size].reshape(count, *shape), left[count * size :]

        def gather(array: np.ndarray) -> np.ndarray:
            if (
                jax.dtypes.canonicalize_dtype(array.dtype) != array.dtype
                or not array.flags.c_contiguous
            ):
                return _padded(array[rows], capacity)
            stack = aligned((capacity, *shape, *array.shape[1:]), array.dtype)
            array.take(rows, 0, stack[:count], "clip")  # "clip" writes in place, without a buffer
            return stack

        stacks = jax.device_put(map_fields(gather, loader.data))
        return Block(count, lambda i: select(loader.data, rows[i]), stacks, capacity, rows=rows)
