"""Fitting an encoder and an estimator on some samples, and joining them into a predictor."""

import numpy as np
from sklearn.base import BaseEstimator

from .._util.classes import class_numbers, stratified_order
from ..classic.table.calibration import fit_sharpness
from ..classic.table.curves import quantile_curve, standard_curve
from ..engine.randomness import seeded
from ..tables.spellings import spelling_key
from .models import fit_estimator
from .photo_encoder import PhotoEncoder
from .predictor import Encoder, Predictor, RegressionPredictor, class_scores
from .pretrained.classifier import cross_validated_sharpness
from .samples import Samples
from .table_encoder import TableEncoder

MOST_NUMBERS = 5 * 10**8  # in the encoded training data: 2 GB
_MOST_CALIBRATED = 10_000  # samples, which settle one number well enough
_WORDS_FOR_YES = ("true", "yes", "y")


def preprocessing_of(kind: str, samples: Samples) -> str:
    """The name of the preprocessing that a kind of model gets. Several kinds may share one."""
    if kind == "pretrained":
        return "pretrained features"
    if samples.are_photos:
        return "pixels" if kind == "cnn" else "edges and colours"
    return "quantile scaling" if kind == "mlp" else "standard scaling"


def learn_encoder(kind: str, samples: Samples) -> tuple[Encoder, dict[str, str]]:
    """The encoder for a kind of model, and why it ignores some of a table's columns."""
    match preprocessing_of(kind, samples):
        case "pretrained features":
            assert samples.metadata.encoder is not None
            return samples.metadata.encoder, {}
        case "pixels":
            return PhotoEncoder.learn(samples.x, uses_features=False), {}
        case "edges and colours":
            return PhotoEncoder.learn(samples.x, uses_features=True), {}
        case "quantile scaling":
            return TableEncoder.of(samples, quantile_curve)
        case _:
            return TableEncoder.of(samples, standard_curve)


def fit_predictor(
    kind: str, encoder: Encoder, samples: Samples, seed: int
) -> Predictor | RegressionPredictor:
    """A model of this kind, fitted on what `encoder` makes of the samples."""
    _check_size(encoder, samples)
    x = encoder(samples.x)
    with seeded(seed):
        estimator = fit_estimator(kind, x, samples, seed)
        sharpness = _sharpness(kind, estimator, x, samples)

    if samples.is_regression:
        assert isinstance(encoder, TableEncoder)
        meaning = None if samples.label is None else samples.metadata.meanings.get(samples.label)
        return RegressionPredictor(encoder, estimator, samples.label, meaning)
    model = Predictor(encoder, estimator, samples.classes, samples.label, sharpness)
    model.rare_classes = samples.metadata.rare_classes
    if len(samples.classes) == 2:
        model.positive = _positive_class(samples)
    return model


def _check_size(encoder: Encoder, samples: Samples) -> None:
    width = encoder(samples.x[:1]).size
    if len(samples) * width > MOST_NUMBERS:
        raise ValueError(
            f"{len(samples):,} samples of {width:,} numbers, once encoded, are above the limit of "
            f"{MOST_NUMBERS:,} numbers. Use fewer samples or fewer features."
        )


def _sharpness(
    kind: str, estimator: BaseEstimator, x: np.ndarray, samples: Samples
) -> float | None:
    """The factor on the scores before the softmax, for the kinds that need calibrating."""
    if kind == "pretrained":
        return cross_validated_sharpness(samples)
    if kind != "svm":
        return None
    order = stratified_order(samples.y, np.random.default_rng(0))
    rows = np.sort(order[:_MOST_CALIBRATED])
    scores = class_scores(estimator, x[rows])
    return fit_sharpness(scores, class_numbers(samples.y[rows], estimator.classes_))


def _positive_class(samples: Samples) -> int:
    """Of two classes, the number of the one that means yes, and otherwise of the rarer."""
    names = [spelling_key(name).casefold() for name in samples.classes]
    if names in (["0", "1"], ["-1", "1"]):
        return 1
    for number, name in enumerate(names):
        if name in _WORDS_FOR_YES:
            return number
    first_share, second_share = samples.class_shares
    return 0 if first_share < second_share else 1
