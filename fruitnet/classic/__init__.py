"""Classic methods, as scikit-learn estimators.

Each method has a folder. The files beside them hold what the methods share:

- `base.py`: the classes that all estimators build on.
- `inputs.py`, `sample_weights.py`: checking a user's samples, labels and weights.
- `training_set.py`: the weighted rows that the linear and network classifiers learn from.
- `scaling.py`: standardising the features.
- `fitting.py`, `streams.py`, `sparse_batches.py`: training on batches.
- `saving.py`, `adapters.py`: the saved form of an estimator, and of scikit-learn's parts.
- `threads.py`: limiting the threads of NumPy's and SciPy's matrix routines.
"""

from typing import TYPE_CHECKING

from .._util.lazy import load_on_first_use

if TYPE_CHECKING:
    from .gaussian.classifier import GPClassifier
    from .linear.classifiers import LinearSVM, LogisticRegression
    from .neighbours.classifier import KNNClassifier
    from .neighbours.selection import CrossValidation, find_best_k
    from .neighbours.vptree import VPTree
    from .network.classifier import NeuralClassifier
    from .pca.transformer import PCA
    from .rbm.machine import RBM
    from .table.estimators import TableClassifier, TableRegressor

__all__ = [
    "PCA", "RBM", "CrossValidation", "GPClassifier", "KNNClassifier", "LinearSVM",
    "LogisticRegression", "NeuralClassifier", "TableClassifier", "TableRegressor", "VPTree",
    "find_best_k",
]  # fmt: skip

load_on_first_use(globals())
