"""Objects from the JSON values and arrays that `encoding` made.

A file may be damaged or hostile. A name in it is looked up in the registry, and never imported or
run. A size in it is believed only as far as the file holds the data.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import numpy as np

from .._util.registry import Entry, entry_named
from ..layers.base import Layer

# NumPy pads all the cells of a text array to one width. A small file could state a huge width, so
# an array's memory is limited by the room that it takes in the file. The numbers are rough.
_MOST_PADDING = 1000  # bytes of memory for each character that the array takes in the file
_CHARACTERS_AN_ARRAY = 64  # for its name, type and shape
_CHARACTERS_A_CELL = 3  # for two quotes and a comma
_BYTES_A_CHARACTER = np.dtype("U1").itemsize


class NeedsCode(ValueError):
    """The file holds a user's own layer or function, which only the user's code can supply."""


class Code:
    """A placeholder for a user's function, or for anything else that a file can only name."""


def decode(root: object, arrays: dict[str, np.ndarray], as_state: bool = False) -> Any:
    """The reverse of `encode`. It does not copy `arrays`.

    With `as_state`, layers and the user's own objects become dicts, and so need no code.
    """
    return _Decoder(arrays, as_state).visit(root)


def check_cells(cells: Sequence[object], dtype: np.dtype) -> None:
    """Refuse an array of text that would take far more memory than its cells do."""
    if dtype.kind not in "OUMm":
        raise ValueError(f"a file cannot hold an array of type {dtype}")
    text = sum(len(cell) for cell in cells if isinstance(cell, str))
    characters = _CHARACTERS_AN_ARRAY + _CHARACTERS_A_CELL * len(cells) + text
    memory = dtype.itemsize * max(len(cells), 1)
    if memory > _MOST_PADDING * characters:
        raise ValueError(f"an array of type {dtype} is nearly all padding; it needs dtype=object")


class _Decoder:
    def __init__(self, arrays: dict[str, np.ndarray], as_state: bool) -> None:
        self._arrays = dict(arrays)
        self._as_state = as_state
        self._made: dict[str, object] = {}  # by id, for the later entries that refer to them

    def visit(self, node: object) -> Any:
        """The value that a JSON node stands for. Each case undoes one of the encoder's."""
        match node:
            case list():
                return [self.visit(item) for item in node]
            case {"tuple": list(items)}:
                return tuple(self.visit(items))
            case {"set": list(items)}:
                return set(self.visit(items))
            case {"dict": dict(items)}:
                return {key: self.visit(item) for key, item in items.items()}
            case {"pairs": list(pairs)}:
                return dict(self.visit(pairs))
            case {"float": text}:
                return float(text)
            case {"scalar": array}:
                return self.visit(array)[()]  # NumPy's way from an array of no axes to a scalar
            case {"same": name}:
                return self._made[name]
            case {"array": library, "id": name}:
                array = self._arrays.pop(name)
                if library == "jax":
                    return self._remember(name, jax.device_put(array))
                return self._remember(name, array)
            case {"key": data, "id": name}:
                return self._remember(name, jax.random.wrap_key_data(self.visit(data)))
            case {"cells": list(cells), "dtype": str(dtype), "shape": shape, "id": name}:
                flat = self._cells(cells, np.dtype(dtype))
                return self._remember(name, flat.reshape(shape))
            case {"function": name}:
                return _find(name, "function").thing
            case {"partial": parts}:
                function, args, keywords = self.visit(parts)
                if isinstance(function, Code):
                    return function
                return partial(function, *args, **keywords)
            case {"class": cls, "id": name, "state": state}:
                return self._instance(_find(cls, "class"), name, state)
            case {"custom": own} | {"code": own} if not self._as_state:
                raise NeedsCode(own)
            case {"custom": _, "id": name, "state": state}:
                return self._as_dict(name, state)
            case {"code": _}:
                return Code()
            case dict():
                raise ValueError(f"unknown entry {sorted(node)}")
        return node

    def _remember[T](self, name: str, value: T) -> T:
        self._made[name] = value
        return value

    def _cells(self, cells: Sequence[object], dtype: np.dtype) -> np.ndarray:
        """An array of text, objects, dates or durations, none of which safetensors can hold."""
        check_cells(cells, dtype)
        if dtype.kind == "U":
            # Given a width of 0, NumPy would choose its own, which has not been checked.
            width = max(dtype.itemsize // _BYTES_A_CHARACTER, 1)
            dtype = np.dtype(f"U{width}")
        values = np.fromiter(self.visit(cells), object)
        if dtype.kind in "Mm":  # dates and durations are saved as whole numbers
            return values.astype(np.int64).view(dtype.newbyteorder("="))
        return values.astype(dtype)

    def _instance(self, entry: Entry, name: str, state: object) -> object:
        cls = entry.thing
        if self._as_state and issubclass(cls, Layer):
            return self._as_dict(name, state)
        instance = cls.__new__(cls)
        self._remember(name, instance)  # before it is filled, since its parts may refer to it
        entry.restore(instance, self.visit(state))
        return instance

    def _as_dict(self, name: str, state: object) -> dict[str, object]:
        attributes: dict[str, object] = {}
        self._remember(name, attributes)  # before it is filled, since its parts may refer to it
        attributes.update(self.visit(state))
        return attributes


def _find(name: str, kind: str) -> Entry:
    """The registry's entry of this name, which must be of this kind: "class" or "function"."""
    entry = entry_named(name)
    if entry is not None:
        found_kind = "class" if isinstance(entry.thing, type) else "function"
        if found_kind == kind:
            return entry
    raise ValueError(f"this version of fruitnet has no {kind} {name!r}")
