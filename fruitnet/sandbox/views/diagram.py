"""The network: a picture of what each neuron responds to, and a line for each weight."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from bokeh.core.properties import value
from bokeh.models import ColumnDataSource, HoverTool, Range1d, TapTool
from bokeh.transform import linear_cmap

from ..experiment import Snapshot
from ..points import GRID
from .frames import Frames
from .look import (
    FAINT,
    FONT,
    INK,
    NEGATIVE,
    POSITIVE,
    class_picture,
    on_change,
    plain_figure,
    signed_picture,
)

NeuronIndex = tuple[int, int]  # a column, counted from the inputs, and a row in it

_STRIDE = 4  # a neuron's picture takes every fourth cell of the grid
_TILE = GRID // _STRIDE  # cells along each side of that picture
_GAP = 8  # cells between two neurons' pictures
_PITCH = _TILE + _GAP  # cells from the top of one picture to the top of the next
_LARGEST_TILE = 96  # pixels
_TILE_SHARE = 0.5  # of a column's width, at most; the rest is for the weights
_FULL_WEIGHT = 4  # the size of weight that gets nearly the thickest line
_THICKEST = 0.11  # as a share of the side of a picture
_STRENGTH = 0.8  # of the pictures' colours, so that their frames show


class Diagram:
    """It is laid out in pixels, so that pictures stay square in a window of any shape."""

    def __init__(self, frames: Frames, redraw: Callable[[], None]) -> None:
        """`redraw` is called when the learner picks a neuron, or resizes the window."""
        self.width = 500  # pixels, until the browser reports them
        self.height = 400
        self.side = 0.0  # of a picture
        self.sizes: list[int] = []
        self.input_names: tuple[str, ...] = ()
        self.neurons: list[NeuronIndex] = []
        self.frames = frames
        self.redraw = redraw

        plot = self.figure = plain_figure(x_range=Range1d(), y_range=Range1d(), min_border=0)
        plot.axis.visible = False
        self.lines = _source("x0", "y0", "x1", "y1", "weight", "width")
        self.strips = _source("image", "x", "y", "dw", "dh")
        self.tiles = _source("x", "y", "side", "hint")
        self.names = _source("x", "y", "text")
        colour = linear_cmap("weight", [NEGATIVE, POSITIVE], low=-1, high=1)
        lines = plot.segment(source=self.lines, color=colour, line_width="width", alpha=0.65)
        plot.image_rgba(source=self.strips)
        tiles = plot.rect(
            width="side",
            height="side",
            source=self.tiles,
            fill_alpha=0,
            line_color=FAINT,
        )
        tiles.selection_glyph = tiles.glyph.clone(line_color=INK, line_width=4)
        tiles.nonselection_glyph = None
        plot.text(
            source=self.names,
            text_align="right",
            text_baseline="middle",
            text_font=value(FONT),
            text_font_size="14px",
            text_color=INK,
        )
        plot.add_tools(
            HoverTool(renderers=[lines], tooltips="weight @weight{0.00}", line_policy="interp"),
            HoverTool(renderers=[tiles], tooltips="@hint"),
            TapTool(renderers=[tiles], mode="replace"),
        )
        on_change([self.tiles.selected], "indices", redraw)
        for side in "inner_width", "inner_height":
            plot.on_change(side, self._resize)

    @property
    def picked(self) -> NeuronIndex | None:
        """The neuron that the learner has clicked on, if any."""
        for index in self.tiles.selected.indices:
            if index < len(self.neurons):
                return self.neurons[index]
        return None

    def show_network(self, sizes: list[int], input_names: tuple[str, ...]) -> None:
        """Lay out a network with this many neurons in each column. `show` then fills it in."""
        self.sizes = sizes
        self.input_names = input_names
        self.neurons = [(column, row) for column, size in enumerate(sizes) for row in range(size)]
        self._lay_out()

    def show(self, snapshot: Snapshot) -> None:
        weights = np.nan_to_num(np.concatenate([weight.ravel() for weight in snapshot.weights]))
        widths = _THICKEST * self.side * np.tanh(np.abs(weights) / _FULL_WEIGHT)
        self.frames.fill(self.lines, weight=weights, width=widths)
        strips = [_strip(snapshot, column, size) for column, size in enumerate(self.sizes)]
        self.frames.fill(self.strips, image=strips)
        biases = [f"bias {bias:.2f}" for bias in np.concatenate(snapshot.biases)]
        inputs = [f"input {name}" for name in self.input_names]
        self.frames.fill(self.tiles, hint=inputs + biases)

    def _resize(self, attr: str, old: int, new: int) -> None:
        if new <= 0:  # the other view is showing
            return
        if attr == "inner_width":
            self.width = new
        else:
            self.height = new
        self._lay_out()
        self.redraw()

    def _lay_out(self) -> None:
        self.figure.x_range.update(start=0, end=self.width)
        self.figure.y_range.update(start=-self.height / 2, end=self.height / 2)
        column_width = self.width / len(self.sizes)
        tallest = self.height / max(self.sizes) * _TILE / _PITCH
        side = min(tallest, _TILE_SHARE * column_width, _LARGEST_TILE)
        self.side = side
        pitch = side * _PITCH / _TILE
        xs = (np.arange(len(self.sizes)) + 0.5) * column_width
        xs[0] += side / 4  # leaves room for the inputs' names
        ys = [((size - 1) / 2 - np.arange(size)) * pitch for size in self.sizes]

        ends = [
            (xs[left] + side / 2, start, xs[right] - side / 2, end)
            for left, right in pairwise(range(len(self.sizes)))
            for end in ys[right]  # in the order of a flattened weight matrix
            for start in ys[left]
        ]
        x0, y0, x1, y1 = np.array(ends).T.copy()
        unset = np.zeros(len(ends))
        self.lines.data = {"x0": x0, "y0": y0, "x1": x1, "y1": y1, "weight": unset, "width": unset}
        self.strips.data = {
            "image": [np.zeros((1, 1), np.uint32) for _ in self.sizes],
            "x": xs - side / 2,
            "y": [column[-1] - side / 2 for column in ys],
            "dw": [side] * len(self.sizes),
            "dh": [size * pitch for size in self.sizes],
        }
        self.tiles.data = {
            "x": np.repeat(xs, self.sizes),
            "y": np.concatenate(ys),
            "side": [side] * len(self.neurons),
            "hint": [""] * len(self.neurons),
        }
        self.names.data = {
            "x": [xs[0] - side / 2 - _GAP / 2] * self.sizes[0],
            "y": ys[0],
            "text": [name.replace(" ", "\n") for name in self.input_names],
        }


def neuron_picture(
    snapshot: Snapshot, neuron: NeuronIndex, strength: float, stride: int = 1
) -> np.ndarray:
    """An output neuron in its class's colour, or any other by the sign of its response."""
    column, row = neuron
    response = snapshot.responses[column][::stride, ::stride, row]
    if column == len(snapshot.responses) - 1:
        return class_picture(row, strength * response)
    return signed_picture(response, strength)


def _strip(snapshot: Snapshot, column: int, size: int) -> np.ndarray:
    """A column's pictures as one image with clear gaps, which is far cheaper to send and draw."""
    strip = np.zeros((size, _PITCH, _TILE), np.uint32)
    for row in range(size):
        picture = neuron_picture(snapshot, (column, row), _STRENGTH, _STRIDE)
        strip[-1 - row, :_TILE] = picture  # an image's rows go from the bottom up
    return strip.reshape(-1, _TILE)


def _source(*columns: str) -> ColumnDataSource:
    return ColumnDataSource({name: [] for name in columns})
