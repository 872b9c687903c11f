"""A diagram of a network of `Dense` layers: its neurons and weights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D

from ..layers.containers import Chain
from ..layers.dense import Dense
from .captions import check_names, counted, short_number
from .dense_layers import dense_layers
from .style import LITERAL, axes, size_in_points

POSITIVE = "#B2182B"  # red and blue, as in `templates`
NEGATIVE = "#2166AC"
MOST_CIRCLES = 16  # in a column; a wider layer shows only its first and last neurons
MOST_NUMBERED = 6  # weights in a layer, beyond which their numbers would collide
_LARGEST_CIRCLE = 38  # points across
_LARGEST_SQUARE = 14
_HEIGHT_FOR_CIRCLES = 0.7  # as a share of the axes; the rest is for the captions and the legend


@dataclass
class _Column:
    """Where the inputs, or one layer's neurons, are drawn. Columns and rows are one unit apart."""

    across: int  # 0 for the inputs, 1 for the first layer, and so on
    size: int
    caption: str

    @property
    def heights(self) -> dict[int, float]:
        """The height of each neuron that is drawn, by its index. The first is at the top."""
        if self.size <= MOST_CIRCLES:
            top = (self.size - 1) / 2
            return {index: top - index for index in range(self.size)}
        top = (MOST_CIRCLES - 1) / 2
        at_each_end = MOST_CIRCLES // 2 - 1  # which leaves two rows in the middle for "⋮"
        heights = {}
        for index in range(at_each_end):
            heights[index] = top - index
            heights[self.size - 1 - index] = index - top
        return heights


def network(
    model: Dense | Chain,
    *,
    inputs: Sequence[object] | None = None,
    outputs: Sequence[object] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a `Dense` layer, or a `Chain` of them, as circles for neurons and lines for weights.

    A line is red for a positive weight and blue for a negative one, and the layer's largest weight
    has the thickest. A network whose layers have at most 6 weights each is drawn with its numbers:
    the weights on the lines and the biases in the circles. A layer of more than 16 neurons shows
    its first and last few. Functions and `Dropout` may stand between the layers.

    inputs, outputs: a name for each of the network's inputs and outputs.

    >>> ax = network(fn.Dense([[2, -1]], [3]), inputs=["red", "blue"])
    >>> [text.get_text() for text in ax.texts][:5]
    ['2', '−1', 'bias\\n3', 'red', 'blue']
    """
    layers = dense_layers(model, "network", skip_preprocessing=True)
    check_names("inputs", inputs, layers[0].inputs)
    check_names("outputs", outputs, layers[-1].neurons)
    columns = [_Column(0, layers[0].inputs, counted(layers[0].inputs, "input"))]
    for across, layer in enumerate(layers, 1):
        columns.append(_Column(across, layer.neurons, layer.caption))

    rows = min(max(column.size for column in columns), MOST_CIRCLES)
    inches_across = min(2.4 + 2.2 * len(layers), 12)
    inches_up = min(2.2 + 0.45 * rows, 6)
    ax = axes(ax, (inches_across, inches_up), measured=True)
    top = rows / 2 + 0.1
    ax.set(xlim=(-0.5, len(layers) + 0.5), ylim=(-top, top))
    ax.set_axis_off()
    _, height = size_in_points(ax)
    row_height = _HEIGHT_FOR_CIRCLES * height / rows
    diameter = min(_LARGEST_CIRCLE, 0.8 * row_height)

    is_numbered = all(layer.weight.size <= MOST_NUMBERED for layer in layers)
    for layer, (left, right) in zip(layers, pairwise(columns), strict=True):
        _draw_weights(ax, layer.weight, left, right, is_numbered)
        if is_numbered and layer.dense.bias is not None:
            _write_biases(ax, np.asarray(layer.dense.bias), right, diameter)
    if inputs is not None:
        _write_names(ax, list(inputs), columns[0], shift=-(diameter / 2 + 3))
    if outputs is not None:
        _write_names(ax, list(outputs), columns[-1], shift=diameter / 2 + 5)
    for column in columns:
        _draw_neurons(ax, column, diameter)
        ax.text(column.across, -top, column.caption, ha="center", va="top", **LITERAL)
    _draw_legend(ax)
    return ax


def _draw_weights(
    ax: Axes, weight: np.ndarray, left: _Column, right: _Column, is_numbered: bool
) -> None:
    """Draw a line for each weight. The larger the weight, the thicker and darker its line."""
    largest = np.abs(weight).max()
    line_count = len(left.heights) * len(right.heights)
    thickest = np.clip(24 / math.sqrt(line_count), 1.2, 4)  # points; many lines must be thinner
    along = _where_numbers_go(left, right)
    segments = []
    colours = []
    widths = []
    for target, end in right.heights.items():
        for source, start in left.heights.items():
            value = weight[target, source]
            share = abs(value) / largest if largest > 0 else 0
            segments.append([(left.across, start), (right.across, end)])
            colours.append(to_rgba(_colour_of(value), alpha=0.25 + 0.65 * share))
            widths.append(0.4 + thickest * share)
            if is_numbered:
                _write_weight(ax, value, left.across + along, start + along * (end - start))
    ax.add_collection(LineCollection(segments, colors=colours, linewidths=widths, zorder=1))


def _colour_of(weight: float) -> str:
    if weight > 0:
        return POSITIVE
    if weight < 0:
        return NEGATIVE
    return "grey"


def _where_numbers_go(left: _Column, right: _Column) -> float:
    """How far along its line a weight is written, from 0 at the left to 1 at the right."""
    if left.size == 1 or right.size == 1:
        return 0.5
    # The lines cross in the middle, so the numbers go nearer the end that has more circles.
    return 0.3 if left.size > right.size else 0.7


def _write_weight(ax: Axes, weight: float, across: float, up: float) -> None:
    box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0}
    text = short_number(weight)
    ax.text(across, up, text, c=_colour_of(weight), bbox=box, ha="center", va="center", **LITERAL)


def _write_biases(ax: Axes, biases: np.ndarray, column: _Column, diameter: float) -> None:
    size = diameter / 4.2  # two lines of this font fit into a circle
    for index, height in column.heights.items():
        text = f"bias\n{short_number(biases[index])}"
        ax.text(column.across, height, text, size=size, ha="center", va="center", **LITERAL)


def _write_names(ax: Axes, names: list[object], column: _Column, shift: float) -> None:
    """Write each name `shift` points to the right of its neuron, or to the left if negative."""
    for index, height in column.heights.items():
        ax.annotate(
            str(names[index]),
            (column.across, height),
            xytext=(shift, 0),
            textcoords="offset points",
            ha="left" if shift > 0 else "right",
            va="center",
            **LITERAL,
        )


def _draw_neurons(ax: Axes, column: _Column, diameter: float) -> None:
    """Draw a column of circles, or of smaller squares for the inputs."""
    if column.across == 0:
        marker = "s"
        colour = "0.85"
        width = min(0.7 * diameter, _LARGEST_SQUARE)
    else:
        marker = "o"
        colour = "white"
        width = diameter
    heights = list(column.heights.values())
    ax.scatter(
        [column.across] * len(heights),
        heights,
        s=width**2,
        marker=marker,
        facecolors=colour,
        edgecolors="0.2",
        zorder=2,
        clip_on=False,
    )
    if len(heights) < column.size:
        ax.text(column.across, 0, "⋮", size=14, ha="center", va="center", **LITERAL)


def _draw_legend(ax: Axes) -> None:
    """Say what the colours mean, under the layers' captions."""
    lines = [Line2D([], [], color=colour, linewidth=2.5) for colour in (POSITIVE, NEGATIVE)]
    ax.legend(
        lines,
        ["positive weight", "negative weight"],
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=3.2,
        ncols=2,
        frameon=False,
        fontsize="small",
    )
