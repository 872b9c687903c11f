"""An estimator for each kind of model, with settings that suit the size of the data.

The settings are rules of thumb. Where no reason is given, a number is a rough choice.
"""

import math
from collections.abc import Callable

import numpy as np
from sklearn.base import BaseEstimator

from .. import classic
from ..functions.activations import relu
from ..layers import BatchNorm, Chain, Conv, Dense, Dropout, MaxPool, flatten
from ..vision import Shift
from .pretrained.classifier import fit_classifier
from .references import REFERENCES, reference_estimator
from .samples import Samples

_HIDDEN_UNITS = 128
_MOST_NEIGHBOURS = 15

# The mlp for photos. Few photos need a strong penalty, and many can feed a larger network.
_STRONGEST_L2 = 1e-3
_PHOTOS_FOR_TWO_LAYERS = 1000
_PHOTOS_FOR_LARGE_MLP_BATCHES = 50_000
_FEATURES_FOR_DROPOUT = 100

# The cnn. Its length of training is counted in photos shown, which is epochs times photos.
_USUAL_EPOCHS = 30
_FEWEST_EPOCHS = 3
_FEWEST_PHOTOS_SHOWN = 10_000
_MOST_PHOTOS_SHOWN = 250_000
_CNN_BATCH = 32
_PHOTOS_FOR_DOUBLE_CNN_BATCHES = 2000
_FILTERS = (16, 32, 64, 64)
_SMALLEST_SIDE_TO_HALVE = 8  # pixels
_LARGEST_SHIFT = 1 / 16  # of the shorter side


def fit_estimator(kind: str, x: np.ndarray, samples: Samples, seed: int) -> BaseEstimator:
    """An estimator of this kind, fitted on `x`, which is the samples once encoded."""
    if kind in REFERENCES:
        return reference_estimator(kind, x, samples, seed).fit(x, samples.y)
    if kind == "pretrained":
        return fit_classifier(x, samples.y)
    if samples.is_regression:
        return classic.TableRegressor(prepare=False).fit(x, samples.y, groups=samples.groups)
    if kind == "mlp" and not samples.are_photos:
        return classic.TableClassifier(prepare=False).fit(x, samples.y, groups=samples.groups)
    return _classifier(kind, x, len(np.unique(samples.y))).fit(x, samples.y)


def _classifier(kind: str, x: np.ndarray, class_count: int) -> BaseEstimator:
    match kind:
        case "mlp":
            return _mlp_for_photos(x)
        case "cnn":
            return _cnn(x, class_count)
        case "knn":
            neighbours = int(np.clip(math.sqrt(len(x)) / 2, 1, _MOST_NEIGHBOURS))
            return classic.KNNClassifier(k=neighbours, weights="distance")
        case "logreg":
            return classic.LogisticRegression()
        case "svm":
            return classic.LinearSVM()
        case _:
            return classic.GPClassifier()


def _mlp_for_photos(x: np.ndarray) -> classic.NeuralClassifier:
    photo_count, feature_count = x.shape
    has_two_layers = photo_count > _PHOTOS_FOR_TWO_LAYERS
    return classic.NeuralClassifier(
        (_HIDDEN_UNITS, _HIDDEN_UNITS) if has_two_layers else _HIDDEN_UNITS,
        l2=min(1 / photo_count, _STRONGEST_L2),
        dropout=0.3 if feature_count > _FEATURES_FOR_DROPOUT else 0.0,
        batch_size=512 if photo_count > _PHOTOS_FOR_LARGE_MLP_BATCHES else 128,
        standardise=False,
    )


def _cnn(x: np.ndarray, class_count: int) -> classic.NeuralClassifier:
    photo_count, height, width, channels = x.shape
    photos_shown = np.clip(_USUAL_EPOCHS * photo_count, _FEWEST_PHOTOS_SHOWN, _MOST_PHOTOS_SHOWN)
    photos_in_an_epoch = max(photo_count, _CNN_BATCH)  # fewer than a batch still take a whole step
    epochs = max(math.ceil(photos_shown / photos_in_an_epoch), _FEWEST_EPOCHS)
    batch_size = 2 * _CNN_BATCH if photo_count > _PHOTOS_FOR_DOUBLE_CNN_BATCHES else _CNN_BATCH
    network = _convolutional_network(height, width, channels, class_count)
    return classic.NeuralClassifier(network, epochs=epochs, batch_size=batch_size)


def _convolutional_network(height: int, width: int, channels: int, class_count: int) -> Chain:
    """Convolutions that each halve the picture, until it is small, and then two dense layers."""
    layers: list[Callable] = [Shift(_LARGEST_SHIFT * min(height, width))]
    for filters in _FILTERS:
        if min(height, width) < _SMALLEST_SIDE_TO_HALVE:
            break
        layers += [
            Conv((3, 3), channels, filters, pad=1, bias=False),
            MaxPool((2, 2)),
            BatchNorm(filters, relu),
        ]
        height //= 2
        width //= 2
        channels = filters
    return Chain(
        *layers,
        flatten,
        Dense(height * width * channels, _HIDDEN_UNITS, relu),
        Dropout(0.2),
        Dense(_HIDDEN_UNITS, class_count),
    )
