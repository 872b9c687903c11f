"""The training and held-out loss, epoch by epoch."""

import math

import numpy as np
from bokeh.models import BasicTickFormatter, ColumnDataSource

from .frames import Frames
from .look import INK, Layered

HELD_OUT = "#c2255c"
_MOST_DRAWN = 300  # about one for each pixel, so that a long run's frames cost no more
_FEWEST_EPOCHS = 10
_LOWEST_TOP = 0.01  # of the loss's axis


class Curves:
    def __init__(self, frames: Frames) -> None:
        self.frames = frames
        self.plot = Layered()
        self.plot.still.hspan(y=0, color=INK)
        self.plot.still.ygrid.update(visible=True, grid_line_color=INK, grid_line_alpha=0.1)
        self.plot.still.xaxis.formatter = BasicTickFormatter(use_scientific=False)
        self.source = ColumnDataSource({"epoch": [], "training": [], "held_out": []})
        for name, colour in ("held_out", HELD_OUT), ("training", INK):
            self.plot.moving.line("epoch", name, source=self.source, color=colour, line_width=2)

    def show(self, curve: list[tuple[int, float, float]]) -> None:
        stride = math.ceil(len(curve) / _MOST_DRAWN)
        drawn = np.array([*curve[::stride], curve[-1]], np.float32)
        epoch, training, held_out = np.ascontiguousarray(drawn.T)
        losses = np.concatenate([training, held_out])
        highest = losses[np.isfinite(losses)].max(initial=_LOWEST_TOP)
        # The axes grow in jumps, so that they are seldom drawn again.
        right = _round_up(max(epoch[-1], _FEWEST_EPOCHS))
        top = _round_up(highest)
        self.plot.set_limits((0, 0), (right, top))
        self.frames.fill(self.source, epoch=epoch, training=training, held_out=held_out)


def _round_up(number: float) -> float:
    """The next round number.

    >>> _round_up(130), _round_up(0.75)
    (200.0, 0.8)
    """
    power = 10.0 ** math.floor(math.log10(number))
    return next(digit * power for digit in (1, 2, 3, 4, 6, 8, 10, 20) if digit * power >= number)
