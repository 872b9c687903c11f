"""Telling whether a model beats the baseline by more than luck."""

import numpy as np
from scipy import stats

from .samples import Samples

_STANDARD_ERRORS = 1.645  # a mean gain this large comes by luck once in twenty times
# The test of ranks is a further chance to pass by luck, so it is stricter than the others.
_RANK_TEST_LEVEL = 0.01


def is_clear_gain(gains: np.ndarray) -> bool:
    """Whether the mean is above 0, by a one-sided z-test."""
    if len(gains) < 2:
        return False
    return bool(gains.mean() > _STANDARD_ERRORS * stats.sem(gains))


def beats_baseline(held_out: Samples, outputs: np.ndarray) -> bool:
    """Whether the outputs are clearly better than one fixed answer for all the samples.

    For classes, it is enough to be better in Brier score, in accuracy, or in AUC.
    """
    y = held_out.y
    if held_out.is_regression:
        baseline_errors = (y - y.mean()) ** 2
        model_errors = (y - outputs) ** 2
        return is_clear_gain(baseline_errors - model_errors)

    shares = held_out.class_shares
    baseline_outputs = np.broadcast_to(shares, outputs.shape)
    if is_clear_gain(_brier_scores(baseline_outputs, y) - _brier_scores(outputs, y)):
        return True
    commonest = shares.argmax()
    model_hits = (outputs.argmax(axis=1) == y).astype(float)
    baseline_hits = (y == commonest).astype(float)
    if is_clear_gain(model_hits - baseline_hits):
        return True
    return _ranks_clearly(outputs[:, commonest], y == commonest)


def _brier_scores(probabilities: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each sample's squared distance from its one-hot label.

    Unlike log loss, their mean cannot be swamped by one confident mistake.
    """
    label_probability = probabilities[np.arange(len(y)), y]
    return (probabilities**2).sum(axis=1) - 2 * label_probability + 1


def _ranks_clearly(probabilities: np.ndarray, is_member: np.ndarray) -> bool:
    """Whether a class's AUC is clearly above 0.5. This tells most when some class is rare."""
    if is_member.all() or not is_member.any():
        return False
    test = stats.mannwhitneyu(
        probabilities[is_member], probabilities[~is_member], alternative="greater"
    )
    return bool(test.pvalue < _RANK_TEST_LEVEL)
