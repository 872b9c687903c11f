"""Inside a network of `Dense` layers: its neurons and weights, and what each neuron responds to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.lines import Line2D

from .._util.checks import check_count
from ..layers.base import Layer
from ..layers.containers import Chain
from ..layers.dense import Dense
from ..layers.dropping import Dropout
from ..layers.printing import name_of
from .boundaries import checked_points, limits
from .style import LITERAL, MARKERS, axes, class_colour

POSITIVE = "#B2182B"  # red and blue, as in `templates`
NEGATIVE = "#2166AC"
MOST_CIRCLES = 16  # in a column; a wider layer shows only its first and last neurons
MOST_NUMBERED = 6  # weights in a layer, beyond which their numbers would collide
MOST_PICTURES = 32  # of one layer's neurons
PER_ROW = 8
_MOST_DOTS = 300  # on one neuron's picture, or they would hide it
_RESOLUTION = 60  # places along each side of a neuron's picture
_SHADES = LinearSegmentedColormap.from_list("response", ["#FCFCFC", "#8C8C8C"])
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center", **LITERAL}


@dataclass
class _Stage:
    """A `Dense` layer, and the plain functions that come after it."""

    dense: Dense
    functions: list[Any]

    @property
    def weight(self) -> np.ndarray:
        return np.asarray(self.dense.weight, float)

    @property
    def caption(self) -> str:
        names = [name_of(function) for function in [self.dense.act, *self.functions]]
        shown = [name for name in names if name != "identity"]
        return _counted(len(self.weight), "neuron") + "\n" + ", ".join(shown)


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
    stages = _stages(model, "network")
    sizes = [stages[0].weight.shape[1]] + [len(stage.weight) for stage in stages]
    _check_names("inputs", inputs, sizes[0])
    _check_names("outputs", outputs, sizes[-1])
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
                ax.text(left + 1, height, f"bias\n{_number(bias)}", size=diameter / 4.2, **_CENTRED)
    _draw_names(ax, inputs, 0, columns[0], -(diameter / 2 + 3))
    _draw_names(ax, outputs, len(stages), columns[-1], diameter / 2 + 5)
    captions = [_counted(sizes[0], "input")] + [stage.caption for stage in stages]
    for across, column in enumerate(columns):
        _draw_circles(ax, across, column, diameter)
        if len(column) < sizes[across]:
            ax.text(across, 0, "⋮", size=14, **_CENTRED)
        ax.text(across, -rows / 2 - 0.1, captions[across], ha="center", va="top", **LITERAL)
    _draw_key(ax)
    return ax


def neurons(
    model: Any,
    x: Any,
    y: Any = None,
    *,
    layer: int | None = None,
    names: Sequence[object] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Shade the plane by each hidden neuron's output: the darker, the larger.

    Each picture has its own scale, whose ends are written under it. At most 32 neurons of a layer
    are shown. A model with a single `Dense` layer has none hidden, so that layer is shown.

    model: a `Dense` layer or a `Chain` of them, with two inputs.
    x: (N, 2) features, which are drawn on top. The first runs across and the second up.
    y: labels or one-hot rows, to colour the points.
    layer: show only this `Dense` layer. The first is layer 1, and it may be the last.
    names: a name for each neuron that is shown.

    >>> model = fn.Chain(fn.Dense(2, 3, fn.relu), fn.Dense(3, 2))
    >>> len(neurons(model, fn.datasets.toy("rings").x).images)
    3
    """
    stages = _stages(model, "neurons")
    if (width := stages[0].weight.shape[1]) != 2:
        raise ValueError(
            f"neurons draws the plane of two features, but the model takes {width}; "
            "for pictures as inputs, give its first layer to templates"
        )
    points, labels = checked_points(x, np.zeros(np.shape(x)[:1]) if y is None else y)
    chosen = _chosen_layers(layer, len(stages))
    across = np.linspace(*limits(points[:, 0]), _RESOLUTION)
    up = np.linspace(*limits(points[:, 1]), _RESOLUTION)
    responses = _responses(stages, np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2))

    counts = [min(len(stages[number - 1].weight), MOST_PICTURES) for number in chosen]
    _check_names("names", names, sum(counts))
    prefixes = [""] * sum(counts) if names is None else [f"{name}: " for name in names]
    gap, heading, row_height = 0.1, 0.25, 1.25  # in picture widths
    right = max(min(max(counts), PER_ROW) * (1 + gap) - gap, 2)
    bottom = sum(heading + row_height * math.ceil(count / PER_ROW) for count in counts)
    scale = min(1.9, 10 / right)
    ax = axes(ax, (scale * right, scale * bottom + 0.4), measured=True)
    points_per_picture = 72 * min(ax.bbox.width / right, ax.bbox.height / bottom) / ax.figure.dpi
    font = {"size": min(10, points_per_picture / 8), **LITERAL}
    corners: list[tuple[float, float]] = []
    top = 0.0
    for number, count in zip(chosen, counts, strict=True):
        response = responses[number - 1]
        title = f"layer {number}"
        if count < response.shape[1]:
            title += f", the first {count} of {response.shape[1]} neurons"
        top += heading
        ax.text(0, top - 0.05, title, weight="bold", va="bottom", **font)
        for index in range(count):
            corner = (index % PER_ROW * (1 + gap), top + index // PER_ROW * row_height)
            _draw_response(ax, response[:, index], corner, prefixes[len(corners)], font)
            corners.append(corner)
        top += row_height * math.ceil(count / PER_ROW)
    shares = (points - [across[0], up[-1]]) / [np.ptp(across), -np.ptp(up)]
    _draw_dots(ax, shares, None if y is None else labels, corners, points_per_picture / 35)
    ax.set(xlim=(0, right), ylim=(bottom, 0))
    ax.set_axis_off()
    return ax


def _stages(model: Any, plot: str) -> list[_Stage]:
    """The model's `Dense` layers, or an error that says why it cannot be drawn."""
    wanted = f"{plot} draws a Dense layer or a Chain of them"
    if not isinstance(model, Dense | Chain):
        raise TypeError(f"{wanted}, not a {type(model).__name__}")
    stages: list[_Stage] = []
    for part in _parts(model):
        if isinstance(part, Dense):
            stages.append(_Stage(part, []))
        elif isinstance(part, Dropout):
            continue
        elif isinstance(part, Layer):
            raise TypeError(
                f"{wanted}, but this one has a {type(part).__name__}; "
                "draw a slice that leaves it out, such as model[-1:]"
            )
        elif stages:
            stages[-1].functions.append(part)
        elif plot == "neurons":
            raise TypeError(
                f"{wanted}, but this one starts with {name_of(part)}; "
                "apply that to x yourself, and pass model[1:]"
            )
    if not stages:
        raise TypeError(f"{wanted}, but this Chain has no Dense layer")
    for number, stage in enumerate(stages, 1):
        if not np.isfinite(stage.weight).all():
            raise ValueError(
                f"layer {number} has weights that are not finite; train again, with a smaller rate"
            )
        takes = stage.weight.shape[1]
        if number > 1 and takes != (given := len(stages[number - 2].weight)):
            raise ValueError(
                f"layer {number} takes {takes} inputs, but the layer before it has {given} neurons"
            )
    return stages


def _parts(model: Any) -> list[Any]:
    """The layers and functions of a chain, with any chains inside it opened."""
    if not isinstance(model, Chain):
        return [model]
    return [part for layer in model for part in _parts(layer)]


def _check_names(what: str, names: Sequence[object] | None, count: int) -> None:
    if names is not None and (isinstance(names, str) or len(names) != count):
        raise ValueError(f"{what} should be a list of {_counted(count, 'name')}, not {names!r}")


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
                ax.text(left + along, height, _number(value), c=colour, bbox=box, **_CENTRED)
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


def _chosen_layers(layer: int | None, count: int) -> list[int]:
    if layer is None:
        return list(range(1, count)) or [1]
    check_count("layer", layer, least=1)
    if layer > count:
        raise ValueError(f"there is no layer {layer}; the model has {_counted(count, 'layer')}")
    return [layer]


def _responses(stages: list[_Stage], grid: np.ndarray) -> list[np.ndarray]:
    """Each layer's outputs, with a row for each place on the grid."""
    responses = []
    values: Any = grid.astype(np.float32)
    for stage in stages:
        for function in [stage.dense, *stage.functions]:
            values = function(values)
        responses.append(np.asarray(values, float).reshape(len(grid), -1))
    return responses


def _draw_response(
    ax: Axes, response: np.ndarray, corner: tuple[float, float], prefix: str, font: dict[str, Any]
) -> None:
    left, top = corner
    picture = response.reshape(_RESOLUTION, _RESOLUTION)
    extent = (left, left + 1, top + 1, top)
    ax.imshow(picture, _SHADES, extent=extent, origin="lower", interpolation="bilinear")
    frame = np.add([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)], corner)
    ax.plot(frame[:, 0], frame[:, 1], color="0.4", linewidth=0.6, clip_on=False)
    least, most = _number(response.min()), _number(response.max())
    caption = f"always {most}" if least == most else f"{least} to {most}"
    ax.text(left + 0.5, top + 1.04, prefix + caption, ha="center", va="top", **font)


def _draw_dots(
    ax: Axes,
    shares: np.ndarray,
    labels: np.ndarray | None,
    corners: list[tuple[float, float]],
    diameter: float,
) -> None:
    """Draw the points on every picture. `shares` are their distances from its top left corner."""
    classes = np.zeros(len(shares), int)
    if labels is not None and labels.size > len(labels):
        classes = labels.argmax(axis=1)
    elif labels is not None:
        classes = np.unique(labels.ravel(), return_inverse=True)[1]
    kept = np.random.default_rng(0).permutation(len(shares))[:_MOST_DOTS]
    for number in np.unique(classes[kept]):
        own = shares[kept][classes[kept] == number]
        dots = np.concatenate([own + corner for corner in corners])
        colour = "0.15" if labels is None else class_colour(number)
        marker = MARKERS[number % len(MARKERS)]
        ax.scatter(dots[:, 0], dots[:, 1], diameter**2, color=colour, marker=marker, linewidths=0)


def _number(value: float) -> str:
    """At most two decimal places and three digits, with a proper minus sign."""
    rounded = round(float(value), 2) + 0.0  # the sum turns −0 into 0
    text = f"{rounded:.0f}" if abs(rounded) >= 100 else f"{rounded:.3g}"
    return text.replace("-", "−")


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
