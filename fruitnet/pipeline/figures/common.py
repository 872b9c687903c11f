"""What the figures share."""

from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...plots.style import add_axes

MOST_POINTS = 2000  # in a scatter plot; more would only hide one another

# A long name is cut to this many characters of its start and of its end, around an ellipsis.
_NAME_START = 19
_NAME_END = 10


def new_figure(
    size: tuple[float, float] = (6.4, 4.8), measured: bool = False
) -> tuple[Figure, Axes]:
    """A figure of this size in inches, and its axes. `measured` fits the margins to the text."""
    figure = Figure(size)
    return figure, add_axes(figure, measured)


def short_names(things: Iterable[object]) -> list[str]:
    """Names without the middles of long ones, unless two would then be alike."""
    names = [str(thing) for thing in things]
    shortened = [_shorten(name) for name in names]
    are_distinct = len(set(shortened)) == len(shortened)
    return shortened if are_distinct else names


def _shorten(name: str) -> str:
    short = f"{name[:_NAME_START]}…{name[-_NAME_END:]}"
    return short if len(short) < len(name) else name
