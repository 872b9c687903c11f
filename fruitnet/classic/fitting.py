"""How the estimators that learn by gradient call `train`."""

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from ..engine.feeding import RowBatches
from ..engine.randomness import generator
from ..functions.batching import DataLoader, count_samples
from ..layers.base import Layer
from ..optimisers.state import setup
from ..training.run import History
from ..training.training import train

_ADAM = optax.scale_by_adam(b2=0.99)
_ROWS_AHEAD = 1 << 20  # how many row numbers are shuffled at a time


class Stream(DataLoader):
    """`steps` batches of exactly `batchsize` rows, from one shuffled pass after another.

    A batch runs on into the next pass, so its shape does not depend on the number of rows, and
    all folds of a cross-validation share one compilation.
    """

    def __init__(self, data: Any, batchsize: int, steps: int) -> None:
        super().__init__(data)
        self.batchsize, self.left, self.waiting = batchsize, steps, np.empty(0, int)
        self.laps = math.ceil(steps / max(_ROWS_AHEAD // batchsize, 1))
        self.lap = math.ceil(steps / self.laps)

    def __len__(self) -> int:
        return self.lap

    def __iter__(self) -> RowBatches:
        count, needed = count_samples(self.data), min(self.lap, self.left) * self.batchsize
        passes = max(0, math.ceil((needed - len(self.waiting)) / count))
        fresh = generator.permuted(np.tile(np.arange(count), (passes, 1)), axis=1)
        self.left -= self.lap
        rows, self.waiting = np.split(np.append(self.waiting, fresh), [needed])
        return RowBatches(self.data, rows, self.batchsize)


def steps_for(epochs: float, count: int, batch_size: int) -> int:
    """The steps in `epochs` passes over `count` rows. Each pass takes at least one."""
    return math.ceil(epochs * max(count / batch_size, 1))


def annealed(rate: float, steps: int) -> optax.GradientTransformation:
    """Adam whose rate climbs for a twentieth of the steps, then falls to zero along a cosine."""
    schedule = np.array(
        [rate, steps], np.float32
    )  # as an array, so that another fit needs no new trace

    def update(gradients: Any, state: Any, _: Any = None) -> Any:
        return _anneal(gradients, state, schedule)

    return optax.GradientTransformation(_start, update)


_start = jax.jit(_ADAM.init)


@jax.jit  # so that it is traced once, and not at every fit
def _anneal(gradients: Any, state: Any, schedule: Any) -> Any:
    rate, steps = schedule
    done = (state.count + 0.5) / steps
    size = rate * jnp.minimum(20 * done, 1) * (1 + jnp.cos(np.pi * done)) / 2
    moves, state = _ADAM.update(gradients, state)
    return jax.tree.map(lambda move: -size * move, moves), state


def descend(
    loss: Callable[..., Any], model: Layer, data: Any, opt: Any, batch_size: int, steps: int
) -> History:
    """Train for `steps` shuffled batches, from a fresh optimiser state."""
    stream = Stream(data, batch_size, steps)
    losses = train(loss, model, stream, setup(opt, model), epochs=stream.laps).losses
    per_epoch = max(count_samples(data) / batch_size, 1)
    ends = np.ceil(np.arange(1, (steps + 1e-6) // per_epoch + 1) * per_epoch - 1e-9)
    return History(losses, ends.astype(int).tolist())
