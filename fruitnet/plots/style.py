"""What all the plots share: colours, markers, fresh axes and literal text.

The sizes, margins and shades in this package were chosen by eye, unless a comment gives a reason.
"""

from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

# Okabe and Ito's colour-blind safe palette, continued with four of Paul Tol's muted colours.
PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000",
    "#332288", "#882255", "#999933", "#117733",
)  # fmt: skip
# No palette keeps dozens of classes apart for every eye, so shapes vary too.
MARKERS = "os^DvPX<>*p"
# Properties for users' text, in which `$` is a dollar and not the start of a formula.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
LARGEST_FONT = 10  # points, which is matplotlib's usual size; crowded plots use less

_POINTS_PER_INCH = 72
_GOLDEN_RATIO = 0.618034  # steps of this size spread any number of values evenly over [0, 1)
_LARGEST_FONT_SHARE = 0.06  # of a figure's side, so that a tiny figure is not all margin


def class_colour(index: int) -> tuple[float, float, float]:
    """The colour of class number `index` in every plot, however many classes there are.

    >>> class_colour(0)
    (0.0, 0.447..., 0.698...)
    """
    if index < len(PALETTE):
        return to_rgb(PALETTE[index])
    colour_map = matplotlib.colormaps["plasma" if index % 2 == 1 else "viridis"]
    return to_rgb(colour_map((index * _GOLDEN_RATIO) % 1))


def class_marker(index: int) -> str:
    """The shape of the points of class number `index`."""
    return MARKERS[index % len(MARKERS)]


def add_axes(figure: Figure, measured: bool = False) -> Axes:
    """Add axes with fixed margins, which hold a title, numbers at the ticks and the axes' names.

    With `measured`, matplotlib measures the text and makes room for it. Any larger text needs
    that, but the figure then takes nearly twice as long to draw.
    """
    if measured:
        figure.set_layout_engine("constrained")
    elif figure.get_layout_engine() is None:
        font_inches = matplotlib.rcParams["font.size"] / _POINTS_PER_INCH
        width, height = figure.get_size_inches()
        # Each margin is a multiple of the font's size, as a share of the figure's side.
        across = min(font_inches / width, _LARGEST_FONT_SHARE)
        up = min(font_inches / height, _LARGEST_FONT_SHARE)
        figure.subplots_adjust(
            left=7 * across, bottom=4 * up, right=1 - 2.5 * across, top=1 - 3.6 * up
        )
    return figure.add_subplot()


def axes(ax: Axes | None, size: tuple[float, float] | None = None, measured: bool = False) -> Axes:
    """The user's axes, or else those of a new figure of `size` inches."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return add_axes(plt.figure(figsize=size), measured)


def size_in_points(ax: Axes) -> tuple[float, float]:
    """The width and height of the axes, in the points that fonts and markers are measured in."""
    points_per_pixel = _POINTS_PER_INCH / ax.figure.dpi
    return points_per_pixel * ax.bbox.width, points_per_pixel * ax.bbox.height


def points_per_unit(ax: Axes, width: float, height: float) -> float:
    """The length of one unit, when a drawing of `width` by `height` units just fits the axes."""
    room_across, room_up = size_in_points(ax)
    return min(room_across / width, room_up / height)
