"""The process that runs one student's copy and marks it. `scoring.py` starts it."""

import _thread
import json
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib.pyplot as plt

from .cells import Namespace, execute, new_namespace
from .data import using
from .exercises import Verdict
from .figures import showing
from .jobs import Job, Report
from .keys import Tasks, read_key, shipped_key, using_key

_SECONDS_TO_MARK = 15  # for each answer, which may itself hold an endless loop
_LONGEST_ERROR = 300  # characters


class Reporter:
    """Writes the report before each step, so that after a crash it shows where that came."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.errors: list[str] = []
        self.verdicts: dict[str, Verdict] = {}

    def write(self, doing: str | None) -> None:
        draft = self.path.with_suffix(".draft")
        content = Report(errors=self.errors, verdicts=self.verdicts, doing=doing)
        draft.write_text(json.dumps(content))
        draft.replace(self.path)


@contextmanager
def _interrupted_after(seconds: float) -> Iterator[None]:
    """Interrupt the code as Ctrl-C would. A signal also ends a sleep, but Windows has none."""
    main_thread = threading.get_ident()

    def interrupt() -> None:
        if hasattr(signal, "pthread_kill"):
            signal.pthread_kill(main_thread, signal.SIGINT)
        else:
            _thread.interrupt_main()

    timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), interrupt)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def run_cells(job: Job, namespace: Namespace, report: Reporter) -> None:
    deadline = time.monotonic() + job["time_limit"]
    for number, source in job["cells"]:
        report.write(f"running cell {number}")
        try:
            with _interrupted_after(deadline - time.monotonic()):
                execute(source, f"<cell {number}>", namespace)
        except BaseException as error:
            if time.monotonic() < deadline:
                text = f"Cell {number} raised {type(error).__name__}: {error}"
                report.errors.append(text[:_LONGEST_ERROR])
        plt.close("all")
        if time.monotonic() >= deadline:
            report.errors.append(
                f"Cell {number} was stopped at the time limit of {job['time_limit']:g} seconds, "
                "and no later cell was run."
            )
            return


def mark(tasks: Tasks, namespace: Namespace, report: Reporter) -> None:
    for name, task in tasks.items():
        report.write(f"{name} was being marked")
        try:
            with _interrupted_after(_SECONDS_TO_MARK):
                report.verdicts[name] = task.mark(namespace.get(name, ...))
        except KeyboardInterrupt:
            advice = f"It was still running after {_SECONDS_TO_MARK} seconds."
            report.verdicts[name] = Verdict("not yet", advice)


def main(job_file: str, report_file: str) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    job: Job = json.loads(Path(job_file).read_text())
    report = Reporter(Path(report_file))
    private = None if job["key"] is None else read_key(job["key"])[job["lesson"]]
    tasks = shipped_key(job["lesson"]) if private is None else private
    path = Path(job["path"])
    sys.argv = [str(path)]
    sys.path.append(str(path.absolute().parent))  # for a module that the student keeps beside it
    sys.dont_write_bytecode = True
    namespace = new_namespace(path)
    with using(job["data"]), using_key(private), showing(lambda *_, **__: plt.close("all")):
        run_cells(job, namespace, report)
        mark(tasks, namespace, report)
    report.write(None)
    os._exit(0)  # without waiting for any thread that the copy has left running


if __name__ == "__main__":
    main(*sys.argv[1:])
