"""What layers know while a gradient is being taken: that it is, and which random keys to use."""

from contextvars import ContextVar
from typing import Any, ClassVar, Self

import jax
import jax.numpy as jnp
from jax.core import Tracer
from jax.experimental import io_callback
from jax.extend.core import get_opaque_trace_state

from ..engine.randomness import draw_seeds
from ..sketches import kernel

__all__ = ["istraining", "random_key"]

_current: ContextVar["TrainingPass | None"] = ContextVar("training pass", default=None)

# JAX keeps the traces of jitted functions apart by this value: 0 outside training. So a user's
# own `jax.jit` cannot serve a prediction's trace to training, or an old pass's keys to a new one.
_era = jax.make_user_context(0)


class TrainingPass:
    """One evaluation of a loss. Its keys all derive from `seed`, drawn on first use if None."""

    era: ClassVar[int] = 1

    def __init__(self, seed: Any = None) -> None:
        self.seed = seed
        self.keys_used = 0
        self.level = get_opaque_trace_state()

    def __enter__(self) -> Self:
        self._token, self._context = _current.set(self), _era(TrainingPass.era)
        self._context.__enter__()
        return self

    def __exit__(self, *error: object) -> None:
        self._context.__exit__(*error)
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
    nested = current.level != get_opaque_trace_state()
    if nested and _is_compiling():
        TrainingPass.era += 1
    if current.seed is None:
        current.seed = draw_seeds(1)[0] if nested else fresh_seed()
    current.keys_used += 1
    return _key(current.seed, current.keys_used)


def fresh_seed() -> Any:
    """The seed for one pass. Inside a user's own `jax.jit` it is drawn at each run, not once."""
    if _is_compiling():
        return io_callback(lambda: draw_seeds(1)[0], jax.ShapeDtypeStruct((2,), jnp.uint32))
    return draw_seeds(1)[0]


def _is_compiling() -> bool:
    return isinstance(jnp.add(0, 0), Tracer)


@kernel
def _key(seed: jax.Array, number: int) -> jax.Array:
    # Threefry scrambles its key thoroughly, so neighbouring keys give unrelated streams.
    return jax.random.wrap_key_data(seed + jnp.uint32(number), impl="threefry2x32")
