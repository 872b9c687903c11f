"""The numbers that a step or a loss returns for the history."""

from typing import Any

import jax
import numpy as np

from ..engine.computation import number_type

LOSS = None  # the name of a number that is returned on its own


def numbers_in(result: Any) -> dict[Any, Any]:
    """The numbers by name, from None, a number, a dict of numbers, or a loss with extras."""
    if result is None:
        return {}
    if isinstance(result, dict):
        if LOSS in result:
            raise TypeError("A step's numbers need names, and None is not one.")
        return {name: _checked(value, repr(name)) for name, value in result.items()}
    if not isinstance(result, tuple):
        return {LOSS: _checked(result, "result")}
    numbers = {LOSS: _checked(result[0], "first result")}
    if len(result) == 2 and isinstance(result[1], dict):  # other extras are not for the history
        numbers |= {name: value for name, value in result[1].items() if _is_number(value)}
    return numbers


def as_floats(numbers: dict[Any, Any]) -> dict[Any, float]:
    return {name: float(np.asarray(value, number_type())) for name, value in numbers.items()}


def _is_number(value: Any) -> bool:
    is_numeric = isinstance(value, jax.Array | np.ndarray | np.generic | int | float)
    return is_numeric and np.ndim(value) == 0 and not isinstance(value, np.str_)


def _checked(value: Any, name: str) -> Any:
    if _is_number(value):
        return value
    found = (
        f"has shape {value.shape}" if hasattr(value, "shape") else f"is a {type(value).__name__}"
    )
    raise TypeError(
        f"A step returns nothing, a number or a dict of numbers, but its {name} {found}. "
        "Reduce an array with .mean() or .sum(), and keep anything else in a variable."
    )
