"""Calibrating a model, from its outputs for rows that it did not train on.

Class scores get temperature scaling: the probabilities are softmax(sharpness · scores), where the
sharpness is 1 / temperature. Predicted numbers get intervals, from the quantiles of their errors.
"""

import numpy as np
from scipy import optimize, special

# The search for the sharpness. Its bounds and its tolerance are rough choices.
_SHARPNESS_BOUNDS = (0.01, 20.0)
_SHARPNESS_TOLERANCE = 0.005

_INTERVAL_QUANTILES = (0.05, 0.95)  # nine errors in ten lie between these
_ROWS_IN_A_BIN = 150  # so that some seven errors lie beyond each end of an interval
_MOST_BINS = 10  # a rough choice


def fit_sharpness(scores: np.ndarray, y: np.ndarray) -> float:
    """The factor on the class scores at which their softmax has the least cross-entropy.

    The labels are smoothed, as in Platt's method. Without that, the best factor would be infinite
    whenever every row is classified correctly.
    """
    count = len(y)
    smoothing = 2 / (count + 2)  # of two classes, a label then has Platt's (n + 1) / (n + 2)
    scores = scores - scores.max(axis=1, keepdims=True)  # softmax is the same; exp cannot overflow
    label_score = scores[np.arange(count), y].mean()
    smoothed_label_score = (1 - smoothing) * label_score + smoothing * scores.mean()

    def crossentropy(sharpness: float) -> float:
        log_sum_exp = np.log(np.exp(sharpness * scores).sum(axis=1))
        return log_sum_exp.mean() - sharpness * smoothed_label_score

    minimum = optimize.minimize_scalar(
        crossentropy, bounds=_SHARPNESS_BOUNDS, options={"xatol": _SHARPNESS_TOLERANCE}
    )
    return float(minimum.x)


def calibrated_log_loss(scores: np.ndarray, y: np.ndarray) -> float:
    """The log loss after temperature scaling. It does not rise with mere overconfidence."""
    log_probabilities = special.log_softmax(fit_sharpness(scores, y) * scores, axis=1)
    return float(-log_probabilities[np.arange(len(y)), y].mean())


def fit_margins(predicted: np.ndarray, true: np.ndarray) -> np.ndarray:
    """How far a 90% interval must reach, for small predictions and for large ones.

    The predictions are sorted into bins. The result has a column for each bin, and three rows: its
    median prediction, its lower margin (0 or less), and its upper margin (0 or more).
    """
    bin_count = np.clip(len(true) // _ROWS_IN_A_BIN, 1, _MOST_BINS)
    margins = []
    for rows in np.array_split(np.argsort(predicted), bin_count):
        errors = true[rows] - predicted[rows]
        # Of NumPy's methods, this is the one whose quantiles cover the right share of new rows.
        lower, upper = np.quantile(errors, _INTERVAL_QUANTILES, method="weibull")
        margins.append((np.median(predicted[rows]), min(lower, 0), max(upper, 0)))
    return np.transpose(margins)


def intervals(predicted: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """A row (low, high) for each prediction, interpolated between the bins of `fit_margins`."""
    bin_medians, lower_margins, upper_margins = margins
    low = predicted + np.interp(predicted, bin_medians, lower_margins)
    high = predicted + np.interp(predicted, bin_medians, upper_margins)
    return np.column_stack([low, high])
