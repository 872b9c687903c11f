"""The network classifier as a textbook gives it.

    hidden = act(x W₁ᵀ + b₁)
    scores = hidden W₂ᵀ + b₂
    objective = the mean over a batch of −log softmax(scores)[class] + ½·l2·Σ W²

`train` minimises the objective, with one step of the optimiser for each batch. This file and
`train` are enough to make a classifier:

>>> x, y = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
>>> network = multilayer_perceptron((2,), [16], class_count=2, act=fn.tanh)
>>> history = fn.train(objective_for(2, l2=1e-4), network, [(x, y)] * 200, fn.Adam(0.05))
>>> network(x).argmax(axis=1).tolist()
[0, 1, 1, 0]
"""

import itertools
import math
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp

from ..._util.arrays import origin
from ...functions.losses import logitcrossentropy
from ...layers import Chain, Dense, Dropout, flatten, trainables
from ..linear.model import per_class
from ..sparse_batches import SparseBatch, call_on_sparse_batch

type Activation = Callable[[jax.Array], jax.Array]
type Objective = Callable[[Chain, jax.Array | SparseBatch, jax.Array], jax.Array]

# These keep a logarithm finite. In float32, a softmax can give a tiny probability, but
# 1 − sigmoid is either 0 or about 1e-7 and more.
_LEAST_SOFTMAX = 1e-30
_LEAST_SIGMOID = 1e-7


def multilayer_perceptron(
    sample_shape: tuple[int, ...],
    hidden_sizes: Sequence[int],
    class_count: int,
    act: Activation,
    dropout: float = 0.0,
) -> Chain:
    """A `Dense` layer for each hidden size, and then one that gives each class a score."""
    layers: list[Callable[..., jax.Array]] = []
    if len(sample_shape) > 1:
        layers.append(flatten)
    sizes = [math.prod(sample_shape), *hidden_sizes]
    for n_in, n_out in itertools.pairwise(sizes):
        layers.append(Dense(n_in, n_out, act))
        if dropout > 0:
            layers.append(Dropout(dropout))
    layers.append(Dense(sizes[-1], class_count))
    return Chain(*layers)


def objective_for(class_count: int, l2: float, sparse_offset: jax.Array | None = None) -> Objective:
    """The function for `train` to minimise. Only sparse batches need a `sparse_offset`."""

    def objective(network: Chain, x: jax.Array | SparseBatch, y: jax.Array) -> jax.Array:
        if isinstance(x, SparseBatch):
            assert sparse_offset is not None
            output = call_on_sparse_batch(network, x, len(y), sparse_offset)
        else:
            output = network(x)
        scores = class_scores(output, class_count)
        loss = logitcrossentropy(scores, jax.nn.one_hot(y, class_count))
        if l2 == 0:
            return loss
        weights = [array for array in trainables(network) if array.ndim > 1]  # not the biases
        return loss + l2 / 2 * sum((weight**2).sum() for weight in weights)

    return objective


def class_scores(output: jax.Array, class_count: int) -> jax.Array:
    """One raw score for each class, even from a user's chain that ends in softmax or sigmoid."""
    output_shape = output.shape[1:]
    is_one_for_two = output_shape == (1,) and class_count == 2
    if output_shape != (class_count,) and not is_one_for_two:
        raise ValueError(
            f"y has {class_count} classes, but the network's output for one sample has shape "
            f"{output_shape}. End it with a Dense layer of {class_count} outputs."
        )
    last_function = origin(output)
    if last_function == "softmax":
        return jnp.log(output + _LEAST_SOFTMAX)
    if last_function == "sigmoid":
        probabilities = jnp.hstack([1 - output, output]) if is_one_for_two else output
        return jnp.log(probabilities + _LEAST_SIGMOID)
    return per_class(output)
