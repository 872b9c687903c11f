"""Training in rounds of doubling length, until the objective settles.

The curvature changes as the parameters do, so a preconditioner goes stale. Each round therefore
finds a fresh one, and runs an optimiser with it. Comparing one round with the last also tells when
to stop, so the user has neither a rate nor a length to choose.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ..._util.chunks import chunks
from ...training.run import History
from ..threads import single_threaded_blas
from .model import Problem, minimise, one_hot
from .preconditioning import CACHED_CELLS, find_preconditioner, moved, preconditioned

# The numbers in this file are rough choices, which suit the awkward tables in the tests.
_MOST_ROUNDS = 8
_LARGE_VALUE = 0.4  # `tol` is a share of this at most, since noisy labels leave a large minimum
_FIRST_DAMPING = 0.01
_DAMPING_GROWTH = 10

_FIRST_ITERATIONS = 8
# The hinge's corner starts blunt, where L-BFGS is quick, and is sharpened in each round.
_FIRST_SMOOTHING = 0.5
_SHARPENING = 6
_LAST_SMOOTHING = 0.01
_FEWEST_LBFGS_ROUNDS = 3  # by the third, the corner is nearly as sharp as it gets
_NEGLIGIBLE_LBFGS_VALUE = 1e-9

#: From a round's number, the parameters and a preconditioner, to better parameters and a history.
type Round = Callable[[int, np.ndarray, np.ndarray | None], tuple[np.ndarray, History]]


def train_on_whole_table(problem: Problem, tol: float) -> tuple[np.ndarray, History]:
    """Rounds of L-BFGS, in which every step goes through all the rows."""
    problem = replace(problem, x=problem.x.astype(float))  # L-BFGS compares very close values
    run_round = partial(lbfgs_round, problem)
    with single_threaded_blas():
        return in_rounds(problem, run_round, tol, _FEWEST_LBFGS_ROUNDS, _NEGLIGIBLE_LBFGS_VALUE)


def lbfgs_round(
    problem: Problem, number: int, start: np.ndarray, preconditioner: np.ndarray | None
) -> tuple[np.ndarray, History]:
    """The textbook's `minimise`, in the preconditioner's variables."""
    smoothing = max(_FIRST_SMOOTHING / _SHARPENING**number, _LAST_SMOOTHING)
    objective = partial(problem.objective, smoothing=smoothing)
    move, values = minimise(
        preconditioned(objective, start, preconditioner),
        start=np.zeros_like(start),
        iterations=_FIRST_ITERATIONS * 2**number,
    )
    best_so_far = np.minimum.accumulate(values)  # L-BFGS tries some points that it does not go to
    history = History(losses=best_so_far.tolist(), epoch_ends=list(range(1, len(values) + 1)))
    return moved(start, move, preconditioner), history


def in_rounds(
    problem: Problem, run_round: Round, tol: float, fewest_rounds: int, negligible_value: float
) -> tuple[np.ndarray, History]:
    """Run rounds until one changes the objective by less than `tol` times its value.

    A value below `negligible_value` counts as that, so one that falls towards 0 settles too.
    """
    parameters = problem.zero_parameters()
    scores = problem.scores(parameters)
    value = np.inf
    damping = 0.0
    history = History()
    for number in range(_MOST_ROUNDS):
        preconditioner = find_preconditioner(problem, scores, damping)
        new_parameters, round_history = run_round(number, parameters, preconditioner)
        history = _joined(history, round_history)

        old_value = value
        new_scores = problem.scores(new_parameters)
        new_value = _mean_loss(problem, new_scores) + problem.penalty(new_parameters)
        small_change = tol * np.clip(new_value, negligible_value, _LARGE_VALUE)
        if new_value < old_value + small_change:
            parameters = new_parameters
            scores = new_scores
            value = new_value
        else:  # the round overshot, so it is dropped, and the next takes shorter steps
            damping = max(_DAMPING_GROWTH * damping, _FIRST_DAMPING)

        has_settled = abs(new_value - old_value) < small_change
        if has_settled and number + 1 >= fewest_rounds:
            return parameters, history

    warnings.warn(
        f"The loss was still moving, from {old_value:.4g} to {new_value:.4g}, when training ended. "
        "Raise l2 or tol.",
        ConvergenceWarning,
        stacklevel=2,
    )
    return parameters, history


def _mean_loss(problem: Problem, scores: np.ndarray) -> float:
    """The loss is taken a few rows at a time, since the table may be large."""
    mean = 0.0
    for part in chunks(len(scores), problem.class_count, CACHED_CELLS):
        targets = one_hot(problem.class_numbers[part], problem.class_count)
        losses, _ = problem.loss(scores[part], targets)
        mean += problem.row_shares[part] @ losses
    return mean


def _joined(first: History, second: History) -> History:
    later_ends = [first.steps + end for end in second.epoch_ends]
    return History(first.losses + second.losses, first.epoch_ends + later_ends)
