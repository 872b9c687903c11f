"""Copying what was saved into a model, or an optimiser state, that the user's own code built."""

import os
from collections.abc import Callable, Hashable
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
from .optimisers import SavedOptimiser, check_fits, restore_optimiser, saved_optimiser
from .parts import is_random_key, is_saved_whole, is_setting, parts

type Array = np.ndarray | jax.Array

_ABSENT = object()  # stands for a part that only the other side has


def loadmodel[Model](model: Model, source: object) -> Model:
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


def plan_loading(model: object, source: object) -> Plan:
    """Check that the source fits the model, and change nothing yet."""
    root = unwrap(model)
    plan = Plan()
    if isinstance(root, State) or parts(root) is not None:
        filled = plan.merge(root, unwrap(source), route=())
        if filled is root:
            return plan
    raise TypeError(
        f"loadmodel cannot fill this {type(root).__name__} in place. It takes a Layer, a list "
        "or dict, or an optimiser state from setup(rule, model). For anything else, use load."
    )


class Plan:
    """The assignments that make a model equal to a source, found by walking the two in step.

    They are collected first and carried out later, so that a mismatch leaves the model untouched.
    In each method, `ours` is a part of the model and `theirs` is the same part of the source.
    """

    def __init__(self) -> None:
        self._assignments: list[Callable[[], object]] = []
        # The pairs of ids that the walk has met. Their part is kept, so that its id stays its own.
        self._visited: dict[tuple[int, int], object] = {}
        # By the id of our array: their array, and the copy of it that replaces ours.
        self._parameters: dict[int, tuple[Array, Array]] = {}

    def carry_out(self) -> None:
        for assign in self._assignments:
            assign()

    def _schedule(self, assign: Callable[..., object], *arguments: object) -> None:
        self._assignments.append(partial(assign, *arguments))

    def merge(self, ours: Any, theirs: Any, route: Route, is_buffer: bool = False) -> object:
        """What should replace `ours`. That is `ours` itself, if it can be changed in place."""
        if isinstance(ours, State):
            return self._merge_optimiser(ours, theirs, route)
        if is_array(ours):
            return self._merge_array(ours, theirs, route, is_buffer)
        if is_array(theirs):
            return _array_for_setting(ours, theirs, route)
        can_be_replaced = ours is _ABSENT or _is_copied_whole(ours)
        if can_be_replaced and _is_copied_whole(theirs):
            return self._merge_setting(ours, theirs)
        pair = id(ours), id(theirs)
        if pair in self._visited:
            return ours
        is_filled_in_place = not isinstance(ours, tuple) and parts(ours) is not None
        if is_filled_in_place:
            self._visited[pair] = theirs
        return self._merge_parts(ours, theirs, route, is_buffer)

    def _merge_optimiser(self, ours: State, theirs: State | SavedOptimiser, route: Route) -> State:
        saved = saved_optimiser(theirs) if isinstance(theirs, State) else theirs
        try:
            check_fits(ours, saved)
        except ValueError as error:
            raise Mismatch(route, str(error)) from None
        self._schedule(restore_optimiser, ours, saved)
        return ours

    def _merge_array(self, ours: Array, theirs: Any, route: Route, is_buffer: bool) -> Array:
        source_lacks_it = theirs is None or theirs is False or theirs is _ABSENT
        if _is_bias(route) and source_lacks_it:
            theirs = np.zeros(ours.shape)
        if not is_array(theirs) or theirs.shape != ours.shape:
            found = f"shape {theirs.shape}" if is_array(theirs) else "none"
            raise Mismatch(
                route, f"the model has an array of shape {ours.shape}, the source {found}"
            )
        if is_buffer or not is_float(ours.dtype):  # only parameters can be tied
            return _copy_like(ours, theirs)

        # An array that the model holds twice gets a single copy, and so stays tied.
        if id(ours) not in self._parameters:
            self._parameters[id(ours)] = theirs, _copy_like(ours, theirs)
        first_source, copy = self._parameters[id(ours)]
        if first_source is not theirs and not np.array_equal(first_source, theirs, equal_nan=True):
            raise Mismatch(route, "the model's weights are tied, but the source's values differ")
        return copy

    def _merge_setting(self, ours: object, theirs: object) -> object:
        """A list or a dict is refilled in place, since the user's code may hold it too."""
        theirs = deepcopy(theirs)
        if isinstance(ours, list) and isinstance(theirs, list | tuple):
            self._schedule(ours.clear)
            self._schedule(ours.extend, theirs)
            return ours
        if isinstance(ours, dict) and isinstance(theirs, dict):
            self._schedule(ours.clear)
            self._schedule(dict.update, ours, theirs)  # a Counter's own update would add
            return ours
        if isinstance(ours, tuple) and isinstance(theirs, list | tuple):
            return tuple_like(ours, theirs)
        return theirs

    def _merge_parts(self, ours: object, theirs: object, route: Route, is_buffer: bool) -> object:
        our_parts = _parts_if_any(ours)
        their_parts = _parts_if_any(theirs)
        is_builtin_layer = isinstance(theirs, Layer) and entry_of(type(theirs)) is not None
        if is_builtin_layer:  # it gives only its arrays, as in Flux
            their_parts = {key: part for key, part in their_parts.items() if not is_setting(part)}
        if isinstance(ours, list | tuple) and len(our_parts) != len(their_parts):
            if _holds_arrays(ours) or _holds_arrays(theirs):
                problem = f"the model has {len(our_parts)} parts, the source {len(their_parts)}"
                raise Mismatch(route, problem)
            return ours

        may_gain_keys = parts(ours) is not None and not isinstance(ours, list | tuple | Named)
        changes = {}
        for key in our_parts | their_parts:
            old = our_parts.get(key, _ABSENT)
            source = their_parts.get(key, _ABSENT)
            part_is_buffer = key in ours.buffers if isinstance(ours, Layer) else is_buffer
            new = self.merge(old, source, (*route, key), part_is_buffer)
            if new is not old and (key in our_parts or may_gain_keys):
                changes[key] = new

        if isinstance(ours, tuple) and changes:
            return tuple_like(ours, (our_parts | changes).values())
        for key, value in changes.items():
            self._schedule(_assign, ours, key, value)
        return ours


class Mismatch(ValueError):
    """The source does not fit the model."""

    def __init__(self, route: Route, problem: str) -> None:
        where = ".".join(map(str, route)) if route else "the top"
        self.difference = f"At {where}, {problem}."
        super().__init__(f"{self.difference} Build it just as the source was built.")


def _is_copied_whole(thing: object) -> bool:
    return is_setting(thing) or is_saved_whole(thing)


def _parts_if_any(thing: object) -> dict[Hashable, object]:
    found = parts(thing)
    return {} if found is None else found


def _array_for_setting(ours: object, theirs: Array, route: Route) -> object:
    """What should replace `ours`, which is no array, where the source has one."""
    if type(ours) in (int, float):  # a layer may start with a number, and make it an array later
        return _copy_like(theirs, theirs)
    model_lacks_it = ours is None or ours is _ABSENT
    if _is_bias(route) and model_lacks_it and not np.any(theirs):  # zeros are as good as no bias
        return ours
    raise Mismatch(route, "the source has an array and the model has none")


def _is_bias(route: Route) -> bool:
    return len(route) > 0 and route[-1] == "bias"


def _holds_arrays(thing: object, parent_ids: tuple[int, ...] = ()) -> bool:
    if is_array(thing):
        return True
    if id(thing) in parent_ids:  # it holds itself, and is being searched already
        return False
    parent_ids = (*parent_ids, id(thing))
    return any(_holds_arrays(part, parent_ids) for part in _parts_if_any(thing).values())


def _copy_like(old: Array, value: Array) -> Array:
    """A new array, so that what the source ties need not be tied in the model."""
    if isinstance(old, np.ndarray):
        return np.array(value, old.dtype)
    if is_random_key(old):
        return value
    return jnp.array(value, old.dtype)


def _assign(holder: object, key: Any, value: object) -> None:
    if isinstance(holder, Layer):
        vars(holder)[key] = value
    elif isinstance(holder, list | dict):
        holder[key] = value
    else:
        object.__setattr__(holder, key, value)  # this works on a frozen dataclass too
