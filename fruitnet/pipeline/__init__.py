"""From a table or a folder of photos to a trained model, an honest score and pictures."""

from typing import TYPE_CHECKING

from .._util.lazy import load_on_first_use

if TYPE_CHECKING:
    from .comparison import Trial, compare
    from .evaluation import evaluate
    from .predictor import Predictor, RegressionPredictor
    from .scores import RegressionScores, Scores
    from .training import Result, train

__all__ = [
    "Predictor", "RegressionPredictor", "RegressionScores", "Result", "Scores", "Trial", "compare",
    "evaluate", "train",
]  # fmt: skip

load_on_first_use(globals())
