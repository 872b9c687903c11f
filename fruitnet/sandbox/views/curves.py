"""The training and held-out loss, epoch by epoch."""

import math

import numpy as np
from bokeh.models import ColumnDataSource, DataRange1d

from .look import INK, plain_figure

HELD_OUT = "#c2255c"
_MOST_DRAWN = 300  # about one for each pixel, so that a long run's frames cost no more


class Curves:
    def __init__(self) -> None:
        epochs = DataRange1d(start=0, range_padding=0, default_span=20)
        self.figure = plain_figure(x_range=epochs, y_range=DataRange1d(start=0))
        self.figure.min_border_left = 36
        self.figure.ygrid.visible = True
        self.figure.axis.ticker.desired_num_ticks = 4
        self.figure.xaxis.ticker.min_interval = 1
        self.source = ColumnDataSource({"epoch": [], "training": [], "held_out": []})
        self.figure.line("epoch", "held_out", source=self.source, color=HELD_OUT, line_width=2)
        self.figure.line("epoch", "training", source=self.source, color=INK, line_width=2)

    def show(self, curve: list[tuple[int, float, float]]) -> None:
        stride = math.ceil(len(curve) / _MOST_DRAWN)
        epoch, training, held_out = np.array([*curve[::stride], curve[-1]], np.float32).T.copy()
        self.source.data = {"epoch": epoch, "training": training, "held_out": held_out}
