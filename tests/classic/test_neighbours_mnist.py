"""The published nearest-neighbour results on MNIST."""

from pathlib import Path

import numpy as np
import pytest

import fruitnet as fn

DATA = Path(__file__).parents[3] / "shared" / "data"


@pytest.mark.skipif(not (DATA / "mnist").is_dir(), reason="needs MNIST in ../shared/data")
@pytest.mark.parametrize(
    ("metric", "published", "ties"), [("l2", 0.9691, 0), ("l1", 0.9631, 0), ("linf", 0.7962, 0.04)]
)
def test_one_neighbour_on_all_of_mnist(metric, published, ties, monkeypatch):
    monkeypatch.setenv("FRUITNET_DATA", str(DATA))
    train, test = fn.datasets.mnist("train"), fn.datasets.mnist("test")
    found = fn.classic.KNNClassifier(1, metric).fit(train.x, train.y).kneighbors(test.x)
    assert abs(np.mean(train.y[found.indices[:, 0]] == test.y) - published) <= ties
    by_tree = fn.classic.VPTree(train.x, metric).query(test.x[:100])
    np.testing.assert_array_equal(by_tree, [found.distances[:100], found.indices[:100]])


def test_the_chosen_k_beats_ten_on_the_sample():
    train, test = (fn.datasets.mnist(split, sample=True) for split in ("train", "test"))
    best_k, _ = fn.classic.find_best_k(train.x, train.y)
    chosen, ten = (
        fn.classic.KNNClassifier(k).fit(train.x, train.y).score(test.x, test.y)
        for k in (best_k, 10)
    )
    assert best_k <= 5 and chosen > ten > 0.9
