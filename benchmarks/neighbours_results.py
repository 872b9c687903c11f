"""Reproduces the published nearest-neighbour results, and measures where the VP tree prunes.

python benchmarks/neighbours_results.py [l2] [l1] [linf] [best-k] [pruning]
"""

import sys
from functools import partial

import numpy as np

import fruitnet as fn


def one_neighbour(metric: str) -> None:
    train, test = fn.datasets.mnist("train"), fn.datasets.mnist("test")
    tree = fn.classic.VPTree(train.x, metric)
    by_tree = tree.query(test.x)
    model = fn.classic.KNNClassifier(1, metric, algorithm="brute").fit(train.x, train.y)
    assert np.array_equal(model.kneighbors(test.x), by_tree)
    accuracy = np.mean(train.y[by_tree.indices[:, 0]] == test.y)
    print(f"{metric}: {accuracy:.2%} by tree and by brute force")
    print(f"  tree: {tree.distances_computed.mean():,.0f} distances a query")

    members = [train.y == digit for digit in range(10)]
    nearest = [model.fit(train.x[m], train.y[m]).kneighbors(test.x).distances for m in members]
    tied = np.hstack(nearest) == by_tree.distances  # the classes that have a nearest point
    right = tied[np.arange(len(tied)), test.y]
    alone = right & (tied.sum(axis=1) == 1)
    print(f"  other tie rules could give {alone.mean():.2%} to {right.mean():.2%}")


def best_k() -> None:
    train, test = fn.datasets.mnist("train")[:10_000], fn.datasets.mnist("test")[:1000]
    result = fn.classic.find_best_k(train.x, train.y)
    for k, scores in result.accuracies.items():
        print(f"k={k}: {scores.mean():.2%} ± {scores.std():.2%}")
    for k in result.best_k, 10:
        model = fn.classic.KNNClassifier(k).fit(train.x, train.y)
        print(f"k={k} on the test digits: {model.score(test.x, test.y):.1%}")


def pruning() -> None:
    print("Distances a query, k=1, among 60,000 Gaussian points")
    for features in 2, 3, 8, 16, 32:
        x = np.random.default_rng(0).normal(size=(60_200, features))
        counts = []
        for metric in "l2", "l1", "linf":
            tree = fn.classic.VPTree(x[200:], metric)
            tree.query(x[:200])
            counts.append(f"{metric} {tree.distances_computed.mean():,.0f}")
        print(f"{features} features:", ", ".join(counts))


PARTS = {metric: partial(one_neighbour, metric) for metric in ("l2", "l1", "linf")}
PARTS |= {"best-k": best_k, "pruning": pruning}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
