"""From a table or a folder of photos to a trained model, an honest score and pictures.

`train` in `training.py` shows the whole way. Its steps are in these files:

    reading.py    The user's data becomes `Samples`
    kinds.py      A kind of model is chosen, or checked
    splits.py     Some samples are held out
    fitting.py    An encoder and an estimator are fitted on the rest, and make a `Predictor`
    scores.py     The predictor is scored on the held-out samples
    findings.py   Sentences tell what to beware of in the data
"""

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
