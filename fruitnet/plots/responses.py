"""What each neuron of a network responds to, over the plane of two features."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from numpy.typing import ArrayLike

from .._util.checks import check_count
from .._util.classes import find_classes
from ..layers.containers import Chain
from ..layers.dense import Dense
from .captions import check_names, counted, short_number
from .classes import has_column_for_each_class
from .dense_layers import DenseLayer, dense_layers
from .plane import Grid, checked_labels, checked_points, grid_around
from .style import LARGEST_FONT, LITERAL, axes, class_colour, class_marker, points_per_unit

MOST_PICTURES = 32  # of one layer's neurons
PER_ROW = 8
_MOST_DOTS = 300  # on one neuron's picture, or they would hide it
_RESOLUTION = 60  # points of the grid along each side of a neuron's picture
_SHADES = LinearSegmentedColormap.from_list("response", ["#FCFCFC", "#8C8C8C"])

# The layout is measured in picture widths, rightwards and downwards from the top left corner.
_GAP = 0.1
_HEADING_HEIGHT = 0.25
_ROW_HEIGHT = 1.25  # a picture and its caption
_LEAST_WIDTH = 2  # which leaves room for a heading

type Corner = tuple[float, float]  # the left and top of a picture


def neurons(
    model: Dense | Chain,
    x: ArrayLike,
    y: ArrayLike | None = None,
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
    layers = dense_layers(model, "neurons", skip_preprocessing=False)
    if layers[0].inputs != 2:
        raise ValueError(
            f"neurons draws the plane of two features, but the model takes {layers[0].inputs}; "
            "for pictures as inputs, give its first layer to templates"
        )
    points = checked_points(x)
    labels = None if y is None else checked_labels(y, len(points))
    chosen = _chosen_layers(layer, len(layers))
    grid = grid_around(points, _RESOLUTION)
    responses = _responses(layers, grid.points())
    counts = [min(layers[number - 1].neurons, MOST_PICTURES) for number in chosen]
    check_names("names", names, sum(counts))
    prefixes = [""] * sum(counts) if names is None else [f"{name}: " for name in names]

    widest_row = min(max(counts), PER_ROW)
    width = max(widest_row * (1 + _GAP) - _GAP, _LEAST_WIDTH)
    height = sum(_HEADING_HEIGHT + _height_of(count) for count in counts)
    inches_per_picture = min(1.9, 10 / width)  # so that the figure is at most 10 inches wide
    ax = axes(ax, (inches_per_picture * width, inches_per_picture * height + 0.4), measured=True)
    picture_size = points_per_unit(ax, width, height)
    font_size = min(LARGEST_FONT, picture_size / 8)

    corners: list[Corner] = []
    top = 0.0
    for number, count in zip(chosen, counts, strict=True):
        response = responses[number - 1]
        title = f"layer {number}"
        if count < response.shape[1]:
            title += f", the first {count} of {response.shape[1]} neurons"
        top += _HEADING_HEIGHT
        ax.text(0, top - 0.05, title, weight="bold", va="bottom", size=font_size, **LITERAL)
        for neuron in range(count):
            row, column = divmod(neuron, PER_ROW)
            corner = (column * (1 + _GAP), top + row * _ROW_HEIGHT)
            prefix = prefixes[len(corners)]
            _draw_response(ax, response[:, neuron], corner, prefix, font_size)
            corners.append(corner)
        top += _height_of(count)
    _draw_dots(ax, _offsets(points, grid), labels, corners, diameter=picture_size / 35)
    ax.set(xlim=(0, width), ylim=(height, 0))
    ax.set_axis_off()
    return ax


def _chosen_layers(layer: int | None, count: int) -> list[int]:
    """The numbers of the layers to show, counted from 1, in a model of `count` layers."""
    if layer is not None:
        check_count("layer", layer)
        if layer > count:
            raise ValueError(f"there is no layer {layer}; the model has {counted(count, 'layer')}")
        return [layer]
    if count == 1:
        return [1]
    return list(range(1, count))  # the hidden ones


def _height_of(pictures: int) -> float:
    return _ROW_HEIGHT * math.ceil(pictures / PER_ROW)


def _responses(layers: list[DenseLayer], grid: np.ndarray) -> list[np.ndarray]:
    """Each layer's outputs, with a row for each point of the grid."""
    responses = []
    values: ArrayLike = grid.astype(np.float32)
    for layer in layers:
        values = layer.dense(values)
        for function in layer.functions:
            values = function(values)
        responses.append(np.asarray(values, float).reshape(len(grid), -1))
    return responses


def _draw_response(
    ax: Axes, response: np.ndarray, corner: Corner, prefix: str, font_size: float
) -> None:
    """Draw one neuron's picture in a frame, and write the range of its outputs under it."""
    left, top = corner
    right = left + 1
    bottom = top + 1
    picture = response.reshape(_RESOLUTION, _RESOLUTION)
    extent = (left, right, bottom, top)
    ax.imshow(picture, _SHADES, extent=extent, origin="lower", interpolation="bilinear")
    frame_across = [left, right, right, left, left]
    frame_down = [top, top, bottom, bottom, top]
    ax.plot(frame_across, frame_down, color="0.4", linewidth=0.6, clip_on=False)
    least = short_number(response.min())
    most = short_number(response.max())
    span = f"always {most}" if least == most else f"{least} to {most}"
    middle = left + 0.5
    ax.text(middle, bottom + 0.04, prefix + span, ha="center", va="top", size=font_size, **LITERAL)


def _offsets(points: np.ndarray, grid: Grid) -> np.ndarray:
    """How far right and down each point lies from the top left corner of a picture."""
    right = (points[:, 0] - grid.across[0]) / np.ptp(grid.across)
    down = (grid.up[-1] - points[:, 1]) / np.ptp(grid.up)
    return np.column_stack([right, down])


def _draw_dots(
    ax: Axes, offsets: np.ndarray, labels: np.ndarray | None, corners: list[Corner], diameter: float
) -> None:
    """Draw the same random sample of the points on every picture."""
    if labels is None:
        numbers = np.zeros(len(offsets), int)
    elif has_column_for_each_class(labels):
        numbers = labels.argmax(axis=1)
    else:
        _, numbers = find_classes(labels.ravel())
    sample = np.random.default_rng(0).permutation(len(offsets))[:_MOST_DOTS]
    offsets = offsets[sample]
    numbers = numbers[sample]
    for number in np.unique(numbers):
        in_class = offsets[numbers == number]
        across, down = np.concatenate([in_class + corner for corner in corners]).T
        colour = "0.15" if labels is None else class_colour(number)
        ax.scatter(
            across, down, diameter**2, color=colour, marker=class_marker(number), linewidths=0
        )
