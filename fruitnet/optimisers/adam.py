"""Adam (Kingma and Ba, 2015) and its relatives.

Each keeps running means m of g and v of g². They start at zero, so dividing by 1 − βᵗ corrects
them. Flux keeps βᵗ as a running product, which lets `adjust` change β midway, and optax does
not: hence these are written out.
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from .rule import Rule, rule


class Moments(NamedTuple):
    m: Array
    v: Array
    m_weight: Array  # 1 − β₁ᵗ
    v_weight: Array  # 1 − β₂ᵗ


def _blend(old: Any, new: Any, beta: float) -> Array:
    return beta * old + (1 - beta) * new


class _Moments(Rule):
    eta: float
    beta: tuple[float, float]
    epsilon: float

    def init(self, x: Array) -> Any:
        return Moments(jnp.zeros_like(x), jnp.zeros_like(x), jnp.zeros(()), jnp.zeros(()))

    def advance(self, old: Moments, g: Array, square: Array) -> Moments:
        b1, b2 = self.beta
        return Moments(
            _blend(old.m, g, b1),
            _blend(old.v, square, b2),
            _blend(old.m_weight, 1, b1),
            _blend(old.v_weight, 1, b2),
        )

    def descend(self, s: Moments) -> Array:
        spread = jnp.sqrt(s.v * (1 / s.v_weight)) + self.epsilon
        return self.eta / s.m_weight * s.m / spread

    def step(self, g: Array, state: Any, x: Array) -> tuple[Any, Any]:
        state = self.advance(state, g, g**2)
        return self.descend(state), state


@rule
class Adam(_Moments):
    """Steps by eta·m/(√v + epsilon), so each weight moves by about eta whatever its gradient.

    >>> fn.Adam(0.01)
    Adam(eta=0.01, beta=(0.9, 0.999), epsilon=1e-08)
    """

    eta: float = 0.001
    beta: tuple[float, float] = (0.9, 0.999)
    epsilon: float = 1e-8


@rule
class AdamW(_Moments):
    """`Adam` that also shrinks weights, by eta·lambda_·x, or by lambda_·x unless `couple`."""

    eta: float = 0.001
    beta: tuple[float, float] = (0.9, 0.999)
    lambda_: float = 0.0
    epsilon: float = 1e-8
    couple: bool = True

    def step(self, g: Array, state: Any, x: Array) -> tuple[Any, Any]:
        d, state = super().step(g, state, x)
        return d + (self.eta if self.couple else 1) * self.lambda_ * x, state


@rule
class NAdam(Adam):
    """`Adam` with Nesterov's look ahead."""

    def step(self, g: Array, state: Any, x: Array) -> tuple[Any, Any]:
        s, (b1, b2) = self.advance(state, g, g**2), self.beta
        ahead = _blend(s.m / _blend(s.m_weight, 1, b1), g / s.m_weight, b1)
        return self.eta * ahead / (jnp.sqrt(b2 * s.v / s.v_weight) + self.epsilon), s


@rule
class RAdam(Adam):
    """`Adam` that uses plain momentum until v rests on enough gradients to be trusted."""

    def init(self, x: Array) -> Any:
        return super().init(x), jnp.zeros(())

    def step(self, g: Array, state: Any, x: Array) -> tuple[Any, Any]:
        s, b2 = self.advance(state[0], g, g**2), self.beta[1]
        # The paper's r = R − 2tβᵗ/(1 − βᵗ) cancels badly in float32. It equals 1 plus twice the
        # mean age of the gradients in v, and their total age can be kept instead.
        age = b2 * (state[1] + state[0].v_weight)
        r, limit = 1 + 2 * age / s.v_weight, 2 / (1 - b2) - 1
        trust = jnp.sqrt((r - 4) * (r - 2) * limit / ((limit - 4) * (limit - 2) * r))
        return jnp.where(r > 4, trust * self.descend(s), self.eta * s.m / s.m_weight), (s, age)


@rule
class AdaMax(Adam):
    """`Adam` with a fading maximum of |g| in place of √v."""

    def step(self, g: Array, state: Any, x: Array) -> tuple[Any, Any]:
        s = self.advance(state, g, g)._replace(v=jnp.maximum(self.beta[1] * state.v, jnp.abs(g)))
        return self.eta * s.m / s.m_weight / (s.v + self.epsilon), s


@rule
class AMSGrad(Adam):
    """`Adam` with the largest v so far, and no correction for starting near zero."""

    def init(self, x: Array) -> Any:
        return (jnp.full_like(x, self.epsilon),) * 3

    def step(self, g: Array, state: Any, x: Array) -> tuple[Any, Any]:
        m, v = _blend(state[0], g, self.beta[0]), _blend(state[1], g**2, self.beta[1])
        largest = jnp.maximum(state[2], v)
        return self.eta * m / (jnp.sqrt(largest) + self.epsilon), (m, v, largest)


@rule
class OAdam(Adam):
    """Optimistic `Adam`: twice Adam's step, less its previous one."""

    beta: tuple[float, float] = (0.5, 0.9)

    def init(self, x: Array) -> Any:
        return super().init(x), jnp.zeros_like(x)

    def step(self, g: Array, state: Any, x: Array) -> tuple[Any, Any]:
        d, moments = super().step(g, state[0], x)
        return 2 * d - state[1], (moments, d)


@rule
class AdaBelief(Adam):
    """`Adam` in which v follows (g − m)², the surprise in each gradient."""

    epsilon: float = 1e-16

    def step(self, g: Array, state: Any, x: Array) -> tuple[Any, Any]:
        s = self.advance(state, g, (g - _blend(state.m, g, self.beta[0])) ** 2)
        s = s._replace(v=s.v + self.epsilon)
        return self.descend(s), s
