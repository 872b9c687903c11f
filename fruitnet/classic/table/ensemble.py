"""Training one network for each fold of the rows, on all the other folds.

The fold that a network leaves out is its validation set. Every row is thus trained on by four of
the five networks, and none has to be set aside.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jax import Array

from ..._util.chunks import slices
from ...engine.feeding import RowBatches
from ...engine.randomness import generator
from ...functions.activations import relu
from ...layers import Chain
from ...optimisers import AdamW, adjust
from ...training.run import History, Run
from ...training.training import train
from .hyperparameters import BETAS, LAST_RATE_SHARE, WIDTH, Hyperparameters
from .layers import DenseStack, Waves
from .validation import PREDICTION_BATCH, KeepBest, NumPyLoss, outputs_of, stop_early

_ROWS_LOOKED_AT = 5000  # to find the columns with more than two values; a rough choice


class Losses(NamedTuple):
    """What the networks learn. Both losses take the networks' outputs and the targets."""

    output_count: int
    training_loss: Callable[[Array, Array], Array]
    validation_loss: NumPyLoss


class Ensemble(NamedTuple):
    """The trained networks, and their outputs for rows that they left out."""

    networks: Chain
    history: History
    validation_rows: np.ndarray  # some or all of the rows
    validation_outputs: np.ndarray  # for each of those, from the network that left it out


def fit_ensemble(x: np.ndarray, y: np.ndarray, folds: np.ndarray, losses: Losses) -> Ensemble:
    """Train a network for each fold, all side by side. `folds` has each row's fold."""
    row_count, feature_count = x.shape
    network_count = int(folds.max()) + 1
    wave_columns = _wave_columns(x)
    settings = Hyperparameters.for_table(row_count, len(wave_columns))

    embedding_width = feature_count + settings.waves * len(wave_columns)
    networks = Chain(
        Waves(network_count, feature_count, wave_columns, settings.waves, settings.noise),
        DenseStack(network_count, embedding_width, WIDTH, relu),
        DenseStack(network_count, WIDTH, WIDTH, relu),
        DenseStack(network_count, WIDTH, losses.output_count),
    )
    training_loss = losses.training_loss

    def loss(networks: Chain, x: Array, y: Array) -> Array:
        """A batch holds the first network's rows, then the second's, and so on."""
        outputs = networks(x.reshape(network_count, -1, feature_count))
        return training_loss(outputs.reshape(len(y), -1), y)

    def lower_the_rate(run: Run) -> None:
        share_left = 1 - run.step / settings.steps
        adjust(run.opt, settings.learning_rate * max(share_left, LAST_RATE_SHARE))

    batch_rows = _batch_rows(folds, settings)
    data = RowBatches((x, y), batch_rows.ravel(), network_count * settings.batch_size)
    opt = AdamW(settings.learning_rate, BETAS, settings.weight_decay)
    best = KeepBest(x, y, folds, losses.output_count, losses.validation_loss)
    callbacks: list[Callable[[Run], None]] = [best, lower_the_rate]
    if settings.may_stop_early:
        callbacks.append(stop_early)

    history = train(loss, networks, data, opt, callbacks=callbacks, every=settings.validate_every)
    return Ensemble(best.networks, history, best.rows, best.outputs)


def mean_output(networks: Chain, x: np.ndarray) -> np.ndarray:
    """The mean of all the networks' outputs for each row."""
    network_count = len(networks[-1].weight)
    means = []
    for part in slices(len(x), PREDICTION_BATCH):
        rows = x[part]
        copy_for_each_network = np.broadcast_to(rows, (network_count, *rows.shape))
        outputs = outputs_of(networks, copy_for_each_network)
        means.append(outputs.mean(axis=0, dtype=float))
    return np.concatenate(means)


def _wave_columns(x: np.ndarray) -> np.ndarray:
    """The columns that get waves. Those with only one or two values have no use for them."""
    stride = math.ceil(len(x) / _ROWS_LOOKED_AT)
    sample = x[::stride]
    is_between = (sample > sample.min(axis=0)) & (sample < sample.max(axis=0))
    return np.flatnonzero(is_between.any(axis=0))


def _batch_rows(folds: np.ndarray, settings: Hyperparameters) -> np.ndarray:
    """The row numbers of every batch, in the shape (steps, networks, batch size).

    Each network goes through the rows outside its fold, in a new order in each epoch.
    """
    rows_needed = settings.steps * settings.batch_size
    batches_of_networks = []
    for fold in range(folds.max() + 1):
        training_rows = np.flatnonzero(folds != fold).astype(np.int32)
        epoch_count = math.ceil(rows_needed / len(training_rows))
        epochs = np.tile(training_rows, (epoch_count, 1))
        shuffled = generator.permuted(epochs, axis=1).ravel()
        batches = shuffled[:rows_needed].reshape(settings.steps, settings.batch_size)
        batches_of_networks.append(batches)
    return np.stack(batches_of_networks, axis=1)
