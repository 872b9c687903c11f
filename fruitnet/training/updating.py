"""Moving weights against their gradients."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from .._util.arrays import firm, real
from ..engine.tuning import tuned_jit
from ..layers.graph import Graph, follow
from ..layers.inspection import unwrap
from ..optimisers.state import Shared, State, leaves_for
from .tracing import cached, run_traced

Carry = tuple[list[Any], Any]  # the model's arrays and the optimiser's state


class Optimiser:
    """An optimiser's state laid out flat beside a model's arrays, as compiled code wants it.

    `apply(rules, carry, grads)` is pure. For Flux's rules it depends on `plan` alone; an optax
    transformation is `shared`, and has to be traced to learn what it does.
    """

    def __init__(self, opt: Any, graph: Graph) -> None:
        self.graph = graph
        self.leaves = dict(zip(graph.parameters, leaves_for(opt, graph), strict=True))
        self.wanted = tuple(i for i, leaf in self.leaves.items() if not leaf.frozen)
        distinct = {id(leaf.rule): leaf.rule for leaf in self.leaves.values()}
        self.shared = next((r for r in distinct.values() if isinstance(r, Shared)), None)
        self.rules = [] if self.shared else list(distinct.values())
        number = {key: n for n, key in enumerate(distinct)}
        self.plan = tuple((i, number[id(leaf.rule)]) for i, leaf in self.leaves.items())
        self.apply: Callable[..., Carry] = (
            partial(_apply_optax, self.shared, list(self.leaves))
            if self.shared
            else partial(_apply_rules, self.plan)
        )

    def read(self) -> Carry:
        """The current weights and state."""
        states = self.shared.state if self.shared else [leaf.state for leaf in self.leaves.values()]
        return [firm(array) for array in self.graph.read()], states

    def write(self, carry: Carry) -> None:
        """Store weights and state together, even if Ctrl-C arrives in between."""
        try:
            self._write(*carry)
        except KeyboardInterrupt:
            self._write(*carry)
            raise

    def _write(self, weights: list[Any], states: Any) -> None:
        self.graph.store(weights)
        if self.shared:
            self.shared.state = states
        else:
            for leaf, state in zip(self.leaves.values(), states, strict=True):
                leaf.state = state

    def step(
        self, carry: Carry, grads: dict[int, Any], value: Any = None, loss_at: Any = None
    ) -> tuple[Carry, bool]:
        """The next weights and state, and whether the weights are finite."""
        if self.shared:
            step: Any = partial(_checked, partial(self.apply, loss_at=loss_at))
            carry, finite = run_traced(step, [], carry, grads, value)
        else:
            step = cached(("update", self.plan), lambda: tuned_jit(partial(_checked, self.apply)))
            carry, finite = step(self.rules, carry, grads, None)
        return carry, bool(finite)


def all_finite(weights: list[Any], among: tuple[int, ...]) -> Any:
    """Whether the chosen arrays are free of NaN and infinity."""
    return jnp.isfinite(sum((weights[i] * 0).sum() for i in among))


def _checked(apply: Any, rules: list[Any], carry: Carry, grads: Any, value: Any) -> Any:
    carry = apply(rules, carry, grads, value=value)
    return carry, all_finite(carry[0], tuple(grads))


def _apply_rules(plan: Any, rules: list[Any], carry: Carry, grads: Any, **_: Any) -> Carry:
    weights, states = list(carry[0]), list(carry[1])
    for place, (i, rule) in enumerate(plan):
        if i in grads:
            x = weights[i]
            step, state = rules[rule].step(grads[i], states[place], x)
            weights[i], states[place] = _same_types((x - step, state), (x, states[place]))
    return weights, states


def _apply_optax(
    shared: Shared,
    positions: list[int],
    rules: Any,
    carry: Carry,
    grads: dict[int, Any],
    loss_at: Callable[[list[Any]], Any] | None = None,
    value: Any = None,
) -> Carry:
    def merged(tree: Any) -> list[Any]:
        moved = dict(zip(positions, shared.unpack(tree), strict=True))
        return [moved[i] if i in grads else old for i, old in enumerate(carry[0])]

    weights = shared.pack([carry[0][i] for i in positions])
    grad = shared.pack([grads[i] if i in grads else jnp.zeros_like(carry[0][i]) for i in positions])
    extras = {}
    if loss_at:  # what optax's line searches ask for
        extras = {"value": value, "grad": grad, "value_fn": lambda tree: loss_at(merged(tree))}
    state = jax.tree.unflatten(shared.state_shape, carry[1])
    steps, state = shared.transformation.update(grad, state, weights, **extras)
    new = merged(optax.apply_updates(weights, steps)), jax.tree.leaves(state)
    return _same_types(new, carry)


def _same_types(new: Any, old: Any) -> Any:
    return jax.tree.map(lambda a, b: jnp.asarray(a, b.dtype), new, old)


def update(state: State, model: Any, grad: Any) -> tuple[State, Any]:
    """Take one step, in place, and return `(state, model)`. A gradient of None skips its array.

    >>> model = fn.Dense([[1.0]], False)
    >>> opt = fn.setup(fn.Descent(0.25), model)
    >>> (grad,) = fn.gradient(lambda m: m([2]).sum(), model)
    >>> fn.update(opt, model, grad)[1].weight.tolist()
    [[0.5]]
    """
    if not isinstance(state, State):
        raise TypeError("update takes a state first: update(setup(rule, model), model, grad).")
    optimiser = Optimiser(state, Graph(unwrap(model)))
    carry, grads = optimiser.read(), _gradients(optimiser, grad)
    after, finite = optimiser.step(carry, grads)
    if not finite:
        optimiser.apply(optimiser.rules, carry, grads)  # as plain Python, where ClipNorm can raise
    optimiser.write(after)
    return state, model


def _gradients(optimiser: Optimiser, grad: Any) -> dict[int, Any]:
    """The arrays in `grad`, by the position of the model's array that each belongs to."""
    graph, found = optimiser.graph, {}
    if type(grad) is tuple and not isinstance(graph.root, tuple | list):
        raise TypeError("gradient returns a tuple. Pass the model's entry: grads[0].")
    for i in optimiser.wanted:
        route, x = graph.routes[i][0], graph.arrays[i]
        try:
            g = follow(grad, route)
            fits = g is None or np.shape(g) == x.shape
        except (LookupError, TypeError, ValueError):
            fits = False
        if not fits:
            raise ValueError(
                f"The gradient has no array of shape {x.shape} at {'.'.join(map(str, route))}. "
                "Take it with respect to this model: gradient(f, model)[0]."
            )
        if g is not None:
            found[i] = real(g)
    if optimiser.wanted and not found:
        warnings.warn("Every gradient is None: does the loss use this model?", stacklevel=3)
    return found


def require_use(grads: dict[int, Any], wanted: tuple[int, ...]) -> None:
    """Refuse to go through the motions of training when nothing would be trained."""
    if wanted and not grads:
        raise ValueError(
            "The loss does not use this model's parameters, so nothing would be trained. If you "
            "have rebuilt the model, recreate the loss, params(model) and the optimiser state too. "
            "Note that .item(), accuracy, argmax and rounding pass on no gradient."
        )
