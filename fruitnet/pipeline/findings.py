"""What a reader of the scores should know about this data, in sentences."""

import numpy as np

from ..classic.table.outliers import clip_outliers
from ..tables.cells import listed
from .leakage import leaking_columns
from .samples import Samples
from .significance import beats_baseline

_IMBALANCED = 0.8  # the commonest class's share; above it, accuracy mostly measures that class
_MOST_LEAKS_NAMED = 3  # to keep the report short


def is_imbalanced(samples: Samples) -> bool:
    """Whether one class has most of the samples."""
    if samples.is_regression:
        return False
    return bool(samples.class_shares.max() >= _IMBALANCED)


def findings_on_data(samples: Samples) -> list[str]:
    """All that can be said before any model is trained."""
    return [
        *samples.metadata.findings,
        *_on_copies(samples),
        *_on_outlying_labels(samples),
        *_on_leaks(samples),
        *_on_imbalance(samples),
    ]


def findings_on_model(held_out: Samples, outputs: np.ndarray) -> list[str]:
    """A sentence, unless the model's answers are clearly better than the baseline's."""
    if beats_baseline(held_out, outputs):
        return []
    return [
        f"On these {len(held_out):,} held-out {held_out.noun}, the model is not clearly better "
        "than the baseline. The features may say little about the label, the held-out "
        "ones may be unlike the rest, or more data is needed."
    ]


def _on_copies(samples: Samples) -> list[str]:
    count = samples.metadata.copy_count
    if count == 0:
        return []
    repeat = "repeats" if count == 1 else "repeat"
    return [
        f"{count:,} of the {len(samples):,} {samples.noun} {repeat} another. Copies were kept "
        "on one side of each split, so that they cannot flatter the scores."
    ]


def _on_outlying_labels(samples: Samples) -> list[str]:
    if not samples.is_regression:
        return []
    is_outlier = clip_outliers(samples.y) != samples.y
    if not is_outlier.any():
        return []
    rows = samples.table.index[is_outlier]
    return [
        f"These rows have labels far beyond all the others: {listed(rows)}. Check them. Unless "
        "the features can predict them, mlp takes them for mistakes and clips them."
    ]


def _on_leaks(samples: Samples) -> list[str]:
    return [
        f"Column {name!r} gives the answer away: it predicts the label almost perfectly by itself. "
        "If it will not be known when you predict, leave it out with --ignore."
        for name in leaking_columns(samples)[:_MOST_LEAKS_NAMED]
    ]


def _on_imbalance(samples: Samples) -> list[str]:
    if not is_imbalanced(samples):
        return []
    shares = samples.class_shares
    commonest = str(samples.classes[int(shares.argmax())])
    return [
        f"The classes are imbalanced: {shares.max():.1%} of the {samples.noun} "
        f"are {commonest!r}. Go by balanced accuracy, AUC and log loss, and not by accuracy."
    ]
