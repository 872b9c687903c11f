"""The vantage-point tree, as a search structure in its own right."""

import numpy as np
from sklearn.utils import Tags, TargetTags

from ..inputs import MatrixLike, learn_features, match_features
from .index import Index, Neighbours, as_points


class VPTree:
    """Finds exact nearest neighbours while skipping whole shells of points.

    It skips most points in a few dimensions, and almost none among raw pixels.

    Args:
        points: A table or a stack of images, samples first. It is copied.
        metric: "l2", "l1", "linf" or "cosine".

    Attributes:
        distances_computed: How many distances each query of the latest `query` call took.

    >>> tree = VPTree(np.arange(1000)[:, None], "l1")
    >>> distances, rows = tree.query([[41.75]], k=2)
    >>> distances.tolist(), rows.tolist()
    ([[0.25, 0.75]], [[42, 41]])
    >>> bool(tree.distances_computed[0] < 100)
    True
    """

    def __init__(self, points: MatrixLike, metric: str = "l2") -> None:
        self._index = Index(as_points(learn_features(self, points)), metric, "vptree")
        self.distances_computed = np.zeros(0, np.int64)

    def query(self, x: MatrixLike, k: int = 1) -> Neighbours:
        """Distances and rows of each sample's k nearest points. Ties go to the earlier row."""
        found = self._index.search(match_features(self, x), k)
        self.distances_computed = found.counts
        return Neighbours(found.distances, found.rows)

    def __sklearn_tags__(self) -> Tags:
        """scikit-learn asks for these when it checks the samples."""
        return Tags(estimator_type=None, target_tags=TargetTags(required=False))
