"""The two JSON files through which `scoring.py` talks to the process that marks a copy."""

from typing import TypedDict

from .exercises import Verdict


class Job(TypedDict):
    """What to run and mark."""

    path: str
    cells: list[tuple[int, str]]  # each one's number and code
    lesson: str
    key: str | None  # the path of a teacher's key, or None for fruitnet's own
    data: str
    time_limit: float


class Report(TypedDict):
    """How far the marking has come."""

    errors: list[str]
    verdicts: dict[str, Verdict]  # JSON turns each into a plain list
    doing: str | None  # such as "running cell 3", or None once all is done
