"""The models on offer, with settings that suit the size of the data."""

import math
import warnings
from typing import Any

import numpy as np
from sklearn.utils import check_array, check_consistent_length

from .. import classic
from ..classic.inputs import encode_labels
from ..classic.table.calibration import sharpness_of
from ..classic.table.curves import evened, straight
from ..engine.randomness import seeded
from ..functions.activations import relu
from ..layers import BatchNorm, Chain, Conv, Dense, Dropout, MaxPool, flatten
from ..tables.cells import key
from ..vision import Shift
from .photo_encoder import PhotoEncoder
from .photos import Photos
from .predictor import Predictor, RegressionPredictor, TrainedModel, class_scores
from .pretrained.classifier import cross_validated_sharpness, fit_classifier
from .pretrained.encoder import PretrainedEncoder
from .pretrained.fine_tuning import fine_tuned, untuned
from .reading import of_features, of_pixels, of_rows
from .references import REFERENCES, reference
from .samples import Samples, Source
from .table_encoder import TableEncoder

KINDS = ("mlp", "pretrained", "cnn", "logreg", "svm", "knn", "gp")
MOST_NUMBERS = 5 * 10**8  # in the encoded training data: 2 GB
MOST_FOR_GP = 10_000  # samples times classes
MOST_COMPARED = {"gp": 3000, "knn": 200_000, "forest": 200_000, "boosting": 2_000_000}  # `_size`
MOST_BOOSTED_CLASSES = 100  # each has a hundred trees of its own

_FOR_PHOTOS = {"cnn": "a cnn", "pretrained": "a pretrained network"}
_ESTIMATORS = {
    "LogisticRegression": "logreg",
    "LinearSVM": "svm",
    "KNNClassifier": "knn",
    "GPClassifier": "gp",
}
_MOST_CALIBRATED = 10_000  # samples, which settle one number well enough
_YES = ("true", "yes", "y")


def choose(kind: str | None, samples: Samples) -> str:
    """The default kind of model for these samples, or `kind` once it is checked."""
    if kind is None and samples.source.encoder is not None:
        return "pretrained"
    if kind is None:
        return "cnn" if samples.are_photos else "mlp"
    if kind not in KINDS:
        raise ValueError(f"model must be one of {', '.join(KINDS)}; got {kind!r}.")
    if kind in _FOR_PHOTOS and not samples.are_photos:
        raise ValueError(
            f"{_FOR_PHOTOS[kind]} needs photos, and this is a table. Choose the model mlp."
        )
    if samples.is_regression and kind != "mlp":
        raise ValueError(
            f"the label {samples.label!r} is a number to predict, and {kind} predicts classes. "
            "Choose the model mlp, or give --task classification."
        )
    if kind == "gp" and _size(kind, samples) > MOST_FOR_GP:
        raise ValueError(
            f"{len(samples):,} samples times {len(samples.classes):,} classes is above gp's "
            f"limit of {MOST_FOR_GP:,}. Choose another model, or use a part of the data."
        )
    return kind


def suited(samples: Samples) -> list[str]:
    """The kinds and references that can be cross-validated on these samples in reasonable time."""
    if samples.are_photos:
        kinds = list(KINDS)
    elif samples.is_regression:
        kinds = ["mlp", *REFERENCES]
    else:
        kinds = [kind for kind in (*KINDS, *REFERENCES) if kind not in (*_FOR_PHOTOS, "linear")]
        if len(samples.classes) > MOST_BOOSTED_CLASSES:
            kinds.remove("boosting")
    return [kind for kind in kinds if _size(kind, samples) <= MOST_COMPARED.get(kind, math.inf)]


def _size(kind: str, samples: Samples) -> int:
    """The number of samples. Two kinds work through them once for each class."""
    passes = len(samples.classes) if kind in ("gp", "boosting") else 1
    return len(samples) * max(passes, 1)


def fit(
    kind: str, samples: Samples, seed: int, encoder: TableEncoder | PhotoEncoder | None = None
) -> tuple[Any, dict[str, str]]:
    """Learn preprocessing and a model from these samples alone. Also says what was ignored."""
    ignored: dict[str, str] = {}
    if kind == "pretrained":
        encoder = samples.source.encoder
    elif encoder is None and samples.are_photos:
        encoder = PhotoEncoder.learn(samples.x, described=kind != "cnn")
    elif encoder is None:
        encoder, ignored = TableEncoder.of(samples, evened if kind == "mlp" else straight)
    count, width = len(samples), encoder(samples.x[:1]).size
    if count * width > MOST_NUMBERS:
        raise ValueError(
            f"{count:,} samples of {width:,} numbers, once encoded, are above the limit of "
            f"{MOST_NUMBERS:,} numbers. Use fewer samples or fewer features."
        )
    x = encoder(samples.x)
    with seeded(seed):
        estimator = _fitted(kind, x, samples, seed)
        sharpness = _sharpness(kind, estimator, x, samples)
    if samples.is_regression:
        assert isinstance(encoder, TableEncoder)
        meaning = samples.source.meanings.get(samples.label or "")
        return RegressionPredictor(encoder, estimator, samples.label, meaning), ignored
    model = Predictor(encoder, estimator, samples.classes, samples.label, sharpness)
    model.rare_classes = samples.source.rare_classes
    if len(samples.classes) == 2:
        model.positive = _positive_class(samples)
    return model, ignored


def fit_like(model: TrainedModel, data: Any, labels: Any) -> TrainedModel:
    """A model of the same kind as `model`, on the same columns of other data."""
    encoder = model.encoder
    if isinstance(encoder, PretrainedEncoder):
        return _fit_pretrained_like(encoder, data, labels)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # it is to be forgotten
        x = encoder.read(data)
    label = getattr(model, "label", None)
    if isinstance(model, RegressionPredictor):
        y = check_array(labels, ensure_2d=False, dtype=float, input_name="y")
        check_consistent_length(x, y)
        classes = []
    else:
        found, y = encode_labels(labels, len(x))
        classes = found.tolist()
    if isinstance(encoder, PhotoEncoder):
        samples = of_pixels(Photos.of(x), y, classes)
        default = "cnn" if encoder.scaling is None else "mlp"
    else:
        source = Source(meanings=dict(encoder.meanings), ids=encoder.ids, numbered=encoder.numbered)
        if label and isinstance(model, RegressionPredictor) and model.meaning:
            source.meanings[label] = model.meaning
        samples = of_rows(x, y, classes, label, source)
        default = "mlp"
    return fit(_ESTIMATORS.get(type(model.estimator).__name__, default), samples, seed=0)[0]


def _fit_pretrained_like(encoder: PretrainedEncoder, data: Any, labels: Any) -> TrainedModel:
    """Fine-tuned blocks remember their photos, so they start again as they were published."""
    photos = encoder.photos(data)
    classes, y = encode_labels(labels, len(photos))
    samples = of_features(photos, y, classes.tolist(), untuned(encoder), encoder.is_fine_tuned)
    model, _ = fit("pretrained", samples, seed=0)
    return fine_tuned(model, samples, seed=0) if encoder.is_fine_tuned else model


def _positive_class(samples: Samples) -> int:
    """Of two classes, the one that means yes, and otherwise the rarer."""
    names = [key(name).casefold() for name in samples.classes]
    if names in (["0", "1"], ["-1", "1"]):
        return 1
    for number, name in enumerate(names):
        if name in _YES:
            return number
    return int(samples.y.mean() <= 0.5)


def _fitted(kind: str, x: np.ndarray, samples: Samples, seed: int) -> Any:
    if kind in REFERENCES:
        return reference(kind, samples, seed).fit(x, samples.y)
    if kind == "pretrained":
        return fit_classifier(x, samples.y)
    if kind == "mlp" and not samples.are_photos:
        make = classic.TableRegressor if samples.is_regression else classic.TableClassifier
        return make(prepare=False).fit(x, samples.y, groups=samples.groups)
    return _classifier(kind, x, len(np.unique(samples.y))).fit(x, samples.y)


def _classifier(kind: str, x: np.ndarray, classes: int) -> Any:
    count = len(x)
    match kind:
        case "mlp":
            # Few photos need a firm penalty. Many can feed a second layer and larger batches.
            return classic.NeuralClassifier(
                (128, 128) if count > 1000 else 128,
                l2=min(1 / count, 1e-3),
                dropout=0.3 if x.shape[1] > 100 else 0.0,
                batch_size=512 if count > 50_000 else 128,
                standardise=False,
            )
        case "cnn":
            epochs = math.ceil(
                np.clip(30 * count, 10_000, max(250_000, 3 * count)) / max(count, 32)
            )
            network = _convolutional(x.shape[1:], classes)
            return classic.NeuralClassifier(
                network, epochs=epochs, batch_size=64 if count > 2000 else 32
            )
        case "knn":
            return classic.KNNClassifier(k=int(np.clip(count**0.5 / 2, 1, 15)), weights="distance")
        case "logreg":
            return classic.LogisticRegression()
        case "svm":
            return classic.LinearSVM()
    return classic.GPClassifier()


def _convolutional(shape: tuple[int, ...], classes: int) -> Chain:
    """Convolutions that halve the picture until it is under 8 pixels a side, then a dense layer."""
    height, width, channels = shape
    layers: list[Any] = [Shift(min(height, width) / 16)]
    for filters in 16, 32, 64, 64:
        if min(height, width) >= 8:
            layers += [Conv((3, 3), channels, filters, pad=1, bias=False), MaxPool((2, 2))]
            layers += [BatchNorm(filters, relu)]
            height, width, channels = height // 2, width // 2, filters
    hidden = Dense(height * width * channels, 128, relu)
    return Chain(*layers, flatten, hidden, Dropout(0.2), Dense(128, classes))


def _sharpness(kind: str, estimator: Any, x: np.ndarray, samples: Samples) -> float | None:
    """The factor that turns scores into probabilities, through softmax, if the kind needs one."""
    if kind == "pretrained":
        return cross_validated_sharpness(samples)
    if kind != "svm":
        return None
    scores = class_scores(estimator, x[:_MOST_CALIBRATED])
    return sharpness_of(scores, np.searchsorted(estimator.classes_, samples.y[:_MOST_CALIBRATED]))
