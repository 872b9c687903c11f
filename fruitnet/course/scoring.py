"""Scoring a student's copy of a lesson, in a process of its own."""

import json
import re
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
from .cells import statements
from .data import check_choice
from .exercises import Verdict
from .keys import Place, Tasks, answer_key, asked_in, is_handed_in, read_key
from .notebooks import LESSON_NAME

TIME_LIMIT = 300.0  # seconds; several times what the slowest lesson takes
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
    cells, stated = _read(copy)
    lesson, tasks, is_private = _lesson_of("\n".join(cells.values()), stated, copy, key)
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


def _read(copy: Lesson) -> tuple[dict[int, str], str | None]:
    """The code cells by their number among all cells, and the lesson that the file names."""
    if not copy.path.is_file():
        raise FileNotFoundError(f"there is no notebook (.ipynb) or script (.py) at {copy.path}")
    if copy.path.suffix.lower() not in (".ipynb", ".py"):
        raise ValueError(
            f"{copy.path} is no notebook (.ipynb) or script (.py); unpack or rename it"
        )
    try:
        notebook = copy.notebook()
    except Exception as error:  # a damaged file fails in the reader in many ways
        raise ValueError(
            f"{copy.path} is damaged or cut short ({type(error).__name__}); ask for it again"
        ) from error
    cells = [cell for cell in notebook.cells if cell.source.strip()]
    code = {n: cell.source for n, cell in enumerate(cells, 1) if cell.cell_type == "code"}
    if len(code) == 1:  # a script without marks, as Colab saves; one failure must not end it
        code = dict(enumerate(statements(*code.values()), 1))
    return code, notebook.metadata.get(LESSON_NAME)


class _Candidate(NamedTuple):
    name: str
    tasks: Tasks
    is_private: bool


def _lesson_of(code: str, stated: str | None, copy: Lesson, key: Place | None) -> _Candidate:
    """The lesson whose exercises the code checks most. Between equals, the names decide."""
    asked = set(asked_in(code))
    private = {} if key is None else read_key(key)
    candidates = [_Candidate(name, tasks, True) for name, tasks in private.items()]
    if not is_handed_in(code):
        candidates += [_Candidate(name, tasks, False) for name, tasks in answer_key().items()]

    def likeness(each: _Candidate) -> tuple[int, bool, bool, bool]:
        is_in_name = each.name in re.split(r"[^\w-]+", copy.name)
        return len(asked & each.tasks.keys()), each.name == stated, is_in_name, each.is_private

    best = max(map(likeness, candidates), default=(0, False, False, False))
    known, is_stated, is_in_name, _ = best
    if 2 * known < len(asked) or not (known or is_stated or is_in_name):
        fix = "; for a lesson of your own, give its answers with --key" if asked else ""
        raise ValueError(f"{copy.path} checks no exercises that a key has{fix}")
    first, *equals = (each for each in candidates if likeness(each) == best)
    if equals:
        raise ValueError(
            f"{copy.path} could be {first.name} or {equals[0].name}; name one file with --key"
        )
    return first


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
