"""Pictures of models and results. Every plot takes `ax=` and returns the axes it drew on."""

from .boundaries import decision_boundaries
from .curves import cross_validation, history
from .pictures import neighbours
from .style import class_colour

__all__ = ["class_colour", "cross_validation", "decision_boundaries", "history", "neighbours"]
