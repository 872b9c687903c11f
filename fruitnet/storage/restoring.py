"""Copying saved arrays into a model built by the user's own code."""

import os
from typing import Any

import jax.numpy as jnp
import numpy as np

from ..layers.graph import Graph, Node, Route, children, is_array
from ..layers.inspection import unwrap
from .files import read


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
    graph, offers = Graph(unwrap(model)), dict[int, Any]()
    _match(graph.root, source, (), offers, set())
    graph.write([_cast(offers[id(array)], array) for array in graph.arrays])
    return model


def _match(ours: Any, theirs: Any, route: Route, offers: dict[int, Any], seen: set[Any]) -> None:
    """Walk both sides in step, noting the value offered for each of our arrays."""

    def mismatch(problem: str) -> ValueError:
        return ValueError(
            f"At {'.'.join(map(str, route)) or 'the top'}, {problem}. Build the model with the "
            "same layers and sizes as the source."
        )

    is_bias = route[-1:] == ("bias",)
    if is_array(ours):
        if is_bias and (theirs is None or theirs is False):
            theirs = np.zeros(ours.shape)
        if not is_array(theirs) or theirs.shape != ours.shape:
            found = f"shape {theirs.shape}" if is_array(theirs) else "none"
            raise mismatch(f"the model has an array of shape {ours.shape}, the source {found}")
        earlier = offers.setdefault(id(ours), theirs)
        if earlier is not theirs and not np.array_equal(earlier, theirs, equal_nan=True):
            raise mismatch("the model's weights are tied, but the source's values differ")
    elif is_array(theirs):
        if not (is_bias and ours is None and not np.any(theirs)):
            raise mismatch("the source has an array and the model has none")
    elif (id(ours), id(theirs)) not in seen and (Graph(ours).arrays or Graph(theirs).arrays):
        seen.add((id(ours), id(theirs)))
        mine, others = (dict(children(side) or ()) for side in (ours, theirs))
        if not isinstance(ours, Node | dict) and len(mine) != len(others):
            raise mismatch(f"the model has {len(mine)} parts, the source {len(others)}")
        for key in mine | others:
            _match(mine.get(key), others.get(key), (*route, key), offers, seen)


def _cast(value: Any, old: Any) -> Any:
    """A new array, so that what the source ties need not be tied in the model."""
    if isinstance(old, np.ndarray):
        return np.array(value, old.dtype)
    return jnp.array(value, old.dtype)
