"""Scoring a student's copy of a lesson, in a process of its own."""

import json
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from .._util.checks import check_choice, check_number
from .._util.text import printable
from .copies import key_for, read_copy
from .data import DATA_CHOICES
from .exercises import Verdict
from .jobs import Job, Report
from .keys import StrPath, read_key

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
        outcomes = [verdict.outcome for verdict in self.verdicts.values()]
        return outcomes.count("right")

    def __str__(self) -> str:
        lines = list(self.errors)
        for name, verdict in self.verdicts.items():
            lines += f"{name}: {verdict}".split("\n")
        lines.append(f"{self.lesson}: {self.right} of {len(self.verdicts)} right")
        return "\n".join(map(printable, lines))


def score(
    path: StrPath,
    *,
    data: str = "bundled",
    key: StrPath | None = None,
    time_limit: float = TIME_LIMIT,
) -> Score:
    """Run a student's copy of a lesson, a notebook or a script, and mark the answers it ends with.

    The copy's code runs with your permissions. A cell that fails does not stop those after it, and
    saved outputs count for nothing. After `time_limit` seconds, the answers so far are marked.
    `key` is the file or the folder with the answers to lessons of your own.
    """
    return Scorer(data, key, time_limit).score(path)


class Scorer:
    """Scores copies with the options of `score`, which it checks and reads once for them all."""

    def __init__(self, data: str, key: StrPath | None, time_limit: float) -> None:
        check_choice("data", data, DATA_CHOICES)
        check_number("time_limit", time_limit)
        self.data = data
        self.key_path = key
        self.time_limit = time_limit
        self.private_keys = {} if key is None else read_key(key)

    def score(self, path: StrPath) -> Score:
        copy = read_copy(Path(path).expanduser())
        key = key_for(copy, self.private_keys)
        job = Job(
            path=str(copy.path),
            cells=list(copy.cells.items()),
            lesson=key.name,
            key=str(self.key_path) if key.is_private else None,
            data=self.data,
            time_limit=self.time_limit,
        )
        report = _run_apart(job, self.time_limit + _GRACE)
        verdicts = {name: Verdict(*report["verdicts"].get(name, _NOT_MARKED)) for name in key.tasks}
        return Score(key.name, verdicts, report["errors"])


def _run_apart(job: Job, seconds: float) -> Report:
    """What `marking.py` last reported, with an error added if it did not finish."""
    with tempfile.TemporaryDirectory() as folder:
        job_file = Path(folder, "job.json")
        report_file = Path(folder, "report.json")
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
        report = Report(errors=[], verdicts={}, doing="starting")
        if report_file.exists():
            report = json.loads(report_file.read_text())
    if report["doing"]:
        report["errors"].append(f"The copy {ending} while {report['doing']}.")
    return report


def _kill(child: psutil.Popen) -> None:
    """End the process, and any that it has started."""
    with suppress(psutil.NoSuchProcess):
        for process in [*child.children(recursive=True), child]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        child.wait()
