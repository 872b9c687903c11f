"""The points, over a picture of what a model says at each place."""

import numpy as np
from bokeh.models import ColumnDataSource, Range1d

from ..points import Points
from .look import CLASS_COLOURS, INK, class_picture, plain_figure

_MOST_DRAWN = 420  # of each part; more would hide the picture, and slow each frame
BACKGROUND = 0.55  # the strongest colour behind the points, which must stand out from it


class Plane:
    """Training points are discs, and held-out points are squares."""

    def __init__(self) -> None:
        self.figure = plain_figure(x_range=Range1d(), y_range=Range1d())
        self.figure.min_border_left = 36
        self.figure.axis.ticker.desired_num_ticks = 5
        self.picture = ColumnDataSource({"image": []})
        self.image = self.figure.image_rgba("image", x=0, y=0, dw=1, dh=1, source=self.picture)
        self.training = ColumnDataSource({"x": [], "y": [], "colour": []})
        self.held_out = ColumnDataSource({"x": [], "y": [], "colour": []})
        self.figure.scatter(
            source=self.training, size=8, fill_color="colour", line_color="white", line_width=0.8
        )
        self.figure.scatter(
            source=self.held_out, size=6, fill_color="colour", line_color=INK, marker="square"
        )

    def show_points(self, points: Points, held_out: bool = True) -> None:
        left, bottom = points.low.tolist()
        right, top = points.high.tolist()
        self.figure.x_range.update(start=left, end=right)
        self.figure.y_range.update(start=bottom, end=top)
        self.image.glyph.update(x=left, y=bottom, dw=right - left, dh=top - bottom)
        self.training.data = _columns(points, points.training_rows)
        if held_out:
            self.held_out.data = _columns(points, points.held_out_rows)

    def show_picture(self, picture: np.ndarray) -> None:
        self.picture.data = {"image": [picture]}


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
