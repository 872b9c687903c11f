"""Listing, running, exporting and scoring lessons, and the data and checks that lessons use."""

from .catalogue import Lesson, lessons
from .data import digits, fruit, fruit_tables, pretrained_resnet
from .drawing import drawn_fruit
from .exercises import Exercise
from .goals import Goal, Measure
from .keys import check, hand_in
from .notebooks import export
from .runner import run
from .scoring import score
from .sliders import sliders

__all__ = [
    "Exercise", "Goal", "Lesson", "Measure", "check", "digits", "drawn_fruit", "export", "fruit",
    "fruit_tables", "hand_in", "lessons", "pretrained_resnet", "run", "score", "sliders",
]  # fmt: skip
