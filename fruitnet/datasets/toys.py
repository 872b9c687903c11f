"""Two classes of points in a plane, which no straight line can separate."""

import numpy as np

from .._util.checks import check_choice, check_count, check_number
from .dataset import Dataset

_NOISE_SCALE = 0.3  # a coordinate's standard deviation at a noise of 1

# The sizes are rough choices, which keep the classes apart and within about 1 of the origin.
_SPIRAL_TURNS = 1.5  # a small network can learn this many in seconds
_SPIRAL_START = 0.01  # the squared radius at which an arm begins
_INNER_RING_RADIUS = 0.3
_OUTER_RING_RADIUS = 0.85
_RING_HALF_WIDTH = 0.12
_XOR_MARGIN = 0.06  # the least distance from an axis
_MOON_RADIUS = 0.66
_UPPER_MOON_CENTRE = (-0.33, -0.17)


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
    x = x + generator.normal(0, _NOISE_SCALE * noise, x.shape)
    return Dataset(x.astype(np.float32), y, ["blue", "orange"])


def _polar(radius: np.ndarray | float, angle: np.ndarray) -> np.ndarray:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _spirals(y: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Two arms, half a turn apart."""
    # An arm's length grows as the radius squared, so the root spreads points evenly along it.
    radius = np.sqrt(generator.uniform(_SPIRAL_START, 1, len(y)))
    start_angle = np.pi * y
    return _polar(radius, 2 * np.pi * _SPIRAL_TURNS * radius + start_angle)


def _rings(y: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """A ring around a smaller one."""
    middle = np.where(y == 0, _INNER_RING_RADIUS, _OUTER_RING_RADIUS)
    radius = middle + generator.uniform(-_RING_HALF_WIDTH, _RING_HALF_WIDTH, len(y))
    angle = generator.uniform(0, 2 * np.pi, len(y))
    return _polar(radius, angle)


def _xor(y: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Class 1 is where just one of the coordinates is positive."""
    first_sign = generator.choice([-1, 1], len(y))
    second_sign = np.where(y == 1, -first_sign, first_sign)
    distances = generator.uniform(_XOR_MARGIN, 1, (len(y), 2))
    return distances * np.column_stack([first_sign, second_sign])


def _moons(y: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Two half circles, each reaching into the other's hollow."""
    angle = generator.uniform(0, np.pi, len(y))
    upper = _polar(_MOON_RADIUS, angle) + _UPPER_MOON_CENTRE
    lower = -upper
    return np.where(y[:, np.newaxis] == 0, upper, lower)


_SHAPES = {"spirals": _spirals, "rings": _rings, "xor": _xor, "moons": _moons}
