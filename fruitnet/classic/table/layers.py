"""The layers of several networks side by side. Inputs are (networks, rows, features).

One step then trains them all, and they compile as one.
"""

import jax.numpy as jnp
import numpy as np
from jax import Array

from ...engine.randomness import generator
from ...functions.activations import identity
from ...functions.initialisers import randn
from ...functions.modes import istraining
from ...layers import Layer
from ...layers.builtin import Function, builtin, parameter

_FREQUENCY = 0.2  # the waves' usual turns for each unit of a feature, at the start
_WAVE_HEIGHT = 0.5  # so that the waves do not drown the features themselves
_WEIGHT_PACE = 6.0  # how much faster than the rest a feature's weight learns, as in RealMLP


@builtin
class Waves(Layer):
    """Adds a few waves of each of some `columns`, with learnt lengths (Gorishniy et al., 2022).

    They let a network follow steps and bumps in one column, as a tree does. Each column is also
    multiplied by a learnt weight, which can silence it, or raise it above the `noise` that is added
    in training.
    """

    def __init__(
        self, networks: int, features: int, columns: np.ndarray, waves: int, noise: float
    ) -> None:
        shape = networks, 1, waves, len(columns)
        self.columns = jnp.asarray(columns.astype(np.int32))
        self.frequency = parameter(generator.normal(0, _FREQUENCY, shape))
        self.phase = parameter(generator.random(shape))
        self.weight = parameter(np.zeros((networks, 1, features)))
        self.noise = noise

    def __call__(self, x: Array) -> Array:
        noise = self.noise * randn(*x.shape) if self.noise and istraining() else 0
        weight = 1 + _WEIGHT_PACE * self.weight
        turns = (x + noise)[:, :, None, self.columns] * self.frequency + self.phase
        waves = _WAVE_HEIGHT * _wave(turns) * weight[:, :, None, self.columns]
        return jnp.concatenate([x * weight + noise, waves.reshape(*x.shape[:2], -1)], -1)


def _wave(turns: Array) -> Array:
    """Nearly sin(2π·turns), from two parabolas, which are far quicker to compute."""
    t = turns - jnp.round(turns)
    return 8 * t * (1 - 2 * abs(t))


@builtin
class DenseStack(Layer):
    """A `Dense` layer for each network.

    Its sums are divided by √n_in, so that one learning rate suits tables of any width. A last
    layer, which has no activation, starts at zero.
    """

    def __init__(self, networks: int, n_in: int, n_out: int, act: Function = identity) -> None:
        spread = 0 if act is identity else 1
        self.weight = parameter(generator.normal(0, spread, (networks, n_in, n_out)))
        self.bias = parameter(np.zeros((networks, 1, n_out)))
        self.act = act

    def __call__(self, x: Array) -> Array:
        n_in = self.weight.shape[1]
        return self.act(jnp.matmul(x, self.weight, precision="highest") / n_in**0.5 + self.bias)
