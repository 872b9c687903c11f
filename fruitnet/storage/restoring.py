"""Copying what was saved into a model, or an optimiser state, that the user's own code built."""

import os
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .._util.arrays import is_array, is_float
from .._util.fields import tuple_like
from .._util.registry import entry_of
from ..layers.base import Layer
from ..layers.containers import Named
from ..layers.graph import Route
from ..layers.inspection import unwrap
from ..optimisers.state import State
from .files import read
from .optimisers import check_fits, restore_optimiser, saved_optimiser
from .parts import is_saved_whole, is_setting, parts

_ABSENT: Any = object()


def loadmodel(model: Any, source: Any) -> Any:
    """Copy all that a saved file, a `state` or another model holds into `model`, and return it.

    That is every array, and every number, flag and other setting. Functions, such as activations,
    are neither copied nor compared. From another model, built-in layers take only arrays, as in
    Flux, so that a copy can stay in test mode. A bias that the source lacks becomes zero.

    `model` may also be an optimiser state from `setup`, or a list or dict of both kinds. If the
    structure or a shape differs, nothing is changed.

    >>> fn.loadmodel(fn.Dense(2, 1), fn.state(fn.Dense([[1, 2]]))).weight.tolist()
    [[1.0, 2.0]]
    """
    if isinstance(model, str | os.PathLike):
        raise TypeError("The model comes first, then the path: loadmodel(model, path).")
    if isinstance(source, str | os.PathLike):
        source = read(source, "model", as_state=True)
    plan_loading(model, source).carry_out()
    return model


def plan_loading(model: Any, source: Any) -> Plan:
    """Check that the source fits the model, and change nothing yet."""
    root = unwrap(model)
    plan = Plan()
    has_parts = isinstance(root, State) or parts(root) is not None
    if not has_parts or plan.merged(root, unwrap(source), ()) is not root:
        raise TypeError(
            f"loadmodel cannot fill this {type(root).__name__} in place. It takes a Layer, a list "
            "or dict, or an optimiser state from setup(rule, model). For anything else, use load."
        )
    return plan


class Plan:
    """The assignments that make `ours` equal to `theirs`, found by walking the two in step."""

    def __init__(self) -> None:
        self._assignments: list[Callable[[], object]] = []
        self._visited: dict[tuple[int, int], Any] = {}
        self._parameters: dict[int, tuple[Any, Any]] = {}  # the source's value, and our copy

    def carry_out(self) -> None:
        for assign in self._assignments:
            assign()

    def _later(self, assign: Callable[..., object], *arguments: Any) -> None:
        self._assignments.append(partial(assign, *arguments))

    def merged(self, ours: Any, theirs: Any, route: Route, is_buffer: bool = False) -> Any:
        """What should stand in the place of `ours`. That is `ours`, if it can change in place."""
        if isinstance(ours, State):
            return self._optimiser(ours, theirs, route)
        if is_array(ours):
            return self._array(ours, theirs, route, is_buffer)
        if is_array(theirs):
            return _array_for_setting(ours, theirs, route)
        is_replaceable = ours is _ABSENT or is_setting(ours) or is_saved_whole(ours)
        if is_replaceable and (is_setting(theirs) or is_saved_whole(theirs)):
            return self._setting(ours, theirs)
        if (id(ours), id(theirs)) in self._visited:
            return ours
        if not isinstance(ours, tuple) and parts(ours) is not None:
            self._visited[id(ours), id(theirs)] = theirs  # kept, so that its id stays its own
        return self._by_parts(ours, theirs, route, is_buffer)

    def _optimiser(self, ours: State, theirs: Any, route: Route) -> State:
        saved = saved_optimiser(theirs) if isinstance(theirs, State) else theirs
        try:
            check_fits(ours, saved)
        except ValueError as error:
            raise Mismatch(route, str(error)) from None
        self._later(restore_optimiser, ours, saved)
        return ours

    def _array(self, ours: Any, theirs: Any, route: Route, is_buffer: bool) -> Any:
        if _is_bias(route) and (theirs is None or theirs is False or theirs is _ABSENT):
            theirs = np.zeros(ours.shape)
        if not is_array(theirs) or theirs.shape != ours.shape:
            found = f"shape {theirs.shape}" if is_array(theirs) else "none"
            raise Mismatch(
                route, f"the model has an array of shape {ours.shape}, the source {found}"
            )
        if is_buffer or not is_float(ours.dtype):  # only parameters can be tied
            return _copy_like(ours, theirs)
        if id(ours) not in self._parameters:
            self._parameters[id(ours)] = theirs, _copy_like(ours, theirs)
        first, copy = self._parameters[id(ours)]
        if first is not theirs and not np.array_equal(first, theirs, equal_nan=True):
            raise Mismatch(route, "the model's weights are tied, but the source's values differ")
        return copy

    def _setting(self, ours: Any, theirs: Any) -> Any:
        theirs = deepcopy(theirs)
        if isinstance(ours, list) and isinstance(theirs, list | tuple):
            self._later(ours.__setitem__, slice(None), theirs)
            return ours
        if isinstance(ours, dict) and isinstance(theirs, dict):
            self._later(ours.clear)
            self._later(dict.update, ours, theirs)
            return ours
        if isinstance(ours, tuple) and isinstance(theirs, list | tuple):
            return tuple_like(ours, theirs)
        return theirs

    def _by_parts(self, ours: Any, theirs: Any, route: Route, is_buffer: bool) -> Any:
        mine = parts(ours) or {}
        others = parts(theirs) or {}
        if isinstance(theirs, Layer) and entry_of(type(theirs)):
            others = {key: part for key, part in others.items() if not is_setting(part)}
        is_sequence = isinstance(ours, list | tuple)
        if is_sequence and len(mine) != len(others):
            if _holds_arrays(ours) or _holds_arrays(theirs):
                raise Mismatch(route, f"the model has {len(mine)} parts, the source {len(others)}")
            return ours
        may_gain_keys = parts(ours) is not None and not isinstance(ours, list | tuple | Named)
        changes = {}
        for key in mine | others:
            old = mine.get(key, _ABSENT)
            in_buffer = key in ours.buffers if isinstance(ours, Layer) else is_buffer
            new = self.merged(old, others.get(key, _ABSENT), (*route, key), in_buffer)
            if new is not old and (key in mine or may_gain_keys):
                changes[key] = new
        if isinstance(ours, tuple):
            return tuple_like(ours, (mine | changes).values()) if changes else ours
        for key, value in changes.items():
            self._later(_assign, ours, key, value)
        return ours


class Mismatch(ValueError):
    """The source does not fit the model."""

    def __init__(self, route: Route, problem: str) -> None:
        self.difference = f"At {'.'.join(map(str, route)) or 'the top'}, {problem}."
        super().__init__(f"{self.difference} Build it just as the source was built.")


def _array_for_setting(ours: Any, theirs: Any, route: Route) -> Any:
    """A layer may start with a plain number, and put an array in its place as it learns."""
    if type(ours) in (int, float):
        return _copy_like(theirs, theirs)
    if _is_bias(route) and (ours is None or ours is _ABSENT) and not np.any(theirs):
        return ours
    raise Mismatch(route, "the source has an array and the model has none")


def _is_bias(route: Route) -> bool:
    return route[-1:] == ("bias",)


def _holds_arrays(thing: Any, parents: tuple[int, ...] = ()) -> bool:
    if is_array(thing) or id(thing) in parents:
        return is_array(thing)
    inside = (parts(thing) or {}).values()
    return any(_holds_arrays(part, (*parents, id(thing))) for part in inside)


def _copy_like(old: Any, value: Any) -> Any:
    """A new array, so that what the source ties need not be tied in the model."""
    if isinstance(old, np.ndarray):
        return np.array(value, old.dtype)
    if jax.dtypes.issubdtype(old.dtype, jax.dtypes.prng_key):
        return value
    return jnp.array(value, old.dtype)


def _assign(holder: Any, key: Any, value: Any) -> None:
    if isinstance(holder, Layer):
        vars(holder)[key] = value
    elif isinstance(holder, list | dict):
        holder[key] = value
    else:
        object.__setattr__(holder, key, value)  # which a frozen dataclass allows too
