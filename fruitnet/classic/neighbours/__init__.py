"""Exact nearest neighbours.

`classifier`, `vptree` and `selection` are the public faces. They search through an `index`, whose
`plan` picks the `tree`, the `screen` or the `gpu`. All three rank by `distances`, in a `heap`.
"""

from .classifier import KNNClassifier
from .selection import CrossValidation, find_best_k
from .vptree import VPTree

__all__ = ["CrossValidation", "KNNClassifier", "VPTree", "find_best_k"]
