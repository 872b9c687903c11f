"""Starting values for weights.

Each is called as `init(*shape, **keywords)` and returns float32. Called with keywords alone it
returns an initialiser with them bound, as in `Dense(2, 3, init=glorot_uniform(gain=2))`.
"""

import math
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import jax
import numpy as np

from ..engine.randomness import Draw, generator
from .modes import fresh

__all__ = [
    "glorot_normal", "glorot_uniform", "identity_init", "kaiming_normal", "kaiming_uniform",
    "lecun_normal", "nfan", "ones", "orthogonal", "randn", "sparse_init", "truncated_normal",
    "zeros",
]  # fmt: skip

Initialiser = Callable[..., Any]


def _initialiser(draw: Callable[..., np.ndarray]) -> Initialiser:
    @wraps(draw)
    def init(*shape: int, **keywords: Any) -> Any:
        if not shape:
            return partial(init, **keywords)
        return jax.device_put(np.array(draw(*shape, **keywords), np.float32))

    return init


def nfan(*shape: Any) -> tuple[int, int]:
    """(fan in, fan out) of a weight shaped (out, in), or of a kernel shaped (k…, in, out).

    >>> fn.nfan(3, 2), fn.nfan((5, 5, 1, 6))
    ((2, 3), (25, 150))
    """
    if len(shape) == 1 and isinstance(shape[0], tuple):
        shape = shape[0]
    if len(shape) < 2:
        return 1, math.prod(shape)
    if len(shape) == 2:
        return shape[1], shape[0]
    taps = math.prod(shape[:-2])
    return taps * shape[-2], taps * shape[-1]


@_initialiser
def zeros(*shape: int) -> np.ndarray:
    """All zeros."""
    return np.zeros(shape)


@_initialiser
def ones(*shape: int) -> np.ndarray:
    """All ones."""
    return np.ones(shape)


def randn(*shape: int) -> Any:
    """Normal, with mean 0 and standard deviation 1. In a loss or a step, it is new every time."""
    if not shape:
        return randn
    return jax.device_put(fresh(Draw(_normal, shape, np.float32)))


def _normal(shape: tuple[int, ...]) -> np.ndarray:
    return generator.standard_normal(shape).astype(np.float32)


@_initialiser
def glorot_uniform(*shape: int, gain: float = 1) -> np.ndarray:
    """Uniform within ±gain·√(6/(fan in + fan out)) (Glorot and Bengio, 2010).

    >>> fn.glorot_uniform(3, 2).shape
    (3, 2)
    """
    return generator.uniform(-1, 1, shape) * gain * math.sqrt(6 / sum(nfan(shape)))


@_initialiser
def glorot_normal(*shape: int, gain: float = 1) -> np.ndarray:
    """Normal, with standard deviation gain·√(2/(fan in + fan out))."""
    return generator.normal(size=shape) * gain * math.sqrt(2 / sum(nfan(shape)))


@_initialiser
def kaiming_uniform(*shape: int, gain: float = 2**0.5) -> np.ndarray:
    """Uniform within ±gain·√(3/fan in), which suits `relu` (He and others, 2015)."""
    return generator.uniform(-1, 1, shape) * gain * math.sqrt(3 / nfan(shape)[0])


@_initialiser
def kaiming_normal(*shape: int, gain: float = 2**0.5) -> np.ndarray:
    """Normal, with standard deviation gain/√(fan in)."""
    return generator.normal(size=shape) * gain / math.sqrt(nfan(shape)[0])


@_initialiser
def truncated_normal(
    *shape: int, mean: float = 0, std: float = 1, lo: float = -2, hi: float = 2
) -> np.ndarray:
    """Normal with the given mean and standard deviation, restricted to values in [lo, hi]."""
    if not (lo < hi and std > 0):
        raise ValueError(f"truncated_normal needs lo < hi and std > 0, but got {lo, hi, std}.")
    key = jax.random.key(generator.integers(2**31))
    unit = jax.random.truncated_normal(key, (lo - mean) / std, (hi - mean) / std, shape)
    return np.clip(mean + std * np.asarray(unit), lo, hi)


@_initialiser
def lecun_normal(*shape: int, gain: float = 1) -> np.ndarray:
    """`truncated_normal` with standard deviation gain/√(fan in)."""
    return truncated_normal(*shape, std=gain / math.sqrt(nfan(shape)[0]))


@_initialiser
def orthogonal(*shape: int, gain: float = 1) -> np.ndarray:
    """Orthonormal rows or columns, whichever are fewer, times `gain`."""
    rows, columns = math.prod(shape[:-1]), shape[-1]
    q, r = np.linalg.qr(generator.normal(size=(max(rows, columns), min(rows, columns))))
    q = q * np.sign(np.diag(r))
    return gain * (q if rows >= columns else q.T).reshape(shape)


@_initialiser
def sparse_init(*shape: int, sparsity: float, std: float = 0.01) -> np.ndarray:
    """Normal, but with the share `sparsity` of each column set to zero. For matrices only."""
    if len(shape) != 2:
        raise ValueError(f"sparse_init makes matrices only, but was asked for shape {shape}.")
    weight = generator.normal(0, std, shape)
    weight[: math.ceil(min(max(sparsity, 0), 1) * shape[0])] = 0
    return generator.permuted(weight, axis=0)


@_initialiser
def identity_init(*shape: int, gain: float = 1, shift: int | tuple[int, ...] = 0) -> np.ndarray:
    """Weights that pass the input through, times `gain`, rolled by `shift`. A vector is zero."""
    weight = np.zeros(shape)
    if len(shape) > 1:
        weight[tuple((k - 1) // 2 for k in shape[:-2])] = gain * np.eye(shape[-2], shape[-1])
    return np.roll(weight, shift, tuple(range(np.size(shift))))
