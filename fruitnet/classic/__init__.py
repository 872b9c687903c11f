"""Classic methods, as scikit-learn estimators."""

from typing import TYPE_CHECKING

from ..lazy import load_on_first_use

if TYPE_CHECKING:
    from .gaussian.classifier import GPClassifier
    from .linear import LinearSVM, LogisticRegression
    from .neighbours.classifier import KNNClassifier
    from .neighbours.selection import CrossValidation, find_best_k
    from .neighbours.vptree import VPTree
    from .network import NeuralClassifier
    from .pca import PCA
    from .rbm import RBM

__all__ = [
    "PCA", "RBM", "CrossValidation", "GPClassifier", "KNNClassifier", "LinearSVM",
    "LogisticRegression", "NeuralClassifier", "VPTree", "find_best_k",
]  # fmt: skip

load_on_first_use(globals())
