"""Layers that multiply by weights: `Dense`, `Scale`, `Bilinear` and `Embedding`."""

from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from .._util.arrays import ArrayLike, asarray, known, real, require
from ..functions.activations import identity
from ..functions.initialisers import Initialiser, glorot_uniform, ones, randn
from ..sketches import kernel
from .builtin import (
    Function,
    Weighted,
    activate,
    builtin,
    compiled,
    make_bias,
    parameter,
    read_arguments,
    wrong_input,
)
from .printing import signature
from .products import affine


def _weight(given: Any, rank: int, init: Initialiser, usage: str) -> Array:
    """The given weight, or a new one from sizes (in…, out)."""
    if isinstance(given, tuple) and len(given) == rank and all(map(np.isscalar, given)):
        return parameter(init(given[-1], *given[:-1]))
    if isinstance(given, tuple) or given.ndim != rank:
        raise ValueError(f"Write {usage}, or pass a weight with {rank} axes.")
    return given


@builtin
class Dense(Weighted):
    """`Dense(n_in, n_out, act)` or `Dense(weight, bias, act)`: computes act(x·weightᵀ + bias).

    The weight has shape (n_out, n_in). The input is one sample, or any batch with the features
    on its last axis. `bias=False` leaves the bias out.

    >>> fn.Dense(2, 4, fn.σ)
    Dense(2 => 4, σ)    # 12 parameters
    >>> fn.Dense([[1, 2]], [10])([[1, 1], [0, 3]]).tolist()
    [[13.0], [16.0]]
    """

    switches = ("bfloat16",)

    def __init__(
        self,
        *args: Any,
        act: Function = identity,
        bias: Any = True,
        init: Initialiser = glorot_uniform,
    ) -> None:
        given, act, bias = read_arguments(args, act, bias)
        self.weight = _weight(given, 2, init, "Dense(n_in, n_out, act)")
        self.bias = make_bias(bias, self.weight.shape[:1])
        self.act = act
        self.bfloat16 = False

    @compiled
    def __call__(self, x: ArrayLike) -> Array:
        x, n_in = asarray(x), self.weight.shape[1]
        if x.shape[-1:] != (n_in,):
            if x.ndim == 0:
                fix = "Give a sample as a list of its features, such as [x]."
            elif x.ndim == 2 and len(x) == n_in:
                fix = "Samples go in rows: if yours are in columns, transpose them with x.T."
            elif x.ndim > 2 and n_in == np.prod(x.shape[1:]):
                fix = "Put flatten before it."
            elif n_in == 1:
                fix = "For a single feature, use x.reshape(-1, 1)."
            else:
                fix = f"Make the layer's input size {x.shape[-1]}, or fix what feeds it."
            raise wrong_input(self, x, f"{n_in} features on the last axis", fix)
        return activate(self.act, _affine(x, self.weight, self.bias, self.bfloat16))

    def summary(self) -> str:
        return _summary(self, f"{self.weight.shape[1]} => {self.weight.shape[0]}")


@partial(kernel, static_argnums=3)
def _affine(x: Array, weight: Array, bias: Array | None, bfloat16: bool) -> Array:
    bias = jnp.zeros(len(weight), weight.dtype) if bias is None else bias
    y = affine(x.astype(weight.dtype).reshape(-1, x.shape[-1]), weight, bias, bfloat16)
    return y.reshape(*x.shape[:-1], len(weight))


def _summary(layer: Any, *sizes: Any) -> str:
    return signature(layer, *sizes, separator="; ", bias=(layer.bias is not None, True))


@builtin
class Scale(Weighted):
    """`Scale(*size, act)` or `Scale(scale, bias, act)`: computes act(scale·x + bias) elementwise.

    >>> fn.Scale([1, 10], False)([2, 3]).tolist()
    [2.0, 30.0]
    """

    def __init__(
        self, *args: Any, act: Function = identity, bias: Any = True, init: Initialiser = ones
    ) -> None:
        given, act, bias = read_arguments(args, act, bias)
        self.scale = parameter(init(*np.hstack(given).tolist()) if type(given) is tuple else given)
        self.bias = make_bias(bias, self.scale.shape)
        self.act = act

    def __call__(self, x: ArrayLike) -> Array:
        x = real(x)
        sizes = zip(x.shape[::-1], self.scale.shape[::-1], strict=False)
        if any(1 not in pair and pair[0] != pair[1] for pair in sizes):
            raise wrong_input(self, x, f"an input that ends in {self.scale.shape}")
        y = jnp.multiply(self.scale, x)
        return activate(self.act, y if self.bias is None else y + self.bias)

    def summary(self) -> str:
        return _summary(self, *self.scale.shape)


@builtin
class Bilinear(Weighted):
    """`Bilinear(in1, in2, out, act)` or `Bilinear(weight, bias, act)`: act(xᵀ·weight[o]·y + b[o]).

    Call it with two inputs, a tuple of two, or one that stands for both.

    >>> fn.Bilinear(4, 3, 2)(np.ones((5, 4)), np.ones((5, 3))).shape
    (5, 2)
    """

    def __init__(
        self,
        *args: Any,
        act: Function = identity,
        bias: Any = True,
        init: Initialiser = glorot_uniform,
    ) -> None:
        given, act, bias = read_arguments(args, act, bias)
        if isinstance(given, tuple) and len(given) == 2:
            given = (*given[0], given[1]) if type(given[0]) is tuple else (given[0], *given)
        self.weight = _weight(given, 3, init, "Bilinear(in1, in2, out, act)")
        self.bias = make_bias(bias, self.weight.shape[:1])
        self.act = act

    def __call__(self, x: ArrayLike, y: ArrayLike = None) -> Array:
        if y is None:
            x, y = x if isinstance(x, tuple) else (x, x)
        x, y, (_, in1, in2) = real(x), real(y), self.weight.shape
        if x.shape[-1:] != (in1,) or y.shape != (*x.shape[:-1], in2):
            wanted = f"equally many samples of {in1} and {in2} features"
            raise wrong_input(self, x, wanted, f"The second has shape {y.shape}.")
        z = jnp.einsum("...i,oij,...j->...o", x, self.weight, y, precision="highest")
        return activate(self.act, z if self.bias is None else z + self.bias)

    def summary(self) -> str:
        out, in1, in2 = self.weight.shape
        return _summary(self, f"{in1 if in1 == in2 else (in1, in2)} => {out}")


@builtin
class Embedding(Weighted):
    """`Embedding(n_in, n_out)` or `Embedding(table)`: looks up a learned vector for each index.

    Boolean input is read as one-hot. The row `padding_idx` always gives zeros, and never learns.

    >>> fn.Embedding(10, 4)([[1, 2, 3], [0, 0, 9]]).shape
    (2, 3, 4)
    """

    checks_values = True  # so it is not compiled ahead, and a bad index can raise

    def __init__(
        self, *args: Any, init: Initialiser = randn, padding_idx: int | None = None
    ) -> None:
        given = read_arguments(args, identity, False)[0]
        table = _weight(given, 2, init, "Embedding(n_in, n_out)")
        self.weight = table.T if isinstance(given, tuple) else table
        self.padding_idx = padding_idx
        if padding_idx is not None:
            if not 0 <= padding_idx < len(self.weight):
                raise ValueError(f"padding_idx must be from 0 to {len(self.weight) - 1}.")
            self.weight = self.weight.at[padding_idx].set(0)

    def __call__(self, x: ArrayLike) -> Array:
        x, table = asarray(x), jnp.asarray(self.weight)
        if self.padding_idx is not None:
            table = table.at[self.padding_idx].set(0)
        if x.dtype == bool and x.shape[-1:] == (len(table),):
            return jnp.matmul(x, table, precision="highest")
        if x.dtype == bool:
            raise wrong_input(self, x, f"indices, or boolean rows of length {len(table)}")
        rows = x.astype(np.int32)
        valid = (rows == x) & (rows >= 0) & (rows < len(table))
        return require(
            valid[..., None],
            table[rows],
            lambda: (
                f"{self.summary()} takes indices from 0 to {len(table) - 1}, "
                f"but got {np.asarray(known(x))[~np.asarray(valid)][0]}."
            ),
        )

    def summary(self) -> str:
        size = "{} => {}".format(*self.weight.shape)
        return signature(self, size, separator="; ", padding_idx=(self.padding_idx, None))
