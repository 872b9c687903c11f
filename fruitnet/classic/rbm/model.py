"""A restricted Boltzmann machine, and contrastive divergence (Hinton, 2002).

The machine has binary visible units v and binary hidden units h. Their energy is

    E(v, h) = −a·v − b·h − h·W·v,

and a state's probability is in proportion to exp(−E). No two units of one side are joined, so once
one side is given, the units of the other are independent and easy to draw.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from ...layers import Dense, Layer
from .coins import flip_coins


class Machine(Layer):
    """The weights W, the hidden biases b and the visible biases a.

    With persistent contrastive divergence, `chains` holds the machine's latest draws.
    """

    buffers = ("chains",)

    def __init__(
        self, weight: np.ndarray, hidden_bias: np.ndarray, visible_bias: np.ndarray
    ) -> None:
        self.to_hidden = Dense(weight, hidden_bias)
        self.visible_bias = jnp.asarray(visible_bias, jnp.float32)
        self.chains: jax.Array | None = None

    def hidden_probabilities(self, v: jax.Array) -> jax.Array:
        """p(h = 1 | v) = σ(W·v + b)."""
        return jax.nn.sigmoid(self.to_hidden(v))

    def visible_probabilities(self, h: jax.Array) -> jax.Array:
        """p(v = 1 | h) = σ(h·W + a)."""
        from_hidden = jnp.matmul(h, self.to_hidden.weight, precision="highest")
        return jax.nn.sigmoid(from_hidden + self.visible_bias)

    def free_energy(self, v: jax.Array) -> jax.Array:
        """−a·v − Σ softplus(W·v + b), averaged over the batch. It is −log p(v) plus a constant."""
        visible_term = (v.mean(axis=0) * self.visible_bias).sum()
        hidden_term = jax.nn.softplus(self.to_hidden(v)).sum() / len(v)
        return -visible_term - hidden_term

    def gibbs(self, v: jax.Array, key: jax.Array, steps: int) -> tuple[jax.Array, jax.Array]:
        """Draw hidden units, then visible ones, `steps` times.

        Returns the last visible units, and the probabilities from which they were drawn.
        """

        def step(number: int, state: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
            visible, _ = state
            hidden_key, visible_key = jax.random.split(jax.random.fold_in(key, number))
            hidden = flip_coins(hidden_key, self.hidden_probabilities(visible))
            probabilities = self.visible_probabilities(hidden)
            return flip_coins(visible_key, probabilities), probabilities

        if steps == 1:  # the usual case needs no loop to be compiled
            return step(0, (v, v))
        return jax.lax.fori_loop(0, steps, step, (v, v))


@partial(jax.jit, static_argnames="steps")  # so that it is traced once, and not at every fit
def contrastive_divergence(
    machine: Machine, batch: jax.Array, key: jax.Array, steps: int
) -> tuple[jax.Array, jax.Array]:
    """The free energy of a batch less that of the machine's own draws, and those draws.

    With the draws held fixed, the gradient of that difference estimates the gradient of −log p.
    """
    batch = batch.astype(jnp.float32)
    fixed = jax.lax.stop_gradient(machine)
    start = batch if fixed.chains is None else fixed.chains
    draws, _ = fixed.gibbs(start, key, steps)
    return machine.free_energy(batch) - machine.free_energy(draws), draws
