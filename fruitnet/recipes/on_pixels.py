"""Nearest neighbours among the images themselves, with no network."""

import numpy as np

from .. import plots
from ..classic import PCA, KNNClassifier, VPTree
from ..classic.neighbours.voting import vote
from ..vision import Augment, Blur, PixelDropout, Rotate, Shift, augmented, deskew
from .deformation import deformed_distances
from .experiment import Experiment, with_progress

COMPONENTS = 40
SHORTLIST = 32  # training images for each query; the deformed distance is too slow for all
VOTERS = 3


def mnist_knn_without_nn(run: Experiment) -> float:
    """Shortlist by principal components, then let the three closest after deformation vote."""
    if run.published:
        return _published(run)
    train_images = deskew(run.train.x)[..., 0]
    test_images = deskew(run.test.x)[..., 0]
    pca = PCA(COMPONENTS).fit(train_images)
    search = KNNClassifier(SHORTLIST).fit(pca.transform(train_images), run.train.y)

    def predict(images: np.ndarray) -> np.ndarray:
        shortlist = search.kneighbors(pca.transform(images)).indices
        distances = np.asarray(deformed_distances(images, train_images[shortlist]))
        closest = distances.argsort(axis=1, kind="stable")[:, :VOTERS]
        voters = np.take_along_axis(shortlist, closest, axis=1)
        voter_distances = np.take_along_axis(distances, closest, axis=1)
        winners, _ = vote(voter_distances, run.train.y[voters], "uniform")
        return winners

    return run.evaluate(with_progress("matching", predict, np.asarray(test_images), size=250))


def _published(run: Experiment) -> float:
    """A vote among the images and their distorted copies, by weighted principal components."""
    pca = PCA(35, whiten=True, weighting=11.6).fit(run.train.x)
    distort = Augment(Rotate(-7, 10), Shift(1), Blur(0.5), PixelDropout(0.2))
    print("Making eight distorted copies")
    x, y = augmented(run.train.x, run.train.y, distort, copies=8)
    model = KNNClassifier(3).fit(pca.transform(x), y)
    return run.evaluate(with_progress("predicting", model.predict_proba, pca.transform(run.test.x)))


def mnist_vptree(run: Experiment) -> float:
    """The label of the one nearest image, found in a vantage-point tree."""
    tree = VPTree(run.train.x, run.metric)
    distance_counts: list[int] = []

    def nearest(images: np.ndarray) -> np.ndarray:
        rows = tree.query(images).indices[:, 0]
        distance_counts.extend(tree.distances_computed)
        return rows

    predicted = run.train.y[with_progress("searching", nearest, run.test.x, size=1000)]
    mean_count = np.mean(distance_counts)
    print(f"A query took {mean_count:,.0f} distances, among {len(run.train):,} images")
    first_mistake = np.argmax(predicted != run.test.y)
    _plot_neighbours(run, tree, run.test.x[first_mistake])
    return run.evaluate(predicted)


def _plot_neighbours(run: Experiment, tree: VPTree, query: np.ndarray) -> None:
    found = tree.query(query[None], k=10)
    rows = found.indices[0]
    images = run.train.x[rows]
    names = np.take(run.train.classes, run.train.y[rows])
    distances = found.distances[0]
    run.plot("neighbours", plots.neighbours, query, images, names, distances, size=(10, 1.6))
