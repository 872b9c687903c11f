"""Measuring the loss on held-out data while `train` runs."""

import math
from typing import Any

from .._util.fields import fields
from ..engine.calls import call
from ..engine.items import on_device
from .callbacks import Callback
from .diagnosis import call_loss, repeatable
from .records import LOSS, as_floats, numbers_in
from .run import Run, append_aligned
from .step import Loss


class Validation(Callback):
    """Records the loss and its other numbers, in which each held-out sample counts once."""

    def __init__(self, loss: Loss, model: Any, data: Any) -> None:
        self.loss = loss
        self.model = model
        is_one_batch = isinstance(data, tuple) and not any(isinstance(x, tuple) for x in data)
        self.batches = [data] if is_one_batch else repeatable(data, "validation data")

    def __call__(self, run: Run) -> None:
        means = self._means()
        if math.isnan(means[LOSS]):
            raise ValueError("The validation loss is NaN. Check the validation data for NaN cells.")
        history = run.history
        earlier = len(history.validation_steps)
        history.validation_steps.append(run.step)
        history.validation_losses.append(means.pop(LOSS))
        append_aligned(history.validation_values, earlier, 1, {k: [v] for k, v in means.items()})

    def _means(self) -> dict[Any, float]:
        measured: dict[Any, list[tuple[float, int]]] = {}
        for item in map(on_device, self.batches):
            batch = item if isinstance(item, tuple) else (item,)
            size = next((len(field) for field in fields(item) if getattr(field, "ndim", 0)), 1)
            numbers = call(_numbers_for, self.loss, self.model, batch)
            for name, value in as_floats(numbers).items():
                measured.setdefault(name, []).append((value, size))
        if not measured:
            raise ValueError(
                "The validation data is empty. Pass (x, y), or a list of such batches."
            )
        return {name: _weighted_mean(pairs) for name, pairs in measured.items()}


def _numbers_for(loss: Loss, model: Any, batch: tuple[Any, ...]) -> dict[Any, Any]:
    return numbers_in(call_loss(loss, model, batch))


def _weighted_mean(pairs: list[tuple[float, int]]) -> float:
    return sum(value * weight for value, weight in pairs) / sum(weight for _, weight in pairs)
