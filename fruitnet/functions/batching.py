"""Stacking samples into batches, and walking through a data set one batch at a time.

Data is an array or list with one sample per row, or a tuple or dict of those.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .._util.advice import advised
from .._util.arrays import known
from ..engine.randomness import generator

__all__ = ["DataLoader", "batch", "unbatch"]


def map_fields(f: Callable[..., Any], data: Any, *others: Any) -> Any:
    """Apply `f` to each field of nested tuples and dicts. Lists count as arrays."""
    if isinstance(data, dict):
        return {k: map_fields(f, v, *(o[k] for o in others)) for k, v in data.items()}
    if isinstance(data, tuple):
        return like(data, [map_fields(f, *parts) for parts in zip(data, *others, strict=True)])
    return f(data, *others)


def like(original: tuple, items: Iterable[Any]) -> tuple:
    """A tuple of the same kind as `original`, which may be a named one."""
    return getattr(type(original), "_make", tuple)(items)


def fields(data: Any) -> list[Any]:
    """The fields that `map_fields` visits, in order."""
    found: list[Any] = []
    map_fields(found.append, data)
    return found


def count_samples(data: Any) -> int:
    """How many samples `data` holds. Its fields must agree."""
    if isinstance(data, list) and len(data) == 2:
        first, second = (getattr(part, "shape", ()) for part in data)
        if first[:1] == second[:1] > (2,) and first != second and len(second) <= 2:
            raise TypeError("A list holds samples. Pass inputs and targets as a tuple: (x, y).")
    if not all(hasattr(field, "__len__") for field in fields(data)):
        raise TypeError("Data must be an array or a list, or a tuple or dict of those: (x, y).")
    counts = [len(field) for field in fields(data)]
    if len(set(counts)) != 1:
        raise ValueError(
            f"The parts of the data have {counts} samples. Each needs one row per sample; "
            "transpose any that keeps its samples in columns."
        )
    return counts[0]


def select(data: Any, rows: Any) -> Any:
    """The sample at a position, or the samples at an array of positions."""

    def pick(field: Any) -> Any:
        if isinstance(field, list | range) and np.ndim(rows):
            return [field[row] for row in rows]
        return getattr(field, "iloc", field)[rows]

    return map_fields(pick, data)


def batch(xs: Iterable[Any]) -> Any:
    """Stack samples on a new first axis. Tuples and dicts are stacked field by field.

    >>> fn.batch([[1, 2], [3, 4]])
    array([[1, 2],
           [3, 4]])
    """
    samples = list(xs)
    if not samples:
        raise ValueError("batch needs at least one sample.")
    first = samples[0]
    if isinstance(first, tuple | dict):
        if len(set(map(type, samples))) > 1 or len(set(map(len, samples))) > 1:
            raise ValueError("batch needs samples that all have the same fields.")
        if isinstance(first, tuple):
            return like(first, (batch(map(itemgetter(i), samples)) for i in range(len(first))))
        if any(sample.keys() != first.keys() for sample in samples):
            raise ValueError("batch needs samples that all have the same keys.")
        return {key: batch(map(itemgetter(key), samples)) for key in first}
    if known(first) is not first:
        return jnp.stack(samples)
    try:
        return np.array(samples)
    except ValueError:
        raise ValueError("batch needs samples of one shape. Pad or crop them first.") from None


def unbatch(x: Any) -> list[Any]:
    """The samples of a batch, as a list: the reverse of `batch`."""
    return [select(x, row) for row in range(count_samples(x))]


def _as_array(field: Any) -> Any:
    """Tables and lists become arrays. Ragged lists, and arrays on a GPU, stay as they are."""
    on_cpu = isinstance(field, jax.Array) and jax.default_backend() == "cpu"
    if not (on_cpu or isinstance(field, list | range) or hasattr(field, "iloc")):
        return field
    try:
        return np.asarray(field)
    except ValueError:
        return field


class DataLoader:
    """Batches of `data`, as often as you iterate over it, reshuffled each time if `shuffle`.

    The last batch may be smaller; `partial=False` drops it. A negative `batchsize` gives single
    samples with no batch axis. `collate=False` gives lists of samples, and a function replaces
    `batch`. `rng` is a NumPy generator or a seed, if shuffling should not follow `fn.seed`.

    >>> x, y = np.zeros((5, 2)), np.arange(5)
    >>> [labels.tolist() for _, labels in fn.DataLoader((x, y), batchsize=2)]
    [[0, 1], [2, 3], [4]]
    """

    @advised
    def __init__(
        self,
        data: Any,
        batchsize: int = 1,
        shuffle: bool = False,
        partial: bool = True,
        collate: bool | Callable[[list[Any]], Any] | None = None,
        rng: np.random.Generator | int | None = None,
    ) -> None:
        count = count_samples(data)
        self.data = map_fields(_as_array, data)
        if count == 0:
            raise ValueError("The data has no samples.")
        if not isinstance(batchsize, int | np.integer) or batchsize == 0:
            raise ValueError(
                "batchsize must be a whole number other than 0, and the data one argument: "
                "DataLoader((x, y), batchsize=32)."
            )
        if batchsize > count:
            warnings.warn(f"batchsize {batchsize} exceeds the {count} samples.", stacklevel=2)
        self.batchsize = min(int(batchsize), count)
        self.shuffle, self.partial, self.collate = shuffle, partial, collate
        self.rng = None if rng is None else np.random.default_rng(rng)

    def __len__(self) -> int:
        whole, rest = divmod(count_samples(self.data), max(self.batchsize, 1))
        return whole + bool(rest and self.partial)

    def __iter__(self) -> "LoaderPass":
        return LoaderPass(self)

    def __repr__(self) -> str:
        return f"DataLoader({len(self)} batches of {self.batchsize}, shuffle={self.shuffle})"


class LoaderPass(Iterator[Any]):
    """One pass through a `DataLoader`. `rows` holds the samples still to come, in order."""

    def __init__(self, loader: DataLoader) -> None:
        self.loader = loader
        count = count_samples(loader.data)
        rows = (loader.rng or generator).permutation(count) if loader.shuffle else np.arange(count)
        self.rows = rows[: len(loader) * max(loader.batchsize, 1)]

    def __next__(self) -> Any:
        data, size, collate = self.loader.data, self.loader.batchsize, self.loader.collate
        if not len(self.rows):
            raise StopIteration
        rows, self.rows = self.rows[: max(size, 1)], self.rows[max(size, 1) :]
        if size < 0:
            return select(data, rows[0])
        if collate in (None, True):
            return select(data, rows)
        samples = [select(data, row) for row in rows]
        return collate(samples) if callable(collate) else samples
