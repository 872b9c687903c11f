"""Exercises whose answer is a letter, a number or a function, and how they are marked."""

import copy
import dis
import functools
import inspect
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import CodeType
from typing import Any, Literal, NamedTuple

import numpy as np

_LIBRARIES = {"fruitnet", "jax", "jaxlib", "numpy", "optax", "scipy", "sklearn"}
_TOLERANCE = 0.002  # as a share of a number, so that 0.333 will do for a third
_MOST_SHOWN = 24  # numbers of an array, beyond which only its edges are printed


class Verdict(NamedTuple):
    """How an answer did, and what to tell the learner."""

    outcome: Literal["right", "not yet", "unanswered"]
    advice: str

    def __str__(self) -> str:
        return f"{self.outcome.capitalize()}. {self.advice}"


UNANSWERED = Verdict("unanswered", "Put your answer in place of the three dots.")


def raised(error: BaseException, hint: str) -> Verdict:
    return Verdict("not yet", f"It raised {type(error).__name__}: {error}\n{hint}")


@dataclass(frozen=True)
class Exercise:
    """A question whose answer is a letter, a number or a function.

    name: the variable that holds the learner's answer.
    answer: the solution. An int must be met exactly, and a float to 0.2%.
    why: the explanation that a right answer earns.
    hint: advice for any wrong answer.
    mistakes: typical wrong answers, each with advice of its own.
    cases: for a function, the arguments to try it on. The first that fails is shown.
    without: the names of library functions that would do the learner's work for them.

    >>> double = Exercise("double", lambda x: 2 * x, "Yes.", "Add x to itself.", {}, [(1,), (5,)])
    >>> print(double.mark(lambda x: x + 1))
    Not yet. Add x to itself.
      Given:    5
      Expected: 10
      Got:      6
    """

    name: str
    answer: Any
    why: str
    hint: str
    mistakes: Mapping[Any, str]
    cases: Sequence[tuple] = ()
    without: Sequence[str] = ()

    @property
    def solution(self) -> str:
        """The answer as a learner would type it."""
        if not self.cases:
            plain = self.answer.tolist() if hasattr(self.answer, "tolist") else self.answer
            return f"{self.name} = {plain!r}"
        own_name = self.answer.__name__
        if own_name == "<lambda>":
            raise ValueError(f"to show the solution to {self.name!r}, write its answer with def")
        source = textwrap.dedent(inspect.getsource(self.answer)).strip()
        return source if own_name == self.name else f"{source}\n\n\n{self.name} = {own_name}"

    def mark(self, answer: Any) -> Verdict:
        """Judge an answer. Nothing that the answer does wrong is raised as an error."""
        if answer is ...:
            return UNANSWERED
        if self.cases and (objection := self._objection(answer)):
            return Verdict("not yet", objection)
        try:
            got = self._results(answer)
        except (Exception, SystemExit) as error:
            return raised(error, self.hint)
        if all(result is ... for result in got):
            return UNANSWERED
        if self.cases and all(result is None for result in got):
            return Verdict("not yet", "Your function gives back nothing. End it with return.")
        wanted = self._results(self.answer)
        wrong = [n for n in range(len(got)) if not _same(got[n], wanted[n])]
        if not wrong:
            return Verdict("right", self.why)
        first = wrong[0]
        advice = self._mistake(got) or _wrong_form(got[first], wanted[first]) + self.hint
        if self.cases:  # the expected number or letter would be the answer itself
            advice += _side_by_side(self.cases[first], wanted[first], got[first])
        return Verdict("not yet", advice)

    def _objection(self, answer: Any) -> str:
        """Why a function is not worth trying, if it is not."""
        if not callable(answer):
            return f"{self.name} should be a function, made with def."
        if library := _library_of(answer):
            return f"That is {library}'s own function. Write yours, with def."
        used = set(_names_used(answer, set()))
        for name in self.without:
            if name in used:
                return f"That leaves the work to {name}. Write it out yourself."
        return ""

    def _results(self, answer: Any) -> list[Any]:
        return [answer(*copy.deepcopy(case)) for case in self.cases] or [answer]

    def _mistake(self, got: list[Any]) -> str:
        """The advice for the typical mistake that gives these results, if one does."""
        for mistake, advice in self.mistakes.items():
            if all(map(_same, got, self._results(mistake), strict=True)):
                return advice
        return ""


def _library_of(function: Any) -> str:
    """The library that offers this very function, if one does."""
    module = getattr(function, "__module__", None) or ""
    library = module.partition(".")[0]
    is_offered = hasattr(sys.modules.get(module), getattr(function, "__name__", ""))
    return library if library in _LIBRARIES and is_offered else ""


def _names_used(function: Any, seen: set[int]) -> Iterator[str]:
    """The attributes that a function reads, and the library functions that it calls by any name."""
    if id(function) in seen:
        return
    seen.add(id(function))
    if _library_of(function):
        yield getattr(function, "__name__", "")
    elif inspect.isfunction(function):
        for instruction in _instructions(function.__code__):
            if instruction.opname == "LOAD_GLOBAL":
                yield from _names_used(function.__globals__.get(instruction.argval), seen)
            elif instruction.opname in ("LOAD_ATTR", "IMPORT_FROM"):
                yield instruction.argval
    elif isinstance(function, functools.partial):
        yield from _names_used(function.func, seen)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """With those of any function inside it."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _numbers(value: Any) -> np.ndarray | None:
    try:
        return None if value is None or isinstance(value, str) else np.asarray(value, float)
    except TypeError, ValueError:
        return None


def _same(got: Any, wanted: Any) -> bool:
    if isinstance(wanted, str):
        return isinstance(got, str) and got.strip(" ().").lower() == wanted.strip(" ().").lower()
    numbers, right = _numbers(got), _numbers(wanted)
    if right is None and isinstance(wanted, tuple | list):  # of arrays of several shapes, or texts
        is_as_long = isinstance(got, tuple | list) and len(got) == len(wanted)
        return is_as_long and all(map(_same, got, wanted, strict=True))
    if right is None:
        return type(got) is type(wanted) and bool(got == wanted)
    if numbers is None or numbers.shape != right.shape:
        return False
    if isinstance(wanted, int):  # a count must be exact
        return np.allclose(numbers, right, rtol=1e-9, atol=1e-9)
    size = min(np.abs(right[np.isfinite(right)]).max(initial=0) or 1, 1)
    return np.allclose(numbers, right, rtol=_TOLERANCE, atol=size * _TOLERANCE / 10)


def _wrong_form(got: Any, wanted: Any) -> str:
    """A sentence on what kind of value was due, if `got` is not even of that kind."""
    if isinstance(wanted, str):
        is_letter = isinstance(got, str) and len(got.strip(" ().")) == 1
        asks_for_letter = len(wanted) == 1 and not is_letter
        return "Answer with one of the letters, in quotes. " if asks_for_letter else ""
    if (right := _numbers(wanted)) is None:
        return ""
    due = f"an array of shape {right.shape}" if right.ndim else "a single number"
    if (numbers := _numbers(got)) is None:
        return f"The check expected {due}, but got a {type(got).__name__}. "
    if numbers.shape != right.shape:
        return f"The check expected {due}, but got the shape {numbers.shape}. "
    return ""


def _side_by_side(case: tuple, wanted: Any, got: Any) -> str:
    rows = {
        "Given:": ", ".join(map(_shown, case)),
        "Expected:": _shown(wanted),
        "Got:": _shown(got),
    }
    return "".join(f"\n  {title:10}{text}" for title, text in rows.items())


def _shown(value: Any) -> str:
    """A value on one line."""
    if isinstance(value, tuple):
        return f"({', '.join(map(_shown, value))})"
    if callable(value):
        return getattr(value, "__name__", type(value).__name__)
    if isinstance(value, float) or hasattr(value, "shape"):
        text = np.array2string(
            np.asarray(value), precision=4, separator=", ", threshold=_MOST_SHOWN, edgeitems=2
        )
        return " ".join(text.split())
    return " ".join(repr(value).split())
