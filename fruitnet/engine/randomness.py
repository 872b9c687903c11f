"""The one source of chance behind initialisation, shuffling, splitting and dropout."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

__all__ = ["seed"]

_shared = np.random.default_rng()
_own: ContextVar[np.random.Generator] = ContextVar("seeded generator")


class _Current:
    """Stands for the NumPy generator in force: the shared one, except within `seeded`."""

    def __getattr__(self, name: str) -> Any:
        return getattr(_own.get(_shared), name)


generator: Any = _Current()


def seed(n: int) -> None:
    """Make initialisation, shuffling, dropout and augmentation reproducible.

    >>> fn.seed(1); first = fn.glorot_uniform(2, 3)
    >>> fn.seed(1); bool((fn.glorot_uniform(2, 3) == first).all())
    True
    """
    generator.bit_generator.state = np.random.default_rng(n).bit_generator.state


@contextmanager
def seeded(n: int | None) -> Iterator[None]:
    """Run some code from `seed(n)`, and leave the user's own stream of numbers where it was.

    Other threads are not affected. With None, the code simply draws from the user's stream.
    """
    token = _own.set(_own.get(_shared) if n is None else np.random.default_rng(n))
    try:
        yield
    finally:
        _own.reset(token)


def draw_seeds(count: int) -> np.ndarray:
    """A pair of 32-bit words for each of `count` steps: the same whether drawn singly or not."""
    return generator.bit_generator.random_raw(count).view(np.uint32).reshape(count, 2)


def state_of(source: Any) -> Any:
    """The state of any of Python's or NumPy's generators, or of their `random` modules."""
    if hasattr(source, "getstate"):
        return source.getstate()
    return source.get_state(False) if hasattr(source, "get_state") else source.bit_generator.state


def rewind(source: Any, state: Any) -> None:
    """Put back a state from `state_of`."""
    if isinstance(source, np.random.Generator | _Current):
        source.bit_generator.state = state
    else:
        (getattr(source, "setstate", None) or source.set_state)(state)
