"""What layers know while a gradient is being taken: that it is, and which random keys to use."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import io_callback

from ..engine.levels import count_as_direct, current_level, is_compiled_by_user, is_direct, jit
from ..engine.randomness import Draw, generator

__all__ = ["istraining", "random_key"]

_current: ContextVar[TrainingPass | None] = ContextVar("training pass", default=None)
_draws: ContextVar[int] = ContextVar("requests for random numbers", default=0)

# JAX keeps the traces of a jitted function apart by this number, which is 0 outside training. So a
# user's own `jax.jit` cannot serve a prediction's trace to training, or old noise to a new step.
_generation = jax.make_user_context(0)


class TrainingPass:
    """One evaluation of a loss. Make it where the gradient is asked for, and enter it inside."""

    generation: ClassVar[int] = 1

    def __init__(self) -> None:
        self.is_under_user_jit = is_compiled_by_user()
        self._is_direct = is_direct()
        self._outer_level = current_level()
        self.seed: Any = None  # all its keys derive from this, which is drawn on first use
        self.keys_used = 0
        self.level: Any = None

    @contextmanager
    def entered(self, for_gradient: bool = True) -> Iterator[None]:
        """Within this, `istraining()` is true. Each time, the same keys come in the same order."""
        self.level = current_level()
        self.keys_used = 0
        if for_gradient and self._is_direct:
            count_as_direct(self._outer_level)
        with _in_pass(self, TrainingPass.generation):
            yield

    @property
    def is_nested(self) -> bool:
        """Whether the loss has gone into a transformation of its own, such as `jax.jit`."""
        return current_level() != self.level


@contextmanager
def _in_pass(current: TrainingPass | None, generation: int) -> Iterator[None]:
    token = _current.set(current)
    try:
        with _generation(generation):
            yield
    finally:
        _current.reset(token)


def not_training() -> Any:
    """A context in which `istraining()` is false."""
    return _in_pass(None, 0)


def istraining() -> bool:
    """Whether a gradient is being taken, by `train`, `trainstep`, `gradient` or `withgradient`.

    >>> fn.istraining()
    False
    """
    return _current.get() is not None


def is_nested_in_loss() -> bool:
    """Whether this code runs under a `jax.jit`, `vmap` or the like, inside a loss."""
    current = _current.get()
    return current is not None and current.is_nested


def retire_user_traces() -> None:
    """Something that is new at each step has entered a user's `jax.jit`, which must trace anew."""
    if is_nested_in_loss() and is_compiled_by_user():
        TrainingPass.generation += 1


def count_draws() -> int:
    """How often this thread has asked for random numbers or keys."""
    return _draws.get()


def fresh(draw: Draw) -> Any:
    """Random numbers that are new each time this code runs, however it has been compiled."""
    _draws.set(_draws.get() + 1)
    current = _current.get()
    if (current is None or current.is_under_user_jit) and is_compiled_by_user():
        return io_callback(lambda: draw.sample(draw.shape), jax.ShapeDtypeStruct(*draw[1:]))
    retire_user_traces()
    return draw.take()


def random_key() -> jax.Array:
    """A fresh key for `jax.random`, new at every call and every step, also when compiled.

    >>> class Noise(fn.Layer):
    ...     def __call__(self, x):
    ...         return x + jax.random.normal(fn.random_key(), x.shape) if fn.istraining() else x
    """
    current = _current.get()
    if current is None or current.is_under_user_jit:
        return _key(fresh(_SEED), 1)
    if current.seed is None:
        current.seed = fresh(_SEED)
    retire_user_traces()
    _draws.set(_draws.get() + 1)
    current.keys_used += 1
    return _key(current.seed, current.keys_used)


def _seeds(shape: tuple[int, ...]) -> np.ndarray:
    """Pairs of 32-bit words, on the last axis."""
    return generator.bit_generator.random_raw((*shape[:-1], 1)).view(np.uint32)


_SEED = Draw(_seeds, (2,), np.uint32)


@jit
def _key(seed: jax.Array, number: int) -> jax.Array:
    # Threefry scrambles its key thoroughly, so neighbouring keys give unrelated streams.
    return jax.random.wrap_key_data(seed + jnp.uint32(number), impl="threefry2x32")
