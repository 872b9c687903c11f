"""Reading a student's copy without running it: its code, and which lesson it is a copy of."""

import re
from pathlib import Path
from typing import NamedTuple

from .catalogue import Lesson
from .cells import statements
from .keys import Tasks, answer_key, asked_in, is_handed_in
from .notebooks import LESSON_NAME


class Copy(NamedTuple):
    """A notebook or a script that a student has handed in."""

    path: Path
    cells: dict[int, str]  # the code, by each cell's number among all cells
    stated_lesson: str | None  # an exported notebook names its lesson


class LessonKey(NamedTuple):
    """One lesson's exercises, from a teacher's private key or from fruitnet's own."""

    name: str
    tasks: Tasks
    is_private: bool


class _Match(NamedTuple):
    """How well a copy matches a lesson. Tuples compare in order, so the first counts most."""

    shared_exercises: int = 0
    is_stated: bool = False
    is_in_file_name: bool = False
    is_private: bool = False


def read_copy(path: Path) -> Copy:
    """The copy in a file, or an error that tells the teacher what is wrong with the file."""
    if not path.is_file():
        raise FileNotFoundError(f"there is no notebook (.ipynb) or script (.py) at {path}")
    if path.suffix.lower() not in (".ipynb", ".py"):
        raise ValueError(f"{path} is no notebook (.ipynb) or script (.py); unpack or rename it")
    try:
        notebook = Lesson(path).notebook()
    except Exception as error:  # a damaged file fails in the reader in many ways
        raise ValueError(
            f"{path} is damaged or cut short ({type(error).__name__}); ask for it again"
        ) from error
    numbered = enumerate(notebook.cells, 1)
    cells = {number: cell.source for number, cell in numbered if cell.cell_type == "code"}
    if len(cells) == 1:
        # Colab saves a script without cells. Split it, so that one failure does not end it all.
        [script] = cells.values()
        cells = dict(enumerate(statements(script), 1))
    return Copy(path, cells, notebook.metadata.get(LESSON_NAME))


def key_for(copy: Copy, private_keys: dict[str, Tasks]) -> LessonKey:
    """The key of the lesson that the copy matches best, if that is clear."""
    code = "\n".join(copy.cells.values())
    asked = set(asked_in(code))
    words_in_file_name = re.split(r"[^\w-]+", Lesson(copy.path).name)
    keys = [LessonKey(name, tasks, is_private=True) for name, tasks in private_keys.items()]
    if not is_handed_in(code):
        keys += [LessonKey(name, tasks, is_private=False) for name, tasks in answer_key().items()]

    def match(key: LessonKey) -> _Match:
        return _Match(
            shared_exercises=len(asked & key.tasks.keys()),
            is_stated=key.name == copy.stated_lesson,
            is_in_file_name=key.name in words_in_file_name,
            is_private=key.is_private,
        )

    best = max(map(match, keys), default=_Match())
    has_evidence = best.shared_exercises > 0 or best.is_stated or best.is_in_file_name
    if not has_evidence or best.shared_exercises < len(asked) / 2:
        fix = "; for a lesson of your own, give its answers with --key" if asked else ""
        raise ValueError(f"{copy.path} checks no exercises that a key has{fix}")
    first, *equals = [key for key in keys if match(key) == best]
    if equals:
        raise ValueError(
            f"{copy.path} could be {first.name} or {equals[0].name}; name one file with --key"
        )
    return first
