"""`state`: all that a model or an optimiser has learnt, as plain data."""

from copy import deepcopy
from typing import Any

import numpy as np

from .._util.arrays import is_array
from ..optimisers.state import State
from .optimisers import refuse_trained_rule, saved_optimiser
from .parts import is_saved_whole, is_setting, parts

_CODE = object()  # stands for a function, or anything else that only a program can make


def state(model: object) -> Any:
    """The arrays and settings of a model, in plain dicts and tuples, for `save` and `loadmodel`.

    It also takes an optimiser state from `setup`, and lists and dicts of both kinds.

    >>> list(fn.state(fn.Dense(2, 3, fn.relu)))
    ['weight', 'bias', 'bfloat16']
    """
    plain = _plain(model, ())
    if plain is _CODE:
        raise TypeError(
            f"A {type(model).__name__} has no state that fruitnet can take. Pass a model, or an "
            "optimiser state from setup(rule, model)."
        )
    return plain


def _plain(thing: object, parent_ids: tuple[int, ...]) -> object:
    """`thing` as plain data, or `_CODE`. `parent_ids` are the objects that it lies within."""
    if isinstance(thing, State):
        return saved_optimiser(thing)
    refuse_trained_rule(thing)
    if is_setting(thing) or is_saved_whole(thing) or isinstance(thing, np.ndarray):
        return deepcopy(thing)
    if is_array(thing):
        return thing  # a JAX array cannot change, so it needs no copy
    inside = parts(thing)
    if inside is None or id(thing) in parent_ids:
        return _CODE
    plain = {key: _plain(part, (*parent_ids, id(thing))) for key, part in inside.items()}
    if isinstance(thing, list | tuple):  # None holds the position of a part that is code
        return tuple(None if part is _CODE else part for part in plain.values())
    return {key: part for key, part in plain.items() if part is not _CODE}
