"""Answer keys: fruitnet's own in `lessons/answers/`, and teachers' private ones."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from .._util.resources import shipped
from .exercises import UNANSWERED, Exercise
from .goals import Goal

type Task = Exercise | Goal
type Tasks = dict[str, Task]  # one lesson's, by name
type StrPath = str | os.PathLike[str]

_ASKED = re.compile(r"""\b(?:check|hand_in)\(\s*["'](\w+)""")
_HANDED_IN = re.compile(r"""\bhand_in\(\s*["']""")
_private: ContextVar[Tasks | None] = ContextVar("the key of the running lesson", default=None)


def check(name: str, answer: object) -> None:
    """Say whether `answer` solves the exercise `name`, with a hint if it does not.

    >>> check("halfway", ...)
    Unanswered. Put your answer in place of the three dots.
    """
    task = task_named(name)
    if task is None:
        raise ValueError(
            f"there is no exercise {name!r}; leave the name in quotes as it was given. "
            "For an exercise of your own, give its answer key with --key"
        )
    print(task.mark(answer))


def hand_in(name: str, answer: object) -> None:
    """What `check` becomes in a notebook whose key is private. With that key, it marks too.

    >>> hand_in("my_exercise", 3)
    Noted. Your teacher's key will mark it.
    """
    if _private_task(name) is not None:
        check(name, answer)
    else:
        print(UNANSWERED if answer is ... else "Noted. Your teacher's key will mark it.")


def asked_in(code: str) -> list[str]:
    """The names of the exercises that some code checks.

    >>> asked_in('course.check("halfway", halfway)')
    ['halfway']
    """
    return _ASKED.findall(code)


def is_handed_in(code: str) -> bool:
    """Whether some code is from a lesson with a private key."""
    return _HANDED_IN.search(code) is not None


def task_named(name: str) -> Task | None:
    """The exercise of this name: the teacher's if there is one, or else fruitnet's own."""
    task = _private_task(name)
    if task is not None:
        return task
    for path in _key_files(shipped("lessons") / "answers"):
        # Only a key that mentions the name is run, so that a lesson loads its own and no other.
        if f'"{name}"' in path.read_text("utf-8") and name in shipped_key(path.stem):
            return shipped_key(path.stem)[name]
    return None


def _private_task(name: str) -> Task | None:
    tasks = _private.get()
    return None if tasks is None else tasks.get(name)


@contextmanager
def using_key(tasks: Tasks | None) -> Iterator[None]:
    """Within this, a teacher's exercises are known, and come before fruitnet's own."""
    token = _private.set(tasks)
    try:
        yield
    finally:
        _private.reset(token)


@cache
def shipped_key(lesson: str) -> Tasks:
    """The exercises of one of fruitnet's own lessons."""
    return _read(shipped("lessons") / "answers" / f"{lesson}.py")


def answer_key() -> dict[str, Tasks]:
    """Every exercise that ships with fruitnet, by its lesson's name and then its own."""
    files = _key_files(shipped("lessons") / "answers")
    return {file.stem: shipped_key(file.stem) for file in files}


def read_key(key: StrPath) -> dict[str, Tasks]:
    """The exercises in a file or a folder of files, by each file's name."""
    return {file.stem: _read(file) for file in _key_files(Path(key).expanduser())}


def _key_files(path: Path) -> list[Path]:
    files = sorted(path.glob("[!_.]*.py")) if path.is_dir() else [path]
    if not files or not files[0].is_file():
        raise FileNotFoundError(f"there is no answer key at {path}; it is a .py file of EXERCISES")
    return files


def _read(path: Path) -> Tasks:
    """Run a key's file, and take its `EXERCISES`."""
    namespace: dict[str, object] = {"__name__": "answers", "__file__": str(path)}
    try:
        exec(compile(path.read_bytes(), path, "exec"), namespace)
    except Exception as error:
        error.add_note(f"(in the answer key {path})")
        raise
    tasks = namespace.get("EXERCISES")
    if isinstance(tasks, list | tuple) and all(isinstance(task, Exercise | Goal) for task in tasks):
        return {task.name: task for task in tasks}
    raise ValueError(f"{path} is no answer key; it must list each Exercise or Goal in EXERCISES")
