"""Training on a batch of rows at a time, with a `Dense` layer and `train`.

L-BFGS goes through the whole table for every step. In a large table, a few hundred rows give
nearly the same gradient, so Adam on batches gets close to the minimum in far fewer passes. This is
also how a linear model trains when the user sets `epochs`, `batch_size` or `opt`.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from ...functions.initialisers import zeros
from ...layers import Chain, Dense
from ...optimisers.state import Optimiser
from ...training.run import History
from ..fitting import FEWEST_ADAM_STEPS, annealed, descend, steps_for
from ..sample_weights import epoch_length
from ..sparse_batches import SparseBatch, call_on_sparse_batch
from ..streams import labelled_stream
from .model import Loss, Problem, per_class
from .preconditioning import find_preconditioner, moved
from .rounds import in_rounds

# The numbers in this file are rough choices.
_BATCH_SIZE = 256
_LARGE_BATCH_SIZE = 1024
_LARGE_TABLE = 16 * _LARGE_BATCH_SIZE  # rows

# How far one step may move the scores and a single parameter, as shares of the scores' size.
_SCORE_STEP = 0.2
_PARAMETER_STEP = 0.05
_RATE_DECAY = 0.4  # from one round to the next

_FEWEST_ROUNDS = 2  # it takes two to see whether the objective has settled
_NEGLIGIBLE_VALUE = 0.01  # batches are too noisy to settle a smaller objective to within `tol`
_FIRST_ROUND_EPOCHS = 3
_ENOUGH_STEPS = 500  # a first round this long need not make more than one pass
# A round within all three of these is over in a moment, however many passes it makes.
_CHEAP_STEPS = 1000
_CHEAP_ROWS = 256_000
_CHEAP_UPDATES = 100_000  # steps times features


def train_for_epochs(
    problem: Problem, epochs: int, batch_size: int | None, opt: Optimiser | None, score_size: float
) -> tuple[np.ndarray, History]:
    """One run of the length that the user chose: of their `opt`, or of preconditioned Adam."""
    row_count = epoch_length(len(problem.class_numbers), problem.sample_weight)
    if batch_size is None:
        batch_size = _default_batch_size(row_count)
    steps = steps_for(epochs, row_count, batch_size)
    start = problem.zero_parameters()
    preconditioner = None
    if opt is None:
        opt = annealed(_first_rate(problem, score_size), steps)
        preconditioner = find_preconditioner(problem, problem.scores(start))
    return _run(problem, start, preconditioner, opt, batch_size, steps)


def train_until_settled(
    problem: Problem, tol: float, batch_size: int | None, score_size: float
) -> tuple[np.ndarray, History]:
    """Rounds of Adam, each twice as long as the last and at a lower rate."""
    row_count = epoch_length(len(problem.class_numbers), problem.sample_weight)
    if batch_size is None:
        batch_size = _default_batch_size(row_count)
    first_steps = _first_round_steps(row_count, problem.x.shape[1], batch_size)
    first_rate = _first_rate(problem, score_size)

    def adam_round(
        number: int, start: np.ndarray, preconditioner: np.ndarray | None
    ) -> tuple[np.ndarray, History]:
        steps = first_steps * 2**number
        opt = annealed(first_rate * _RATE_DECAY**number, steps)
        return _run(problem, start, preconditioner, opt, batch_size, steps)

    return in_rounds(problem, adam_round, tol, _FEWEST_ROUNDS, _NEGLIGIBLE_VALUE)


def _run(
    problem: Problem,
    start: np.ndarray,
    preconditioner: np.ndarray | None,
    opt: Optimiser,
    batch_size: int,
    steps: int,
) -> tuple[np.ndarray, History]:
    """Take `steps` steps from `start`. A `Dense` layer holds the move, for `train` to update."""
    move_layer = Dense(problem.x.shape[1], len(start), init=zeros)
    constants = jax.device_put((start, preconditioner, problem.l2))
    objective = partial(_batch_objective, problem.loss, *constants)
    stream = labelled_stream(
        problem.x, problem.class_numbers, batch_size, steps, problem.sample_weight
    )
    history = descend(objective, move_layer, stream, opt)
    move = np.column_stack([np.asarray(move_layer.weight), np.asarray(move_layer.bias)])
    return moved(start, move, preconditioner), history


@partial(jax.jit, static_argnums=0)  # so that it is traced once, and not in every round
def _batch_objective(
    loss: Loss,
    start: jax.Array,
    preconditioner: jax.Array | None,
    l2: jax.Array,
    move_layer: Dense,
    x: jax.Array | SparseBatch,
    class_numbers: jax.Array,
) -> jax.Array:
    """`Problem.objective` for one batch. Here JAX finds the gradient."""
    assert move_layer.bias is not None
    move = jnp.column_stack([move_layer.weight, move_layer.bias])
    with jax.default_matmul_precision("highest"):  # a GPU would otherwise drop digits
        parameters = moved(start, move, preconditioner)
    weights = parameters[:, :-1]
    layer = Dense(weights, parameters[:, -1])
    if isinstance(x, SparseBatch):
        no_offset = jnp.zeros_like(l2)
        outputs = call_on_sparse_batch(Chain(layer), x, len(class_numbers), no_offset)
    else:
        outputs = layer(x)
    scores = per_class(outputs)
    targets = jax.nn.one_hot(class_numbers, scores.shape[1])
    losses = _row_losses(loss, scores, targets)
    return losses.mean() + (l2 * weights**2).sum() / 2


def _row_losses(loss: Loss, scores: jax.Array, targets: jax.Array) -> jax.Array:
    """Each row's loss, in a form whose gradient is the slopes that `loss` works out itself.

    JAX could differentiate the loss, but for the hinge and two classes that is three times slower.
    """
    constant_scores = jax.lax.stop_gradient(scores)
    losses, slopes = loss(constant_scores, targets)
    change = scores - constant_scores  # its value is 0, and its derivative is 1
    return losses + (slopes * change).sum(axis=1)


def _default_batch_size(row_count: int) -> int:
    return _LARGE_BATCH_SIZE if row_count > _LARGE_TABLE else _BATCH_SIZE


def _first_rate(problem: Problem, score_size: float) -> float:
    """Adam moves each parameter by about its rate, and d such moves shift a score by √d of that."""
    feature_count = problem.x.shape[1]
    return score_size * min(_SCORE_STEP / feature_count**0.5, _PARAMETER_STEP)


def _first_round_steps(row_count: int, feature_count: int, batch_size: int) -> int:
    """A few passes, but as few as one if they are long, and more if they are cheap."""
    one_pass = steps_for(1, row_count, batch_size)
    a_few_passes = min(_FIRST_ROUND_EPOCHS * one_pass, _ENOUGH_STEPS)
    cheap_steps = min(_CHEAP_STEPS, _CHEAP_ROWS // batch_size, _CHEAP_UPDATES // feature_count)
    return max(one_pass, a_few_passes, cheap_steps, FEWEST_ADAM_STEPS)
