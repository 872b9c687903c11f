"""A progress bar for work that lasts over a second, in a terminal or a notebook."""

import sys
import threading
import time
from typing import Any, Self

from .notebooks import is_in_notebook
from .threads import HelperThread


class Progress:
    """Shows nothing when standard error is piped, or until `delay` seconds have passed.

    fruitnet's helper threads show none, since bars that are drawn at once garble each other.
    """

    delay = 1.0

    def __init__(self, label: str, total: int | None, wanted: bool = True) -> None:
        self.label, self.total = label, total
        self.in_notebook = is_in_notebook()
        has_screen = self.in_notebook or sys.stderr.isatty()
        is_helper = isinstance(threading.current_thread(), HelperThread)
        self.is_visible = wanted and has_screen and not is_helper
        self.due = time.monotonic() + self.delay
        self.bar: Any = None
        self.output: Any = None

    def __enter__(self) -> Self:
        return self

    def show(self, done: int, note: str = "") -> None:
        """Record how far the work is, and redraw at most ten times a second."""
        self.latest = {"completed": done, "note": note}
        if self.is_visible and time.monotonic() >= self.due:
            self._draw()
            self.due = time.monotonic() + 0.1

    def _draw(self) -> None:
        if self.bar is None:
            self._open()
        self.bar.update(self.bar.task_ids[0], **self.latest)
        if self.output:
            self.output.update(self.bar.make_tasks_table(self.bar.tasks))
        else:
            self.bar.refresh()

    def _open(self) -> None:
        from rich import console, progress

        self.bar = progress.Progress(
            "{task.description}",
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            "{task.fields[note]}",
            progress.TimeRemainingColumn(),
            console=console.Console(stderr=True),
            auto_refresh=False,
            redirect_stdout=sys.stdout.isatty(),  # lines printed meanwhile go above the bar
        )
        self.bar.add_task(self.label, total=self.total, note="")
        if self.in_notebook:
            from IPython.display import display

            self.output = display(self.bar.make_tasks_table(self.bar.tasks), display_id=True)
        else:
            self.bar.start()

    def __exit__(self, *error: object) -> None:
        if self.bar is not None:
            self._draw()
            if not self.in_notebook:
                self.bar.stop()
