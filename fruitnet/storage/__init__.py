"""Saving and loading, without pickle."""

from typing import TYPE_CHECKING

from .._util.lazy import load_on_first_use

if TYPE_CHECKING:
    from .checkpoint import Checkpoint
    from .files import load, save
    from .restoring import loadmodel

__all__ = ["Checkpoint", "load", "loadmodel", "save"]

load_on_first_use(globals())
