"""Choosing k by cross-validation."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedKFold

from ..._util.checks import check_choice, check_count
from ...engine.randomness import generator
from ..inputs import encode_labels, read_samples
from .index import Index, as_points
from .voting import WEIGHTS, vote


class CrossValidation(NamedTuple):
    """The k with the best mean accuracy, and for each k an array of its accuracy in each fold."""

    best_k: int
    accuracies: dict[int, np.ndarray]


def find_best_k(
    x: Any,
    y: Any,
    k_choices: Iterable[int] = (1, 3, 5, 8, 10, 12, 15, 20, 50, 100),
    folds: Any = 5,
    *,
    metric: str = "l2",
    weights: str = "uniform",
    algorithm: str = "auto",
    seed: int | None = 0,
) -> CrossValidation:
    """Score each k as `KNNClassifier` would, from one search a fold. A tie goes to the smaller k.

    Args:
        x, y: Samples and their labels.
        k_choices: The numbers of neighbours to try.
        folds: How many shuffled, stratified folds to make; or a scikit-learn splitter.
        metric, weights, algorithm: As for `KNNClassifier`.
        seed: Fixes the folds. With None they are drawn afresh, under `fn.seed`.

    >>> x, y = [[0], [1], [2], [3], [10], [11], [12], [13]], list("aaaabbbb")
    >>> best_k, accuracies = find_best_k(x, y, [1, 3], folds=2)
    >>> best_k, accuracies[1].tolist()
    (1, [1.0, 1.0])
    """
    choices = _checked_choices(k_choices)
    check_choice("weights", weights, WEIGHTS)
    x = read_samples(x)
    x = x.reshape(len(x), -1)
    _, codes = encode_labels(y, len(x))
    if not hasattr(folds, "split"):
        check_count("folds", folds, least=2)
        seed = int(generator.integers(2**32)) if seed is None else seed
        folds = StratifiedKFold(folds, shuffle=True, random_state=seed)

    def score(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        index = Index(as_points(x[train], copy=False), metric, algorithm)
        correct = np.zeros(len(choices))
        for part, found in index.chunks(x[test], choices[-1]):
            labels = codes[train[found.rows]]
            for place, k in enumerate(choices):
                winners, _ = vote(found.distances[:, :k], labels[:, :k], weights)
                correct[place] += np.sum(winners == codes[test[part]])
        return correct / len(test)

    table = np.column_stack([score(train, test) for train, test in folds.split(x, codes)])
    best = table.mean(axis=1).round(12).argmax()  # rounding errors must not break a tie
    return CrossValidation(choices[best], dict(zip(choices, table, strict=True)))


def _checked_choices(k_choices: Iterable[int]) -> list[int]:
    choices = list(k_choices) if isinstance(k_choices, Iterable) else []
    if not choices:
        raise ValueError(f"k_choices must list the k to try, as in [1, 3, 5]; got {k_choices!r}.")
    for k in choices:
        check_count("Each of k_choices", k)
    return sorted({int(k) for k in choices})
