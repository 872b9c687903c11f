"""Convolution over (samples, height, width, channels), or any other number of spatial axes."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from .._util.arrays import ArrayLike, asarray
from ..functions.activations import NARROW, identity
from ..functions.initialisers import Initialiser, glorot_uniform
from ..sketches import kernel
from .builtin import Function, Weighted, activate, builtin, make_bias, parameter, read_arguments
from .printing import signature
from .windows import Sizes, check_fits, padded, padding, pairs, per_axis, spans, taps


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
        return activate(self.act, _convolve(x, self.weight, self.bias, *settings))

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


@partial(kernel, static_argnums=range(3, 9))
def _convolve(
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
    rank = len(stride)
    x = x.astype(weight.dtype)
    if flip:
        weight = jnp.flip(weight, tuple(range(rank)))
    if bfloat16:
        x, weight = (jax.lax.reduce_precision(a, 8, 7) for a in (x, weight))
    plain = groups == 1 and jax.default_backend() == "cpu"
    if plain and _is_narrow(x.shape[-2] + sum(pad[-2:]), *weight.shape[-3:]):
        y = _banded(padded(x, pad, 0), weight, stride, dilation)
    elif plain and x.shape[-1] == 1 and weight[..., 0].size <= NARROW:
        return _patches(padded(x, pad, 0), weight, bias, stride, dilation)
    else:
        image = (0, rank + 1, *range(1, rank + 1))
        axes = jax.lax.ConvDimensionNumbers(image, (rank + 1, rank, *range(rank)), image)
        precision = "default" if bfloat16 else "highest"
        y = jax.lax.conv_general_dilated(
            x, weight, stride, pairs(pad), None, dilation, axes, groups, precision=precision
        )
    return y if bias is None else y + bias


def _is_narrow(width: int, size: int, n_in: int, n_out: int) -> bool:
    """Whether there are too few channels to fill a CPU's vector lanes, and few zeros in a band."""
    return width * max(n_in, n_out) <= 256 and width <= 8 * size


def _banded(x: Array, weight: Array, stride: Sizes, dilation: Sizes) -> Array:
    """Cross-correlation as one product: whole rows of pixels times shifted copies of the kernel."""
    places = jnp.eye(x.shape[-2], dtype=x.dtype)
    shifts = jnp.stack(taps(places, 1, weight.shape[-3], stride[-1], dilation[-1]))
    band = jnp.einsum("kwv,...kio->...wivo", shifts, weight)  # w is an input column, v an output
    rows = jax.lax.collapse(x, -2)
    for axis in reversed(range(len(stride) - 1)):
        rows = jnp.concatenate(
            taps(rows, axis + 1, weight.shape[axis], stride[axis], dilation[axis]), -1
        )
    y = jax.lax.collapse(rows, 0, -1) @ band.reshape(rows.shape[-1], -1)
    return y.reshape(*rows.shape[:-1], *band.shape[-2:])


def _patches(x: Array, weight: Array, bias: Array | None, stride: Sizes, dilation: Sizes) -> Array:
    """The same for one channel: a shifted copy of the image for each weight of the kernel."""
    copies = [x[..., 0]]
    for axis, window in enumerate(zip(weight.shape, stride, dilation, strict=False), 1):
        copies = [tap for copy in copies for tap in taps(copy, axis, *window)]
    weight = weight.reshape(len(copies), -1)
    if bias is not None:  # as the weight of an image of ones, its gradient needs no sum of its own
        copies, weight = [*copies, jnp.ones_like(copies[0])], jnp.vstack([weight, bias])
    y = jnp.stack(copies).reshape(len(copies), -1).T @ weight
    return y.reshape(*copies[0].shape, weight.shape[-1])
