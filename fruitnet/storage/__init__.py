"""Saving and loading, without pickle."""

from .checkpoint import Checkpoint
from .files import load, save
from .restoring import loadmodel

__all__ = ["Checkpoint", "load", "loadmodel", "save"]
