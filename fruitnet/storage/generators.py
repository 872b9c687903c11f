"""The random generators that a training run draws from, and their states."""

import inspect
import random

import numpy as np

from ..engine.randomness import generator, rewind, state_of
from ..engine.reach import Snapshot
from ..training.run import Run
from ..training.step import TrainingStep

type GeneratorState = dict | tuple  # NumPy gives a dict, and Python a tuple

SHARED = (generator, np.random, random)  # fruitnet's, NumPy's and Python's


class Generators:
    """The `SHARED` generators, then those that the step, the data or a callback can reach."""

    def __init__(self, run: Run) -> None:
        # A checkpoint lists the states in the order in which their generators are found here.
        step = run.body.loss if isinstance(run.body, TrainingStep) else run.body
        callbacks = [callback for callback in run.callbacks if not _is_builtin(callback)]
        own = {}
        for node in Snapshot((step, run.data, callbacks, run.body)).nodes:
            owner = _owner(node.thing)
            if _is_own_generator(owner):
                own[id(owner)] = owner
        self._all = [*SHARED, *own.values()]

    def __len__(self) -> int:
        return len(self._all)

    def states(self) -> list[GeneratorState]:
        """The present state of each generator."""
        return [state_of(source) for source in self._all]

    def restore(self, states: list[GeneratorState]) -> None:
        """Put back what `states` gave."""
        for source, state in zip(self._all, states, strict=True):
            rewind(source, state)


def _is_builtin(callback: object) -> bool:
    return type(callback).__module__.startswith("fruitnet.")


def _owner(thing: object) -> object:
    """For a built-in method such as `rng.random`, its `rng`. Anything else is its own owner."""
    return thing.__self__ if inspect.isbuiltin(thing) else thing


def _is_own_generator(thing: object) -> bool:
    """Whether this is a generator with a state, other than those behind the `random` modules."""
    if not isinstance(thing, np.random.Generator | np.random.RandomState | random.Random):
        return False
    if isinstance(thing, random.SystemRandom):
        return False
    numpys_global = np.random.random.__self__  # type: ignore[attr-defined]
    return thing is not numpys_global and thing is not _owner(random.random)
