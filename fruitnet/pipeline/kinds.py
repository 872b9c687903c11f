"""The kinds of model on offer, and which of them suit some samples."""

import math

from .._util.checks import check_choice
from .references import REFERENCES
from .samples import Samples

KINDS = ("mlp", "pretrained", "cnn", "logreg", "svm", "knn", "gp")
_ONLY_FOR_PHOTOS = {"cnn": "a cnn", "pretrained": "a pretrained network"}

# Limits on `_workload`. They are rough choices, which keep the time and the memory bearable.
MOST_FOR_GP = 10_000
_MOST_COMPARED = {"gp": 3000, "knn": 200_000, "forest": 200_000, "boosting": 2_000_000}
_MOST_BOOSTED_CLASSES = 100  # each class has a hundred trees of its own


def default_kind(samples: Samples) -> str:
    """The kind of model that `train` fits unless it is given one."""
    if samples.metadata.encoder is not None:
        return "pretrained"
    return "cnn" if samples.are_photos else "mlp"


def check_kind(kind: str, samples: Samples) -> None:
    """Refuse a kind of model that does not exist, or cannot learn these samples."""
    check_choice("model", kind, KINDS)
    if kind in _ONLY_FOR_PHOTOS and not samples.are_photos:
        raise ValueError(
            f"{_ONLY_FOR_PHOTOS[kind]} needs photos, and this is a table. Choose the model mlp."
        )
    if samples.is_regression and kind != "mlp":
        raise ValueError(
            f"the label {samples.label!r} is a number to predict, and {kind} predicts classes. "
            "Choose the model mlp, or give --task classification."
        )
    if kind == "gp" and _workload(kind, samples) > MOST_FOR_GP:
        raise ValueError(
            f"{len(samples):,} samples times {len(samples.classes):,} classes is above gp's "
            f"limit of {MOST_FOR_GP:,}. Choose another model, or use a part of the data."
        )


def check_kind_to_compare(kind: str, samples: Samples) -> None:
    """Like `check_kind`, but a table may also have one of scikit-learn's reference models."""
    if samples.are_photos or kind not in REFERENCES:
        check_kind(kind, samples)
    elif kind == "linear" and not samples.is_regression:
        raise ValueError("linear predicts numbers. For classes, choose the model logreg.")


def kinds_to_compare(samples: Samples) -> list[str]:
    """The kinds and references that can be cross-validated on these samples in reasonable time."""
    if samples.are_photos:
        kinds = list(KINDS)
    elif samples.is_regression:
        kinds = ["mlp", *REFERENCES]
    else:
        kinds = [kind for kind in KINDS if kind not in _ONLY_FOR_PHOTOS]
        if len(samples.classes) <= _MOST_BOOSTED_CLASSES:
            kinds.append("boosting")
        kinds.append("forest")
    return [
        kind for kind in kinds if _workload(kind, samples) <= _MOST_COMPARED.get(kind, math.inf)
    ]


def _workload(kind: str, samples: Samples) -> int:
    """The number of samples, times the number of classes if the kind has a model for each."""
    if kind in ("gp", "boosting") and not samples.is_regression:
        return len(samples) * len(samples.classes)
    return len(samples)
