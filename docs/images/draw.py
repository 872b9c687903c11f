"""Redraw the docs' figures from the bundled data: python docs/images/draw.py [LESSON ...]"""

import sys
import tempfile
from pathlib import Path

from PIL import Image

from fruitnet import course

# For each lesson, which of its figures to keep and what to call it.
FIGURES = {
    "pictures": (3, "channels"),
    "neuron": (3, "loss-surface"),
    "layer": (2, "three-neurons"),
    "backpropagation": (3, "by-hand"),
    "deep-learning": (5, "boundaries"),
    "digits": (4, "mistakes"),
    "neighbours": (1, "choosing-k"),
    "linear": (4, "templates"),
    "features": (3, "components"),
    "uncertainty": (1, "confidence"),
    "autodiff": (1, "autodiff"),
    "sequences": (3, "attention"),
    "photos": (2, "photos"),
}

for lesson in sys.argv[1:] or FIGURES:
    number, name = FIGURES[lesson]
    with tempfile.TemporaryDirectory() as folder:
        course.run(lesson, out=folder, data="bundled")
        with Image.open(Path(folder) / f"{lesson}-{number:02}.png") as figure:
            small = figure.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    small.save(Path(__file__).with_name(f"{name}.png"), optimize=True)
