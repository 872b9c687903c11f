"""The classes that a saved file may name. Nothing outside this table is ever built from a file."""

from typing import TypeVar

T = TypeVar("T", bound=type)

CLASSES: dict[str, type] = {}


def savable(cls: T) -> T:
    """Let `save` and `load` handle a class, through its `__getstate__` and `__setstate__`."""
    CLASSES[cls.__name__] = cls
    return cls
