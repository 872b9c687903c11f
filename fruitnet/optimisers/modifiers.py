"""Rules that reshape a gradient for the next rule of an `OptimiserChain`."""

from typing import Any

import jax.numpy as jnp
import optax
from jax import Array

from ..engine.checks import require
from .rule import Rule, rule


@rule
class WeightDecay(Rule):
    """Adds lambda_·x. First in a chain, it equals adding ½·lambda_·‖x‖² to the loss."""

    lambda_: float = 5e-4

    def recipe(self) -> optax.GradientTransformation:
        return optax.stateless_with_tree_map(lambda g, x: g + self.lambda_ * x)


@rule
class SignDecay(Rule):
    """Adds lambda_·sign(x). First in a chain, it equals adding lambda_·‖x‖₁ to the loss."""

    lambda_: float = 1e-3

    def recipe(self) -> optax.GradientTransformation:
        return optax.stateless_with_tree_map(lambda g, x: g + self.lambda_ * jnp.sign(x))


@rule
class ClipGrad(Rule):
    """Clips each element of the gradient to ±delta."""

    delta: float = 10.0

    def recipe(self) -> optax.GradientTransformation:
        return optax.clip(self.delta)


@rule
class ClipNorm(Rule):
    """Shrinks each array's gradient to a p-norm of at most `omega`.

    A norm that is not finite is an error, unless `throw=False`.
    """

    omega: float = 10.0
    p: float = 2.0
    throw: bool = True

    def recipe(self) -> optax.GradientTransformation:
        return optax.stateless_with_tree_map(self._clip)

    def _clip(self, g: Array, x: Any) -> Array:
        largest = jnp.abs(g).max(initial=1e-30)  # dividing by it keeps the powers from overflowing
        norm = largest * jnp.sum((jnp.abs(g) / largest) ** self.p) ** (1 / self.p)
        norm = jnp.where(jnp.isinf(self.p), largest, norm)
        if self.throw:
            g = require(jnp.isfinite(norm), g, lambda: f"The gradient's norm is {norm}.")
        return jnp.where(norm > self.omega, g * (self.omega / norm), g)


@rule
class AccumGrad(Rule):
    """Passes on the mean of every n gradients. In between, later rules of a chain stand still."""

    n: int

    def __post_init__(self) -> None:
        if self.n < 1:
            raise ValueError(f"AccumGrad needs n of at least 1, not {self.n}.")

    def init(self, x: Array) -> Any:
        return jnp.zeros_like(x), jnp.zeros((), jnp.int32)

    def step(self, g: Array, state: Any, x: Array) -> tuple[Any, Any]:
        total, count = state[0] + g, state[1] + 1
        due = count >= self.n
        return jnp.where(due, total / count, 0), (jnp.where(due, 0, total), count * ~due)

    def fired(self, state: Any) -> Any:
        return state[1] == 0
