"""Exercises that check themselves. Their answers and hints are in `lessons/answers/`."""

import copy
import inspect
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from .._util.resources import shipped


class Verdict(NamedTuple):
    """How an answer did, and what to tell the learner."""

    outcome: Literal["right", "not yet", "unanswered"]
    advice: str

    def __str__(self) -> str:
        return f"{self.outcome.capitalize()}. {self.advice}"


@dataclass(frozen=True)
class Exercise:
    """A question whose answer is a letter, a number or a function.

    name: the variable that holds the learner's answer.
    answer: the solution.
    why: the explanation that a right answer earns.
    hint: advice for any wrong answer.
    mistakes: typical wrong answers, each with advice of its own.
    cases: for a function, the arguments to try it on.

    >>> double = Exercise("double", lambda x: 2 * x, "Yes.", "Add x to itself.", {}, [(1,), (5,)])
    >>> print(double.mark(lambda x: x + 1))
    Not yet. Add x to itself.
    """

    name: str
    answer: Any
    why: str
    hint: str
    mistakes: Mapping[Any, str]
    cases: Sequence[tuple] = ()

    @property
    def solution(self) -> str:
        """The answer as a learner would type it."""
        if self.cases:
            return inspect.getsource(self.answer).strip()
        return f"{self.name} = {self.answer!r}"

    def mark(self, answer: Any) -> Verdict:
        """Judge an answer. Nothing that the answer does wrong is raised as an error."""
        if self.cases and answer is not ... and not callable(answer):
            return Verdict("not yet", f"{self.name} should be a function, made with def.")
        try:
            got = [answer] if answer is ... else self._results(answer)
        except (Exception, SystemExit) as error:
            return Verdict("not yet", f"It raised {type(error).__name__}: {error}\n{self.hint}")
        if all(result is ... for result in got):
            return Verdict("unanswered", "Put your answer in place of the three dots.")
        if self.cases and all(result is None for result in got):
            return Verdict("not yet", "Your function gives back nothing. End it with return.")
        if all(map(_same, got, wanted := self._results(self.answer), strict=True)):
            return Verdict("right", self.why)
        for mistake, advice in self.mistakes.items():
            if all(map(_same, got, self._results(mistake), strict=True)):
                return Verdict("not yet", advice)
        return Verdict("not yet", _wrong_form(got[0], wanted[0]) + self.hint)

    def _results(self, answer: Any) -> list[Any]:
        return [answer(*copy.deepcopy(case)) for case in self.cases] or [answer]


def check(name: str, answer: Any) -> None:
    """Say whether `answer` solves the exercise `name`, with a hint if it does not.

    >>> check("parameter_count", ...)
    Unanswered. Put your answer in place of the three dots.
    """
    if name not in (exercises := _by_name()):
        raise ValueError(f"there is no exercise {name!r}; leave the name in quotes as it was given")
    print(exercises[name].mark(answer))


def checked_in(code: str) -> list[Exercise]:
    """The exercises that some code checks.

    >>> [exercise.name for exercise in checked_in('course.check("halfway", halfway)')]
    ['halfway']
    """
    names, exercises = re.findall(r"""\bcheck\(\s*["'](\w+)""", code), _by_name()
    return [exercises[name] for name in names if name in exercises]


@cache
def answer_key() -> dict[str, dict[str, Exercise]]:
    """Every exercise, by its lesson's name and then its own."""
    return {path.stem: _read(path) for path in (shipped("lessons") / "answers").glob("[!_.]*.py")}


def _by_name() -> dict[str, Exercise]:
    return dict(pair for lesson in answer_key().values() for pair in lesson.items())


def _read(path: Path) -> dict[str, Exercise]:
    namespace: dict[str, Any] = {}
    exec(compile(path.read_bytes(), path, "exec"), namespace)
    return {exercise.name: exercise for exercise in namespace["EXERCISES"]}


def _numbers(value: Any) -> np.ndarray | None:
    try:
        return None if value is None or isinstance(value, str) else np.asarray(value, float)
    except TypeError, ValueError:
        return None


def _same(got: Any, wanted: Any) -> bool:
    if isinstance(wanted, str):
        return isinstance(got, str) and got.strip(" ().").lower() == wanted
    a, b = _numbers(got), np.asarray(wanted, float)
    tolerance = 1e-9 if isinstance(wanted, int) else 1e-4  # a count must be exact
    return a is not None and a.shape == b.shape and np.allclose(a, b, tolerance, tolerance)


def _wrong_form(got: Any, wanted: Any) -> str:
    """A sentence on what kind of value was due, if `got` is not even of that kind."""
    if isinstance(wanted, str):
        return "Answer with one of the letters, in quotes. "
    due = f"an array of shape {np.shape(wanted)}" if np.ndim(wanted) else "a single number"
    if (numbers := _numbers(got)) is None:
        return f"The check expected {due}, but got a {type(got).__name__}. "
    if numbers.shape != np.shape(wanted):
        return f"The check expected {due}, but got the shape {numbers.shape}. "
    return ""
