"""Two classes of points in a plane, which no straight line can separate."""

import numpy as np

from .._util.checks import check_choice, check_count, check_number
from .dataset import Dataset

_TURNS = 1.5  # of each spiral; a small network can learn so many in seconds
_WOBBLE = 0.3  # a coordinate's standard deviation at a noise of 1


def toy(name: str, count: int = 400, noise: float = 0.1, seed: int = 0) -> Dataset:
    """Points within about 1 of the origin: "spirals", "rings", "xor" or "moons".

    The two classes take turns, so any slice from the start has both. `noise` moves each point at
    random; at 1 the classes overlap widely. The same `seed` gives the same points.

    >>> toy("moons", 6)
    Dataset(x: float32 (6, 2), classes: blue, orange)
    """
    check_choice("name", name, _SHAPES)
    check_count("count", count, least=2)
    check_number("noise", noise, zero=True)
    generator = np.random.default_rng(seed)
    y = np.arange(count) % 2
    x = _SHAPES[name](y, generator)
    x = x + generator.normal(0, _WOBBLE * noise, x.shape)
    return Dataset(x.astype(np.float32), y, ["blue", "orange"])


def _polar(radius: np.ndarray | float, angle: np.ndarray) -> np.ndarray:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _spirals(y: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Two arms, half a turn apart."""
    radius = np.sqrt(generator.uniform(0.01, 1, len(y)))  # evenly along each arm
    return _polar(radius, 2 * np.pi * _TURNS * radius + np.pi * y)


def _rings(y: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """A ring around a smaller one."""
    radius = np.where(y == 0, 0.3, 0.85) + generator.uniform(-0.12, 0.12, len(y))
    return _polar(radius, generator.uniform(0, 2 * np.pi, len(y)))


def _xor(y: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Class 1 is where just one of the coordinates is positive."""
    first_sign = generator.choice([-1, 1], len(y))
    second_sign = np.where(y == 1, -first_sign, first_sign)
    return generator.uniform(0.06, 1, (len(y), 2)) * np.column_stack([first_sign, second_sign])


def _moons(y: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Two half circles, each reaching into the other's hollow."""
    upper = _polar(0.66, generator.uniform(0, np.pi, len(y))) - [0.33, 0.17]
    return np.where(y[:, None] == 0, upper, -upper)


_SHAPES = {"spirals": _spirals, "rings": _rings, "xor": _xor, "moons": _moons}
