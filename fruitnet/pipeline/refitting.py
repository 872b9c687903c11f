"""A trained model's own `fit`, which scikit-learn's tools call: the same kind, on other data."""

import warnings

from numpy.typing import ArrayLike
from sklearn.utils import check_array, check_consistent_length

from ..classic.inputs import encode_labels
from .fitting import fit_predictor, learn_encoder
from .inputs import Data
from .photo_encoder import PhotoEncoder
from .photos import Photos
from .predictor import Predictor, RegressionPredictor, TrainedModel
from .pretrained.encoder import PretrainedEncoder
from .pretrained.fine_tuning import fine_tune_if_it_helps, undo_fine_tuning
from .reading import feature_samples, pixel_samples, table_samples
from .samples import Metadata, Samples

_SEED = 0  # the default of `train`
_KIND_OF_ESTIMATOR = {
    "LogisticRegression": "logreg",
    "LinearSVM": "svm",
    "KNNClassifier": "knn",
    "GPClassifier": "gp",
}


def fit_same_kind(model: TrainedModel, data: Data, labels: ArrayLike) -> TrainedModel:
    """A model of the same kind as `model`, on the same columns of other data."""
    if isinstance(model.encoder, PretrainedEncoder):
        return _fit_pretrained(model.encoder, data, labels)
    kind = _kind_of(model)
    samples = _read_as_in_training(model, data, labels)
    encoder, _ = learn_encoder(kind, samples)
    return fit_predictor(kind, encoder, samples, _SEED)


def _kind_of(model: TrainedModel) -> str:
    """A saved model does not record its kind, but its parts show it."""
    estimator_name = type(model.estimator).__name__
    if estimator_name in _KIND_OF_ESTIMATOR:
        return _KIND_OF_ESTIMATOR[estimator_name]
    takes_pixels = isinstance(model.encoder, PhotoEncoder) and model.encoder.scaling is None
    return "cnn" if takes_pixels else "mlp"


def _read_as_in_training(model: TrainedModel, data: Data, labels: ArrayLike) -> Samples:
    assert isinstance(model, Predictor | RegressionPredictor)
    encoder = model.encoder
    # Reading warns of values that are unlike the old training data, which is about to be replaced.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        x = encoder.read(data)

    if isinstance(model, RegressionPredictor):
        y = check_array(labels, ensure_2d=False, dtype=float, input_name="y")
        check_consistent_length(x, y)
        classes = []
    else:
        class_array, y = encode_labels(labels, len(x))
        classes = class_array.tolist()

    if isinstance(encoder, PhotoEncoder):
        return pixel_samples(Photos.of(x), y, classes)
    metadata = Metadata(meanings=dict(encoder.meanings), ids=encoder.ids, numbered=encoder.numbered)
    if isinstance(model, RegressionPredictor) and model.label and model.meaning is not None:
        metadata.meanings[model.label] = model.meaning
    return table_samples(x, y, classes, model.label, metadata)


def _fit_pretrained(encoder: PretrainedEncoder, data: Data, labels: ArrayLike) -> TrainedModel:
    """Fine-tuned blocks have learnt the old photos, so they start again as they were published."""
    photos = encoder.photos(data)
    classes, y = encode_labels(labels, len(photos))
    published = undo_fine_tuning(encoder)
    samples = feature_samples(photos, y, classes.tolist(), published, encoder.is_fine_tuned)
    model = fit_predictor("pretrained", published, samples, _SEED)
    if not encoder.is_fine_tuned:
        return model
    assert isinstance(model, Predictor)
    return fine_tune_if_it_helps(model, samples, _SEED)
