"""Recurrent cells. Each takes one step of a sequence and a state, and gives the next state."""

from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .._util.arrays import ArrayLike, asarray, is_float, real
from .._util.checks import check_count
from ..functions.activations import sigmoid, tanh
from ..functions.initialisers import Initialiser, glorot_uniform
from .builtin import (
    Function,
    Weighted,
    activate,
    builtin,
    check_activation,
    make_bias,
    parameter,
    refuse_in_loss,
    wrong_input,
)
from .dense import affine, shape_advice
from .printing import name_of

State = Any  # an array, or a tuple of arrays


def initialstates(layer: Any) -> State:
    """The state that a cell or a recurrent layer starts from: zeros, for one sample.

    A cell of your own gives it through a method of the same name.

    >>> [part.tolist() for part in fn.initialstates(fn.LSTM(3, 2))]
    [[0.0, 0.0], [0.0, 0.0]]
    """
    if not hasattr(layer, "initialstates"):
        raise TypeError(
            f"{name_of(layer)} has no initial state. A cell needs a method initialstates(self), "
            "and a __call__(self, x, state) that returns (output, state)."
        )
    return layer.initialstates()


def state_for_batch(layer: Any, state: State, samples: tuple[int, ...]) -> State:
    """A state with a row for each of the `samples`. It may be None, or one that they all share."""
    initial = initialstates(layer)
    if state is None:
        state = initial
    if isinstance(initial, tuple) and isinstance(state, list):
        state = tuple(state)
    wanted = jax.tree.leaves(initial)
    structure: Any = jax.tree.structure(initial)
    shapes = [(*samples, *jnp.shape(part)) for part in wanted]
    try:
        given = structure.flatten_up_to(state)
    except ValueError:
        raise _wrong_state(layer, state, structure.unflatten(shapes)) from None
    parts = []
    for part, zeros, shape in zip(given, wanted, shapes, strict=True):
        if isinstance(part, tuple) or np.shape(part) not in (shape, jnp.shape(zeros)):
            raise _wrong_state(layer, state, structure.unflatten(shapes))
        part = asarray(part)
        if part.shape == samples and part.dtype.kind in "iu" and is_float(jnp.result_type(zeros)):
            raise TypeError("The second argument is a state, of floats. For lengths, say lengths=.")
        parts.append(jnp.broadcast_to(jnp.asarray(part, jnp.result_type(zeros)), shape))
    return structure.unflatten(parts)


def _wrong_state(layer: Any, state: State, wanted: Any) -> ValueError:
    given = jax.tree.map(jnp.shape, state, is_leaf=lambda part: isinstance(part, list))
    return ValueError(
        f"{name_of(layer)} expects a state of shape {wanted}, but got {given}. Pass the state that "
        "it returned for the same samples, or none to start from zeros. Lengths go by name, "
        "as lengths=."
    )


class Cell(Weighted):
    """What the built-in cells share. The weights of all their `gates` are stacked by rows."""

    gates: ClassVar[int]

    def __init__(
        self,
        n_in: int,
        n_out: int,
        /,
        *,
        bias: bool | ArrayLike = True,
        init_kernel: Initialiser = glorot_uniform,
        init_recurrent_kernel: Initialiser = glorot_uniform,
    ) -> None:
        check_count("The input size", n_in)
        check_count("The output size", n_out)
        refuse_in_loss()
        rows = self.gates * n_out
        self.Wi = parameter(init_kernel(rows, n_in))
        self.Wh = parameter(init_recurrent_kernel(rows, n_out))
        self.bias = make_bias(bias, (rows,))

    def __call__(self, x: ArrayLike, state: State = None) -> tuple[Array, State]:
        x = real(x)
        n_in = self.Wi.shape[1]
        if x.ndim > 2:
            fix = f"For whole sequences, use {type(self).__name__.removesuffix('Cell')}."
            raise wrong_input(self, x, f"one step, of shape (samples, {n_in})", fix)
        if x.shape[-1:] != (n_in,):
            raise wrong_input(self, x, f"{n_in} features", shape_advice(x.shape, n_in))
        return self.step(x, state_for_batch(self, state, x.shape[:-1]))

    def step(self, x: Array, state: State) -> tuple[Array, State]:
        raise NotImplementedError

    def initialstates(self) -> State:
        return jnp.zeros(self.Wh.shape[1], self.Wh.dtype)

    def arguments(self) -> str:
        return f"{self.Wi.shape[1]} => {self.Wh.shape[1]}"

    def summary(self) -> str:
        return f"{type(self).__name__}({self.arguments()})"


@builtin
class RNNCell(Cell):
    """One step of a plain recurrent network: h ← act(x·Wiᵀ + h·Whᵀ + bias) (Elman, 1990).

    Like every cell, it is called as `cell(x)` or `cell(x, state)`, on one sample or a batch, and
    returns (output, state). Every cell takes `bias`, `init_kernel` and `init_recurrent_kernel`.

    >>> output, h = fn.RNNCell(3, 2)(np.ones((5, 3)))
    >>> output.shape
    (5, 2)
    """

    gates = 1

    def __init__(self, n_in: int, n_out: int, /, act: Function = tanh, **options: Any) -> None:
        check_activation(act)
        super().__init__(n_in, n_out, **options)
        self.act = act

    def step(self, x: Array, h: Array) -> tuple[Array, Array]:
        h = activate(self.act, affine(x, self.Wi, self.bias) + affine(h, self.Wh))
        return h, h

    def arguments(self) -> str:
        return f"{super().arguments()}, {name_of(self.act)}"


@builtin
class LSTMCell(Cell):
    """One step of a long short-term memory (Hochreiter and Schmidhuber, 1997).

    The state is (h, c): the output, and a memory that the gates write to, wipe and read. The rows
    of `Wi`, `Wh` and `bias` are in the order input, forget, cell, output.

    >>> cell = fn.LSTMCell(3, 2)
    >>> output, (h, c) = cell([1, 2, 3])
    >>> cell
    LSTMCell(3 => 2)    # 48 parameters
    """

    gates = 4
    kernel = "LSTM"

    def step(self, x: Array, state: tuple[Array, Array]) -> tuple[Array, State]:
        h, c = state
        gates = affine(x, self.Wi, self.bias) + affine(h, self.Wh)
        write, keep, candidate, read = jnp.split(gates, 4, axis=-1)
        c = sigmoid(keep) * c + sigmoid(write) * tanh(candidate)
        h = sigmoid(read) * tanh(c)
        return h, (h, c)

    def initialstates(self) -> State:
        zeros = super().initialstates()
        return zeros, zeros


@builtin
class GRUCell(Cell):
    """One step of a gated recurrent unit (Cho et al., 2014, in the paper's first version).

    The rows of `Wi`, `Wh` and `bias` are in the order reset, update, candidate. With
    `recurrent_bias=True`, the product with h has a bias of its own, as in PyTorch.

    >>> fn.GRUCell(3, 2)
    GRUCell(3 => 2)     # 36 parameters
    """

    gates = 3
    kernel = "GRU"
    recurrent_bias: Array | None = None

    def __init__(
        self, n_in: int, n_out: int, /, *, recurrent_bias: bool = False, **options: Any
    ) -> None:
        super().__init__(n_in, n_out, **options)
        if recurrent_bias:
            self.recurrent_bias = make_bias(True, (len(self.Wh),))

    def step(self, x: Array, h: Array) -> tuple[Array, Array]:
        x_reset, x_update, x_candidate = jnp.split(affine(x, self.Wi, self.bias), 3, axis=-1)
        from_state = affine(h, self.Wh, self.recurrent_bias)
        h_reset, h_update, h_candidate = jnp.split(from_state, 3, axis=-1)
        reset = sigmoid(x_reset + h_reset)
        update = sigmoid(x_update + h_update)
        candidate = tanh(x_candidate + reset * h_candidate)
        h = (1 - update) * candidate + update * h
        return h, h


@builtin
class GRUv3Cell(Cell):
    """`GRUCell` as in the paper's third version, which resets h before it is multiplied.

    That product has its own weight, `Wh_candidate`. As in Flux, the last third of `Wh` is unused.

    >>> fn.GRUv3Cell(3, 2)
    GRUv3Cell(3 => 2)   # 40 parameters
    """

    gates = 3

    def __init__(
        self,
        n_in: int,
        n_out: int,
        /,
        *,
        init_recurrent_kernel: Initialiser = glorot_uniform,
        **options: Any,
    ) -> None:
        super().__init__(n_in, n_out, init_recurrent_kernel=init_recurrent_kernel, **options)
        self.Wh_candidate = parameter(init_recurrent_kernel(n_out, n_out))

    def step(self, x: Array, h: Array) -> tuple[Array, Array]:
        x_reset, x_update, x_candidate = jnp.split(affine(x, self.Wi, self.bias), 3, axis=-1)
        h_reset, h_update, _ = jnp.split(affine(h, self.Wh), 3, axis=-1)
        reset = sigmoid(x_reset + h_reset)
        update = sigmoid(x_update + h_update)
        candidate = tanh(x_candidate + affine(reset * h, self.Wh_candidate))
        h = (1 - update) * candidate + update * h
        return h, h
