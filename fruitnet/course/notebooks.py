"""Lessons as notebooks: to hand out to a class, or to open."""

import re
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from .catalogue import Lesson, find, lessons
from .data import VARIABLE, check_choice
from .keys import Place, Tasks, asked_in, task_named, using_key

LESSON_NAME = "fruitnet_lesson"  # in a notebook's metadata, which outlasts a new file name
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def export(
    folder: Place,
    name: int | Place | None = None,
    *,
    solutions: bool = False,
    data: str | None = None,
    key: Place | None = None,
) -> dict[Path, bool]:
    """Write each lesson as a notebook. Return each path, and whether it was free to be written.

    A file that is already there is never replaced.

    name: one lesson, or a script of your own, instead of all.
    solutions: also write copies with the answers, beside the folder, in `FOLDER-solutions`.
    data: "real" or "bundled" fixes the data that the notebooks use.
    key: as in `run`. Nothing of it goes into the folder.
    """
    import nbformat

    check_choice(data, "data")
    chosen = lessons() if name is None else [find(name)]
    top = Path(folder).expanduser()
    places = {False: top, True: _beside(top)} if solutions else {False: top}
    for place in places.values():
        if place.is_file():
            raise NotADirectoryError(f"{place} is a file; name a folder for the notebooks")
    texts = {}
    for is_solved, place in places.items():
        for lesson in chosen:
            notebook = _notebook(lesson, is_solved, data, lesson.private_key(key))
            texts[place / f"{lesson.path.stem}.ipynb"] = nbformat.writes(notebook) + "\n"
    return {path: _create(path, text) for path, text in texts.items()}


def _beside(folder: Path) -> Path:
    if folder.name in ("", ".."):
        folder = folder.resolve()
    return folder.with_name(f"{folder.name}-solutions")


def _notebook(lesson: Lesson, solutions: bool, data: str | None, private: Tasks | None) -> Any:
    from nbformat.v4 import new_code_cell, new_notebook

    with using_key(private):
        cells = lesson.cells(solutions)
    for cell in cells:
        if cell.cell_type == "code":
            cell.source = _without_private_checks(cell.source, private or {})
    if data:
        setting = (
            f'import os\n\nos.environ["{VARIABLE}"] = "{data}"  # the same for the whole class'
        )
        first = next((i for i, cell in enumerate(cells) if cell.cell_type == "code"), 0)
        cells.insert(first, new_code_cell(setting))
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL, LESSON_NAME: lesson.name})


def _without_private_checks(code: str, private: Tasks) -> str:
    """Students do not have a teacher's key, so `check` becomes `hand_in` for its exercises."""
    for name in asked_in(code):
        if name in private or task_named(name) is None:
            code = re.sub(rf"""\bcheck(?=\(\s*["']{name}["'])""", "hand_in", code)
    if re.search(r"(?<![\w.])hand_in\(", code):
        code = f"from fruitnet.course import hand_in\n\n{code}"
    return code


def _create(path: Path, text: str) -> bool:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        return False
    return True


def open_notebook(path: Path) -> None:
    """Start Jupyter in this Python, where fruitnet is installed, and wait until it is shut down."""
    app = next(filter(find_spec, ("jupyterlab", "notebook")), None)
    if app is None:
        raise FileNotFoundError(
            f"opening {path} needs Jupyter. Install it with: "
            f"{sys.executable} -m pip install jupyterlab ipywidgets"
        )
    with subprocess.Popen([sys.executable, "-m", app, str(path.absolute())]) as jupyter:
        while jupyter.poll() is None:
            with suppress(KeyboardInterrupt):  # Jupyter hears it too, and asks whether to stop
                jupyter.wait()
    if jupyter.returncode:
        raise ChildProcessError(f"Jupyter could not open {path}; its reason is above.")
