"""Telling whether a checkpoint belongs to the run that finds it.

A run is described by facts, each under the name that the user's code would give it. Facts that only
one of two runs has are not compared, so a script may be edited in other ways and still resume.
"""

import re

import numpy as np

from .._util.arrays import is_array
from .._util.text import printable
from ..engine import kinds
from ..engine.reach import Node, Snapshot
from ..functions import activations, losses
from ..layers.base import Layer
from ..layers.printing import name_of
from ..training.finding import models_of, tables_in
from ..training.run import Run
from ..training.validation import Validation
from .fingerprints import Facts, Fingerprint, data_facts, fingerprint, is_close
from .variables import data_within

# Messages leave this out of a name, so that `opt._table.leaves[0].rule.eta` reads as `opt.eta`.
_OPTIMISER_INTERNALS = re.compile(r"\._table\.leaves\[\d+\](\.rule)?")


class Identity:
    """The facts about a run, in three groups.

    Those about the `model` and the `data` must be the same in order to resume. The `tuning` is
    every other number that the step can reach, such as a rate or a penalty. It may be changed for
    the steps that remain.
    """

    def __init__(self, run: Run) -> None:
        self._step = run.body
        # An array that cannot change is read only once. It is kept, so that its id stays its own.
        self._constants: dict[int, tuple[object, Fingerprint]] = {}
        self.model, self.tuning = self._step_facts(remember_constants=True)
        self.data = data_facts("the data", run.data)
        for callback in run.callbacks:
            if isinstance(callback, Validation):
                self.data |= data_facts("the validation data", callback.batches)

    def saved(self) -> dict[str, Facts]:
        """The facts that still hold. A value that the run changes is a variable, and not a fact."""
        model, tuning = self._step_facts()
        self.model = {name: fact for name, fact in self.model.items() if model.get(name) == fact}
        self.tuning = {name: fact for name, fact in self.tuning.items() if tuning.get(name) == fact}
        return {"model": self.model, "data": self.data, "tuning": self.tuning}

    def resume(self, saved: dict[str, Facts], is_finished: bool) -> None:
        """Take over from a saved run, or raise an error that says how the two differ."""
        _compare(saved["model"] | saved["data"], self.model | self.data)
        if is_finished:  # no step would be taken, so the change would be lost without a word
            _compare(saved["tuning"], self.tuning)
        self.model = {name: fact for name, fact in self.model.items() if name in saved["model"]}
        self.tuning = {name: fact for name, fact in self.tuning.items() if name in saved["tuning"]}

    def _step_facts(self, remember_constants: bool = False) -> tuple[Facts, Facts]:
        """The facts about the model and about the tuning.

        The first include the step's losses and activations, and any arrays that it reads other
        than the model's and the optimisers' own.
        """
        snapshot = Snapshot((self._step,))
        in_models = data_within(models_of(self._step, snapshot))
        in_optimisers = data_within(tables_in(snapshot), stop=in_models)
        model: Facts = {"the set of losses and activations": _formulas(snapshot)}
        tuning: Facts = {}
        for node in snapshot.nodes:
            if _is_internal(node):
                continue
            name = node.name
            if not name:
                continue
            is_function_of_model = node.parent in in_models and callable(node.thing)
            is_in_model = node in in_models or is_function_of_model
            if is_array(node.thing):
                if not is_in_model and node not in in_optimisers:
                    model.setdefault(name, self._fingerprint(node.thing, remember_constants))
            elif is_in_model:
                if text := _as_text(node.thing):
                    model.setdefault(name, text)
            elif isinstance(node.thing, int | float):
                tuning.setdefault(name, str(node.thing))
        return model, tuning

    def _fingerprint(self, array: object, remember_constants: bool) -> Fingerprint:
        if id(array) in self._constants:
            _, known = self._constants[id(array)]
            return known
        computed = fingerprint([array])
        can_change = isinstance(array, np.ndarray) and array.flags.writeable
        if remember_constants and not can_change:
            self._constants[id(array)] = array, computed
        return computed


def _compare(saved: Facts, present: Facts) -> None:
    """Raise an error about the first fact that both runs have, and that differs."""
    for name, there in saved.items():
        if name not in present or _is_same(there, present[name]):
            continue
        here = present[name]
        shown = printable(_OPTIMISER_INTERNALS.sub("", name))
        if isinstance(there, str) and isinstance(here, str):
            raise ValueError(f"There, {shown} is {printable(there)}; here it is {here}.")
        raise ValueError(
            f"There, {shown} has other values. If they are random, call fn.seed first."
        )


def _is_same(first: str | Fingerprint, second: str | Fingerprint) -> bool:
    if isinstance(first, str) or isinstance(second, str):
        return first == second
    return is_close(first, second)


def _is_internal(node: Node) -> bool:
    """Whether this only holds another object's attributes or variables, and shares its name."""
    return node.kind in (kinds.ATTRIBUTES, kinds.CELL, kinds.NAMESPACE, kinds.CLASS)


def _formulas(snapshot: Snapshot) -> str:
    """The losses and activations that the user's code names. A layer's own is a separate fact."""
    builtin = set()
    for module in (losses, activations):
        builtin |= {id(getattr(module, name)) for name in module.__all__}
    names = set()
    for node in snapshot.nodes:
        if node.kind in (kinds.MODULE, kinds.NAMESPACE):
            variables = [child.thing for child in node.children.values()]
            names |= {value.__name__ for value in variables if id(value) in builtin}
    return "{" + ", ".join(sorted(names)) + "}"


def _as_text(thing: object) -> str | None:
    """A description of a part of a model that is the same in every process, or else None."""
    if isinstance(thing, Layer):
        return f"a {type(thing).__name__}"
    if isinstance(thing, int | float | str | np.generic | None):
        return str(thing)
    if hasattr(thing, "__name__"):
        return name_of(thing)
    return None
