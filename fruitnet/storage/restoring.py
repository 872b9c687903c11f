"""Copying saved arrays into a model built by the user's own code."""

import os
from typing import Any

import jax.numpy as jnp
import numpy as np

from .._util.arrays import is_array
from ..layers.drafts import Node
from ..layers.graph import Graph, Route, children
from ..layers.inspection import unwrap
from .files import read

Offers = dict[Route, list[Any]]


def loadmodel(model: Any, source: Any) -> Any:
    """Copy every array from another model, a `state`, or a saved file into `model`; return it.

    Activations and settings are neither copied nor compared. If the structure or a shape differs,
    nothing is changed. A bias that the source lacks becomes zero.

    >>> fn.loadmodel(fn.Dense(2, 1), fn.state(fn.Dense([[1, 2]]))).weight.tolist()
    [[1.0, 2.0]]
    """
    if isinstance(model, str | os.PathLike):
        raise TypeError("The model comes first, then the path: loadmodel(model, path).")
    if isinstance(source, str | os.PathLike):
        source = read(source, "model", as_state=True)
    graph = Graph(unwrap(model))
    offers: Offers = {}
    _match(graph.root, source, (), offers, {})
    pairs = zip(graph.routes, graph.arrays, strict=True)
    graph.write_all([_cast(_agreed(routes, offers), array) for routes, array in pairs])
    return model


def _match(ours: Any, theirs: Any, route: Route, offers: Offers, seen: dict[Any, Any]) -> None:
    """Walk both sides in step, noting the value offered for each of our arrays."""
    is_bias = route[-1:] == ("bias",)
    if is_array(ours):
        if is_bias and (theirs is None or theirs is False):
            theirs = np.zeros(ours.shape)
        if not is_array(theirs) or theirs.shape != ours.shape:
            found = f"shape {theirs.shape}" if is_array(theirs) else "none"
            problem = f"the model has an array of shape {ours.shape}, the source {found}"
            raise _mismatch(route, problem)
        offers.setdefault(route, []).append(theirs)
    elif is_array(theirs):
        if not (is_bias and ours is None and not np.any(theirs)):
            raise _mismatch(route, "the source has an array and the model has none")
    elif Graph(ours).arrays or Graph(theirs).arrays:
        if isinstance(ours, Node):  # a layer that is used twice goes by its first route
            route, sources = seen.setdefault(id(ours), (route, set()))
            if id(theirs) in sources:
                return
            sources.add(id(theirs))
        mine = dict(children(ours) or ())
        others = dict(children(theirs) or ())
        if not isinstance(ours, Node | dict) and len(mine) != len(others):
            raise _mismatch(route, f"the model has {len(mine)} parts, the source {len(others)}")
        for key in mine | others:
            _match(mine.get(key), others.get(key), (*route, key), offers, seen)


def _agreed(routes: list[Route], offers: Offers) -> Any:
    """The one value that the source has for an array, however many ways lead to it."""
    first, *others = [value for route in routes for value in offers[route]]
    for other in others:
        if other is not first and not np.array_equal(first, other, equal_nan=True):
            raise _mismatch(
                routes[0], "the model's weights are tied, but the source's values differ"
            )
    return first


def _mismatch(route: Route, problem: str) -> ValueError:
    return ValueError(
        f"At {'.'.join(map(str, route)) or 'the top'}, {problem}. Build the model with the "
        "same layers and sizes as the source."
    )


def _cast(value: Any, old: Any) -> Any:
    """A new array, so that what the source ties need not be tied in the model."""
    if isinstance(old, np.ndarray):
        return np.array(value, old.dtype)
    return jnp.array(value, old.dtype)
