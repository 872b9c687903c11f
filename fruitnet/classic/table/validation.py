"""Callbacks that score each network on the fold it left out, keep the best, and stop early."""

from collections.abc import Callable

import jax
import numpy as np

from ..._util.chunks import in_equal_batches
from ...engine.randomness import generator
from ...layers import Chain
from ...training.run import Run

type NumPyLoss = Callable[[np.ndarray, np.ndarray], float]  # of outputs and targets

PREDICTION_BATCH = 256  # rows; with one size for all tables, the networks are compiled only once
_MOST_ROWS_OF_A_FOLD = 2048  # that are scored; more would take time, and choose no better
_MOST_OUTPUTS_OF_A_FOLD = 200_000  # likewise, for tables of many classes
_AVERAGE_DECAY = 0.7  # the share of the weights' moving average that is kept at each validation

# Training stops after this many validations without a gain, or after half as many as came before
# them if that is more. A gain counts if it is above the smaller of the next two amounts.
_PATIENCE = 6
_LEAST_GAIN = 0.002
_LEAST_GAIN_SHARE = 0.03  # of the loss, for when the loss is nearly 0


def outputs_of(networks: Chain, x: np.ndarray) -> np.ndarray:
    """Each network's outputs for its own rows. `x` has the shape (networks, rows, features)."""
    return in_equal_batches(networks, x, PREDICTION_BATCH, axis=1)


class KeepBest:
    """A callback that keeps a moving average of the weights, which is steadier than they are.

    It adds the average's validation loss to the history. `networks` is the average with the lowest
    loss so far, and `outputs` has its outputs for the validation `rows`.
    """

    networks: Chain
    outputs: np.ndarray
    average: Chain

    def __init__(
        self, x: np.ndarray, y: np.ndarray, folds: np.ndarray, output_count: int, loss: NumPyLoss
    ) -> None:
        most_rows = min(_MOST_ROWS_OF_A_FOLD, _MOST_OUTPUTS_OF_A_FOLD // output_count)
        rows_of_folds = []
        for fold in range(folds.max() + 1):
            shuffled = generator.permutation(np.flatnonzero(folds == fold))
            rows_of_folds.append(shuffled[:most_rows])
        self.fold_sizes = [len(rows) for rows in rows_of_folds]
        self.rows = np.concatenate(rows_of_folds)

        # The networks take one array, so smaller folds are padded by repeating their rows.
        padded_rows = [np.resize(rows, max(self.fold_sizes)) for rows in rows_of_folds]
        self.x = x[np.stack(padded_rows)]
        self.y = y[self.rows]
        self.loss = loss

    def __call__(self, run: Run) -> None:
        losses = run.history.validation_losses
        self._update_average(run.model, earlier_updates=len(losses))
        # With JAX's arrays, as the final networks have, predicting reuses this compiled code.
        networks = jax.device_put(self.average)
        outputs = self._validation_outputs(networks)
        loss = self.loss(outputs, self.y)

        losses.append(loss)
        run.history.validation_steps.append(run.step)
        if loss == min(losses):
            self.networks = networks
            self.outputs = outputs

    def _validation_outputs(self, networks: Chain) -> np.ndarray:
        padded = outputs_of(networks, self.x)
        unpadded = [outputs[:size] for outputs, size in zip(padded, self.fold_sizes, strict=True)]
        return np.concatenate(unpadded)

    def _update_average(self, networks: Chain, earlier_updates: int) -> None:
        latest = jax.tree.map(np.asarray, networks)  # in NumPy, averaging needs no compiling
        if earlier_updates == 0:
            self.average = latest
            return
        warm_up_decay = 1 - 2 / (earlier_updates + 1)  # forgets the first, poor weights quickly
        decay = min(_AVERAGE_DECAY, warm_up_decay)

        def blend(old: np.ndarray, new: np.ndarray) -> np.ndarray:
            if new.dtype.kind != "f":  # the column numbers in `Waves`
                return new
            return decay * old + (1 - decay) * new

        self.average = jax.tree.map(blend, self.average, latest)


def stop_early(run: Run) -> None:
    """A callback that stops the run once the validation loss has stopped falling."""
    losses = np.array(run.history.validation_losses)
    lowest = losses.min()
    least_gain = min(_LEAST_GAIN, _LEAST_GAIN_SHARE * lowest)
    first_as_good = int(np.argmax(losses <= lowest + least_gain))

    useful_validations = first_as_good + 1
    validations_since = len(losses) - useful_validations
    if validations_since >= max(_PATIENCE, useful_validations // 2):
        run.stop()
