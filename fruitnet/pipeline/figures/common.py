"""What the figures share."""

from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...plots.style import add_axes

_LONGEST_NAME = 30  # characters


def new_figure(
    size: tuple[float, float] = (6.4, 4.8), measured: bool = False
) -> tuple[Figure, Axes]:
    figure = Figure(size)
    return figure, add_axes(figure, measured)


def short_names(things: Iterable[object]) -> list[str]:
    """Names without the middles of long ones, unless two would then be alike."""
    names = list(map(str, things))
    short = [name if len(name) <= _LONGEST_NAME else f"{name[:19]}…{name[-10:]}" for name in names]
    return short if len(set(short)) == len(short) else names
