"""Simple pictures of fruit, drawn from a seed, for lessons that need colour and no download.

The shapes, colours and ranges were chosen by eye. A point is a complex number, across + down·j, so
that one product both turns and scales it.
"""

import numpy as np
from PIL import Image, ImageDraw

from ..datasets import Dataset

SIZE = 32
CANVAS = 4 * SIZE  # drawing large and then shrinking makes the edges smooth
RED = (205, 40, 40)
YELLOW = (235, 200, 50)
GREEN = (130, 185, 60)
PURPLE = (115, 50, 140)
BROWN = (95, 65, 30)
UNRIPE_SHARE = 0.3  # these are green, so that colour alone cannot name the fruit

type Disc = tuple[complex, float]  # a centre and a radius; a whole fruit has a radius of about 1


def drawn_fruit(count: int, seed: int = 0) -> Dataset:
    """Pictures of an apple, a banana and grapes in turn, as uint8 (count, 32, 32, 3).

    Each has its own place, size, angle and shade. Any of the three may be green.

    >>> drawn_fruit(6)
    Dataset(x: uint8 (6, 32, 32, 3), classes: apple, banana, grape)
    """
    generator = np.random.default_rng(seed)
    labels = np.arange(count) % 3
    pictures = np.empty((count, SIZE, SIZE, 3), np.uint8)
    for row, label in enumerate(labels.tolist()):
        pictures[row] = _picture(label, generator)
    return Dataset(pictures, labels, ["apple", "banana", "grape"])


def _picture(label: int, generator: np.random.Generator) -> np.ndarray:
    shape, ripe_colour = [(_apple, RED), (_banana, YELLOW), (_grapes, PURPLE)][label]
    colour = _varied(GREEN if generator.random() < UNRIPE_SHARE else ripe_colour, generator)
    size = CANVAS * generator.uniform(0.24, 0.34)
    angle = generator.uniform(-0.7, 0.7)  # radians
    turn_and_scale = size * np.exp(1j * angle)
    middle = CANVAS * complex(*generator.uniform(0.36, 0.64, 2))
    grey = int(generator.integers(205, 256))

    canvas = Image.new("RGB", (CANVAS, CANVAS), (grey, grey, grey))
    pen = ImageDraw.Draw(canvas)
    for discs, ink in (_stalk(), BROWN), (shape(), colour):
        for point, radius in discs:
            centre = middle + turn_and_scale * point
            pen.circle((centre.real, centre.imag), abs(turn_and_scale) * radius, ink)
    return np.asarray(canvas.reduce(CANVAS // SIZE))


def _varied(colour: tuple[int, ...], generator: np.random.Generator) -> tuple[int, ...]:
    """The colour with a slightly different tint and brightness."""
    tinted = np.array(colour) + generator.normal(0, 10, 3)
    lit = tinted * generator.uniform(0.8, 1.1)
    return tuple(int(channel) for channel in lit.clip(0, 255))


def _stalk() -> list[Disc]:
    return [(complex(0.05, -height), 0.07) for height in np.linspace(0.7, 1.05, 6)]


def _apple() -> list[Disc]:
    return [(-0.2 - 0.15j, 0.6), (0.2 - 0.15j, 0.6), (0.15j, 0.66)]


def _banana() -> list[Disc]:
    """Discs along an arc, which get thinner towards its ends."""
    discs: list[Disc] = []
    for angle in np.linspace(-1, 1.2, 30):
        centre = 0.85 * np.exp(1j * angle) - 0.45
        radius = 0.27 - 0.14 * angle**2
        discs.append((centre, radius))
    return discs


def _grapes() -> list[Disc]:
    """Four centred rows of grapes."""
    discs = []
    for down, count in (-0.55, 3), (-0.1, 4), (0.35, 3), (0.8, 2):
        for index in range(count):
            across = 0.5 * (index - (count - 1) / 2)
            discs.append((complex(across, down), 0.22))
    return discs
