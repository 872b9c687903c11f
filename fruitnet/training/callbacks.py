"""Code that `train` and `foreach` run between steps. Any function of a `Run` will do."""

import inspect
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .._util.arrays import asarray, to_device
from ..layers.graph import Graph
from ..layers.inspection import unwrap
from .diagnosis import accepts
from .run import Run

Function = Callable[[Run], Any]
Callbacks = Function | Iterable[Function]


class Callback:
    """The base of callbacks that need to hear of more moments than a plain function does."""

    def start(self, run: Run) -> None:
        """Before the first step."""

    def before_epoch(self, run: Run) -> None:
        """Before the data is shuffled and read anew."""

    def caught_up(self, run: Run) -> None:
        """Once the items that a resumed epoch had already trained on have been skipped."""

    def __call__(self, run: Run) -> None:
        """After each epoch, or every `every` steps."""

    def afterwards(self, run: Run) -> None:
        """When all the callbacks have been called."""

    def finish(self, run: Run) -> None:
        """When training ends without an error."""


def as_list(callbacks: Callbacks) -> list[Function]:
    """One callback or several, checked for the usual slips."""
    listed = [callbacks] if callable(callbacks) else list(callbacks)
    for callback in listed:
        if isinstance(callback, type):
            raise TypeError(f"The callback needs brackets: {callback.__name__}(...).")
        if inspect.isfunction(callback) and not accepts(callback, None):
            raise TypeError("A callback takes one argument, the run: lambda run: print(run.step).")
    return listed


class EarlyStopping(Callback):
    """Stops when the validation loss has not fallen by `min_delta` for `patience` checks in a row.

    However training ends, short of an error, the model is left with its best weights.

    >>> model, x = fn.Dense(1, 1), np.ones((4, 1))
    >>> history = fn.train(
    ...     lambda m, x, y: fn.mse(m(x), y), model, [(x, 5 * x)], fn.Descent(), epochs=100,
    ...     validation=(x, -5 * x), callbacks=fn.EarlyStopping(patience=2),
    ... )
    >>> len(history.losses)
    3
    """

    def __init__(self, patience: int = 5, min_delta: float = 0.0) -> None:
        self.patience = patience
        self.min_delta = min_delta

    def __call__(self, run: Run) -> None:
        if not run.history.validation_losses:
            raise ValueError("EarlyStopping needs held-out data: train(..., validation=(x, y)).")
        loss = run.history.validation_losses[-1]
        fresh = {"loss": math.inf, "to beat": math.inf, "waited": 0, "weights": None}
        best = run.memory.setdefault("early stopping", fresh)
        if loss < best["loss"]:
            best.update(loss=loss, weights=[to_device(a) for a in Graph(unwrap(run.model)).arrays])
        if loss < best["to beat"]:
            best.update({"to beat": loss - self.min_delta, "waited": 0})
        else:
            best["waited"] += 1
            if best["waited"] >= self.patience:
                run.stop()

    def finish(self, run: Run) -> None:
        best = run.memory.get("early stopping", {}).get("weights")
        if not best:
            return
        graph = Graph(unwrap(run.model))
        for position, (now, then) in enumerate(zip(graph.arrays, best, strict=True)):
            # A NumPy array that has not changed stays the user's own, with all its digits.
            if not (isinstance(now, np.ndarray) and np.array_equal(asarray(now), then)):
                graph.write(position, then)
