"""An optimiser's state as a file holds it."""

from collections.abc import Sequence
from copy import copy
from typing import NotRequired, TypedDict

import jax
import jax.numpy as jnp

from .._util.arrays import to_device
from ..layers.graph import layers_in
from ..optimisers.rule import Rule, settings
from ..optimisers.state import Leaf, State
from ..optimisers.transformations import Transformation

# For each leaf, a copy of its rule and whether it is frozen. The rule is None for an optax
# transformation, which is code.
type Rules = list[tuple[Rule | None, bool]]

SavedOptimiser = TypedDict(
    "SavedOptimiser",
    {
        "states": list[jax.Array],
        "rules": Rules,
        "frozen layers": list[bool],  # for each layer of the model
        "first rules": NotRequired[Rules],  # in a checkpoint, the rules that the run began with
    },
)


def _leaves(opt: State) -> list[Leaf]:
    """The leaves of the whole model, or of the part that `opt` stands for."""
    table = opt._table
    if opt._part is table.model:
        return table.leaves
    if table.transformation:
        raise TypeError(
            "An optax transformation has one state for the whole model. Pass all of it."
        )
    return table.leaves_under(opt._part)


def _holders(opt: State) -> Sequence[Leaf | Transformation]:
    """The objects that have a `state`: each leaf, or the one optax transformation."""
    leaves = _leaves(opt)
    transformation = opt._table.transformation
    return [transformation] if transformation else leaves


def _copied(rules: Sequence[tuple[object, bool]]) -> Rules:
    """The pairs with a copy of each rule. Leaves that share a rule share its copy."""
    copies = {id(rule): copy(rule) for rule, _ in rules if isinstance(rule, Rule)}
    return [(copies.get(id(rule)), frozen) for rule, frozen in rules]


def rules_of(opt: State) -> Rules:
    """A copy of each leaf's rule, and whether the leaf is frozen."""
    return _copied([(leaf.rule, leaf.frozen) for leaf in _leaves(opt)])


def saved_optimiser(opt: State) -> SavedOptimiser:
    """An optimiser's state as plain data."""
    frozen_ids = {id(layer) for layer in opt._table.frozen_layers}
    return {
        "states": jax.tree.leaves([holder.state for holder in _holders(opt)]),
        "rules": rules_of(opt),
        "frozen layers": [id(layer) in frozen_ids for layer in layers_in(opt._part)],
    }


def refuse_trained_rule(thing: object) -> None:
    """Refuse a rule that was used without `setup`, and so keeps its models' states itself.

    It finds a model's state by the model's `id`, which means nothing in another process.
    """
    if not isinstance(thing, Rule) or "memory" not in vars(thing):
        return
    state_arrays = jax.tree.leaves(thing.init(jnp.zeros(1)))
    if state_arrays:  # Descent has none, so it has nothing to lose
        name = type(thing).__name__
        raise TypeError(
            f"This {name} keeps a state for the models it has trained, which would be lost. Train "
            f"with opt = setup({name}(), model), and save that."
        )


def check_fits(opt: State, saved: SavedOptimiser) -> None:
    """Refuse a saved state that comes from another kind of rule or another model."""
    if not isinstance(saved, dict) or not SavedOptimiser.__required_keys__ <= saved.keys():
        raise ValueError("the source is no optimiser state")
    ours = saved_optimiser(opt)
    for (rule, _), (saved_rule, _) in zip(ours["rules"], saved["rules"], strict=False):
        here = _description(rule)
        there = _description(saved_rule)
        if here != there:
            raise ValueError(f"the optimiser is {here}, and the saved one {there}")
    if len(ours["rules"]) != len(saved["rules"]) or _shapes(ours) != _shapes(saved):
        raise ValueError("the optimiser keeps other arrays than the saved one")


def _description(rule: Rule | None) -> str:
    """The name of a rule, with those of the rules inside it, but without their settings."""
    if not isinstance(rule, Rule):
        return "optax's"
    members = jax.tree.leaves(settings(rule), is_leaf=lambda part: isinstance(part, Rule))
    inner = ", ".join(_description(member) for member in members if isinstance(member, Rule))
    return f"{type(rule).__name__}({inner})"


def _shapes(saved: SavedOptimiser) -> list[tuple[int, ...]]:
    return [array.shape for array in saved["states"]]


def restore_optimiser(opt: State, saved: SavedOptimiser) -> None:
    """Give an optimiser the saved arrays, rates and frozen parts."""
    _restore_arrays(opt, saved)
    for leaf, (rule, frozen) in zip(_leaves(opt), _copied(saved["rules"]), strict=True):
        if rule is not None:
            leaf.rule = rule
        leaf.frozen = frozen
    _restore_frozen_layers(opt, saved)


def resume_optimiser(opt: State, saved: SavedOptimiser, given_to_train: object) -> None:
    """Restore the arrays, and only those settings that changed during the saved run.

    So a rate that a callback had lowered stays low, and any other follows the script as it is
    written. If the rule was `given_to_train` itself, it is changed in place, since callbacks and
    the user's code hold that very object.
    """
    _restore_arrays(opt, saved)
    has_frozen_or_thawed = False
    for leaf, first, last in zip(_leaves(opt), saved["first rules"], saved["rules"], strict=True):
        first_rule, was_frozen = first
        rule, is_frozen = last
        if rule is not None and rule != first_rule:
            if leaf.rule is given_to_train:
                vars(leaf.rule).update(settings(rule))
            else:
                leaf.rule = rule
        if is_frozen != was_frozen:
            leaf.frozen = is_frozen
            has_frozen_or_thawed = True
    if has_frozen_or_thawed and saved["frozen layers"]:  # version 1 did not save them
        _restore_frozen_layers(opt, saved)


def _restore_arrays(opt: State, saved: SavedOptimiser) -> None:
    holders = _holders(opt)
    structure = jax.tree.structure([holder.state for holder in holders])
    states = jax.tree.unflatten(structure, map(to_device, saved["states"]))
    for holder, state in zip(holders, states, strict=True):
        holder.state = state


def _restore_frozen_layers(opt: State, saved: SavedOptimiser) -> None:
    table = opt._table
    table.freeze_buffers(opt._part, False)
    flags = zip(layers_in(opt._part), saved["frozen layers"], strict=False)
    table.frozen_layers += [layer for layer, frozen in flags if frozen]
    table.tell_layers()
