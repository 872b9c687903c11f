"""Rules that are made of other rules."""

from typing import Any, Self

import jax.numpy as jnp
import optax
from jax import Array

from .rule import Rule, rule


@rule
class OptimiserChain(Rule):
    """Applies rules in turn: each one's step is the next one's gradient.

    >>> fn.OptimiserChain(fn.ClipGrad(1), fn.Descent(0.5))
    OptimiserChain(rules=(ClipGrad(delta=1.0), Descent(eta=0.5)))
    """

    rules: tuple[Rule, ...]

    def __init__(self, *rules: Rule) -> None:
        for member in rules:
            if isinstance(member, MixedPrecision):
                raise ValueError("MixedPrecision goes around the whole OptimiserChain, not in it.")
            if not isinstance(member, Rule):
                raise TypeError(
                    f"OptimiserChain takes rules such as Adam(), not a {type(member).__name__}. "
                    "Join optax transformations with optax.chain."
                )
        self.rules = rules

    def init(self, x: Array) -> Any:
        return tuple(member.init(x) for member in self.rules)

    def step(self, g: Array, state: Any, x: Array) -> tuple[Any, Any]:
        live, states = True, []
        for member, old in zip(self.rules, state, strict=True):
            g, new = member.step(g, old, x)
            states.append(new if live is True else optax.tree.where(live, new, old))
            live = live & member.fired(new)
        return jnp.where(live, g, 0), tuple(states)

    def fired(self, state: Any) -> Any:
        live = True
        for member, own in zip(self.rules, state, strict=True):
            live = live & member.fired(own)
        return live

    def adjusted(self, changes: dict[str, Any]) -> Self:
        return type(self)(*(member.adjusted(changes) for member in self.rules))


@rule
class MixedPrecision(Rule):
    """Runs `rule` on a float32 copy of 16-bit weights. For speed, see `bfloat16` instead."""

    rule: Rule

    def init(self, x: Array) -> Any:
        precise = x.astype(jnp.float32)
        return (precise if x.dtype.itemsize < 4 else None), self.rule.init(precise)

    def step(self, g: Array, state: Any, x: Array) -> tuple[Any, Any]:
        copy, inner = state
        if copy is None:
            d, inner = self.rule.step(g, inner, x)
            return d, (None, inner)
        copy = jnp.where(copy.astype(x.dtype) == x, copy, x)  # x may have been assigned meanwhile
        d, inner = self.rule.step(g.astype(jnp.float32), inner, copy)
        return x.astype(jnp.float32) - (copy - d), (copy - d, inner)

    def adjusted(self, changes: dict[str, Any]) -> Self:
        return type(self)(self.rule.adjusted(changes))
