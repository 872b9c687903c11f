"""Exercises in which the learner builds or trains a model, which is then measured."""

import io
import math
import textwrap
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any, NamedTuple

from .exercises import UNANSWERED, Verdict, raised


class Measure(NamedTuple):
    """One number about a learner's model, and the range that it must lie in.

    `form` says how to print the numbers, such as ".1%" for a share.
    """

    what: str
    value: float
    at_least: float = -math.inf
    at_most: float = math.inf
    form: str = ".3g"

    @property
    def is_met(self) -> bool:
        return bool(self.at_least <= self.value <= self.at_most)

    def __str__(self) -> str:
        limits = {"at least": self.at_least, "at most": self.at_most}
        goal = [f"{word} {n:{self.form}}" for word, n in limits.items() if math.isfinite(n)]
        return f"{self.what}: {float(self.value):{self.form}} (goal: {' and '.join(goal)})"


@dataclass(frozen=True)
class Goal:
    """An exercise that has many right answers: any model that measures up.

    name: the variable that holds the learner's model.
    code: one solution, which runs in the lesson's namespace and sets that variable.
    measure: takes the model, and gives a `Measure` for each thing that it must achieve.
    why: the explanation that a right answer earns.
    hint: advice for a model that falls short.

    >>> def measure(model):
    ...     return [Measure("Parameters", sum(w.size for w in fn.trainables(model)), at_most=5)]
    >>> small = Goal("small", "small = fn.Dense(2, 1)", measure, "Yes.", "Use fewer neurons.")
    >>> print(small.mark(fn.Dense(2, 3)))
    Not yet. Use fewer neurons.
      Parameters: 9 (goal: at most 5)
    """

    name: str
    code: str
    measure: Callable[[Any], Iterable[Measure]]
    why: str
    hint: str

    @property
    def solution(self) -> str:
        """The answer as a learner would type it."""
        return textwrap.dedent(self.code).strip()

    def mark(self, answer: object) -> Verdict:
        """Judge a model. Nothing that it does wrong is raised as an error."""
        if answer is ...:
            return UNANSWERED
        try:
            with redirect_stdout(io.StringIO()):  # hides notes such as which data is used
                measures = list(self.measure(answer))
            lines = "".join(f"\n  {measure}" for measure in measures)
        except (Exception, SystemExit) as error:
            return raised(error, self.hint)
        if all(measure.is_met for measure in measures):
            return Verdict("right", self.why + lines)
        return Verdict("not yet", self.hint + lines)
