"""Reading a model as a row of `Dense` layers, for the plots that draw its neurons."""

from dataclasses import dataclass, field

import numpy as np

from ..layers.base import Layer
from ..layers.builtin import Function
from ..layers.containers import Chain
from ..layers.dense import Dense
from ..layers.dropping import Dropout
from ..layers.printing import name_of
from .captions import counted


@dataclass
class DenseLayer:
    """A `Dense` layer, together with the plain functions that come after it."""

    dense: Dense
    functions: list[Function] = field(default_factory=list)

    @property
    def weight(self) -> np.ndarray:
        return np.asarray(self.dense.weight, float)

    @property
    def inputs(self) -> int:
        return self.dense.weight.shape[1]

    @property
    def neurons(self) -> int:
        return self.dense.weight.shape[0]

    @property
    def caption(self) -> str:
        """The number of neurons, and under it the names of the activations."""
        names = [name_of(function) for function in [self.dense.act, *self.functions]]
        shown = [name for name in names if name != "identity"]
        return counted(self.neurons, "neuron") + "\n" + ", ".join(shown)


def dense_layers(model: Dense | Chain, plot: str, skip_preprocessing: bool) -> list[DenseLayer]:
    """The model's `Dense` layers, or an error that says why `plot` cannot draw it.

    Functions before the first layer are ignored with `skip_preprocessing`, and otherwise refused.
    """
    wanted = f"{plot} draws a Dense layer or a Chain of them"
    if not isinstance(model, Dense | Chain):
        raise TypeError(f"{wanted}, not a {type(model).__name__}")
    layers: list[DenseLayer] = []
    for part in _parts(model):
        if isinstance(part, Dense):
            layers.append(DenseLayer(part))
        elif isinstance(part, Dropout):
            continue
        elif isinstance(part, Layer):
            raise TypeError(
                f"{wanted}, but this one has a {type(part).__name__}; "
                "draw a slice that leaves it out, such as model[-1:]"
            )
        elif layers:
            layers[-1].functions.append(part)
        elif not skip_preprocessing:
            raise TypeError(
                f"{wanted}, but this one starts with {name_of(part)}; "
                "apply that to x yourself, and pass model[1:]"
            )
    if not layers:
        raise TypeError(f"{wanted}, but this Chain has no Dense layer")
    _check_weights(layers)
    return layers


def _parts(model: Function) -> list[Function]:
    """The layers and functions of a chain, including those of any chains inside it."""
    if not isinstance(model, Chain):
        return [model]
    return [part for layer in model for part in _parts(layer)]


def _check_weights(layers: list[DenseLayer]) -> None:
    given = layers[0].inputs
    for number, layer in enumerate(layers, 1):
        if not np.isfinite(layer.weight).all():
            raise ValueError(
                f"layer {number} has weights that are not finite; train again, with a smaller rate"
            )
        if layer.inputs != given:
            raise ValueError(
                f"layer {number} takes {layer.inputs} inputs, "
                f"but the layer before it has {given} neurons"
            )
        given = layer.neurons
