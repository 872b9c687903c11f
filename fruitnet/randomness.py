"""The one source of chance behind initialisation, shuffling, splitting and dropout."""

import numpy as np

__all__ = ["seed"]

generator = np.random.default_rng()


def seed(n: int) -> None:
    """Make initialisation, shuffling, dropout and augmentation reproducible.

    >>> import fruitnet as fn
    >>> fn.seed(1); first = fn.glorot_uniform(2, 3)
    >>> fn.seed(1); bool((fn.glorot_uniform(2, 3) == first).all())
    True
    """
    generator.bit_generator.state = np.random.default_rng(n).bit_generator.state
