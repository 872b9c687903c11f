"""Saving a training run as it goes, so that it can be killed and taken up again."""

import sys
from pathlib import Path
from typing import Any

import numpy as np

from .._util.outputs import SAVED_FILE, check_output, remove_drafts
from ..engine.reach import Snapshot
from ..optimisers.state import State
from ..training.callbacks import Callback
from ..training.finding import models_of, one_or_list, tables_in
from ..training.run import History, Run
from .decoding import NeedsCode, decode
from .encoding import encode
from .files import PathLike, read, write
from .generators import Generators, GeneratorState
from .identity import Identity
from .migration import SavedRun, migrated
from .optimisers import resume_optimiser, rules_of, saved_optimiser
from .restoring import Mismatch, loadmodel, plan_loading
from .variables import Variables


class Checkpoint(Callback):
    """Saves the run to `path` whenever callbacks run, and resumes from there if the file exists.

    It holds every model, optimiser state and variable that the step changes, the random
    generators, the history and the position in the data. However often the script is killed and
    run again, it ends with the same weights as an unbroken run. A checkpoint of another model or
    of other data is an error that names the difference. Delete the file to start afresh.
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
        tables = tables_in(snapshot)
        models = models_of(run.body, snapshot)
        self._optimisers = [State(node.thing, node.thing.model) for node in tables]
        # A step may put a new model where the old one was, as a moving average does. So each
        # model is looked up again, in whatever holds it, when it is saved.
        self._model_holders = [
            (holder, key)
            for holder in snapshot.nodes
            for key, child in holder.children.items()
            if child in models
        ]
        self._variables = Variables(snapshot, models, tables)
        self._generators = Generators(run)
        self._first_rules = [rules_of(opt) for opt in self._optimisers]
        self._identity = Identity(run)
        # A run that resumes within an epoch first replays that epoch's data, from the generators'
        # states at its start. They then jump to these states, which they had when it was saved.
        self._states_after_replay: list[GeneratorState] | None = None
        if run.leads:
            check_output(self.path, SAVED_FILE)
            remove_drafts(self.path)
        if self.path.exists() and self.path.stat().st_size > 0:
            saved = read(self.path, "checkpoint")
            self._resume(run, migrated(saved, self._generators.states()))

    def before_epoch(self, run: Run) -> None:
        self._states_at_epoch_start = self._generators.states()

    def caught_up(self, run: Run) -> None:
        if self._states_after_replay is not None:
            self._generators.restore(self._states_after_replay)
            self._states_after_replay = None

    def afterwards(self, run: Run) -> None:
        if not run.leads:
            return
        _check_loadable(run.memory)
        optimisers = [saved_optimiser(opt) for opt in self._optimisers]
        for optimiser, first_rules in zip(optimisers, self._first_rules, strict=True):
            optimiser["first rules"] = first_rules
        states = self._generators.states()
        is_within_epoch = run.position > 0
        checkpoint: SavedRun = {
            "identity": self._identity.saved(),
            "history": _lists_to_arrays(vars(run.history)),
            "stopped": run.stopped,
            "memory": run.memory,
            "optimisers": optimisers,
            "variables": self._variables.changed(),
            "chance": states,
            "chance at epoch start": self._states_at_epoch_start if is_within_epoch else states,
        }
        write(self.path, model=self._model(), checkpoint=checkpoint)

    def _model(self) -> object:
        """The step's model as it is at present, or a list if it has several."""
        models = {}
        for holder, key in self._model_holders:
            model = holder.kind.read(holder.thing, key)
            models[id(model)] = model  # a model that is held twice is listed once
        return one_or_list(list(models.values()))

    def _resume(self, run: Run, saved: SavedRun) -> None:
        history = History(**_arrays_to_lists(saved["history"]))
        is_finished = saved["stopped"] or len(history.epoch_ends) >= run.epochs
        try:
            self._check_same_run(saved, is_finished)
            self._variables.restore(saved["variables"])
            loadmodel(self._model(), self.path)
        except ValueError as error:
            difference = error.difference if isinstance(error, Mismatch) else error
            raise ValueError(
                f"{self.path} belongs to another run. {difference} Delete it, or use another "
                "path. To start from its weights, use loadmodel(model, path)."
            ) from None

        for opt, optimiser in zip(self._optimisers, saved["optimisers"], strict=True):
            resume_optimiser(opt, optimiser, run.opt)
        self._first_rules = [optimiser["first rules"] for optimiser in saved["optimisers"]]
        vars(run.history).update(vars(history))
        run.stopped = saved["stopped"]
        run.memory = saved["memory"]
        self._generators.restore(saved["chance at epoch start"])
        if run.position > 0:
            self._states_after_replay = saved["chance"]

        if is_finished:
            news = (
                f"{self.path} holds a finished run, so no step is taken. Delete it to train anew."
            )
        else:
            news = f"resuming {self.path} from step {run.step}."
        print(f"fruitnet: {news}", file=sys.stderr)

    def _check_same_run(self, saved: SavedRun, is_finished: bool) -> None:
        if saved["identity"]:
            self._identity.resume(saved["identity"], is_finished)
        if len(self._optimisers) != len(saved["optimisers"]):
            raise ValueError("The number of optimisers differs.")
        for opt, optimiser in zip(self._optimisers, saved["optimisers"], strict=True):
            plan_loading(opt, optimiser)  # this only checks that the two fit
        if len(saved["chance"]) != len(self._generators):
            raise ValueError("The random generators differ.")


def _check_loadable(memory: object) -> None:
    """Refuse what could be saved but not loaded, so that a run fails early and not on resuming."""
    encoded, arrays = encode(memory)
    try:
        decode(encoded, arrays)
    except NeedsCode as error:
        raise TypeError(
            f"run.memory holds your own {error}, and a file never holds code. Keep fn.state of it."
        ) from None


def _lists_to_arrays(fields: dict[str, Any]) -> dict[str, Any]:
    """A history's fields as arrays, which take far less room in a file than lists do."""
    return {
        name: _lists_to_arrays(value) if isinstance(value, dict) else np.array(value)
        for name, value in fields.items()
    }


def _arrays_to_lists(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _arrays_to_lists(value) if isinstance(value, dict) else value.tolist()
        for name, value in fields.items()
    }
