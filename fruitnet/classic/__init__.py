"""Classic methods, as scikit-learn estimators."""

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
