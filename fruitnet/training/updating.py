"""Moving weights against their gradients."""

import warnings
from typing import Any

from jax import Array

from .._util.arrays import real, to_device
from .._util.interrupts import uninterrupted
from ..engine.calls import call
from ..engine.checks import stay_finite
from ..engine.context import compiling, needs_python
from ..engine.levels import jit
from ..layers.graph import Graph
from ..layers.inspection import array_like, unwrap
from ..optimisers.rule import Rule
from ..optimisers.state import Leaf, State
from ..optimisers.transformations import Arrays, LossAt, with_types_of


class NotFinite(FloatingPointError):
    """A loss or a step is NaN or infinite."""


def update(state: State, model: Any, grad: Any, *, value: Any = None) -> tuple[State, Any]:
    """Take one step, in place, and return `(state, model)`. A gradient of None skips its array.

    A step that would leave NaN or infinite weights is not taken, and raises. `value` is the loss,
    for those optax transformations that need it.

    >>> model = fn.Dense([[1.0]], False)
    >>> opt = fn.setup(fn.Descent(0.25), model)
    >>> (grad,) = fn.gradient(lambda m: m([2]).sum(), model)
    >>> fn.update(opt, model, grad)[1].weight.tolist()
    [[0.5]]
    """
    if not isinstance(state, State):
        raise TypeError("update takes a state first: update(setup(rule, model), model, grad).")
    if not call(move_weights, model, state, grad, None if value is None else real(value)):
        needs_python("it warns")
        warnings.warn("Every gradient is None: does the loss use this model?", stacklevel=2)
    return state, model


def move_weights(
    model: Any, state: State, grad: Any, value: Any, loss_at: LossAt | None = None
) -> bool:
    """The work of `update`. It returns False if there were weights to train, but no gradients."""
    graph = Graph(unwrap(model))
    table = state._table
    grads = _by_position(graph, grad)
    leaves = table.leaves_for(graph, list(grads))
    grads = {position: g for position, g in grads.items() if not leaves[position].frozen}
    if not grads:
        return all(leaf.frozen for leaf in table.leaves)

    def next_weights_and_states() -> tuple[Arrays, list[Any]]:
        if optax_rule := table.transformation:
            return optax_rule.step(graph, table.positions_in(graph), grads, value, loss_at)
        return _step_each(graph, leaves, grads)

    weights, states = next_weights_and_states()
    if not stay_finite(list(weights.values())):
        if not table.transformation:
            with compiling(False):
                next_weights_and_states()  # so that a rule can raise an error of its own
        raise NotFinite(
            "The step would leave NaN or infinite weights, so it was not taken. Look for NaN in "
            "the data, or a root or a logarithm of zero; or lower the learning rate."
        )
    uninterrupted(lambda: _store(graph, weights, states))
    return True


def _by_position(graph: Graph, grad: Any) -> Arrays:
    """The gradient of each of the model's parameters that has one."""
    found = {position: array_like(graph, position, grad) for position in graph.parameters}
    return {position: real(g) for position, g in found.items() if g is not None}


def _store(graph: Graph, weights: Arrays, states: list[Any]) -> None:
    for position, weight in weights.items():
        graph.write(position, weight)
    for holder, next_state in states:
        holder.state = next_state


def _step_each(graph: Graph, leaves: dict[int, Leaf], grads: Arrays) -> tuple[Arrays, list[Any]]:
    """The new weights, and each leaf with its next state."""
    weights = {}
    states = []
    for position, g in grads.items():
        leaf = leaves[position]
        x = to_device(graph.arrays[position])
        weights[position], next_state = _step(leaf.rule, g, leaf.state, x)
        states.append((leaf, next_state))
    return weights, states


@jit
def _step(rule: Rule, g: Array, state: Any, x: Array) -> tuple[Array, Any]:
    """x ← x − step, where the rule makes the step from the gradient."""
    step, next_state = rule.step(g, state, x)
    return with_types_of((x, state), (x - step, next_state))
