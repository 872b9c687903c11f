"""Any optax transformation as an optimiser. Unlike a rule, it sees all the arrays at once."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import optax

from .._util.arrays import to_device
from ..layers.drafts import Node
from ..layers.graph import Graph
from ..layers.pytrees import mirror

Arrays = dict[int, Any]  # by their position in a model's graph
LossAt = Callable[[Arrays], Any]  # the loss, if the model had these arrays


def check_is_optimiser(rule: Any) -> None:
    """Refuse what is neither a rule nor a transformation."""
    if hasattr(rule, "init") and hasattr(rule, "update") and not isinstance(rule, type):
        return
    if name := getattr(rule, "__name__", None):
        raise TypeError(f"The optimiser needs brackets: {name}(...).")
    raise TypeError(
        "Expected an optimiser such as Descent(), Adam() or optax.adam(1e-3), but got a "
        f"{type(rule).__name__}. The order is setup(opt, model), train(loss, model, data, opt)."
    )


class Transformation:
    """An optax transformation with its state, for the parameters of one model."""

    def __init__(self, given: Any, graph: Graph) -> None:
        if isinstance(given, optax.MultiSteps):
            given = optax.GradientTransformationExtraArgs(given.init, given.update)
        self.update = given.update
        self.takes_extras = isinstance(given, optax.GradientTransformationExtraArgs)
        weights = [graph.arrays[i] for i in graph.parameters]
        leaves, self.structure = jax.tree.flatten(_tree_for_optax(graph, weights))
        numbers = {id(weight): number for number, weight in enumerate(weights)}
        self.order = tuple(numbers[id(leaf)] for leaf in leaves)
        initial = given.init(jax.tree.unflatten(self.structure, map(to_device, leaves)))
        state, self.state_structure = jax.tree.flatten(initial)
        self.state = [to_device(part) for part in state]

    def step(
        self, graph: Graph, positions: list[int], grads: Arrays, value: Any, loss_at: LossAt | None
    ) -> tuple[Arrays, list[Any]]:
        """The new values of the weights that have gradients, and itself with its next state.

        `positions` says where the parameters that it was set up for now lie in the graph.
        """
        order = [positions[number] for number in self.order]
        weights = {i: to_device(graph.arrays[i]) for i in order}

        def moved(tree: Any) -> Arrays:
            pairs = zip(order, jax.tree.leaves(tree), strict=True)
            return {i: jnp.asarray(x, weights[i].dtype) for i, x in pairs if i in grads}

        slopes = [grads[i] if i in grads else jnp.zeros_like(x) for i, x in weights.items()]
        params = jax.tree.unflatten(self.structure, weights.values())
        grad = jax.tree.unflatten(self.structure, slopes)
        extras: dict[str, Any] = {}  # what plateau schedules and line searches ask for
        if self.takes_extras and value is not None:
            extras |= {"value": value, "grad": grad}
        if self.takes_extras and loss_at:
            extras["value_fn"] = lambda tree: loss_at(moved(tree))
        state = jax.tree.unflatten(self.state_structure, self.state)
        try:
            steps, state = self.update(grad, state, params, **extras)
        except TypeError as error:
            if "required keyword-only argument" not in str(error):
                raise
            raise _needs_more(error) from None
        next_state = with_types_of(self.state, jax.tree.leaves(state))
        return moved(optax.apply_updates(params, steps)), [(self, next_state)]


def with_types_of(old: Any, new: Any) -> Any:
    """`new`, with each array in the type of its counterpart in `old`."""

    def convert(before: Any, after: Any) -> Any:
        is_key = jax.dtypes.issubdtype(before.dtype, jax.dtypes.prng_key)
        return after if is_key else jnp.asarray(after, before.dtype)

    return jax.tree.map(convert, old, new)


def _tree_for_optax(graph: Graph, weights: list[Any]) -> Any:
    """optax sees a tree shaped like the model, so that its masks and labels apply."""
    tree = graph.root
    if isinstance(tree, Node):
        pairs = zip(graph.arrays, graph.trainable, strict=True)
        tree = mirror(graph, [array if trainable else None for array, trainable in pairs])
    holds_just_those = sorted(map(id, jax.tree.leaves(tree))) == sorted(map(id, weights))
    return tree if holds_just_those else weights


def _needs_more(error: TypeError) -> TypeError:
    missing = str(error).rpartition(":")[2].strip()
    if "value_fn" in missing:
        fix = "It evaluates the loss for itself, so use it with train or trainstep."
    elif "'value'" in missing:
        fix = "Pass the loss too: update(opt, model, grad, value=loss)."
    else:
        fix = "fruitnet can supply only the loss. Wrap it in a transformation that adds the rest."
    return TypeError(f"This optax transformation needs {missing} besides the gradient. {fix}")
