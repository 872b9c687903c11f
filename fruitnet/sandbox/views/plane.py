"""The points, over a picture of what a model says at each place."""

from functools import partial

import numpy as np
from bokeh.models import ColumnDataSource

from ..points import Points
from .frames import Frames
from .look import CLASS_COLOURS, INK, Layered, class_picture

_MOST_DRAWN = 700  # of each part; more would hide the picture
BACKGROUND = 0.55  # the strongest colour behind the points, which must stand out from it


class Plane:
    """Training points are discs, and held-out points are squares."""

    def __init__(self, frames: Frames) -> None:
        self.frames = frames
        self.plot = Layered()
        self.picture = ColumnDataSource({"image": [np.zeros((1, 1), np.uint32)]})
        self.image = self.plot.moving.image_rgba(source=self.picture, x=0, y=0, dw=1, dh=1)
        self.training = ColumnDataSource({"x": [], "y": [], "colour": []})
        self.held_out = ColumnDataSource({"x": [], "y": [], "colour": []})
        scatter = partial(self.plot.still.scatter, fill_color="colour")
        scatter(source=self.training, size=8, line_color="white")
        scatter(source=self.held_out, size=6, line_color=INK, marker="square")

    def show_points(self, points: Points, held_out: bool = True) -> None:
        self.plot.set_limits(points.low.tolist(), points.high.tolist())
        left, bottom = points.low.tolist()
        width, height = (points.high - points.low).tolist()
        self.image.glyph.update(x=left, y=bottom, dw=width, dh=height)
        self.training.data = _columns(points, points.training_rows)
        if held_out:
            self.held_out.data = _columns(points, points.held_out_rows)

    def show_picture(self, picture: np.ndarray) -> None:
        self.frames.fill(self.picture, image=[picture])


def boundary_picture(probabilities: np.ndarray) -> np.ndarray:
    """The likeliest class's colour, fading to white where the next is as likely."""
    best = np.zeros(probabilities.shape[:2], np.float32)
    second = np.zeros_like(best)
    for probability in np.moveaxis(probabilities, -1, 0):  # far faster than sorting each cell
        second = np.maximum(second, np.minimum(best, probability))
        best = np.maximum(best, probability)
    return class_picture(probabilities.argmax(axis=-1), BACKGROUND * (best - second))


def _columns(points: Points, rows: np.ndarray) -> dict:
    rows = rows[:_MOST_DRAWN]  # they are in random order
    colours = [CLASS_COLOURS[label] for label in points.labels[rows]]
    return {"x": points.x[rows, 0], "y": points.x[rows, 1], "colour": colours}
