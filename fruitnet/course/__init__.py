"""Listing, running, exporting and scoring lessons, and the data and checks that lessons use."""

from .catalogue import Lesson, lessons
from .classroom import export, score
from .data import digits, fruit, fruit_tables
from .drawing import drawn_fruit
from .exercises import Exercise
from .goals import Goal, Measure
from .keys import check, hand_in
from .runner import run
from .sliders import sliders

__all__ = [
    "Exercise", "Goal", "Lesson", "Measure", "check", "digits", "drawn_fruit", "export", "fruit",
    "fruit_tables", "hand_in", "lessons", "run", "score", "sliders",
]  # fmt: skip
