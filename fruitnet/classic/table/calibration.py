"""How far to trust the networks, going by their outputs for rows that they did not learn from."""

import numpy as np
from scipy import optimize, special

_SHARPNESS = (0.01, 20.0)  # the least and the greatest factor on the scores
_OUTSIDE = (0.05, 0.95)  # the quantiles between which nine errors in ten lie
_ROWS_IN_A_BIN = 150  # so that some seven errors lie beyond each end of an interval
_MOST_BINS = 10


def sharpness_of(scores: np.ndarray, y: np.ndarray) -> float:
    """The factor on class scores, 1 / temperature, whose softmax fits the labels best.

    As in Platt's method, each label counts as not quite certain, so that the factor is finite.
    """
    count = len(y)
    doubt = 2 / (count + 2)
    wanted = (1 - doubt) * scores[np.arange(count), y].mean() + doubt * scores.mean()
    below_top = scores - scores.max(axis=1, keepdims=True)
    gap = scores.max(axis=1).mean() - wanted

    def loss(factor: float) -> float:
        return np.log(np.exp(factor * below_top).sum(axis=1)).mean() + factor * gap

    found = optimize.minimize_scalar(loss, bounds=_SHARPNESS, options={"xatol": 0.005})
    return float(found.x)


def calibrated_log_loss(scores: np.ndarray, y: np.ndarray) -> float:
    """The log loss at the best temperature. Mere overconfidence is no reason to stop training."""
    log_probabilities = special.log_softmax(sharpness_of(scores, y) * scores, axis=1)
    return float(-log_probabilities[np.arange(len(y)), y].mean())


def margins_of(predicted: np.ndarray, true: np.ndarray) -> np.ndarray:
    """Three rows: some predictions, and how far below and above each a 90% interval reaches."""
    bins = np.clip(len(true) // _ROWS_IN_A_BIN, 1, _MOST_BINS)
    margins = []
    for rows in np.array_split(np.argsort(predicted), bins):
        errors = true[rows] - predicted[rows]
        low, high = np.quantile(errors, _OUTSIDE, method="weibull")  # right for a new row
        margins.append((np.median(predicted[rows]), min(low, 0), max(high, 0)))
    return np.transpose(margins)


def intervals(predicted: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """A low and a high end for each prediction."""
    places, below, above = margins
    ends = [predicted + np.interp(predicted, places, margin) for margin in (below, above)]
    return np.column_stack(ends)
