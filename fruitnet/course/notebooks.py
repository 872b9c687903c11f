"""Lessons as notebooks: to hand out to a class, or to open."""

import re
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from .._util.checks import check_choice
from .catalogue import Lesson, find, lessons
from .data import DATA_CHOICES, VARIABLE
from .keys import StrPath, Tasks, asked_in, task_named, using_key

if TYPE_CHECKING:
    from nbformat import NotebookNode

LESSON_NAME = "fruitnet_lesson"  # in a notebook's metadata, which outlasts a new file name
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def export(
    folder: StrPath,
    name: int | StrPath | None = None,
    *,
    solutions: bool = False,
    data: str | None = None,
    key: StrPath | None = None,
) -> dict[Path, bool]:
    """Write each lesson as a notebook. Return each path, and whether it was written.

    A file that is already there is never replaced.

    name: one lesson, or a script of your own, instead of all.
    solutions: also write copies with the answers, beside the folder, in `FOLDER-solutions`.
    data: "real" or "bundled" fixes the data that the notebooks use.
    key: as in `run`. Nothing of it goes into the folder.
    """
    import nbformat

    if data is not None:
        check_choice("data", data, DATA_CHOICES)
    chosen = lessons() if name is None else [find(name)]
    handouts = Path(folder).expanduser()
    targets = [handouts, _solutions_folder(handouts)] if solutions else [handouts]
    for target in targets:
        if target.is_file():
            raise NotADirectoryError(f"{target} is a file; name a folder for the notebooks")
    private_keys = {lesson: lesson.private_key(key) for lesson in chosen}

    # Every notebook is made before any is written, so that an error leaves nothing behind.
    texts = {}
    for target in targets:
        is_solved = target != handouts
        for lesson in chosen:
            notebook = _notebook(lesson, is_solved, data, private_keys[lesson])
            texts[target / f"{lesson.path.stem}.ipynb"] = nbformat.writes(notebook) + "\n"
    return {path: _create(path, text) for path, text in texts.items()}


def _solutions_folder(folder: Path) -> Path:
    if folder.name in ("", ".."):  # such as ".", which has no name to add to
        folder = folder.resolve()
    return folder.with_name(f"{folder.name}-solutions")


def _notebook(
    lesson: Lesson, solutions: bool, data: str | None, private: Tasks | None
) -> NotebookNode:
    from nbformat.v4 import new_code_cell, new_notebook

    with using_key(private):
        cells = lesson.cells(solutions)
    code_indices = [index for index, cell in enumerate(cells) if cell.cell_type == "code"]
    for index in code_indices:
        cells[index].source = _without_private_checks(cells[index].source, private)
    if data is not None:
        setting = f'os.environ["{VARIABLE}"] = "{data}"  # the same for the whole class'
        first_code = min(code_indices, default=0)
        cells.insert(first_code, new_code_cell(f"import os\n\n{setting}"))
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL, LESSON_NAME: lesson.name})


def _without_private_checks(code: str, private: Tasks | None) -> str:
    """Students do not have a teacher's key, so `check` becomes `hand_in` for its exercises."""
    for name in asked_in(code):
        is_private = private is not None and name in private
        if is_private or task_named(name) is None:
            code = re.sub(rf"""\bcheck(?=\(\s*["']{name}["'])""", "hand_in", code)
    if re.search(r"(?<![\w.])hand_in\(", code):  # called without `course.` in front
        code = f"from fruitnet.course import hand_in\n\n{code}"
    return code


def _create(path: Path, text: str) -> bool:
    """Write a new file, and return False if there is one already."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        return False
    return True


def open_notebook(path: Path) -> None:
    """Start Jupyter in this Python, where fruitnet is installed, and wait until it is shut down."""
    installed = [app for app in ("jupyterlab", "notebook") if find_spec(app)]
    if not installed:
        raise FileNotFoundError(
            f"opening {path} needs Jupyter. Install it with: "
            f"{sys.executable} -m pip install jupyterlab ipywidgets"
        )
    with subprocess.Popen([sys.executable, "-m", installed[0], str(path.absolute())]) as jupyter:
        while jupyter.poll() is None:
            with suppress(KeyboardInterrupt):  # Jupyter hears it too, and asks whether to stop
                jupyter.wait()
    if jupyter.returncode:
        raise ChildProcessError(f"Jupyter could not open {path}; its reason is above.")
