"""Choosing k by cross-validation."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator, BaseShuffleSplit, StratifiedKFold

from ..._util.checks import check_choice, check_count
from ...engine.randomness import generator
from ..inputs import MatrixLike, encode_labels, read_samples
from .index import Index, as_points
from .voting import WEIGHTS, vote


class CrossValidation(NamedTuple):
    """The k with the best mean accuracy, and for each k an array of its accuracy in each fold."""

    best_k: int
    accuracies: dict[int, np.ndarray]


def find_best_k(
    x: MatrixLike,
    y: ArrayLike,
    k_choices: Iterable[int] = (1, 3, 5, 8, 10, 12, 15, 20, 50, 100),
    folds: int | BaseCrossValidator | BaseShuffleSplit = 5,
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
    samples = read_samples(x)
    samples = samples.reshape(len(samples), -1)
    _, class_numbers = encode_labels(y, len(samples))
    splitter = _as_splitter(folds, seed)

    def score(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        """The accuracy of each k on one fold."""
        index = Index(as_points(samples[train], copy=False), metric, algorithm)
        correct = np.zeros(len(choices))
        for part, found in index.search_in_chunks(samples[test], max(choices)):
            labels = class_numbers[train[found.rows]]
            for place, k in enumerate(choices):
                winners, _ = vote(found.distances[:, :k], labels[:, :k], weights)
                correct[place] += np.sum(winners == class_numbers[test[part]])
        return correct / len(test)

    scores = [score(train, test) for train, test in splitter.split(samples, class_numbers)]
    table = np.column_stack(scores)  # a row for each k
    best = table.mean(axis=1).round(12).argmax()  # rounding errors must not break a tie
    return CrossValidation(choices[best], dict(zip(choices, table, strict=True)))


def _as_splitter(
    folds: int | BaseCrossValidator | BaseShuffleSplit, seed: int | None
) -> BaseCrossValidator | BaseShuffleSplit:
    if hasattr(folds, "split"):
        return folds
    check_count("folds", folds, least=2)
    if seed is None:
        seed = int(generator.integers(2**32))
    return StratifiedKFold(folds, shuffle=True, random_state=seed)


def _checked_choices(k_choices: Iterable[int]) -> list[int]:
    choices = list(k_choices) if isinstance(k_choices, Iterable) else []
    if not choices:
        raise ValueError(f"k_choices must list the k to try, as in [1, 3, 5]; got {k_choices!r}.")
    for k in choices:
        check_count("Each of k_choices", k)
    return sorted({int(k) for k in choices})
