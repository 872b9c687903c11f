"""For teachers: handing out the lessons as notebooks, and scoring the copies that come back."""

import io
import os
import sys
import tempfile
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

from .catalogue import Lesson, find, lessons
from .data import VARIABLE, check_choice, using
from .exercises import Verdict
from .keys import answer_key, tasks_in
from .runner import execute

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def export(
    folder: str | os.PathLike[str],
    name: str | os.PathLike[str] | None = None,
    *,
    solutions: bool = False,
    data: str | None = None,
) -> dict[Path, bool]:
    """Write each lesson as a notebook. Return each path, and whether it was free to be written.

    A file that is already there is never replaced.

    name: one lesson, instead of all.
    solutions: also write copies with the answers, in the subfolder `solutions`.
    data: "real" or "bundled" fixes the data that the notebooks use.
    """
    import nbformat

    check_choice(data, "data")
    chosen, top = lessons() if name is None else [find(name)], Path(folder).expanduser()
    if top.is_file():
        raise NotADirectoryError(f"{top} is a file; name a folder for the notebooks")
    written = {}
    for solved in (False, True) if solutions else (False,):
        place = top / "solutions" if solved else top
        place.mkdir(parents=True, exist_ok=True)
        for lesson in chosen:
            text = nbformat.writes(_notebook(lesson, solved, data))
            path = place / f"{lesson.path.stem}.ipynb"
            written[path] = _create(path, text + "\n")
    return written


def _notebook(lesson: Lesson, solutions: bool, data: str | None) -> Any:
    from nbformat.v4 import new_code_cell, new_notebook

    cells = lesson.cells(solutions)
    if data:
        setting = (
            f'import os\n\nos.environ["{VARIABLE}"] = "{data}"  # the same for the whole class'
        )
        first = next((i for i, cell in enumerate(cells) if cell.cell_type == "code"), 0)
        cells.insert(first, new_code_cell(setting))
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


def _create(path: Path, text: str) -> bool:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        return False
    return True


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
        lines = [*self.errors, *(f"{name}: {verdict}" for name, verdict in self.verdicts.items())]
        return "\n".join([*lines, f"{self.lesson}: {self.right} of {len(self.verdicts)} right"])


def score(path: str | os.PathLike[str], *, data: str = "bundled") -> Score:
    """Run a student's copy of a lesson, a notebook or a script, and mark the answers it ends with.

    The copy's code runs with your permissions. A cell that fails does not stop those after it, and
    saved outputs count for nothing.
    """
    from jupytext.magics import comment_magic

    from .figures import saving_figures

    check_choice(data, "data")
    copy = Lesson(Path(path).expanduser())
    if not copy.path.is_file() or copy.path.suffix not in (".ipynb", ".py"):
        raise FileNotFoundError(f"there is no notebook (.ipynb) or script (.py) at {copy.path}")
    code = {n: cell.source for n, cell in enumerate(copy.cells(), 1) if cell.cell_type == "code"}
    lesson = _lesson_of("\n".join(code.values()), copy)
    namespace, errors = {"__name__": "__main__", "__file__": str(copy.path)}, []
    with ExitStack() as stack:
        figures = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for context in using(data), redirect_stdout(io.StringIO()), saving_figures(figures, lesson):
            stack.enter_context(context)
        stack.callback(setattr, sys, "stdin", sys.stdin)
        sys.stdin = io.StringIO()  # input() must fail, since nobody can see its prompt
        for number, source in code.items():
            plain = "\n".join(comment_magic(source.splitlines()))  # such as %matplotlib inline
            try:
                execute(plain, f"<cell {number}>", namespace)
            except (Exception, SystemExit) as error:
                errors.append(f"Cell {number} raised {type(error).__name__}: {error}")
        exercises = answer_key()[lesson]
        verdicts = {name: each.mark(namespace.get(name, ...)) for name, each in exercises.items()}
    return Score(lesson, verdicts, errors)


def _lesson_of(code: str, copy: Lesson) -> str:
    """The lesson whose exercises the code checks most, or else the one the file is named for."""
    checked, key = {exercise.name for exercise in tasks_in(code)}, answer_key()
    lesson = max(key, key=lambda name: (len(checked & key[name].keys()), name == copy.name))
    if not checked and lesson != copy.name:
        raise ValueError(f"{copy.path} checks no exercise, so it is not a copy of a lesson")
    return lesson
