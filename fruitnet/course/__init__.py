"""Listing, running, exporting and scoring lessons, and the data and checks that lessons use."""

from .catalogue import Lesson, lessons
from .classroom import export, score
from .data import digits, fruit, fruit_tables
from .drawing import drawn_fruit
from .exercises import Exercise, check
from .runner import run

__all__ = [
    "Exercise", "Lesson", "check", "digits", "drawn_fruit", "export", "fruit", "fruit_tables",
    "lessons", "run", "score",
]  # fmt: skip
