"""A network as a row of `Dense` layers, and the words that its two plots share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..layers.base import Layer
from ..layers.containers import Chain
from ..layers.dense import Dense
from ..layers.dropping import Dropout
from ..layers.printing import name_of


@dataclass
class Stage:
    """A `Dense` layer, and the plain functions that come after it."""

    dense: Dense
    functions: list[Any]

    @property
    def weight(self) -> np.ndarray:
        return np.asarray(self.dense.weight, float)

    @property
    def caption(self) -> str:
        names = [name_of(function) for function in [self.dense.act, *self.functions]]
        shown = [name for name in names if name != "identity"]
        return counted(len(self.weight), "neuron") + "\n" + ", ".join(shown)


def stages_of(model: Any, plot: str) -> list[Stage]:
    """The model's `Dense` layers, or an error that says why it cannot be drawn."""
    wanted = f"{plot} draws a Dense layer or a Chain of them"
    if not isinstance(model, Dense | Chain):
        raise TypeError(f"{wanted}, not a {type(model).__name__}")
    stages: list[Stage] = []
    for part in _parts(model):
        if isinstance(part, Dense):
            stages.append(Stage(part, []))
        elif isinstance(part, Dropout):
            continue
        elif isinstance(part, Layer):
            raise TypeError(
                f"{wanted}, but this one has a {type(part).__name__}; "
                "draw a slice that leaves it out, such as model[-1:]"
            )
        elif stages:
            stages[-1].functions.append(part)
        elif plot == "neurons":
            raise TypeError(
                f"{wanted}, but this one starts with {name_of(part)}; "
                "apply that to x yourself, and pass model[1:]"
            )
    if not stages:
        raise TypeError(f"{wanted}, but this Chain has no Dense layer")
    for number, stage in enumerate(stages, 1):
        if not np.isfinite(stage.weight).all():
            raise ValueError(
                f"layer {number} has weights that are not finite; train again, with a smaller rate"
            )
        takes = stage.weight.shape[1]
        if number > 1 and takes != (given := len(stages[number - 2].weight)):
            raise ValueError(
                f"layer {number} takes {takes} inputs, but the layer before it has {given} neurons"
            )
    return stages


def _parts(model: Any) -> list[Any]:
    """The layers and functions of a chain, with any chains inside it opened."""
    if not isinstance(model, Chain):
        return [model]
    return [part for layer in model for part in _parts(layer)]


def check_names(what: str, names: Sequence[object] | None, count: int) -> None:
    if names is not None and (isinstance(names, str) or len(names) != count):
        raise ValueError(f"{what} should be a list of {counted(count, 'name')}, not {names!r}")


def short_number(value: float) -> str:
    """At most two decimal places and three digits, with a proper minus sign."""
    rounded = round(float(value), 2) + 0.0  # the sum turns −0 into 0
    text = f"{rounded:.0f}" if abs(rounded) >= 100 else f"{rounded:.3g}"
    return text.replace("-", "−")


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
