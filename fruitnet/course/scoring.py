"""Scoring a student's copy of a lesson, in a process of its own."""

import json
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from .._util.checks import check_number
from .._util.text import printable
from .catalogue import Lesson
from .data import check_choice
from .exercises import Verdict
from .keys import Place, Tasks, answer_key, asked_in, read_key

TIME_LIMIT = 300.0  # seconds; the slowest lesson takes a tenth of that
_GRACE = 60  # seconds more, for starting and for marking, before the process is killed
_NOT_MARKED = Verdict("not yet", "It could not be marked, as the copy did not run to its end.")


class Score(NamedTuple):
    """A copy's verdict on each of its lesson's exercises, and the errors that its cells raised."""

    lesson: str
    verdicts: dict[str, Verdict]
    errors: list[str]

    @property
    def right(self) -> int:
        """How many exercises are solved."""
        return sum(verdict.outcome == "right" for verdict in self.verdicts.values())

    def __str__(self) -> str:
        lines = list(self.errors)
        for name, verdict in self.verdicts.items():
            lines += f"{name}: {verdict}".split("\n")
        lines.append(f"{self.lesson}: {self.right} of {len(self.verdicts)} right")
        return "\n".join(map(printable, lines))


def score(
    path: Place, *, data: str = "bundled", key: Place | None = None, time_limit: float = TIME_LIMIT
) -> Score:
    """Run a student's copy of a lesson, a notebook or a script, and mark the answers it ends with.

    The copy's code runs with your permissions. A cell that fails does not stop those after it, and
    saved outputs count for nothing. After `time_limit` seconds, the answers so far are marked.
    `key` is the file or the folder with the answers to lessons of your own.
    """
    check_choice(data, "data")
    check_number("time_limit", time_limit)
    copy = Lesson(Path(path).expanduser())
    cells = _code_cells(copy)
    lesson, tasks, is_private = _lesson_of("\n".join(cells.values()), copy, key)
    job = {
        "path": str(copy.path),
        "cells": list(cells.items()),
        "lesson": lesson,
        "key": str(key) if is_private else None,
        "data": data,
        "time_limit": time_limit,
    }
    report = _run_apart(job, time_limit + _GRACE)
    verdicts = {name: Verdict(*report["verdicts"].get(name, _NOT_MARKED)) for name in tasks}
    return Score(lesson, verdicts, report["errors"])


def _code_cells(copy: Lesson) -> dict[int, str]:
    """By their number among all the cells."""
    if not copy.path.is_file() or copy.path.suffix.lower() not in (".ipynb", ".py"):
        raise FileNotFoundError(f"there is no notebook (.ipynb) or script (.py) at {copy.path}")
    try:
        cells = copy.cells()
    except Exception as error:  # a damaged file fails in the reader in many ways
        raise ValueError(
            f"{copy.path} is damaged or cut short ({type(error).__name__}); ask for it again"
        ) from error
    return {n: cell.source for n, cell in enumerate(cells, 1) if cell.cell_type == "code"}


def _lesson_of(code: str, copy: Lesson, key: Place | None) -> tuple[str, Tasks, bool]:
    """The lesson whose exercises the code checks most, or else the one the file is named for."""
    asked = set(asked_in(code))
    candidates = [(name, tasks, False) for name, tasks in answer_key().items()]
    if key is not None:
        candidates[:0] = [(name, tasks, True) for name, tasks in read_key(key).items()]

    def likeness(candidate: tuple[str, Tasks, bool]) -> tuple[int, bool]:
        name, tasks, _ = candidate
        return len(asked & tasks.keys()), name == copy.name

    best = max(candidates, key=likeness)
    if not any(likeness(best)):
        fix = "; for a lesson of your own, give its answers with --key" if asked else ""
        raise ValueError(f"{copy.path} checks no exercise that is known{fix}")
    return best


def _run_apart(job: dict[str, Any], seconds: float) -> dict[str, Any]:
    """What `marking.py` last reported, with an error added if it did not finish."""
    with tempfile.TemporaryDirectory() as folder:
        job_file, report_file = Path(folder, "job.json"), Path(folder, "report.json")
        job_file.write_text(json.dumps(job))
        # With -P, a student's numpy.py in the current folder cannot take the library's place.
        command = [sys.executable, "-P", "-m", "fruitnet.course.marking", job_file, report_file]
        nothing = subprocess.DEVNULL  # input() must fail, since nobody can see its prompt
        child = psutil.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing)
        try:
            ending = f"crashed (status {int(child.wait(seconds))})"
        except psutil.TimeoutExpired:
            ending = "could not be stopped at the time limit, and was killed"
        finally:
            _kill(child)
        report: dict[str, Any] = {"errors": [], "verdicts": {}, "doing": "starting"}
        if report_file.exists():
            report = json.loads(report_file.read_text())
    if report["doing"]:
        report["errors"].append(f"The copy {ending} while {report['doing']}.")
    return report


def _kill(child: psutil.Popen) -> None:
    """With any processes that it has started."""
    with suppress(psutil.NoSuchProcess):
        for process in [*child.children(recursive=True), child]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        child.wait()
