"""Nearest neighbours among the images themselves, with no network."""

import numpy as np

from .. import plots
from ..classic import PCA, KNNClassifier, VPTree
from ..classic.neighbours.voting import vote
from ..vision import Augment, Blur, PixelDropout, Rotate, Shift, augmented, deskew
from .deformation import deformed_distances
from .experiment import Experiment, in_batches

SHORTLIST = 32


def mnist_knn_without_nn(run: Experiment) -> float:
    """Shortlist by principal components, then let the three closest after deformation vote."""
    if run.published:
        return _published(run)
    known, new = deskew(run.train.x)[..., 0], deskew(run.test.x)[..., 0]
    pca = PCA(40).fit(known)
    search = KNNClassifier(SHORTLIST).fit(pca.transform(known), run.train.y)

    def predict(images: np.ndarray) -> np.ndarray:
        rows = search.kneighbors(pca.transform(images)).indices
        distances = np.asarray(deformed_distances(images, known[rows]))
        closest = np.arange(len(rows))[:, None], distances.argsort(axis=1, kind="stable")[:, :3]
        return vote(distances[closest], run.train.y[rows[closest]], "uniform")[0]

    return run.judge(in_batches("matching", predict, new, size=250))


def _published(run: Experiment) -> float:
    pca = PCA(35, whiten=True, weighting=11.6).fit(run.train.x)
    distort = Augment(Rotate(-7, 10), Shift(1), Blur(0.5), PixelDropout(0.2))
    print("Making eight distorted copies")
    x, y = augmented(run.train.x, run.train.y, distort, copies=8)
    model = KNNClassifier(3).fit(pca.transform(x), y)
    return run.judge(in_batches("predicting", model.predict_proba, pca.transform(run.test.x)))


def mnist_vptree(run: Experiment) -> float:
    """The label of the one nearest image, found in a vantage-point tree."""
    tree = VPTree(run.train.x, run.metric)
    counts: list[int] = []

    def nearest(images: np.ndarray) -> np.ndarray:
        rows = tree.query(images).indices[:, 0]
        counts.extend(tree.distances_computed)
        return rows

    predicted = run.train.y[in_batches("searching", nearest, run.test.x, size=1000)]
    print(f"A query took {np.mean(counts):,.0f} distances, among {len(run.train):,} images")
    query = run.test.x[np.argmax(predicted != run.test.y)]  # the first mistake
    distances, rows = (found[0] for found in tree.query(query[None], k=10))
    names = np.take(run.train.classes, run.train.y[rows])
    run.plot(
        "neighbours", plots.neighbours, query, run.train.x[rows], names, distances, size=(10, 1.6)
    )
    return run.judge(predicted)
