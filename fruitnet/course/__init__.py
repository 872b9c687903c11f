"""Listing and running lessons, and the data that lessons use."""

from .catalogue import Lesson, lessons
from .data import digits, fruit_tables
from .runner import run

__all__ = ["Lesson", "digits", "fruit_tables", "lessons", "run"]
