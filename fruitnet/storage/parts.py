"""How saving and loading look inside a model: which objects have parts, and what is a setting."""

from types import SimpleNamespace
from typing import Any

import jax
import numpy as np

from .._util.arrays import is_array
from .._util.registry import entry_of
from ..engine import kinds
from ..engine.context import needs_python
from ..engine.known import is_readable, module_of
from ..layers.base import Layer
from ..layers.graph import children

_SIMPLE = (bool, int, float, str, type(None))


def parts(thing: object) -> dict[Any, object] | None:
    """What a layer, a container or a user's own object holds, by key. None for anything else."""
    pairs = children(thing)
    if pairs is not None:
        return dict(pairs)
    if not is_own_object(thing):
        return None
    needs_python(f"it copies a {type(thing).__name__}")
    return instance_attributes(thing)


def instance_attributes(thing: object) -> dict[str, object]:
    """What an object holds in its `__dict__`, and in those of its slots that are set."""
    found = dict(getattr(thing, "__dict__", {}))
    for name in kinds.slots(type(thing)):
        if hasattr(thing, name):
            found[name] = getattr(thing, name)
    return found


def is_own_object(thing: object) -> bool:
    """Whether this is an instance of a user's class, such as a dataclass, but not a layer."""
    if isinstance(thing, Layer):
        return False
    module = module_of(type(thing))
    has_users_class = is_readable(module) and not module.startswith("fruitnet.")
    if not has_users_class and type(thing) is not SimpleNamespace:
        return False
    return kinds.kind_of(thing) is kinds.INSTANCE


def is_setting(thing: object) -> bool:
    """Whether this is data with no array of numbers in it, such as a rate, a flag or some names."""
    if type(thing) in _SIMPLE or isinstance(thing, np.generic):
        return True
    if isinstance(thing, np.ndarray):
        return not is_array(thing)
    if isinstance(thing, dict):
        return all(map(is_setting, thing.items()))
    if isinstance(thing, list | tuple | set):
        return all(map(is_setting, thing))
    return False


def is_saved_whole(thing: object) -> bool:
    """Whether this is an object that `load` builds and that is no layer, such as an estimator."""
    return entry_of(type(thing)) is not None and not isinstance(thing, Layer)


def is_random_key(thing: object) -> bool:
    """Whether this is an array of JAX's random keys, which NumPy cannot hold."""
    return isinstance(thing, jax.Array) and jax.dtypes.issubdtype(thing.dtype, jax.dtypes.prng_key)
