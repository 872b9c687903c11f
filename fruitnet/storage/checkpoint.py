"""Saving a training run as it goes, so that it can be killed and taken up again."""

import sys
from pathlib import Path
from typing import Any

import jax
import numpy as np

from ..engine.randomness import rewind, state_of
from ..functions.batching import DataLoader
from ..layers.graph import Graph
from ..layers.inspection import unwrap
from ..optimisers.rule import settings
from ..training.callbacks import Callback
from ..training.effects import Watch
from ..training.run import Run
from ..training.updating import Optimiser
from .files import PathLike, read, remove_drafts, write
from .restoring import loadmodel


class Checkpoint(Callback):
    """Saves the run to `path` whenever callbacks run, and resumes from there if the file exists.

    It holds the weights, the optimiser's state, the random generators, the history and the
    position in the data. However often the script is killed and run again, it ends with the same
    weights as an unbroken run. Delete the file to start afresh; `load(path)` gives its model.

    >>> path = getfixture("tmp_path") / "run.safetensors"
    >>> def run(epochs):
    ...     data, loss = [np.ones(2)], lambda m, x: m(x).sum()
    ...     saver = fn.Checkpoint(path)
    ...     return fn.train(loss, fn.Dense(2, 1), data, fn.Adam(), epochs=epochs, callbacks=saver)
    >>> run(3).losses == run(5).losses[:3]
    True
    """

    only_watches = True

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser()

    def start(self, run: Run) -> None:
        data = run.code[1]
        self.generators = Watch(
            *run.code, vars(data) if type(data) is DataLoader else None
        ).generators
        self.first_rules = _rules(_optimiser(run))
        self.pending: Any = None
        if self.path.exists():
            self._resume(run, read(self.path, "checkpoint"))
            print(f"fruitnet: resuming {self.path} from step {run.step}.", file=sys.stderr)
        if run.leads:
            remove_drafts(self.path)

    def before_epoch(self, run: Run) -> None:
        self.at_epoch_start = self._chance()

    def caught_up(self, run: Run) -> None:
        if self.pending:
            self._rewind(self.pending)
            self.pending = None

    def afterwards(self, run: Run) -> None:
        if not run.leads:
            return
        optimiser = _optimiser(run)
        checkpoint = {
            "history": {name: np.array(values) for name, values in vars(run.history).items()},
            "stopped": run.stopped,
            "memory": run.memory,
            "states": jax.tree.leaves(optimiser.read()[1]),
            "rules": _rules(optimiser),
            "first rules": self.first_rules,
            "chance": self._chance(),
            "chance at epoch start": self.at_epoch_start if run.position else self._chance(),
        }
        write(self.path, model=unwrap(run.model), checkpoint=checkpoint)

    def _resume(self, run: Run, saved: dict[str, Any]) -> None:
        optimiser = _optimiser(run)
        states, structure = jax.tree.flatten(optimiser.read()[1])
        kinds = [[type(rule) for rule, _ in rules] for rules in (self.first_rules, saved["rules"])]
        try:
            if kinds[0] != kinds[1] or _shapes(states) != _shapes(saved["states"]):
                raise ValueError("The model or the optimiser differs.")
            if len(saved["chance"]) != len(self.generators):
                raise ValueError("The random generators differ.")
            loadmodel(run.model, self.path)
        except ValueError as error:
            raise ValueError(
                f"{self.path} belongs to another run. {error} Delete it, or use another path."
            ) from error
        optimiser.write((optimiser.graph.read(), jax.tree.unflatten(structure, saved["states"])))
        # What callbacks had changed is restored. What they had not follows the script as it is now.
        pairs = zip(optimiser.leaves.values(), saved["first rules"], saved["rules"], strict=True)
        for leaf, first, (rule, frozen) in pairs:
            if rule != first[0] and leaf.rule is run.opt:
                vars(run.opt).update(settings(rule))
            elif rule != first[0]:
                leaf.rule = rule
            if frozen != first[1]:
                leaf.frozen = frozen
        for name, values in saved["history"].items():
            setattr(run.history, name, values.tolist())
        run.stopped, run.memory = saved["stopped"], saved["memory"]
        self.first_rules, self.pending = (
            saved["first rules"],
            saved["chance"] if run.position else None,
        )
        self._rewind(saved["chance at epoch start"])

    def _chance(self) -> list[Any]:
        return [state_of(source) for source in self.generators]

    def _rewind(self, states: list[Any]) -> None:
        for source, state in zip(self.generators, states, strict=True):
            rewind(source, state)


def _optimiser(run: Run) -> Optimiser:
    return Optimiser(run.opt, Graph(unwrap(run.model)))


def _rules(optimiser: Optimiser) -> list[tuple[Any, bool]]:
    """A copy of each array's rule, and whether it is frozen."""
    copies = [rule.adjusted({}) for rule in optimiser.rules] or [None]
    return [(copies[rule], optimiser.leaves[i].frozen) for i, rule in optimiser.plan]


def _shapes(arrays: list[Any]) -> list[tuple[int, ...]]:
    return [array.shape for array in arrays]
