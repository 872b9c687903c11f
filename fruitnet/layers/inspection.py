"""Looking into a model: its parameters, its state, and the shape of its output."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .._util.arrays import ArrayLike, real
from ..functions.modes import TrainingPass
from .base import set_everywhere
from .graph import Graph, Node, children, is_array, rebuild


def trainables(model: Any) -> list[Array]:
    """The arrays that training changes, depth first, with tied ones once.

    >>> [array.shape for array in fn.trainables(fn.Dense(2, 3))]
    [(3, 2), (3,)]
    """
    graph = Graph(unwrap(model))
    return [graph.arrays[i] for i in graph.parameters]


class Params(Sequence[Array]):
    """The result of `params`: a live view of some models' trainable arrays."""

    def __init__(self, models: tuple[Any, ...]) -> None:
        self.models = models[0] if len(models) == 1 else models

    def __getitem__(self, position: Any) -> Any:
        return trainables(self)[position]

    def __len__(self) -> int:
        return len(trainables(self))

    def __repr__(self) -> str:
        return f"Params({trainables(self)})"


def params(*models: Any) -> Params:
    """The parameters of models, for `train(L, params(model), data, opt)`.

    There the loss `L(x, y)` finds the model for itself, as in the classic Flux lessons.

    >>> len(fn.params(fn.Dense(2, 3)))
    2
    """
    if any(map(is_array, models)):
        raise TypeError(
            "params takes models, because a JAX array cannot be changed in place. "
            "Keep loose arrays in a dict or a Layer, and pass that."
        )
    return Params(models)


def unwrap(model: Any) -> Any:
    """The model behind `params(model)`; any other model as it is."""
    return model.models if isinstance(model, Params) else model


def destructure(model: Any) -> tuple[Array, Callable[[ArrayLike], Any]]:
    """All parameters as one vector, and a differentiable function from such a vector to a model.

    Arrays are read column by column, as in Flux.

    >>> flat, remake = fn.destructure(fn.Dense([[1, 2], [3, 4]], False))
    >>> flat.tolist(), remake(flat * 10).weight.tolist()
    ([1.0, 3.0, 2.0, 4.0], [[10.0, 20.0], [30.0, 40.0]])
    """
    graph = Graph(model)
    pieces = [jnp.ravel(graph.arrays[i], order="F") for i in graph.parameters]
    flat = jnp.concatenate(pieces) if pieces else jnp.zeros(0)

    def remake(vector: ArrayLike) -> Any:
        vector, arrays, start = jnp.asarray(real(vector)), list(graph.arrays), 0
        if vector.shape != flat.shape:
            raise ValueError(f"Expected a vector of {len(flat)} numbers, but got {vector.shape}.")
        for i, piece in zip(graph.parameters, pieces, strict=True):
            values = vector[start : (start := start + len(piece))]
            arrays[i] = values.reshape(arrays[i].shape, order="F").astype(piece.dtype)
        return rebuild(graph.outline, arrays)

    return flat, remake


def state(model: Any) -> Any:
    """A model's arrays and simple settings in plain dicts and tuples, for `loadmodel`.

    >>> list(fn.state(fn.Dense(2, 3, fn.relu)))
    ['weight', 'bias', 'bfloat16']
    """
    return _plain(model, ())


def _plain(node: Any, parents: tuple[int, ...]) -> Any:
    if isinstance(node, np.ndarray):
        return node.copy()
    if (pairs := children(node)) is None or id(node) in parents:
        return node if _is_data(node) else None
    parents = (*parents, id(node))
    if isinstance(node, Node | dict):
        kept = [(k, v) for k, v in pairs if _is_data(v) or children(v) is not None]
        return {key: _plain(child, parents) for key, child in kept}
    return tuple(_plain(child, parents) for _, child in pairs)


def _is_data(value: Any) -> bool:
    return isinstance(value, Array | np.ndarray | np.generic | int | float | str | None)


def outputsize(model: Any, *shapes: tuple[int, ...], padbatch: bool = False) -> Any:
    """The shape of the model's output for inputs of the given shapes, without any arithmetic.

    `padbatch` puts a batch axis of 1 before each shape.

    >>> fn.outputsize(fn.Chain(fn.Conv((5, 5), 1, 6), fn.flatten), (28, 28, 1), padbatch=True)
    (1, 3456)
    """
    graph = Graph(model)
    copy = rebuild(graph.outline, graph.arrays)
    set_everywhere(copy, "active", False)
    inputs = [jax.ShapeDtypeStruct((1,) * padbatch + tuple(s), np.float32) for s in shapes]
    with TrainingPass(np.zeros(2, np.uint32)):  # so that no random numbers are drawn
        return jax.tree.map(np.shape, jax.eval_shape(lambda *xs: copy(*xs), *inputs))
