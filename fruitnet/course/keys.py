"""Answer keys: fruitnet's own in `lessons/answers/`, and teachers' private ones."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from .._util.resources import shipped
from .exercises import UNANSWERED, Exercise
from .goals import Goal

type Task = Exercise | Goal
type Tasks = dict[str, Task]  # one lesson's, by name
type Place = str | os.PathLike[str]

_ASKED = re.compile(r"""\b(?:check|hand_in)\(\s*["'](\w+)""")
_private: ContextVar[Tasks | None] = ContextVar("the key of the running lesson", default=None)


def check(name: str, answer: Any) -> None:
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


def hand_in(name: str, answer: Any) -> None:
    """What `check` becomes in a notebook whose key is private. With that key, it marks too.

    >>> hand_in("my_exercise", 3)
    Noted. Your teacher's key will mark it.
    """
    if name in (_private.get() or {}):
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
    return re.search(r"""\bhand_in\(\s*["']""", code) is not None


def task_named(name: str) -> Task | None:
    keys = [_private.get() or {}, *answer_key().values()]
    return next((tasks[name] for tasks in keys if name in tasks), None)


@contextmanager
def using_key(tasks: Tasks | None) -> Iterator[None]:
    """Within this, a teacher's exercises are known, and come before fruitnet's own."""
    token = _private.set(tasks)
    try:
        yield
    finally:
        _private.reset(token)


@cache
def answer_key() -> dict[str, Tasks]:
    """Every exercise that ships with fruitnet, by its lesson's name and then its own."""
    return read_key(shipped("lessons") / "answers")


def read_key(place: Place) -> dict[str, Tasks]:
    """The exercises in a file or a folder of files, by each file's name."""
    path = Path(place).expanduser()
    files = sorted(path.glob("[!_.]*.py")) if path.is_dir() else [path]
    if not files or not files[0].is_file():
        raise FileNotFoundError(f"there is no answer key at {path}; it is a .py file of EXERCISES")
    return {file.stem: _read(file) for file in files}


def _read(path: Path) -> Tasks:
    namespace: dict[str, Any] = {"__name__": "answers", "__file__": str(path)}
    try:
        exec(compile(path.read_bytes(), path, "exec"), namespace)
    except Exception as error:
        error.add_note(f"(in the answer key {path})")
        raise
    tasks = namespace.get("EXERCISES")
    if not isinstance(tasks, list | tuple) or not all(
        isinstance(t, Exercise | Goal) for t in tasks
    ):
        raise ValueError(
            f"{path} is no answer key; it must list each Exercise or Goal in EXERCISES"
        )
    return {task.name: task for task in tasks}
