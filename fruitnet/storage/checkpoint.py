"""Saving a training run as it goes, so that it can be killed and taken up again."""

import inspect
import random
import sys
from copy import copy
from pathlib import Path
from typing import Any

import jax
import numpy as np

from ..engine.randomness import generator, rewind, state_of
from ..engine.reach import Snapshot
from ..layers.graph import layers_in
from ..layers.inspection import unwrap
from ..optimisers.rule import settings
from ..optimisers.state import Table
from ..training.callbacks import Callback
from ..training.finding import models_in, one_or_list, tables_in
from ..training.run import History, Run
from ..training.step import TrainingStep
from .files import PathLike, read, remove_drafts, write
from .restoring import loadmodel
from .variables import Variables, now_at

Rules = list[tuple[Any, bool]]  # a copy of each leaf's rule, and whether it is frozen


class Checkpoint(Callback):
    """Saves the run to `path` whenever callbacks run, and resumes from there if the file exists.

    It holds every model, optimiser state and variable that the step changes, the random
    generators, the history and the position in the data. However often the script is killed and
    run again, it ends with the same weights as an unbroken run. Delete the file to start afresh.
    `load(path)` gives its model, or a list if a step of `foreach` has several.

    >>> path = getfixture("tmp_path") / "run.safetensors"
    >>> def run(epochs):
    ...     data, loss = [np.ones(2)], lambda m, x: m(x).sum()
    ...     saver = fn.Checkpoint(path)
    ...     return fn.train(loss, fn.Dense(2, 1), data, fn.Adam(), epochs=epochs, callbacks=saver)
    >>> run(3).losses == run(5).losses[:3]
    True
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser()

    def start(self, run: Run) -> None:
        snapshot = Snapshot((run.body,))
        self._tables = tables_in(snapshot)
        self._models = models_in(snapshot)
        if isinstance(run.body, TrainingStep):
            self._models = [node for node in snapshot.nodes if node.thing is unwrap(run.model)]
        self._variables = Variables(snapshot, [*self._models, *self._tables])
        self._generators = _generators(run)
        self._first_rules = [_rules(node.thing) for node in self._tables]
        self._pending: Any = None  # the generators' state, once the data has caught up
        if self.path.exists():
            self._resume(run, _migrated(read(self.path, "checkpoint")))
            print(f"fruitnet: resuming {self.path} from step {run.step}.", file=sys.stderr)
        if run.leads:
            remove_drafts(self.path)

    def before_epoch(self, run: Run) -> None:
        self._at_epoch_start = self._chance()

    def caught_up(self, run: Run) -> None:
        if self._pending:
            self._rewind(self._pending)
            self._pending = None

    def afterwards(self, run: Run) -> None:
        if not run.leads:
            return
        tables = zip(map(now_at, self._tables), self._first_rules, strict=True)
        checkpoint = {
            "history": jax.tree.map(np.array, vars(run.history), is_leaf=_is_list),
            "value names": [list(run.history.values), list(run.history.validation_values)],
            "stopped": run.stopped,
            "memory": run.memory,
            "optimisers": [_saved_optimiser(table, first) for table, first in tables],
            "variables": self._variables.changed(),
            "chance": self._chance(),
            "chance at epoch start": self._at_epoch_start if run.position else self._chance(),
        }
        write(self.path, model=self._model(), checkpoint=checkpoint)

    def _model(self) -> Any:
        return one_or_list([now_at(node) for node in self._models])

    def _resume(self, run: Run, saved: dict[str, Any]) -> None:
        tables = [node.thing for node in self._tables]
        optimisers = saved["optimisers"]
        try:
            if len(tables) != len(optimisers) or not all(map(_fits, tables, optimisers)):
                raise ValueError("The model or the optimiser differs.")
            if len(saved["chance"]) != len(self._generators):
                raise ValueError("The random generators differ.")
            loadmodel(self._model(), self.path)
            self._variables.restore(saved["variables"])
        except ValueError as error:
            raise ValueError(
                f"{self.path} belongs to another run. {error} Delete it, or use another path."
            ) from error
        for table, optimiser in zip(tables, optimisers, strict=True):
            _restore_optimiser(table, optimiser, run.opt)
        self._first_rules = [optimiser["first rules"] for optimiser in optimisers]
        vars(run.history).update(vars(_history(saved)))
        run.stopped = saved["stopped"]
        run.memory = saved["memory"]
        self._pending = saved["chance"] if run.position else None
        self._rewind(saved["chance at epoch start"])

    def _chance(self) -> list[Any]:
        return [state_of(source) for source in self._generators]

    def _rewind(self, states: list[Any]) -> None:
        for source, state in zip(self._generators, states, strict=True):
            rewind(source, state)


def _generators(run: Run) -> list[Any]:
    """The shared random generators, then those that the step, the data or a callback can reach."""
    step = run.body.loss if isinstance(run.body, TrainingStep) else run.body
    callbacks = [callback for callback in run.callbacks if not _is_builtin(callback)]
    things = [node.thing for node in Snapshot((step, run.data, callbacks, run.body)).nodes]
    owners = [thing.__self__ if inspect.isbuiltin(thing) else thing for thing in things]
    shared = np.random.random.__self__, random.random.__self__  # type: ignore[attr-defined]
    own = {
        id(owner): owner
        for owner in owners
        if isinstance(owner, np.random.Generator | np.random.RandomState | random.Random)
        if not isinstance(owner, random.SystemRandom) and owner not in shared
    }
    return [generator, np.random, random, *own.values()]


def _is_builtin(callback: Any) -> bool:
    return type(callback).__module__.startswith("fruitnet.")


def _is_list(value: Any) -> bool:
    return isinstance(value, list)


def _history(saved: dict[str, Any]) -> History:
    history = History(**jax.tree.map(lambda array: array.tolist(), saved["history"]))
    names, validation_names = saved["value names"]  # in their order, which JAX does not keep
    history.values = {name: history.values[name] for name in names}
    history.validation_values = {name: history.validation_values[name] for name in validation_names}
    return history


def _migrated(saved: dict[str, Any]) -> dict[str, Any]:
    """A checkpoint of any format version in today's form. Version 1 had just one optimiser."""
    if "optimisers" in saved:
        return saved
    optimiser = {name: saved[name] for name in ("states", "rules", "first rules")}
    optimiser["frozen layers"] = None
    return saved | {"optimisers": [optimiser], "variables": {}, "value names": [[], []]}


def _holders(table: Table) -> list[Any]:
    """The objects that have a `state`."""
    return [table.transformation] if table.transformation else table.leaves


def _rules(table: Table) -> Rules:
    copies = {
        id(leaf.rule): None if table.transformation else copy(leaf.rule) for leaf in table.leaves
    }
    return [(copies[id(leaf.rule)], leaf.frozen) for leaf in table.leaves]


def _saved_optimiser(table: Table, first_rules: Rules) -> dict[str, Any]:
    frozen = set(map(id, table.frozen_layers))
    return {
        "states": jax.tree.leaves([holder.state for holder in _holders(table)]),
        "rules": _rules(table),
        "first rules": first_rules,
        "frozen layers": [id(layer) in frozen for layer in layers_in(table.model)],
    }


def _fits(table: Table, saved: dict[str, Any]) -> bool:
    def outline(optimiser: dict[str, Any]) -> tuple[list[Any], list[Any]]:
        kinds = [type(rule) for rule, _ in optimiser["rules"]]
        return kinds, [array.shape for array in optimiser["states"]]

    return outline(_saved_optimiser(table, [])) == outline(saved)


def _restore_optimiser(table: Table, saved: dict[str, Any], bare_rule: Any) -> None:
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
