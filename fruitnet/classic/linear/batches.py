"""Training a linear model a batch at a time: one `Dense` layer, and `train`."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ...functions.initialisers import zeros
from ...layers import Dense
from ...training.run import History
from ..fitting import annealed, descend, steps_for
from .convex import Problem, minimise, moved, per_class


def in_batches(
    problem: Problem, start: np.ndarray, settings: Any, score_size: float
) -> tuple[np.ndarray, History]:
    """Train by an estimator's `opt`, `epochs`, `batch_size` and `tol`."""
    count, width = problem.x.shape
    rate = score_size * min(0.2 / width**0.5, 0.05)
    size = settings.batch_size or (1024 if count > 16384 else 256)
    steps = steps_for(settings.epochs or 1, count, size)
    if not settings.epochs:  # a first round of three passes, or fewer if they are long
        steps = max(steps, min(3 * steps, 500), min(1000, 256_000 // size, 100_000 // width), 100)

    def adam_round(number: int, weights: np.ndarray, basis: np.ndarray | None) -> Any:
        opt = annealed(rate * 0.4**number, steps << number)
        return _descend(problem, weights, basis, opt, size, steps << number)

    if settings.opt is not None:
        return _descend(problem, start, None, settings.opt, size, steps)
    if settings.epochs:
        return adam_round(0, start, problem.basis(problem.scores(start)))
    return minimise(problem, start, adam_round, settings.tol, fewest=2, floor=0.01)


def _descend(
    problem: Problem, start: np.ndarray, basis: np.ndarray | None, opt: Any, size: int, steps: int
) -> tuple[np.ndarray, History]:
    """A `Dense` layer learns how far to move from `start` along each direction."""
    move = Dense(problem.x.shape[1], len(start), init=zeros)
    loss = partial(_loss, problem.loss, *jax.device_put((start, basis, problem.l2)))
    history = descend(loss, move, (problem.x, problem.codes), opt, size, steps)
    return moved(start, basis, _with_bias(move, np)), history


@partial(jax.jit, static_argnums=0)  # so that it is traced once, and not at every round
def _loss(row_losses: Any, start: Any, basis: Any, l2: Any, move: Dense, x: Any, codes: Any) -> Any:
    with jax.default_matmul_precision("highest"):
        weights = moved(start, basis, _with_bias(move, jnp))
    scores = per_class(Dense(weights[:, :-1], weights[:, -1])(x)).T
    fixed = jax.lax.stop_gradient(scores)
    each, slopes = row_losses(fixed, jax.nn.one_hot(codes, len(scores), axis=0))
    each += ((scores - fixed) * slopes).sum(axis=0)  # zero, but it hands the slopes to JAX
    return each.mean() + (l2 * weights[:, :-1] ** 2).sum() / 2


def _with_bias(layer: Any, xp: Any) -> Any:
    return xp.column_stack([layer.weight, layer.bias])
