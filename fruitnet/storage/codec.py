"""Objects as JSON with a table of arrays, and back.

Decoding builds only the classes and functions that fruitnet has registered. A name in a file is
looked up in those tables, and never imported or run.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import jax
import numpy as np

from .._util.arrays import is_array
from .._util.registry import ADAPTERS, CLASSES, PROVIDERS
from ..layers.base import Layer
from ..layers.builtin import FUNCTIONS, LAYERS
from ..layers.graph import attributes
from ..optimisers.rule import RULES, Rule, settings


class NeedsCode(ValueError):
    """The file holds a user's own layer or function, which only the user's code can supply."""


def _registered(name: str) -> type | None:
    return LAYERS.get(name) or RULES.get(name) or CLASSES.get(name)


def _get_state(thing: Any) -> Any:
    if type(thing) in ADAPTERS:
        return ADAPTERS[type(thing)][0](thing)
    if isinstance(thing, Rule):
        return settings(thing)
    state = thing.__getstate__()
    return attributes(thing) if isinstance(thing, Layer) and state is vars(thing) else state


def _set_state(thing: Any, state: Any) -> None:
    if type(thing) in ADAPTERS:
        ADAPTERS[type(thing)][1](thing, state)
    else:
        getattr(thing, "__setstate__", vars(thing).update)(state)


def encode(root: Any) -> tuple[Any, dict[str, np.ndarray]]:
    """`root` as JSON values, and the arrays they name. What is shared is written once."""
    arrays: dict[str, np.ndarray] = {}
    seen: dict[int, tuple[Any, str]] = {}  # holds on to each object, so that its id stays its own

    def visit(x: Any, path: str, in_layer: bool) -> Any:
        def inner(child: Any, key: Any) -> Any:
            return visit(child, f"{path}.{key}" if path else str(key), in_layer)

        if isinstance(x, np.generic) and not isinstance(x, np.str_):
            return {"scalar": inner(np.array(x), "value")}
        if isinstance(x, float) and not math.isfinite(x):
            return {"float": repr(x)}
        if isinstance(x, int | float | str | None):
            return x
        if isinstance(x, list | tuple):
            items = [inner(child, i) for i, child in enumerate(x)]
            return items if isinstance(x, list) else {"tuple": items}
        if isinstance(x, dict):
            if all(isinstance(key, str) for key in x):
                return {"dict": {key: inner(child, key) for key, child in x.items()}}
            return {"pairs": [[inner(k, "key"), inner(child, k)] for k, child in x.items()]}
        if name := next((name for name, f in FUNCTIONS.items() if f is x), None):
            return {"function": name}
        if type(x) is partial:
            return {"partial": inner([x.func, x.args, x.keywords], "partial")}
        if id(x) in seen:
            return {"same": seen[id(x)][1]}
        name = path or "root"
        name += f"#{len(seen)}" * (name in taken)
        taken.add(name)
        if type(x).__module__.startswith("sklearn."):
            with suppress(ValueError):
                _find(type(x).__name__, _registered, "class")  # which loads its adapter
        is_known = _registered(type(x).__name__) is type(x)
        if is_known or isinstance(x, Layer | np.ndarray | jax.Array):
            seen[id(x)] = x, name
        if isinstance(x, jax.Array) and jax.dtypes.issubdtype(x.dtype, jax.dtypes.prng_key):
            return {"key": inner(jax.random.key_data(x), "data"), "id": name}
        if is_array(x):
            arrays[name] = np.asarray(x, order="C")
            return {"array": "jax" if isinstance(x, jax.Array) else "numpy", "id": name}
        if isinstance(x, np.ndarray):
            cells = x.ravel().astype("i8") if x.dtype.kind in "Mm" else x.ravel()
            content = inner(cells.tolist(), "cells")
            return {"cells": content, "dtype": x.dtype.str, "shape": x.shape, "id": name}
        if is_known or isinstance(x, Layer):
            state = visit(_get_state(x), path, in_layer or isinstance(x, Layer))
            return {"class" if is_known else "custom": type(x).__name__, "id": name, "state": state}
        if in_layer:  # `loadmodel` takes such parts from the model it fills
            return {"code": getattr(x, "__name__", type(x).__name__)}
        raise TypeError(
            f"Cannot save a {type(x).__name__}{f' (at {path})' * bool(path)}. A file holds layers, "
            "fruitnet's estimators, arrays, and lists or dicts of them."
        )

    taken: set[str] = set()
    return visit(root, "", False), arrays


def decode(root: Any, arrays: dict[str, np.ndarray], as_state: bool = False) -> Any:
    """The reverse of `encode`. It does not copy `arrays`.

    With `as_state`, layers become dicts, and so need no code.
    """
    made: dict[str, Any] = {}

    def remember(node: dict[str, Any], value: Any) -> Any:
        return made.setdefault(node["id"], value)

    def visit(node: Any) -> Any:
        match node:
            case list():
                return [visit(item) for item in node]
            case {"tuple": items}:
                return tuple(visit(items))
            case {"dict": items}:
                return {key: visit(item) for key, item in items.items()}
            case {"pairs": pairs}:
                return dict(visit(pairs))
            case {"float": text}:
                return float(text)
            case {"scalar": array}:
                return visit(array)[()]
            case {"same": name}:
                return made[name]
            case {"array": kind, "id": name}:
                array = arrays[name]
                return remember(node, jax.device_put(array) if kind == "jax" else array)
            case {"key": data}:
                return remember(node, jax.random.wrap_key_data(visit(data)))
            case {"cells": cells, "dtype": dtype, "shape": shape}:
                array = np.fromiter(visit(cells), object).astype(dtype)
                return remember(node, array.reshape(shape))
            case {"function": name}:
                return _find(name, FUNCTIONS.get, "function")
            case {"partial": parts}:
                f, args, keywords = visit(parts)
                return f and partial(f, *args, **keywords)
            case {"class": name, "state": state} if not (as_state and name in LAYERS):
                cls = _find(name, _registered, "class")
                thing = remember(node, cls.__new__(cls))
                _set_state(thing, visit(state))
                return thing
            case {"custom": name} | {"code": name} if not as_state:
                raise NeedsCode(name)
            case {"state": state}:
                remember(node, {}).update(visit(state))
                return made[node["id"]]
            case {"code": _}:
                return None
            case dict():
                raise ValueError(f"unknown entry {sorted(node)}")
        return node

    return visit(root)


def _find(name: str, look_up: Callable[[str], Any], kind: str) -> Any:
    for provide in PROVIDERS:
        if look_up(name) is None:
            provide(name)
    if (found := look_up(name)) is None:
        raise ValueError(f"this version of fruitnet has no {kind} {name!r}")
    return found
