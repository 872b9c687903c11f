"""Simple pictures of fruit, drawn from a seed, for lessons that need colour and no download."""

import numpy as np
from PIL import Image, ImageDraw

from ..datasets import Dataset

SIZE = 32
CANVAS = 4 * SIZE  # drawing large and then shrinking makes the edges smooth
RED, YELLOW, GREEN, PURPLE = (205, 40, 40), (235, 200, 50), (130, 185, 60), (115, 50, 140)
BROWN = (95, 65, 30)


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
    discs, ripe = [(_apple, RED), (_banana, YELLOW), (_grapes, PURPLE)][label]
    colour = np.array(GREEN if generator.random() < 0.3 else ripe) + generator.normal(0, 10, 3)
    fill = tuple(int(c) for c in (colour * generator.uniform(0.8, 1.1)).clip(0, 255))
    # A place is a complex number, so that one product both turns and scales it.
    turn = CANVAS * generator.uniform(0.24, 0.34) * np.exp(1j * generator.uniform(-0.7, 0.7))
    middle = CANVAS * complex(*generator.uniform(0.36, 0.64, 2))
    stalk = [(complex(0.05, -height), 0.07) for height in np.linspace(0.7, 1.05, 6)]

    canvas = Image.new("RGB", (CANVAS, CANVAS), (int(generator.integers(205, 256)),) * 3)
    pen = ImageDraw.Draw(canvas)
    for part, ink in (stalk, BROWN), (discs(), fill):
        for place, size in part:
            centre = middle + turn * place
            pen.circle((centre.real, centre.imag), abs(turn) * size, ink)
    return np.asarray(canvas.reduce(CANVAS // SIZE))


def _apple() -> list[tuple[complex, float]]:
    """The centres and radii of discs that make up the shape, within about 1 of its middle."""
    return [(-0.2 - 0.15j, 0.6), (0.2 - 0.15j, 0.6), (0.15j, 0.66)]


def _banana() -> list[tuple[complex, float]]:
    return [(0.85 * np.exp(1j * a) - 0.45, 0.27 - 0.14 * a**2) for a in np.linspace(-1, 1.2, 30)]


def _grapes() -> list[tuple[complex, float]]:
    rows = [(-0.55, 3), (-0.1, 4), (0.35, 3), (0.8, 2)]
    return [(complex(0.5 * (i - (n - 1) / 2), y), 0.22) for y, n in rows for i in range(n)]
