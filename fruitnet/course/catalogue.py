"""The lessons: scripts in the percent format, in which a line `# %%` starts each cell."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._util.resources import shipped
from .keys import tasks_in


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

    def cells(self, solutions: bool = False) -> list[Any]:
        """The cells that are not empty, each with a `cell_type` and a `source`.

        With `solutions`, each exercise's cell holds its answer, and the reason follows it.
        """
        import jupytext

        form = "ipynb" if self.path.suffix == ".ipynb" else "py:percent"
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


def find(name: str | os.PathLike[str]) -> Lesson:
    """A lesson by its name, or by the path of a script of one's own."""
    if (path := Path(name)).suffix == ".py" and path.is_file():
        return Lesson(path)
    by_name = {lesson.name: lesson for lesson in lessons()}
    if str(name) not in by_name:
        raise ValueError(
            f"there is no lesson {str(name)!r}; choose {', '.join(by_name)} or the path of a script"
        )
    return by_name[str(name)]
