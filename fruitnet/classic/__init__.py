"""Classic methods, as scikit-learn estimators."""

from .gaussian import GPClassifier
from .linear import LinearSVM, LogisticRegression
from .neighbours import CrossValidation, KNNClassifier, VPTree, find_best_k
from .network import NeuralClassifier
from .pca import PCA
from .rbm import RBM

__all__ = [
    "PCA", "RBM", "CrossValidation", "GPClassifier", "KNNClassifier", "LinearSVM",
    "LogisticRegression", "NeuralClassifier", "VPTree", "find_best_k",
]  # fmt: skip
