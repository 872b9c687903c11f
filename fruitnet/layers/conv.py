"""Convolution over (samples, height, width, channels), or any other number of spatial axes."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from .._util.arrays import ArrayLike, asarray
from ..functions.activations import identity
from ..functions.initialisers import Initialiser, glorot_uniform
from ..kernels import convolution, tuned
from ..kernels.products import rounded
from ..kernels.windows import correlate
from .builtin import Function, Weighted, activate, builtin, make_bias, parameter, read_arguments
from .printing import signature
from .windows import Sizes, check_fits, padding, per_axis, spans


@builtin
class Conv(Weighted):
    """`Conv(kernel, n_in, n_out, act)` or `Conv(weight, bias, act)`: a true convolution.

    The kernel is flipped, as in Flux; `CrossCor` does not flip it. `kernel` is a tuple such as
    (3, 3), and the weight has shape (*kernel, n_in / groups, n_out). `pad` is a number, one per
    axis, a (lo, hi) pair per axis written flat, or `SamePad()`.

    >>> fn.Conv((5, 5), 1, 6, fn.relu)(np.zeros((2, 28, 28, 1))).shape
    (2, 24, 24, 6)
    """

    switches = ("bfloat16",)
    flips = True

    def __init__(
        self,
        *args: Any,
        act: Function = identity,
        stride: int | Sizes = 1,
        pad: Any = 0,
        dilation: int | Sizes = 1,
        groups: int = 1,
        bias: Any = True,
        init: Initialiser = glorot_uniform,
    ) -> None:
        given, act, bias = read_arguments(args, act, bias)
        (groups,) = per_axis("groups", groups, 1)
        if isinstance(given, tuple) and list(map(type, given)) == [tuple, int, int]:
            window, n_in, n_out = given
            if n_in % groups:
                raise ValueError(f"{n_in} input channels do not divide into {groups} groups.")
            given = parameter(init(*window, n_in // groups, n_out))
        if isinstance(given, tuple) or given.ndim < 3:
            raise ValueError(
                f"Write {type(self).__name__}((3, 3), n_in, n_out, act), with the kernel size as a "
                "tuple, or pass a weight of shape (*kernel, n_in, n_out)."
            )
        *window, _, n_out = given.shape
        if n_out % groups:
            raise ValueError(f"{n_out} output channels do not divide into {groups} groups.")
        self.weight, self.bias, self.act = given, make_bias(bias, (n_out,)), act
        self.stride = per_axis("stride", stride, len(window))
        self.dilation = per_axis("dilation", dilation, len(window))
        self.pad = padding(pad, spans(tuple(window), self.dilation))
        self.groups, self.bfloat16 = groups, False

    def __call__(self, x: ArrayLike) -> Array:
        x, shape = asarray(x), self.weight.shape
        check_fits(self, x, spans(shape[:-2], self.dilation), self.pad, shape[-2] * self.groups)
        settings = self.flips, self.stride, self.pad, self.dilation, self.groups, self.bfloat16
        return activate(self.act, convolve(x, self.weight, self.bias, *settings))

    def summary(self) -> str:
        *window, n_in, n_out = self.weight.shape
        return signature(
            self,
            tuple(window),
            f"{n_in * self.groups} => {n_out}",
            pad=(self.pad, 0),
            stride=(self.stride, 1),
            dilation=(self.dilation, 1),
            groups=(self.groups, 1),
            bias=(self.bias is not None, True),
        )


@builtin
class CrossCor(Conv):
    """`Conv` without flipping the kernel: what PyTorch, Keras and JAX call a convolution.

    >>> fn.CrossCor([[[1]], [[2]]])([[[1], [2], [3]]]).ravel().tolist()
    [5.0, 8.0]
    """

    flips = False


@tuned(convolution.convolve, "flip", "stride", "pad", "dilation", "groups", "bfloat16")
def convolve(
    x: Array,
    weight: Array,
    bias: Array | None,
    flip: bool,
    stride: Sizes,
    pad: Sizes,
    dilation: Sizes,
    groups: int,
    bfloat16: bool,
) -> Array:
    """Slide the kernel over `x`, and add the bias."""
    x = jnp.asarray(x, weight.dtype)
    if flip:
        weight = jnp.flip(weight, tuple(range(len(stride))))
    if bfloat16:
        x, weight = rounded(x), rounded(weight)
    y = correlate(x, weight, stride, pad, dilation, groups, "highest")
    return y if bias is None else y + bias
