"""The lessons: scripts in the percent format, in which a line `# %%` starts each cell."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._util.resources import shipped
from .keys import Place, Tasks, read_key, tasks_in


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
        prose = (cell.source for cell in self.cells() if cell.cell_type == "markdown")
        return next(prose, self.name).strip().partition("\n")[0].lstrip("# ")

    def private_key(self, key: Place | None = None) -> Tasks | None:
        """The exercises of a teacher's own lesson: from `key`, or else from `answers` beside it."""
        if key is None:
            key = self.path.parent / "answers" / f"{self.name}.py"
            if self in lessons() or not key.is_file():
                return None
        files = read_key(key)
        if self.name in files:
            return files[self.name]
        return {name: task for tasks in files.values() for name, task in tasks.items()}

    def cells(self, solutions: bool = False) -> list[Any]:
        """The cells that are not empty, each with a `cell_type` and a `source`.

        With `solutions`, each exercise's cell holds its answer, and the reason follows it.
        """
        import jupytext

        form = "ipynb" if self.path.suffix.lower() == ".ipynb" else "py:percent"
        notebook = jupytext.reads(self.path.read_text("utf-8-sig"), fmt=form)
        cells = [cell for cell in notebook.cells if cell.source.strip()]
        return [part for cell in cells for part in _solved(cell)] if solutions else cells


def _solved(cell: Any) -> list[Any]:
    from nbformat.v4 import new_code_cell, new_markdown_cell

    parts = []
    for each in tasks_in(cell.source) if cell.cell_type == "code" else ():
        code = f'{each.solution}\n\ncourse.check("{each.name}", {each.name})'
        parts += [new_code_cell(code), new_markdown_cell(f"**Why.** {each.why}")]
    return parts or [cell]


def lessons() -> list[Lesson]:
    """The lessons that ship with fruitnet, in order."""
    return [Lesson(path) for path in sorted(shipped("lessons").glob("[!_.]*.py"))]


def find(name: int | Place) -> Lesson:
    """A lesson by its name or its number, or by the path of a script of one's own."""
    text = str(name)
    if (path := Path(text).expanduser()).suffix == ".py" and path.is_file():
        return Lesson(path)
    every = lessons()
    for number, lesson in enumerate(every, 1):
        if text.lower() in (lesson.name, lesson.path.stem, str(number), f"{number:02}"):
            return lesson
    raise ValueError(
        f"there is no lesson {text!r}; choose {', '.join(lesson.name for lesson in every)}, "
        f"a number from 1 to {len(every)}, or the path of a script"
    )
