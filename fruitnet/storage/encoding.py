"""Objects as JSON values with a table of arrays. `decoding` is the reverse.

Whatever JSON lacks becomes an object whose key says what it is, as in `{"tuple": [1, 2]}`.
"""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import jax
import numpy as np

from .._util.arrays import is_array
from .._util.registry import entry_named, entry_of
from ..layers.base import Layer
from ..layers.graph import attributes
from ..optimisers.state import State
from .decoding import check_cells
from .optimisers import refuse_trained_rule, saved_optimiser
from .parts import is_own_object, is_random_key, is_saved_whole, parts

type Json = int | float | str | Sequence[Json] | Mapping[str, Json] | None


def encode(root: object) -> tuple[Json, dict[str, np.ndarray]]:
    """`root` as JSON values, and the arrays they name. What is shared is written once."""
    encoder = _Encoder()
    encoded = encoder.visit(root, "")
    return encoded, encoder.arrays


class _Encoder:
    """A walk through an object. A `path` says where something lies, as in `layers.0.weight`."""

    def __init__(self) -> None:
        self.arrays: dict[str, np.ndarray] = {}
        self._name_by_id: dict[int, str] = {}
        # Holding the objects keeps them alive, so that no other object can take over an id.
        self._by_name: dict[str, object] = {}
        self._owners: list[object] = []  # the objects that the walk is inside, outermost first

    def visit(self, x: object, path: str) -> Json:
        if isinstance(x, np.generic) and not isinstance(x, np.str_):
            return {"scalar": self._part(np.array(x), path, "value")}
        if isinstance(x, float) and not math.isfinite(x):
            return {"float": repr(x)}
        if x is None or isinstance(x, int | float | str):
            return x
        if isinstance(x, dict):
            return self._dict(x, path)
        if isinstance(x, list):
            return self._items(x, path)
        if isinstance(x, tuple):
            return {"tuple": self._items(x, path)}
        if isinstance(x, set):
            return {"set": self._items(x, path)}
        entry = entry_of(x)
        if entry is not None and not isinstance(x, type):
            return {"function": entry.name}
        if type(x) is partial:
            return {"partial": self._part([x.func, x.args, x.keywords], path, "partial")}
        if isinstance(x, State):
            return self.visit(saved_optimiser(x), path)
        if id(x) in self._name_by_id:
            return {"same": self._name_by_id[id(x)]}
        if isinstance(x, np.ndarray | jax.Array):
            return self._array(x, path)
        return self._object(x, path)

    def _part(self, part: object, path: str, key: object) -> Json:
        return self.visit(part, _joined(path, key))

    def _name(self, x: object, path: str) -> str:
        """A new name, by which later entries in the file can refer to `x`."""
        name = "root"
        if path:  # a key may hold characters that UTF-8 cannot, such as half of a surrogate pair
            name = path.encode("utf-8", "backslashreplace").decode()
        while name in self._by_name:
            name += f"#{len(self._by_name)}"
        self._by_name[name] = x
        self._name_by_id[id(x)] = name
        return name

    def _items(self, items: list | tuple | set, path: str) -> list[Json]:
        return [self._part(item, path, position) for position, item in enumerate(items)]

    def _dict(self, x: dict, path: str) -> Json:
        if all(isinstance(key, str) for key in x):
            return {"dict": {key: self._part(value, path, key) for key, value in x.items()}}
        pairs = []  # since a JSON object can have only text for its keys
        for key, value in x.items():
            pairs.append([self._part(key, path, "key"), self._part(value, path, key)])
        return {"pairs": pairs}

    def _array(self, x: np.ndarray | jax.Array, path: str) -> Json:
        name = self._name(x, path)
        if is_random_key(x):
            return {"key": self._part(jax.random.key_data(x), path, "data"), "id": name}
        if not is_array(x):
            values = x.astype(np.int64) if x.dtype.kind in "Mm" else x  # dates and durations
            cells = self._items(values.ravel().tolist(), _joined(path, "cells"))
            check_cells(cells, x.dtype)
            return {"cells": cells, "dtype": x.dtype.str, "shape": x.shape, "id": name}
        if np.ma.is_masked(x) or x.dtype.names or x.dtype.kind == "c":
            raise TypeError(
                f"Cannot save the masked, structured or complex array at {name}. Save its parts "
                "as plain arrays."
            )
        self.arrays[name] = np.asarray(x, x.dtype.newbyteorder("="), order="C")
        library = "jax" if isinstance(x, jax.Array) else "numpy"
        return {"array": library, "id": name}

    def _object(self, x: object, path: str) -> Json:
        cls = type(x)
        if cls.__module__.startswith("sklearn."):
            entry_named(cls.__name__)  # this registers the class, if fruitnet can save it
        is_outermost = not self._owners
        if is_outermost:
            refuse_trained_rule(x)
        if entry := entry_of(cls):
            return {"class": entry.name, **self._state(x, entry.state_of(x), path)}
        if isinstance(x, Layer):
            return {"custom": cls.__name__, **self._state(x, _state_of_own_layer(x), path)}

        # A model may hold a user's objects and functions, since `loadmodel` fills a model that has
        # them already. An estimator may not, since `load` must build all of it from the file.
        is_in_model = not all(is_saved_whole(owner) for owner in self._owners)
        if is_own_object(x) and (is_in_model or is_outermost):
            return {"custom": cls.__name__, **self._state(x, parts(x), path)}
        if is_in_model:
            return {"code": getattr(x, "__name__", cls.__name__)}
        where = f" (at {path})" if path else ""
        raise TypeError(
            f"Cannot save a {cls.__name__}{where}. A file holds layers, optimiser states, "
            "fruitnet's estimators, arrays, and lists or dicts of them."
        )

    def _state(self, owner: object, state: object, path: str) -> dict[str, Json]:
        name = self._name(owner, path)
        self._owners.append(owner)
        encoded = self.visit(state, path)
        self._owners.pop()
        return {"id": name, "state": encoded}


def _state_of_own_layer(layer: Layer) -> object:
    state = layer.__getstate__()  # the user's class may leave something out
    return attributes(layer) if state is vars(layer) else state


def _joined(path: str, key: object) -> str:
    return f"{path}.{key}" if path else str(key)
