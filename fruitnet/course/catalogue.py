"""The lessons: scripts in the percent format, in which a line `# %%` starts each cell."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from .._util.resources import shipped
from .keys import StrPath, Tasks, asked_in, read_key, task_named

if TYPE_CHECKING:
    from nbformat import NotebookNode

_JUPYTERS_MARK = re.compile(r"^# In\[.*\]:$", re.MULTILINE)  # a cell, in a script that it saved


@dataclass(frozen=True)
class Lesson:
    """One lesson's script, or a notebook made from it."""

    path: Path

    @property
    def name(self) -> str:
        """The file's name, without the number that puts it in order.

        >>> Lesson(Path("01-deep-learning.py")).name
        'deep-learning'
        """
        return re.sub(r"^\d+-", "", self.path.stem)

    @property
    def title(self) -> str:
        """The first line of the prose."""
        for cell in self.cells():
            if cell.cell_type == "markdown":
                first_line = cell.source.strip().splitlines()[0]
                return first_line.lstrip("# ")
        return self.name

    def private_key(self, key: StrPath | None = None) -> Tasks | None:
        """The exercises of a teacher's own lesson: from `key`, or else from `answers` beside it."""
        if key is None:
            key = self.path.parent / "answers" / f"{self.name}.py"
            if self in lessons() or not key.is_file():
                return None
        files = read_key(key)
        if self.name in files:
            return files[self.name]
        return {name: task for tasks in files.values() for name, task in tasks.items()}

    def notebook(self) -> NotebookNode:
        """The file as a notebook without empty cells. Any letter that is not UTF-8 is replaced."""
        import jupytext

        text = self.path.read_text("utf-8-sig", errors="replace")
        if self.path.suffix.lower() == ".ipynb":
            notebook = jupytext.reads(text, fmt="ipynb")
        else:
            notebook = jupytext.reads(_JUPYTERS_MARK.sub("# %%", text), fmt="py:percent")
        notebook.cells = [cell for cell in notebook.cells if cell.source.strip()]
        return notebook

    def cells(self, solutions: bool = False) -> list[NotebookNode]:
        """The cells that are not empty, each with a `cell_type` and a `source`.

        With `solutions`, each exercise's cell holds its answer, and the reason follows it.
        """
        cells = self.notebook().cells
        if not solutions:
            return cells
        return [part for cell in cells for part in _solved(cell)]


def _solved(cell: NotebookNode) -> list[NotebookNode]:
    """The cells that take this one's place in a solved lesson."""
    from nbformat.v4 import new_code_cell, new_markdown_cell

    names = asked_in(cell.source) if cell.cell_type == "code" else []
    if not names:
        return [cell]
    cells = []
    for name in names:
        task = task_named(name)
        if task is None:
            raise ValueError(f"there is no solution to {name!r}; give the answer key with --key")
        cells.append(new_code_cell(f'{task.solution}\n\ncourse.check("{name}", {name})'))
        cells.append(new_markdown_cell(f"**Why.** {task.why}"))
    return cells


def lessons() -> list[Lesson]:
    """The lessons that ship with fruitnet, in order."""
    return [Lesson(path) for path in sorted(shipped("lessons").glob("[!_.]*.py"))]


def find(name: int | StrPath) -> Lesson:
    """A lesson by its name or its number, or by the path of a script of one's own."""
    text = str(name)
    path = Path(text).expanduser()
    if path.suffix == ".py" and path.is_file():
        return Lesson(path)
    every = lessons()
    for number, lesson in enumerate(every, 1):
        if text.lower() in (lesson.name, lesson.path.stem, str(number), f"{number:02}"):
            return lesson
    raise ValueError(
        f"there is no lesson {text!r}; choose {', '.join(lesson.name for lesson in every)}, "
        f"a number from 1 to {len(every)}, or the path of a script"
    )
