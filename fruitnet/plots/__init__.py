"""Pictures of models and results. Every plot takes `ax=` and returns the axes it drew on."""

from typing import TYPE_CHECKING

from .._util.lazy import load_on_first_use

if TYPE_CHECKING:
    from .boundaries import decision_boundaries
    from .curves import cross_validation, history
    from .errors import confusion_matrix, mistakes
    from .networks import network
    from .pictures import images, neighbours, templates
    from .responses import neurons
    from .style import class_colour

__all__ = [
    "class_colour",
    "confusion_matrix",
    "cross_validation",
    "decision_boundaries",
    "history",
    "images",
    "mistakes",
    "neighbours",
    "network",
    "neurons",
    "templates",
]

load_on_first_use(globals())
