"""Checks of the settings that users give, worded alike everywhere."""

import math
import numbers
from collections.abc import Collection
from typing import Any


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    """Refuse a setting that is not one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def check_count(name: str, value: Any, least: int = 1) -> None:
    """Refuse a setting that is not a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more; got {value!r}.")


def check_number(name: str, value: Any, zero: bool = False) -> None:
    """Refuse a setting that is not a finite number above zero, or at zero if that is allowed."""
    is_number = isinstance(value, numbers.Real) and math.isfinite(value)
    if not is_number or value < 0 or (value == 0 and not zero):
        wanted = "0 or more" if zero else "above 0"
        raise ValueError(f"{name} must be a finite number, {wanted}; got {value!r}.")
