"""Changing how an optimiser steps, in the middle of training."""

from typing import Any

from .._util.advice import KEYWORDS
from .rule import Rule, settings
from .state import Leaf, State


def adjust(state: Any, eta: float | None = None, **changes: Any) -> Any:
    """Change hyper-parameters of a state, a part of one or a bare rule, keeping its momentum.

    Settings that a rule lacks are ignored, so one call can reach into an `OptimiserChain`.

    >>> fn.adjust(fn.setup(fn.Momentum(), fn.Scale(1, bias=False)), 0.5, rho=0.8)
    State(Leaf(Momentum(eta=0.5, rho=0.8)))
    """
    if eta is not None:
        changes["eta"] = eta
    if not changes:
        raise ValueError("adjust needs something to change, as in adjust(state, 0.01).")
    if changes.keys() & {"centred", "centered"}:
        raise ValueError("RMSProp's centred cannot change midway. Set up a new state.")
    for name in changes.keys() & KEYWORDS:
        raise ValueError(f"No rule has {name}. {KEYWORDS[name]}")
    if isinstance(state, Rule):
        vars(state).update(settings(state.adjusted(changes)))
        return state
    leaves = _leaves(state, "adjust")
    if not all(isinstance(leaf.rule, Rule) for leaf in leaves):
        raise TypeError("An optax transformation cannot be adjusted. Give it an optax schedule.")
    old_rules = [leaf.rule for leaf in leaves]
    adjusted = {id(rule): rule.adjusted(changes) for rule in old_rules}
    for leaf, rule in zip(leaves, old_rules, strict=True):
        leaf.rule = adjusted[id(rule)]
    return state


def freeze(state: State | Leaf) -> None:
    """Stop training a state or a part of it, such as `opt[0]`, so that the part does not change.

    A `BatchNorm` in it uses its stored statistics, and keeps them. In Flux they would drift.
    """
    _set_frozen(state, True, "freeze")


def thaw(state: State | Leaf) -> None:
    """Undo `freeze`."""
    _set_frozen(state, False, "thaw")


def _set_frozen(state: State | Leaf, frozen: bool, action: str) -> None:
    for leaf in _leaves(state, action):
        leaf.frozen = frozen
    if isinstance(state, State):
        state._table.freeze_buffers(state._part, frozen)


def _leaves(state: Any, action: str) -> list[Leaf]:
    if isinstance(state, Leaf):
        return [state]
    if isinstance(state, State):
        return state._table.leaves_under(state._part)
    raise TypeError(
        f"{action} takes an optimiser state or a part of one, such as opt[0], where "
        f"opt = setup(rule, model). It got a {type(state).__name__}."
    )
