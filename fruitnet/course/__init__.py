"""Listing and running lessons, checking their exercises, and the data that lessons use."""

from .catalogue import Lesson, lessons
from .data import digits, fruit, fruit_tables
from .exercises import Exercise, check
from .runner import run

__all__ = ["Exercise", "Lesson", "check", "digits", "fruit", "fruit_tables", "lessons", "run"]
