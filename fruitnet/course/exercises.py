"""Exercises whose answer is a letter, a number or a function, and how they are marked."""

import copy
import inspect
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from .comparing import is_same, side_by_side, wrong_form
from .library_use import library_names_used, library_of


class Verdict(NamedTuple):
    """How an answer did, and what to tell the learner."""

    outcome: Literal["right", "not yet", "unanswered"]
    advice: str

    def __str__(self) -> str:
        return f"{self.outcome.capitalize()}. {self.advice}"


UNANSWERED = Verdict("unanswered", "Put your answer in place of the three dots.")


def raised(error: BaseException, hint: str) -> Verdict:
    """The verdict on an answer that raised an error."""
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

    def mark(self, answer: object) -> Verdict:
        """Judge an answer. Nothing that the answer does wrong is raised as an error."""
        if answer is ...:
            return UNANSWERED
        objection = self._objection(answer) if self.cases else None
        if objection is not None:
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
        wrong = [case for case in range(len(got)) if not is_same(got[case], wanted[case])]
        if not wrong:
            return Verdict("right", self.why)
        first = wrong[0]
        advice = self._advice_on_mistake(got)
        if advice is None:
            advice = wrong_form(got[first], wanted[first]) + self.hint
        if self.cases:  # for a number or a letter, this would give the answer away
            advice += side_by_side(self.cases[first], wanted[first], got[first])
        return Verdict("not yet", advice)

    def _objection(self, answer: object) -> str | None:
        """Why a function is not worth trying, if it is not."""
        if not callable(answer):
            return f"{self.name} should be a function, made with def."
        library = library_of(answer)
        if library is not None:
            return f"That is {library}'s own function. Write yours, with def."
        used = library_names_used(answer)
        for name in self.without:
            if name in used:
                return f"That leaves the work to {name}. Write it out yourself."
        return None

    def _results(self, answer: Any) -> list[object]:
        """A function's result on each case, or else just the answer itself."""
        if not self.cases:
            return [answer]
        # Each call gets its own copy, since a function may change its arguments.
        return [answer(*copy.deepcopy(case)) for case in self.cases]

    def _advice_on_mistake(self, got: list[object]) -> str | None:
        """The advice for the typical mistake that gives these results, if one does."""
        for mistake, advice in self.mistakes.items():
            if all(map(is_same, got, self._results(mistake), strict=True)):
                return advice
        return None
