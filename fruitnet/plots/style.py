"""What all the plots share: colours, markers, fresh axes and literal text."""

from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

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


def axes(ax: Axes | None, size: tuple[float, float] | None = None) -> Axes:
    """The user's axes, or those of a new figure."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=size, layout="constrained")[1]
