"""What layers know while a gradient is being taken: that it is, and which random keys to use."""

from contextvars import ContextVar
from typing import Any, Self

import jax
import jax.numpy as jnp
from jax.core import Tracer
from jax.experimental import io_callback

from .randomness import draw_seeds

__all__ = ["istraining", "random_key"]

_current: ContextVar["TrainingPass | None"] = ContextVar("training pass", default=None)


class TrainingPass:
    """One evaluation of a loss. Its keys all derive from `seed`, drawn on first use if None."""

    def __init__(self, seed: Any = None) -> None:
        self.seed = seed
        self.keys_used = 0

    def __enter__(self) -> Self:
        self._token = _current.set(self)
        return self

    def __exit__(self, *error: object) -> None:
        _current.reset(self._token)


def istraining() -> bool:
    """Whether a gradient is being taken, by `train`, `trainstep`, `gradient` or `withgradient`.

    >>> fn.istraining()
    False
    """
    return _current.get() is not None


def random_key() -> jax.Array:
    """A fresh key for `jax.random`, new at every call and every step, also when compiled.

    >>> class Noise(fn.Layer):
    ...     def __call__(self, x):
    ...         return x + jax.random.normal(fn.random_key(), x.shape) if fn.istraining() else x
    """
    current = _current.get() or TrainingPass()
    if current.seed is None:
        current.seed = fresh_seed()
    current.keys_used += 1
    return _key(current.seed, current.keys_used)


def fresh_seed() -> Any:
    """The seed for one pass. Inside a user's own `jax.jit` it is drawn at each run, not once."""
    if isinstance(jnp.add(0, 0), Tracer):
        return io_callback(lambda: draw_seeds(1)[0], jax.ShapeDtypeStruct((2,), jnp.uint32))
    return draw_seeds(1)[0]


@jax.jit
def _key(seed: jax.Array, number: int) -> jax.Array:
    # Threefry scrambles its key thoroughly, so neighbouring keys give unrelated streams.
    return jax.random.wrap_key_data(seed + jnp.uint32(number), impl="threefry2x32")
