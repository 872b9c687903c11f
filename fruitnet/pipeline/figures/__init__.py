"""The pictures of a training run. They need no window, and stay out of pyplot's list."""

from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from .boundaries import boundaries
from .errors import confusion, mistakes, precision_recall, predicted
from .importance import importance
from .learning import learning

if TYPE_CHECKING:
    from ..training import Result

_OF_CLASSES = confusion, learning, precision_recall, importance, boundaries, mistakes
_OF_NUMBERS = predicted, learning, importance


def draw(result: Result) -> dict[str, Figure]:
    """Each figure, by name. One that would tell nothing about this data is left out."""
    plots = _OF_NUMBERS if result.training.is_regression else _OF_CLASSES
    figures = {plot.__name__.replace("_", "-"): plot(result) for plot in plots}
    return {name: figure for name, figure in figures.items() if figure is not None}
