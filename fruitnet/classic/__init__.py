"""Classic methods, as scikit-learn estimators."""

from .neighbours import CrossValidation, KNNClassifier, VPTree, find_best_k

__all__ = ["CrossValidation", "KNNClassifier", "VPTree", "find_best_k"]
