"""The products of `Dense`. A transposed left side costs nothing here."""

import math
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from ..._util.machine_code import THREADS
from ..shortcuts import MANY_ROWS
from .bridge import Kernel
from .dots import B_ROWS, dot_products
from .norms import column_sums
from .pointers import at, first
from .tiles import ROWS, Numbers, Rows, product

_TASK_TILES = 16  # so that each part of B is fetched for a good many rows
_LEAST_TO_SHARE = 1_000_000  # multiplications; fewer are over before a second thread has woken


def _threads(multiplications: int) -> int:
    return min(math.ceil(multiplications / _LEAST_TO_SHARE), THREADS)


def matmul(a: Array, b: Array, bias: Array | None = None, transpose_a: bool = False) -> Array:
    """a·b + bias, or aᵀ·b + bias."""
    depth, width = b.shape
    height = a.size // depth
    strides = (1, height) if transpose_a else (depth, 1)
    tiles = math.ceil(height / ROWS)
    threads = _threads(height * b.size)
    tasks = threads * math.ceil(tiles / _TASK_TILES / threads)  # so that no thread is left waiting
    task_rows = ROWS * math.ceil(tiles / tasks)
    if bias is None:
        bias = jnp.zeros(width, b.dtype)
    sizes = (height, depth, width, task_rows, *strides)
    return _matmul(math.ceil(height / task_rows), sizes, (a, b, bias), [(height, width)])[0]


@Kernel
def _matmul(task: int, thread: int, arrays: Any, sizes: Any) -> int:
    a, b, bias, c = first(arrays, 4)
    height, depth, width, task_rows, row_stride, column_stride = first(sizes, 6)
    top = task * task_rows
    left = Numbers(at(a, top * row_stride), row_stride, column_stride)
    shape = min(task_rows, height - top), depth, width
    product(Rows(at(c, top * width), width), left, Rows(b, width), shape, bias, False)
    return 0


def _few_rows(x: Array, weight: Array, bias: Array | None) -> Array:
    """x·weightᵀ + bias. Each task has some of the weight's rows."""
    width, depth = weight.shape
    height = x.size // depth
    task_columns = B_ROWS * math.ceil(width / B_ROWS / _threads(height * weight.size))
    if bias is None:
        bias = jnp.zeros(width, weight.dtype)
    sizes = height, depth, width, task_columns
    return _dots(math.ceil(width / task_columns), sizes, (x, weight, bias), [(height, width)])[0]


@Kernel
def _dots(task: int, thread: int, arrays: Any, sizes: Any) -> int:
    x, weight, bias, y = first(arrays, 4)
    height, depth, width, task_columns = first(sizes, 4)
    left = task * task_columns
    shape = height, depth, min(task_columns, width - left)
    dot_products(at(y, left), x, at(weight, left * depth), at(bias, left), shape, width)
    return 0


@jax.custom_vjp
def affine(x: Array, weight: Array, bias: Array | None) -> Array:
    """x·weightᵀ + bias."""
    has_many_rows = math.prod(x.shape[:-1]) >= MANY_ROWS
    y = matmul(x, weight.T, bias) if has_many_rows else _few_rows(x, weight, bias)
    return y.reshape(*x.shape[:-1], len(weight))


def _affine_back(inputs: Any, dy: Array) -> Any:
    x, weight, bias = inputs
    d_weight = matmul(dy, x.reshape(-1, x.shape[-1]), transpose_a=True)
    d_bias = None if bias is None else column_sums(dy)
    return matmul(dy, weight).reshape(x.shape), d_weight, d_bias


affine.defvjp(lambda *inputs: (affine(*inputs), inputs), _affine_back)
