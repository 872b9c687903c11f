"""An optimiser's state as a checkpoint holds it."""

from copy import copy
from typing import Any

import jax

from ..layers.graph import layers_in
from ..optimisers.rule import settings
from ..optimisers.state import Table

Rules = list[tuple[Any, bool]]  # a copy of each leaf's rule, and whether it is frozen


def _holders(table: Table) -> list[Any]:
    """The objects that have a `state`."""
    return [table.transformation] if table.transformation else table.leaves


def rules_of(table: Table) -> Rules:
    copies = {
        id(leaf.rule): None if table.transformation else copy(leaf.rule) for leaf in table.leaves
    }
    return [(copies[id(leaf.rule)], leaf.frozen) for leaf in table.leaves]


def saved_optimiser(table: Table, first_rules: Rules) -> dict[str, Any]:
    frozen = set(map(id, table.frozen_layers))
    return {
        "states": jax.tree.leaves([holder.state for holder in _holders(table)]),
        "rules": rules_of(table),
        "first rules": first_rules,
        "frozen layers": [id(layer) in frozen for layer in layers_in(table.model)],
    }


def fits(table: Table, saved: dict[str, Any]) -> bool:
    def outline(optimiser: dict[str, Any]) -> tuple[list[Any], list[Any]]:
        kinds = [type(rule) for rule, _ in optimiser["rules"]]
        return kinds, [array.shape for array in optimiser["states"]]

    return outline(saved_optimiser(table, [])) == outline(saved)


def restore_optimiser(table: Table, saved: dict[str, Any], bare_rule: Any) -> None:
    """What callbacks had changed is restored. What they had not follows the script as it is now."""
    holders = _holders(table)
    structure = jax.tree.structure([holder.state for holder in holders])
    for holder, state in zip(holders, jax.tree.unflatten(structure, saved["states"]), strict=True):
        holder.state = state
    histories = zip(table.leaves, saved["first rules"], saved["rules"], strict=True)
    has_frozen_or_thawed = False
    for leaf, (first_rule, was_frozen), (rule, frozen) in histories:
        if rule != first_rule and leaf.rule is bare_rule:
            vars(bare_rule).update(settings(rule))
        elif rule != first_rule:
            leaf.rule = rule
        if frozen != was_frozen:
            leaf.frozen = frozen
            has_frozen_or_thawed = True
    if has_frozen_or_thawed and saved["frozen layers"]:
        flags = zip(layers_in(table.model), saved["frozen layers"], strict=True)
        table.frozen_layers = [layer for layer, frozen in flags if frozen]
        table.tell_layers()
