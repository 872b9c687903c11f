"""From a table or a folder of photos to a trained model, an honest score and pictures."""

from typing import TYPE_CHECKING

from .._util.lazy import load_on_first_use

if TYPE_CHECKING:
    from .comparison import Trial, compare
    from .predictor import Predictor, evaluate
    from .scores import Scores
    from .training import Result, train

__all__ = ["Predictor", "Result", "Scores", "Trial", "compare", "evaluate", "train"]

load_on_first_use(globals())
