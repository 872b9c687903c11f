"""The relatives of `Dense`, which also multiply by weights: `Scale`, `Bilinear` and `Embedding`."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from .._util.arrays import ArrayLike, asarray, concrete, real
from ..engine.checks import require
from ..engine.numpy_inputs import as_jax
from ..functions.activations import identity
from ..functions.initialisers import Initialiser, glorot_uniform, ones, randn
from .builtin import (
    Function,
    Weighted,
    activate,
    builtin,
    make_bias,
    make_weight,
    parameter,
    read_arguments,
    wrong_input,
)
from .printing import signature, with_bias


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
        return with_bias(self, *self.scale.shape)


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
        self.weight = make_weight(given, 3, init, "Bilinear(in1, in2, out, act)")
        self.bias = make_bias(bias, self.weight.shape[:1])
        self.act = act

    def __call__(self, x: ArrayLike, y: ArrayLike = None) -> Array:
        if y is None:
            x, y = x if isinstance(x, tuple) else (x, x)
        x, y = real(x), real(y)
        _, in1, in2 = self.weight.shape
        if x.shape[-1:] != (in1,) or y.shape != (*x.shape[:-1], in2):
            wanted = f"equally many samples of {in1} and {in2} features"
            raise wrong_input(self, x, wanted, f"The second has shape {y.shape}.")
        z = jnp.einsum("...i,oij,...j->...o", x, self.weight, y, precision="highest")
        return activate(self.act, z if self.bias is None else z + self.bias)

    def summary(self) -> str:
        out, in1, in2 = self.weight.shape
        return with_bias(self, f"{in1 if in1 == in2 else (in1, in2)} => {out}")


@builtin
class Embedding(Weighted):
    """`Embedding(n_in, n_out)` or `Embedding(table)`: looks up a learned vector for each index.

    Boolean input is read as one-hot. The row `padding_idx` always gives zeros, and never learns.

    >>> fn.Embedding(10, 4)([[1, 2, 3], [0, 0, 9]]).shape
    (2, 3, 4)
    """

    def __init__(
        self, *args: Any, init: Initialiser = randn, padding_idx: int | None = None
    ) -> None:
        given = read_arguments(args, identity, False)[0]
        table = make_weight(given, 2, init, "Embedding(n_in, n_out)")
        self.weight = table.T if isinstance(given, tuple) else table
        self.padding_idx = padding_idx
        if padding_idx is not None:
            if not 0 <= padding_idx < len(self.weight):
                raise ValueError(f"padding_idx must be from 0 to {len(self.weight) - 1}.")
            self.weight = self.weight.at[padding_idx].set(0)

    def __call__(self, x: ArrayLike) -> Array:
        x = as_jax(asarray(x))
        table = jnp.asarray(self.weight)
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
                f"but got {np.asarray(concrete(x))[~np.asarray(valid)][0]}."
            ),
        )

    def summary(self) -> str:
        size = "{} => {}".format(*self.weight.shape)
        return signature(self, size, separator="; ", padding_idx=(self.padding_idx, None))
