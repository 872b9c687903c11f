"""Gradient descent, and the rules that give it momentum or a rate for each weight.

Rules that agree with optax are its recipes; the others are written out.
"""

from typing import Any

import jax.numpy as jnp
import optax
from jax import Array

from .rule import Rule, rule


@rule
class Descent(Rule):
    """Plain gradient descent: the step is eta·g.

    >>> fn.Descent()
    Descent(eta=0.1)
    """

    eta: float = 0.1

    def init(self, x: Array) -> Any:
        return ()

    def step(self, g: Array, state: Any, x: Array) -> tuple[Any, Any]:
        return self.eta * g, state


@rule
class Momentum(Rule):
    """Descent with a velocity: u ← rho·u + eta·g, and the step is u."""

    eta: float = 0.01
    rho: float = 0.9

    def recipe(self) -> optax.GradientTransformation:
        return optax.chain(optax.scale(self.eta), optax.trace(self.rho))


@rule
class Nesterov(Rule):
    """`Momentum` that looks one step ahead: the step is eta·g + rho·u."""

    eta: float = 0.001
    rho: float = 0.9

    def recipe(self) -> optax.GradientTransformation:
        return optax.chain(optax.scale(self.eta), optax.trace(self.rho, nesterov=True))


@rule
class RMSProp(Rule):
    """Divides g by its recent root mean square or, if `centred`, its standard deviation."""

    eta: float = 0.001
    rho: float = 0.9
    epsilon: float = 1e-8
    centred: bool = False

    def __init__(
        self,
        eta: float = 0.001,
        rho: float = 0.9,
        epsilon: float = 1e-8,
        centred: bool = False,
        *,
        centered: bool = False,
    ) -> None:
        self.eta, self.rho, self.epsilon, self.centred = eta, rho, epsilon, centred or centered

    def recipe(self) -> optax.GradientTransformation:
        scaling = optax.scale_by_stddev if self.centred else optax.scale_by_rms
        return optax.chain(
            scaling(self.rho, self.epsilon, eps_in_sqrt=False), optax.scale(self.eta)
        )


@rule
class Rprop(Rule):
    """Steps by the sign of g. Each step size grows by ell[1] while the sign holds, shrinks by
    ell[0] when it flips, and stays within `gamma`. Meant for full batches."""

    eta: float = 0.001
    ell: tuple[float, float] = (0.5, 1.2)
    gamma: tuple[float, float] = (1e-6, 50.0)

    def init(self, x: Array) -> Any:
        return jnp.zeros_like(x), jnp.full_like(x, self.eta)

    def step(self, g: Array, state: Any, x: Array) -> tuple[Any, Any]:
        last, size = state
        agreement = jnp.sign(last) * jnp.sign(g)
        size = jnp.where(agreement > 0, jnp.minimum(self.ell[1] * size, self.gamma[1]), size)
        size = jnp.where(agreement < 0, jnp.maximum(self.ell[0] * size, self.gamma[0]), size)
        last = jnp.where(agreement < 0, 0, g)
        return size * jnp.sign(last), (last, size)


@rule
class AdaGrad(Rule):
    """Divides g by the root of the sum of all its squares so far."""

    eta: float = 0.1
    epsilon: float = 1e-8

    def init(self, x: Array) -> Any:
        return jnp.full_like(x, self.epsilon)

    def step(self, g: Array, state: Any, x: Array) -> tuple[Any, Any]:
        squares = state + g**2
        return self.eta * g / (jnp.sqrt(squares) + self.epsilon), squares


@rule
class AdaDelta(Rule):
    """Scales g by the size of recent steps over that of recent gradients. It has no rate."""

    rho: float = 0.9
    epsilon: float = 1e-8

    def recipe(self) -> optax.GradientTransformation:
        return optax.scale_by_adadelta(self.rho, self.epsilon)


@rule
class Lion(Rule):
    """Steps by the sign of a momentum. It follows Chen and others (2023), where Flux swaps
    beta[1] and 1 − beta[1]."""

    eta: float = 0.001
    beta: tuple[float, float] = (0.9, 0.999)

    def recipe(self) -> optax.GradientTransformation:
        return optax.chain(optax.scale_by_lion(*self.beta), optax.scale(self.eta))
