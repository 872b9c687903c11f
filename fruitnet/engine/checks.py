"""Checks on values, which raise in plain Python and cannot in compiled code.

While the engine traces, a check only leaves a mark in the jaxpr. The compiled code reports whether
all marked conditions held. If one did not, its results are dropped and the same call runs as plain
Python, which raises the error with real values at hand.
"""

from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax.ad_checkpoint import checkpoint_name

from .._util.arrays import SMALL_ARRAY, concrete
from .levels import is_direct, jit

MUST_HOLD = "fruitnet: must hold"
MUST_BE_FINITE = "fruitnet: must be finite"


def holds(condition: Any) -> bool:
    """Whether `condition` is true everywhere. Compiled code takes it to be so, and finds out later.

    Inside a user's own `jax.jit` nobody can find out. There the answer is True.
    """
    verdict = concrete(condition)
    if verdict is not None:
        return bool(np.all(verdict))
    if is_direct():
        checkpoint_name(condition, MUST_HOLD)
    return True


def require(ok: Any, result: Any, complaint: Callable[[], str]) -> Any:
    """Return `result` if `ok` is true everywhere, and raise `complaint()` if it is not.

    Inside `jax.jit` nothing can raise, so there the result turns to NaN instead.
    """
    if concrete(ok) is None and not is_direct():
        return jnp.where(ok, result, jnp.nan)
    if not holds(ok):
        raise ValueError(complaint())
    return result


def is_finite(x: Any) -> bool:
    """`holds`, for whether an array is free of NaN and infinity."""
    value = concrete(x)
    return holds(jnp.isfinite(x) if value is None else np.isfinite(value))


def stay_finite(weights: Sequence[Any]) -> bool:
    """`holds`, for weights that stay NaN or infinite once they are. A loop checks those seldom."""
    if not is_direct():
        return holds(all_finite(weights))
    for weight in weights:
        checkpoint_name(weight, MUST_BE_FINITE)
    return True


@jit
def all_finite(arrays: Sequence[Any]) -> Any:
    """Whether no array holds NaN or infinity, either of which times 0 is NaN."""
    return jnp.isfinite(sum((_shrunk(array) * 0).sum() for array in arrays))


def _shrunk(array: Any) -> Any:
    """A smaller array that is finite just if `array` is. XLA multiplies far faster than it sums."""
    if array.size < SMALL_ARRAY or array.ndim < 2:
        return array
    rows = array.reshape(-1, array.shape[-1])
    halved_mean = jnp.full(len(rows), 0.5 / len(rows), array.dtype)  # which cannot overflow
    return halved_mean @ rows
