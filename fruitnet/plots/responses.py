"""What each neuron of a network responds to, over the plane of two features."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from .._util.checks import check_count
from .boundaries import checked_points, limits
from .stages import Stage, check_names, counted, short_number, stages_of
from .style import LITERAL, MARKERS, axes, class_colour

MOST_PICTURES = 32  # of one layer's neurons
PER_ROW = 8
_MOST_DOTS = 300  # on one neuron's picture, or they would hide it
_RESOLUTION = 60  # places along each side of a neuron's picture
_SHADES = LinearSegmentedColormap.from_list("response", ["#FCFCFC", "#8C8C8C"])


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
    stages = stages_of(model, "neurons")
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
    check_names("names", names, sum(counts))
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


def _chosen_layers(layer: int | None, count: int) -> list[int]:
    if layer is None:
        return list(range(1, count)) or [1]
    check_count("layer", layer, least=1)
    if layer > count:
        raise ValueError(f"there is no layer {layer}; the model has {counted(count, 'layer')}")
    return [layer]


def _responses(stages: list[Stage], grid: np.ndarray) -> list[np.ndarray]:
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
    least, most = short_number(response.min()), short_number(response.max())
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
