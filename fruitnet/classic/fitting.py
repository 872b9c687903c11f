"""How the estimators that learn from batches call `train`, and their default optimiser."""

import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
import optax

from ..layers.base import Layer
from ..optimisers.state import Optimiser, setup
from ..training.run import History
from ..training.training import train
from .streams import Stream

# Adam averages the squared gradients over about 100 steps here. The usual 0.999 would average
# over 1,000, which is longer than many of these fits.
_ADAM = optax.scale_by_adam(b2=0.99)
FEWEST_ADAM_STEPS = 100  # its averages need about so many to settle
_WARM_UP = 1 / 20  # the share of the steps over which the rate climbs; a customary choice


def descend(
    loss: Callable[..., jax.Array], model: Layer, stream: Stream, opt: Optimiser
) -> History:
    """Train on all of a stream, from a fresh optimiser state."""
    # What `train` calls an epoch is a section of the stream, so the true epochs are marked here.
    losses = train(loss, model, stream, setup(opt, model), epochs=stream.section_count).losses
    rows_per_epoch = max(stream.epoch_length, stream.batchsize)  # an epoch takes a step or more
    rows_seen = len(losses) * stream.batchsize
    rows_at_epoch_ends = range(rows_per_epoch, rows_seen + 1, rows_per_epoch)
    epoch_ends = [math.ceil(rows / stream.batchsize) for rows in rows_at_epoch_ends]
    return History(losses, epoch_ends)


def steps_for(epochs: float, count: int, batch_size: int) -> int:
    """The steps in `epochs` passes over `count` rows. Each pass takes at least one."""
    steps_per_epoch = max(count / batch_size, 1)
    return math.ceil(epochs * steps_per_epoch)


def annealed(rate: float, steps: int) -> optax.GradientTransformation:
    """Adam whose rate climbs to `rate` in a short warm-up, then falls to zero along a cosine."""
    # These go in an array, so that a fit with other values can use the same compiled code.
    schedule = np.array([rate, steps], np.float32)

    def update(
        gradients: optax.Updates, state: optax.ScaleByAdamState, _: optax.Params | None = None
    ) -> tuple[optax.Updates, optax.OptState]:
        return _annealed_update(gradients, state, schedule)

    return optax.GradientTransformation(_initial_state, update)


_initial_state = jax.jit(_ADAM.init)


@jax.jit  # so that it is traced once, and not in every fit
def _annealed_update(
    gradients: optax.Updates, state: optax.ScaleByAdamState, schedule: jax.Array
) -> tuple[optax.Updates, optax.OptState]:
    highest_rate, steps = schedule
    progress = (state.count + 0.5) / steps  # at the middle of the step, so that no rate is 0
    warm_up = jnp.minimum(progress / _WARM_UP, 1)
    decay = (1 + jnp.cos(np.pi * progress)) / 2
    rate = highest_rate * warm_up * decay
    directions, new_state = _ADAM.update(gradients, state)
    return jax.tree.map(lambda direction: -rate * direction, directions), new_state
