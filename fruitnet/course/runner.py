"""Running a lesson in the terminal."""

from pathlib import Path

from .._util.checks import check_choice
from .._util.text import legible_output
from .catalogue import find
from .cells import Namespace
from .data import DATA_CHOICES, using
from .keys import StrPath, using_key

DEFAULT_OUT = "fruitnet-figures"
_WIDEST = 104  # columns: a line of code and its indent


def run(
    name: int | StrPath,
    *,
    out: StrPath | None = None,
    data: str | None = None,
    step: bool = False,
    solutions: bool = False,
    key: StrPath | None = None,
) -> Namespace:
    """Show a lesson's prose, code and results, and return the variables it ends with.

    name: a lesson's name or number, or the path of a script in the percent format.
    out: the folder for the figures; by default `fruitnet-figures`. Figures already open are closed.
    data: "real" or "bundled"; by default the real data if it can be had.
    step: after each cell of code, give a prompt for Python and for answers.
    solutions: fill in the answers to the exercises.
    key: the answer key of a script of your own; by default, the one in `answers` beside it.
    """
    from rich.console import Console

    from .figures import Figures, has_display, showing
    from .page import Page
    from .prompt import Prompt

    lesson = find(name)
    if data is not None:
        check_choice("data", data, DATA_CHOICES)
    tasks = lesson.private_key(key)
    folder = Path(DEFAULT_OUT if out is None else out).expanduser().absolute()
    if folder.is_file():
        raise NotADirectoryError(f"{folder} is a file; name a folder for the figures")
    folder.mkdir(parents=True, exist_ok=True)
    console = Console()
    console.width = min(console.width, _WIDEST)
    in_windows = step and console.is_terminal and has_display()
    figures = Figures(folder, lesson.name, console, in_windows)
    with legible_output(), using(data), using_key(tasks), showing(figures.show, in_windows):
        page = Page(lesson, solutions, console, figures)
        if step:
            Prompt(page).lead()
        else:
            page.run_all()
    return page.namespace
