"""The pictures of a training run. They need no window, and stay out of pyplot's list."""

from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from .boundaries import boundaries
from .errors import confusion, mistakes, precision_recall, predicted
from .importance import importance
from .learning import learning

if TYPE_CHECKING:
    from ..training import Result

_FOR_CLASSIFICATION = {
    "confusion": confusion,
    "learning": learning,
    "precision-recall": precision_recall,
    "importance": importance,
    "boundaries": boundaries,
    "mistakes": mistakes,
}
_FOR_REGRESSION = {"predicted": predicted, "learning": learning, "importance": importance}


def draw(result: Result) -> dict[str, Figure]:
    """Each figure, by name. One that would tell nothing about this data is left out."""
    plots = _FOR_REGRESSION if result.training.is_regression else _FOR_CLASSIFICATION
    figures = {name: plot(result) for name, plot in plots.items()}
    return {name: figure for name, figure in figures.items() if figure is not None}
