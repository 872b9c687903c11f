"""Training a network for each fold of the rows, on all the others.

The fold that a network has left out tells when to stop, and how far to trust it. So every row is
learnt from, and no row is set aside.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from ..._util.chunks import in_equal_batches, slices
from ...engine.feeding import RowBatches
from ...engine.randomness import generator
from ...functions.activations import relu
from ...layers import Chain
from ...optimisers import AdamW, adjust
from ...training.run import History, Run
from ...training.training import train
from .layers import DenseStack, Waves
from .plan import BETAS, WIDTH, Plan

_ROWS_AT_ONCE = 256  # in predicting; one shape for all sizes compiles only once
_ROWS_LOOKED_AT = 5000  # to tell graded columns from those of two values
_MOST_CHECKED = 2048  # rows of each fold; more would take time, and choose no better
_MOST_OUTPUTS_CHECKED = 200_000  # likewise, for tables of many classes
_LAST_RATE = 0.02  # of the first; the rate falls to it along a line
_MEMORY = 0.7  # the share of the weights' running average that is kept at each check
_PATIENCE = 6  # checks without a gain, or half as many as there were before them
_SMALL_GAIN = 0.002  # in the loss, which is not worth waiting for
_SMALL_SHARE = 0.03  # of the loss; where that is nearly 0, a gain must be smaller still


class Objective(NamedTuple):
    """What the networks learn."""

    outputs: int
    loss: Callable[[Any, Any], Any]  # of outputs and targets, in JAX
    score: Callable[[np.ndarray, np.ndarray], float]  # the same in NumPy, once calibrated


class Ensemble(NamedTuple):
    networks: Chain
    history: History
    rows: np.ndarray  # some or all of the training rows
    unseen_outputs: np.ndarray  # for each of those, from the network that left it out


def fit_ensemble(x: np.ndarray, y: np.ndarray, folds: np.ndarray, objective: Objective) -> Ensemble:
    """Train a network for each fold, all side by side."""
    count = int(folds.max()) + 1
    features = x.shape[1]
    graded = _graded_columns(x)
    plan = Plan.of(len(x), len(graded))
    networks = Chain(
        Waves(count, features, graded, plan.waves, plan.noise),
        DenseStack(count, features + plan.waves * len(graded), WIDTH, relu),
        DenseStack(count, WIDTH, WIDTH, relu),
        DenseStack(count, WIDTH, objective.outputs),
    )
    compare = objective.loss

    def loss(networks: Chain, x: Array, y: Array) -> Array:
        outputs = networks(x.reshape(count, -1, features))
        return compare(outputs.reshape(len(y), -1), y)

    data = RowBatches((x, y), _batches(folds, plan).ravel(), count * plan.batch_size)
    opt = AdamW(plan.rate, BETAS, plan.decay)
    keeper = _Keeper(x, y, folds, objective)

    def lower_the_rate(run: Run) -> None:
        adjust(run.opt, plan.rate * max(1 - run.step / plan.steps, _LAST_RATE))

    callbacks: list[Callable[[Run], None]] = [keeper, lower_the_rate]
    if plan.may_stop_early:
        callbacks.append(_stop_without_gains)
    history = train(loss, networks, data, opt, callbacks=callbacks, every=plan.steps_between_checks)
    return Ensemble(jax.device_put(keeper.best), history, keeper.rows, keeper.best_outputs)


def _graded_columns(x: np.ndarray) -> np.ndarray:
    """The columns with more than two values."""
    some = x[:: math.ceil(len(x) / _ROWS_LOOKED_AT)]
    is_between = (some > some.min(axis=0)) & (some < some.max(axis=0))
    return np.flatnonzero(is_between.any(axis=0))


def _batches(folds: np.ndarray, plan: Plan) -> np.ndarray:
    """Row numbers, as (steps, networks, batch). Each network has its own, in many orders."""
    needed = plan.steps * plan.batch_size
    batches = []
    for fold in range(folds.max() + 1):
        own = np.flatnonzero(folds != fold).astype(np.int32)
        passes = np.tile(own, (math.ceil(needed / len(own)), 1))
        shuffled = generator.permuted(passes, axis=1).ravel()
        batches.append(shuffled[:needed].reshape(plan.steps, plan.batch_size))
    return np.stack(batches, axis=1)


class _Keeper:
    """A callback that averages the weights over time, and keeps the average that scores best."""

    average: Chain
    best: Chain
    best_outputs: np.ndarray

    def __init__(
        self, x: np.ndarray, y: np.ndarray, folds: np.ndarray, objective: Objective
    ) -> None:
        most = min(_MOST_CHECKED, _MOST_OUTPUTS_CHECKED // objective.outputs)
        left_out = [np.flatnonzero(folds == fold) for fold in range(folds.max() + 1)]
        left_out = [generator.permutation(rows)[:most] for rows in left_out]
        self.lengths = list(map(len, left_out))
        self.x = x[np.stack([np.resize(rows, max(self.lengths)) for rows in left_out])]
        self.rows = np.concatenate(left_out)
        self.y = y[self.rows]
        self.score = objective.score

    def __call__(self, run: Run) -> None:
        scores = run.history.validation_losses
        self._update_average(run.model, earlier_checks=len(scores))
        found = _outputs(self.average, self.x)
        outputs = np.concatenate([own[:n] for own, n in zip(found, self.lengths, strict=True)])
        scores.append(self.score(outputs, self.y))
        run.history.validation_steps.append(run.step)

        if scores[-1] == min(scores):
            self.best = self.average
            self.best_outputs = outputs

    def _update_average(self, networks: Chain, earlier_checks: int) -> None:
        """The average is steadier than the weights. It forgets quickly while they are poor."""
        latest = jax.tree.map(np.asarray, networks)
        if not earlier_checks:
            self.average = latest
            return
        kept = min(_MEMORY, 1 - 2 / (earlier_checks + 1))

        def mixed(old: np.ndarray, new: np.ndarray) -> np.ndarray:
            return kept * old + (1 - kept) * new if new.dtype.kind == "f" else new

        self.average = jax.tree.map(mixed, self.average, latest)


def _stop_without_gains(run: Run) -> None:
    scores = np.array(run.history.validation_losses)
    small_gain = min(_SMALL_GAIN, _SMALL_SHARE * scores.min())
    checks_needed = int(np.argmax(scores <= scores.min() + small_gain)) + 1
    if len(scores) - checks_needed >= max(_PATIENCE, checks_needed // 2):
        run.stop()


def _outputs(networks: Chain, x: np.ndarray) -> np.ndarray:
    """Each network's outputs for its own rows of `x`."""
    return in_equal_batches(networks, x, _ROWS_AT_ONCE, axis=1)


def mean_output(networks: Chain, x: np.ndarray) -> np.ndarray:
    """The mean of all the networks' outputs for each row."""
    count = len(networks[-1].weight)
    means = []
    for part in slices(len(x), _ROWS_AT_ONCE):
        for_each_network = np.broadcast_to(x[part], (count, *x[part].shape))
        means.append(_outputs(networks, for_each_network).mean(axis=0, dtype=float))
    return np.concatenate(means)
