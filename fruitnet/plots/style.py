"""What all the plots share: colours, markers, fresh axes and literal text."""

from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

# Okabe and Ito's colour-blind safe palette, continued with four of Paul Tol's muted colours.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000"),
    *("#332288", "#882255", "#999933", "#117733"),
)
# No palette keeps dozens of classes apart for every eye, so shapes vary too.
MARKERS = "os^DvPX<>*p"
# Properties for users' text, in which `$` is a dollar and not the start of a formula.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def class_colour(index: int) -> tuple[float, float, float]:
    """The colour of class number `index` in every plot, however many classes there are.

    >>> class_colour(0)
    (0.0, 0.447..., 0.698...)
    """
    if index < len(PALETTE):
        return to_rgb(PALETTE[index])
    # Steps of the golden ratio spread any number of colours evenly along a colour map.
    return to_rgb(matplotlib.colormaps["plasma" if index % 2 else "viridis"](index * 0.618034 % 1))


def add_axes(figure: Figure, measured: bool = False) -> Axes:
    """Axes whose margins hold a title, numbers at the ticks and the axes' names.

    Anything larger must be `measured`, which makes the figure take nearly twice as long to draw.
    """
    if measured:
        figure.set_layout_engine("constrained")
    elif figure.get_layout_engine() is None:
        em = matplotlib.rcParams["font.size"] / 72  # in inches
        across, up = (min(em / side, 0.06) for side in figure.get_size_inches())
        figure.subplots_adjust(7 * across, 4 * up, 1 - 2.5 * across, 1 - 3.6 * up)
    return figure.add_subplot()


def axes(ax: Axes | None, size: tuple[float, float] | None = None, measured: bool = False) -> Axes:
    """The user's axes, or those of a new figure."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return add_axes(plt.figure(figsize=size), measured)
