"""The one source of chance behind initialisation, shuffling, splitting, dropout and noise.

It is a NumPy generator. Compiled code takes its random numbers as arguments, and the engine draws
them beforehand in the order that plain Python would. So both get the very same numbers.
"""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np

from .context import needs_python, recording

__all__ = ["seed"]

DRAWN = "fruitnet: drawn"  # marks the place of a draw in a jaxpr

Shape = tuple[int, ...]

_shared = np.random.default_rng()
_own: ContextVar[np.random.Generator] = ContextVar("seeded generator")
_has_been_seeded = False


class CurrentGenerator:
    """Stands for the NumPy generator in force: the shared one, except within `seeded`."""

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("__"):
            needs_python("it shuffles or draws weights (for noise, use fn.randn or fn.random_key)")
        return getattr(_own.get(_shared), name)


generator: Any = CurrentGenerator()


def seed(n: int) -> None:
    """Make initialisation, shuffling, dropout, noise and augmentation reproducible.

    >>> fn.seed(1); first = fn.glorot_uniform(2, 3)
    >>> fn.seed(1); bool((fn.glorot_uniform(2, 3) == first).all())
    True
    """
    global _has_been_seeded
    generator.bit_generator.state = np.random.default_rng(n).bit_generator.state
    if _own.get(_shared) is _shared:
        _has_been_seeded = n is not None


def _reseed_in_child() -> None:
    """A forked worker starts as a copy of its parent. Unless seeded, it needs its own numbers."""
    if not _has_been_seeded:
        _shared.bit_generator.state = np.random.default_rng().bit_generator.state


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reseed_in_child)


@contextmanager
def seeded(n: int | None) -> Iterator[None]:
    """Run some code from `seed(n)`, and leave the user's own stream of numbers where it was.

    Other threads are not affected. With None, the code simply draws from the user's stream.
    """
    if n is not None:
        needs_python("it sets a seed")
    token = _own.set(_own.get(_shared) if n is None else np.random.default_rng(n))
    try:
        yield
    finally:
        _own.reset(token)


class Draw(NamedTuple):
    """A request for random numbers. One large sample must equal several small ones in a row."""

    sample: Callable[[Shape], np.ndarray]
    shape: Shape
    dtype: type

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize

    def take(self) -> Any:
        """The numbers; or, while the engine traces, a new argument that will bring them."""
        current = recording.get()
        if current is None:
            return self.sample(self.shape)
        # Imported here, since splitting and shuffling data should not wait for JAX to load.
        import jax
        from jax.ad_checkpoint import checkpoint_name
        from jax.extend.core import set_current_trace

        current.draws.append(self)
        with set_current_trace(current.trace):
            blank = jax.lax.full(self.shape, 0, self.dtype)
            return checkpoint_name(blank, DRAWN)


def draw_for_steps(draws: Sequence[Draw], steps: int, rows: int) -> list[np.ndarray]:
    """For each draw, an array of `rows` rows, of which the first `steps` are filled."""
    stacks: list[np.ndarray] = [np.empty((rows, *draw.shape), draw.dtype) for draw in draws]
    if len({(draw.sample, draw.shape) for draw in draws}) == 1:  # one call then serves them all
        together = draws[0].sample((steps, len(draws), *draws[0].shape))
        for position, stack in enumerate(stacks):
            stack[:steps] = together[:, position]
    elif draws:
        for step in range(steps):
            for draw, stack in zip(draws, stacks, strict=True):
                stack[step] = draw.sample(draw.shape)
    return stacks


def state_of(source: Any) -> Any:
    """The state of any of Python's or NumPy's generators, or of their `random` modules."""
    if hasattr(source, "getstate"):
        return source.getstate()
    if hasattr(source, "get_state"):
        return source.get_state(False)
    return source.bit_generator.state


def rewind(source: Any, state: Any) -> None:
    """Put back a state from `state_of`."""
    if hasattr(source, "setstate"):
        source.setstate(state)
    elif hasattr(source, "set_state"):
        source.set_state(state)
    else:
        source.bit_generator.state = state
