"""The layers of several networks side by side. Inputs have the shape (networks, rows, features).

Every weight has a first axis with one entry for each network. One step then trains all the
networks, and JAX compiles that step only once.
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

_FREQUENCY_SPREAD = 0.2  # the standard deviation of the first frequencies, in cycles for each unit
_AMPLITUDE = 0.5  # below 1, so that the waves do not drown the features themselves
_WEIGHT_RATE_FACTOR = 6.0  # how much faster than the rest a feature's weight learns, as in RealMLP


@builtin
class DenseStack(Layer):
    """A `Dense` layer for each network: act(x @ weight / √n_in + bias).

    Dividing by √n_in lets one learning rate suit tables of any width. A last layer, which has no
    activation, starts with weights of zero.
    """

    def __init__(self, networks: int, n_in: int, n_out: int, act: Function = identity) -> None:
        deviation = 0 if act is identity else 1
        self.weight = parameter(generator.normal(0, deviation, (networks, n_in, n_out)))
        self.bias = parameter(np.zeros((networks, 1, n_out)))
        self.act = act

    def __call__(self, x: Array) -> Array:
        _, n_in, _ = self.weight.shape
        sums = jnp.matmul(x, self.weight, precision="highest")
        return self.act(sums / n_in**0.5 + self.bias)


@builtin
class Waves(Layer):
    """A periodic embedding (Gorishniy et al., 2022): it appends waves of some `columns` to x.

    A wave is sin(2π(frequency · x + phase)), with a learnt frequency and phase. Waves let a network
    follow steps and bumps in one column, as a tree does. Each column is also multiplied by a learnt
    weight, which can silence it, or raise it above the `noise` that is added in training.
    """

    def __init__(
        self, networks: int, features: int, columns: np.ndarray, waves: int, noise: float
    ) -> None:
        shape = networks, 1, waves, len(columns)
        self.columns = jnp.asarray(columns.astype(np.int32))
        self.frequency = parameter(generator.normal(0, _FREQUENCY_SPREAD, shape))
        self.phase = parameter(generator.random(shape))
        self.weight = parameter(np.zeros((networks, 1, features)))
        self.noise = noise

    def __call__(self, x: Array) -> Array:
        networks, rows, _ = x.shape
        noise: Array | float = 0
        if self.noise > 0 and istraining():
            noise = self.noise * randn(*x.shape)
        weight = 1 + _WEIGHT_RATE_FACTOR * self.weight

        # The new axis is for the waves, so these have the shape (networks, rows, waves, columns).
        chosen = (x + noise)[:, :, None, self.columns]
        cycles = chosen * self.frequency + self.phase
        waves = _AMPLITUDE * _fast_sine(cycles) * weight[:, :, None, self.columns]

        weighted = x * weight + noise
        return jnp.concatenate([weighted, waves.reshape(networks, rows, -1)], axis=-1)


def _fast_sine(cycles: Array) -> Array:
    """Nearly sin(2π · cycles), from two parabolas, which are far quicker to compute."""
    t = cycles - jnp.round(cycles)  # from -1/2 to 1/2
    return 8 * t * (1 - 2 * abs(t))
