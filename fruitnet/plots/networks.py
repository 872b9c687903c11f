"""A diagram of a network of `Dense` layers: its neurons and weights."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D

from .stages import check_names, counted, short_number, stages_of
from .style import LITERAL, axes

POSITIVE = "#B2182B"  # red and blue, as in `templates`
NEGATIVE = "#2166AC"
MOST_CIRCLES = 16  # in a column; a wider layer shows only its first and last neurons
MOST_NUMBERED = 6  # weights in a layer, beyond which their numbers would collide
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center", **LITERAL}


def network(
    model: Any,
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
    stages = stages_of(model, "network")
    sizes = [stages[0].weight.shape[1]] + [len(stage.weight) for stage in stages]
    check_names("inputs", inputs, sizes[0])
    check_names("outputs", outputs, sizes[-1])
    columns = [_places(size) for size in sizes]
    rows = min(max(sizes), MOST_CIRCLES)
    inches = (min(2.4 + 2.2 * len(stages), 12), min(2.2 + 0.45 * rows, 6))
    ax = axes(ax, inches, measured=True)
    ax.set(xlim=(-0.5, len(stages) + 0.5), ylim=(-rows / 2 - 0.1, rows / 2 + 0.1))
    ax.set_axis_off()
    points_per_row = 0.7 * 72 * ax.bbox.height / ax.figure.dpi / rows  # the rest is for captions
    diameter = min(38, 0.8 * points_per_row)
    is_numbered = all(stage.weight.size <= MOST_NUMBERED for stage in stages)

    for left, stage in enumerate(stages):
        _draw_weights(ax, stage.weight, left, columns[left], columns[left + 1], is_numbered)
        if is_numbered and stage.dense.bias is not None:
            for index, bias in enumerate(np.asarray(stage.dense.bias)):
                height = columns[left + 1][index]
                ax.text(
                    left + 1, height, f"bias\n{short_number(bias)}", size=diameter / 4.2, **_CENTRED
                )
    _draw_names(ax, inputs, 0, columns[0], -(diameter / 2 + 3))
    _draw_names(ax, outputs, len(stages), columns[-1], diameter / 2 + 5)
    captions = [counted(sizes[0], "input")] + [stage.caption for stage in stages]
    for across, column in enumerate(columns):
        _draw_circles(ax, across, column, diameter)
        if len(column) < sizes[across]:
            ax.text(across, 0, "⋮", size=14, **_CENTRED)
        ax.text(across, -rows / 2 - 0.1, captions[across], ha="center", va="top", **LITERAL)
    _draw_key(ax)
    return ax


def _places(size: int) -> dict[int, float]:
    """The height of each neuron that is drawn, by its index. The first is at the top."""
    if size <= MOST_CIRCLES:
        return {index: (size - 1) / 2 - index for index in range(size)}
    places = {}
    for index in range(MOST_CIRCLES // 2 - 1):
        places[index] = (MOST_CIRCLES - 1) / 2 - index
        places[size - 1 - index] = -places[index]
    return places


def _draw_weights(
    ax: Axes,
    weight: np.ndarray,
    left: int,
    sources: dict[int, float],
    targets: dict[int, float],
    is_numbered: bool,
) -> None:
    largest = np.abs(weight).max() or 1
    thickest = np.clip(24 / math.sqrt(len(sources) * len(targets)), 1.2, 4)
    segments, colours, widths = [], [], []
    for target, end in targets.items():
        for source, start in sources.items():
            value = weight[target, source]
            share = abs(value) / largest
            colour = POSITIVE if value > 0 else NEGATIVE if value < 0 else "grey"
            segments.append([(left, start), (left + 1, end)])
            colours.append(to_rgba(colour, 0.25 + 0.65 * share))
            widths.append(0.4 + thickest * share)
            if is_numbered:
                # Lines cross in the middle, so the numbers go nearer the end with more circles.
                along = 0.5 if min(weight.shape) == 1 else 0.7
                if len(sources) > len(targets):
                    along = 1 - along
                box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0}
                height = start + along * (end - start)
                ax.text(left + along, height, short_number(value), c=colour, bbox=box, **_CENTRED)
    ax.add_collection(LineCollection(segments, colors=colours, linewidths=widths, zorder=1))


def _draw_circles(ax: Axes, across: int, column: dict[int, float], diameter: float) -> None:
    """A column of neurons, or of smaller squares for the inputs."""
    is_input = across == 0
    ax.scatter(
        [across] * len(column),
        list(column.values()),
        s=(min(diameter * 0.7, 14) if is_input else diameter) ** 2,
        marker="s" if is_input else "o",
        facecolors="0.85" if is_input else "white",
        edgecolors="0.2",
        zorder=2,
        clip_on=False,
    )


def _draw_names(
    ax: Axes, names: Sequence[object] | None, across: int, column: dict[int, float], shift: float
) -> None:
    """Write each name `shift` points to the right of its circle."""
    if names is None:
        return
    listed = list(names)
    side = "left" if shift > 0 else "right"
    style: dict[str, Any] = {"textcoords": "offset points", "ha": side, "va": "center", **LITERAL}
    for index, height in column.items():
        ax.annotate(str(listed[index]), (across, height), (shift, 0), **style)


def _draw_key(ax: Axes) -> None:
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
