"""`train`: the one training loop."""

import operator
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._util.advice import advised
from .._util.checks import check_count
from .._util.progress import Progress
from ..engine.feeding import Feed, feed, is_plain, on_device
from ..engine.randomness import generator
from ..functions.batching import DataLoader, count_samples, fields, select
from ..layers.graph import is_array
from .callbacks import Callback, may_change_things
from .devices import DeviceChoice, Devices
from .diagnosis import call_loss, check_arguments
from .run import History, Run
from .stepping import Stepper

Loss = Callable[..., Any]
Function = Callable[[Run], Any]


@advised
def train(
    loss: Loss,
    model: Any,
    data: Iterable[Any],
    opt: Any = None,
    *,
    epochs: int = 1,
    validation: Any = None,
    callbacks: Function | Iterable[Function] = (),
    every: int | None = None,
    devices: DeviceChoice = None,
    progress: bool = True,
    compile: bool = True,
) -> History:
    """Train `model` in place, with one step for each item of `data`, and return the history.

    `loss(model, *item)` gives the number to minimise. With `params(model)` in place of the
    model, the call is `loss(*item)`. `opt` is a state from `setup`, a bare rule, which keeps its
    state for this model, or any optax transformation.

    After each epoch, or every `every` steps, the loss on `validation` is recorded and each
    callback is called with the `Run`. `validation` is one batch `(x, y)` or an iterable of them.
    `devices` splits each batch over several: "all", a count, or a list from `jax.devices()`.
    `compile=False` runs the loss as plain Python, for a debugger.

    >>> x, y = np.array([[0.0], [1.0]]), np.array([[1.0], [3.0]])
    >>> model = fn.Dense(1, 1)
    >>> def loss(model, x, y):
    ...     return fn.mse(model(x), y)
    >>> fn.train(loss, model, [(x, y)], fn.Descent(), epochs=500)
    History(500 steps, last loss ...)
    >>> round(model([2]).item(), 2)
    5.0
    """
    functions = [callbacks] if callable(callbacks) else list(callbacks)
    check_arguments(loss, model, data, opt, validation, functions)
    check_count("epochs", epochs, 0)
    check_count("every", 1 if every is None else every)
    data = _repeatable(data, "data") if epochs > 1 else data
    validation = _validation_batches(validation)
    shared = None if devices is None else Devices(devices)
    run = Run(model, opt, code=(loss, data, functions), leads=not shared or shared.leads)
    length = operator.length_hint(data) * epochs
    with Progress("training", length or None, progress and run.leads) as bar:
        _Loop(loss, run, functions, validation, every, compile, shared, bar).train(data, epochs)
    return run.history


@dataclass
class _Loop:
    loss: Loss
    run: Run
    callbacks: list[Function]
    validation: Any
    every: int | None
    compile: bool
    devices: Devices | None
    bar: Progress

    def train(self, data: Any, epochs: int) -> None:
        run, history = self.run, self.run.history
        self._tell("start")
        self.stepper = Stepper(
            self.loss, run.model, run.opt, history.losses, self.compile, self.devices
        )
        if self.devices and self.devices.spans_hosts:
            self._align_hosts(self.devices, data)
        self.pauses, self.paused_at = self.callbacks or self.validation is not None, run.step
        if isinstance(data, list | tuple) and data and not self.pauses:  # all epochs in one go
            self._steps(feed(data, self.devices, self.compile, epochs), sys.maxsize)
            history.epoch_ends = [len(data) * (epoch + 1) for epoch in range(epochs)]
        while run.epoch < epochs and not run.stopped:
            self._epoch(data)
        self._pause()
        self._tell("finish")

    def _align_hosts(self, devices: Devices, data: Any) -> None:
        carry, generators = self.stepper.optimiser.read(), [generator]
        first = data[0] if isinstance(data, list | tuple) else ()
        if isinstance(data, DataLoader):
            first = select(data.data, 0), np.array(count_samples(data.data))
            generators += [data.rng] if data.rng else []
        sizes = [self.run.step, operator.length_hint(data), *(weight.size for weight in carry[0])]
        facts = [sizes, *filter(is_array, fields(on_device(first)))]
        self.stepper.optimiser.write(devices.agree(carry, generators, facts))

    def _epoch(self, data: Any) -> None:
        run = self.run
        self._tell("before_epoch")
        items = feed(data, self.devices, self.compile)
        behind = run.position
        while behind and (block := items.take(behind)):
            behind -= block.count
        self._tell("caught_up")
        while self.every and self._steps(items, self.every - run.step % self.every):
            self._pause()
            items.forget()
            if run.stopped:
                return
        self._steps(items, sys.maxsize)
        if not run.position:
            raise ValueError(
                "The data is empty, or it is an iterator that has already been used up, as a zip "
                "is after one pass. Keep it in list(...), or use a DataLoader."
            )
        run.history.epoch_ends.append(run.step)
        if not self.every:
            self._pause()

    def _steps(self, items: Feed, most: int) -> bool:
        """Take up to `most` steps, and say whether the data lasted."""
        run, before = self.run, self.run.step
        if any(map(may_change_things, self.callbacks)):
            self.stepper.refresh()
        for _ in self.stepper.run(items, most):
            self.bar.show(run.step, f"loss {run.history.losses[-1]:.4g}")
        return run.step - before == most

    def _pause(self) -> None:
        run = self.run
        if not self.pauses or run.step == self.paused_at:
            return
        self.paused_at = run.step
        if self.validation is not None:
            run.history.validation_losses.append(_mean_loss(self.loss, run.model, self.validation))
            run.history.validation_steps.append(run.step)
        for callback in self.callbacks:
            callback(run)
        self._tell("afterwards")

    def _tell(self, moment: str) -> None:
        for callback in self.callbacks:
            if isinstance(callback, Callback):
                getattr(callback, moment)(self.run)


def trainstep(loss: Loss, model: Any, batch: Any, opt: Any, *, compile: bool = True) -> Any:
    """One step of `train`. Returns the loss from before it, with any extra outputs.

    A loss that is NaN or infinite is returned too, and its step is skipped.

    >>> model = fn.Dense([[1.0]], False)
    >>> float(fn.trainstep(lambda m, x: m(x).sum(), model, [3], fn.Descent()))
    3.0
    """
    result, stepped = Stepper(loss, model, opt, [], compile).step(batch)
    if result.is_finite and not stepped:
        raise FloatingPointError(
            "The loss is finite, but the step would leave NaN or infinite weights, so it was not "
            "taken. Look for a root or a logarithm of zero, or lower the learning rate."
        )
    return result.value


def _mean_loss(loss: Loss, model: Any, batches: Iterable[Any]) -> float:
    """The loss over several batches, in which each sample counts once."""
    values, sizes = [], []
    for item in map(on_device, batches):
        value = call_loss(loss, model, item)
        values.append(value[0] if isinstance(value, tuple) else value)
        sizes.append(next((len(f) for f in fields(item) if hasattr(f, "shape") and f.ndim), 1))
    if not values:
        raise ValueError("The validation data is empty. Pass (x, y), or a list of such batches.")
    if np.isnan(mean := float(np.average(values, weights=sizes))):
        raise ValueError("The validation loss is NaN. Check the validation data for NaN cells.")
    return mean


def _validation_batches(validation: Any) -> Any:
    if isinstance(validation, tuple) and not any(isinstance(part, tuple) for part in validation):
        return [validation]
    return _repeatable(validation, "validation data")


def _repeatable(data: Any, name: str) -> Any:
    if not isinstance(data, Iterator):
        return data
    if type(data) is zip and is_plain(data):
        return list(data)
    raise ValueError(
        f"The {name} is read once per epoch, but a {type(data).__name__} can be read only once. "
        "Keep it in list(...), or use a DataLoader."
    )
