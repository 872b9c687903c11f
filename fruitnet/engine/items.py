"""One item of a loop's data, as a step sees it: with its arrays, lists and tables as JAX arrays."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import jax
import numpy as np

from .._util.arrays import asarray, refuse_masked, to_device
from .._util.fields import fields, map_fields
from .tripwire import Tripwire

PYTHON_NUMBERS = (int, float)  # these stay as they are, and compiled code imitates them
LARGEST_NUMBER = 2**24  # beyond it, a float32 cannot even hold every whole number

_SETTINGS = (str, bool, type(None))  # each value of these has a trace of its own
_NUMBERS = (np.ndarray, jax.Array, list, range, np.number, np.bool_)
_shape = lru_cache(256)(jax.ShapeDtypeStruct)  # making one takes longer than a small step


def as_array(field: Any) -> Any:
    """An array, table or list of numbers as an array. Anything else stays as it is."""
    if not isinstance(field, _NUMBERS) and not hasattr(field, "__array__"):
        return field
    refuse_masked(field)
    try:
        return asarray(field)
    except TypeError, ValueError:  # text, or rows of different lengths
        return field


def on_device(item: Any) -> Any:
    """The item that a step is given."""

    def convert(field: Any) -> Any:
        array = as_array(field)
        is_converted = array is not field or isinstance(field, jax.Array)
        return to_device(array) if is_converted else field

    return map_fields(convert, item)


class Example:
    """What all items that share a trace have in common: their fields' names, shapes and types.

    It is made from an item that has a `jax.ShapeDtypeStruct` in place of each array.
    """

    def __init__(self, outline: Any) -> None:
        self._outline = map_fields(_without_data, outline)
        parts = fields(outline)
        self.shapes = [part for part in parts if type(part) is jax.ShapeDtypeStruct]
        others = [part for part in parts if type(part) is not jax.ShapeDtypeStruct]
        self.problem = next(filter(None, map(_problem, others)), None)
        self.key = _key(outline)

    def filled(self, arrays: Sequence[Any]) -> Any:
        """An item like this one that holds `arrays`. The step must not touch its other data."""
        waiting = iter(arrays)

        def fill(part: Any) -> Any:
            if type(part) is jax.ShapeDtypeStruct:
                return next(waiting)
            return part

        return map_fields(fill, self._outline)


def describe(item: Any) -> tuple[Example, list[Any]]:
    """An item's example, and a copy of its arrays."""
    arrays = []

    def shape_of(field: Any) -> Any:
        if type(field) in PYTHON_NUMBERS and not abs(field) > LARGEST_NUMBER:
            arrays.append(asarray(field))
            return _shape((), arrays[-1].dtype, weak_type=True)
        array = as_array(field)
        if isinstance(array, jax.Array):
            array = to_device(array)
        elif array is field:
            return field
        arrays.append(array)
        return _shape(array.shape, array.dtype)

    return Example(map_fields(shape_of, item)), arrays


def _without_data(field: Any) -> Any:
    problem = None if type(field) is jax.ShapeDtypeStruct else _problem(field)
    return Tripwire(problem) if problem else field


def _problem(field: Any) -> str | None:
    """Why compiled code cannot take a field that is not an array."""
    if isinstance(field, _SETTINGS):
        return None
    if type(field) in PYTHON_NUMBERS:
        return "its data holds a Python number that is too large for 32 bits"
    if isinstance(field, list) and any(isinstance(row, list | np.ndarray) for row in field[:1]):
        fix = "pad sequences with collate=batch_sequence, and pass their lengths="
        return f"its data holds a list that is no array ({fix})"
    return f"its data holds a {type(field).__name__}, which is not an array of numbers"


def _key(outline: Any) -> Any:
    if type(outline) is jax.ShapeDtypeStruct:
        return outline.shape, outline.dtype, outline.weak_type
    if isinstance(outline, dict):
        return dict, tuple(outline), *map(_key, outline.values())
    if isinstance(outline, tuple):
        return type(outline), *map(_key, outline)
    return outline if isinstance(outline, _SETTINGS) else type(outline)
