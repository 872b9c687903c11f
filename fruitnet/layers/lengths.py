"""Passing the lengths of padded sequences through a container, to the layers that need them."""

from functools import partial
from typing import Any

import numpy as np

from .._util.arrays import ArrayLike, is_array
from .._util.signatures import signature_of
from .builtin import Function
from .graph import layers_in
from .printing import name_of


def takes_lengths(layer: Function) -> bool:
    """Whether a layer or function has a parameter `lengths`, and a use for it."""
    if hasattr(layer, "passes_lengths_to"):
        return any(map(takes_lengths, layer.passes_lengths_to()))
    try:
        return "lengths" in signature_of(layer).parameters
    except ValueError:  # a function that is written in C
        return False


def refuse_unused(container: Any, lengths: ArrayLike) -> None:
    """Lengths that no layer takes would leave the padding in the result, without a word."""
    if lengths is not None and not takes_lengths(container):
        _refuse_hidden_takers(container)
        raise TypeError(
            f"No layer of this {type(container).__name__} takes lengths. Recurrent and attention "
            "layers do, and so does any function or layer of yours with a parameter of that name."
        )


def with_lengths(layer: Function, lengths: ArrayLike) -> Function:
    """A part of a container, with the lengths bound if there are any and it takes them."""
    if lengths is None:
        return layer
    if takes_lengths(layer):
        return partial(layer, lengths=lengths)
    _refuse_hidden_takers(layer)
    return layer


def _refuse_hidden_takers(layer: Function) -> None:
    for outer in reversed(layers_in(layer)):
        for inner in layers_in(outer):
            if takes_lengths(inner) and not takes_lengths(outer):
                raise TypeError(
                    f"The {type(inner).__name__} inside {type(outer).__name__} would read the "
                    "padding. Call it from a layer with __call__(self, x, lengths=None), and pass "
                    "the lengths on."
                )


def check_same_steps(layer: Function, x: Any, first_input: Any, lengths: ArrayLike) -> None:
    """Refuse to pass on lengths after an earlier layer, such as a pooling, has changed the time."""
    if lengths is None or not (is_array(x) and is_array(first_input) and takes_lengths(layer)):
        return
    axes = np.ndim(lengths) + 1  # the samples, if there are several, and time
    if x.shape[:axes] != first_input.shape[:axes]:
        raise ValueError(
            f"The lengths belong to an input of shape {first_input.shape}, but {name_of(layer)} "
            f"gets one of shape {x.shape}. Call the later layers apart, with their own lengths."
        )
