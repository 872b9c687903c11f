"""The classes that a saved file may name. Nothing outside this table is ever built from a file."""

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T", bound=type)

CLASSES: dict[str, type] = {}

# For another library's class, whose private attributes are no file format: a function that gives
# an object's state, and one that fills a blank object from it.
ADAPTERS: dict[type, tuple[Callable[[Any], Any], Callable[[Any, Any], None]]] = {}

# Each loads a part of fruitnet, which then registers the class of a given name if it has it.
PROVIDERS: list[Callable[[str], object]] = []


def savable(cls: T) -> T:
    """Let `save` and `load` handle a class, through its `__getstate__` and `__setstate__`."""
    CLASSES[cls.__name__] = cls
    return cls
