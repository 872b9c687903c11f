"""The lessons: scripts in the percent format, in which a line `# %%` starts each cell."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._util.resources import shipped
from .keys import Place, Tasks, asked_in, read_key, task_named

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

    def notebook(self) -> Any:
        """The file in Jupyter's form. A letter in another encoding than UTF-8 costs only itself."""
        import jupytext

        text = self.path.read_text("utf-8-sig", errors="replace")
        if self.path.suffix.lower() == ".ipynb":
            return jupytext.reads(text, fmt="ipynb")
        return jupytext.reads(_JUPYTERS_MARK.sub("# %%", text), fmt="py:percent")

    def cells(self, solutions: bool = False) -> list[Any]:
        """The cells that are not empty, each with a `cell_type` and a `source`.

        With `solutions`, each exercise's cell holds its answer, and the reason follows it.
        """
        cells = [cell for cell in self.notebook().cells if cell.source.strip()]
        return [part for cell in cells for part in _solved(cell)] if solutions else cells


def _solved(cell: Any) -> list[Any]:
    from nbformat.v4 import new_code_cell, new_markdown_cell

    parts = []
    for name in asked_in(cell.source) if cell.cell_type == "code" else ():
        if (each := task_named(name)) is None:
            raise ValueError(f"there is no solution to {name!r}; give the answer key with --key")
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
