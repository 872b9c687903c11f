"""Training a pretrained network's last blocks, under a classifier that was fitted first.

Under a classifier with random weights, the first gradients would distort the good features that the
network came with (Kumar et al., 2022).
"""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace

import jax
import numpy as np
from jax import Array

from ... import classic
from ..._util.chunks import slices
from ..._util.classes import class_numbers
from ...classic.linear.model import per_class
from ...classic.table.calibration import calibrated_log_loss, fit_sharpness
from ...classic.table.folds import assign_folds
from ...engine.randomness import generator, seeded
from ...functions.losses import logitcrossentropy
from ...layers import Chain, testmode
from ..predictor import Predictor, class_scores
from ..samples import Samples
from .activations import Activations, frozen_and_trained
from .classifier import fit_classifier
from .encoder import PretrainedEncoder

_EPOCHS = 3  # this and the batch size are rough choices
_BATCH_SIZE = 16
_LEARNING_RATE = 1e-4  # the highest; pretrained weights need only small steps
_LABEL_SMOOTHING = 0.1  # so that photos which are already right still teach something
_FOLDS = 8  # one is kept aside, to judge the result and to calibrate it


@dataclass
class _Batches:
    """An epoch of activations and class numbers, in a new order each time."""

    activations: Activations
    rows: np.ndarray
    labels: np.ndarray

    def __len__(self) -> int:
        """The number of whole batches. A shorter one at the end would have to be compiled too."""
        return max(len(self.rows) // _BATCH_SIZE, 1)

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        order = generator.permutation(len(self.rows))
        for batch in slices(len(order), _BATCH_SIZE)[: len(self)]:
            chosen = order[batch]
            yield self.activations.read(self.rows[chosen]), self.labels[chosen]


def fine_tune_if_it_helps(model: Predictor, samples: Samples, seed: int) -> Predictor:
    """`model` with its last blocks trained, or as it is if that does not help on unseen photos."""
    assert isinstance(model.encoder, PretrainedEncoder)
    with seeded(seed):
        is_validation = _validation_mask(samples)
    if not is_validation.any():
        return model
    training = samples[np.flatnonzero(~is_validation)]
    validation = samples[np.flatnonzero(is_validation)]

    classifier = fit_classifier(training.x, training.y)
    labels = class_numbers(validation.y, classifier.classes_)
    scores_before = class_scores(classifier, validation.x)
    sharpness_before = fit_sharpness(scores_before, labels)
    with seeded(seed):
        encoder = _train_last_blocks(model.encoder, classifier, sharpness_before, training)
    scores_after = class_scores(classifier, with_features_of(encoder, validation).x)

    if calibrated_log_loss(scores_after, labels) >= calibrated_log_loss(scores_before, labels):
        return model
    sharpness = fit_sharpness(scores_after, labels)
    return replace(model, encoder=encoder, estimator=classifier, sharpness=sharpness)


def fine_tune_on_all(
    model: Predictor, samples: Samples, validated: Predictor, seed: int
) -> Predictor:
    """Fine-tune with no validation set, taking the calibration from the `validated` model."""
    assert isinstance(model.encoder, PretrainedEncoder) and model.sharpness is not None
    with seeded(seed):
        encoder = _train_last_blocks(model.encoder, model.estimator, model.sharpness, samples)
    return replace(model, encoder=encoder, sharpness=validated.sharpness)


def undo_fine_tuning(encoder: PretrainedEncoder) -> PretrainedEncoder:
    """The encoder as it was before any fine-tuning."""
    if encoder.untuned is None:
        return encoder
    frozen, _ = frozen_and_trained(encoder)
    return replace(encoder, network=Chain(*frozen, *encoder.untuned), untuned=None)


def with_features_of(encoder: PretrainedEncoder, samples: Samples) -> Samples:
    """The samples, with the features that a fine-tuned encoder gives them."""
    activations = samples.metadata.activations
    assert activations is not None and samples.photos is not None
    return replace(samples, x=activations.features(encoder, samples.photos.rows))


def _validation_mask(samples: Samples) -> np.ndarray:
    """One fold, but without any group whose class would then be missing from the rest."""
    is_in_fold = assign_folds(samples.groups, samples.y, _FOLDS) == 0
    has_class_elsewhere = np.isin(samples.y, samples.y[~is_in_fold])
    needed_groups = samples.groups[is_in_fold & ~has_class_elsewhere]
    return is_in_fold & ~np.isin(samples.groups, needed_groups)


def _train_last_blocks(
    encoder: PretrainedEncoder,
    classifier: classic.LogisticRegression,
    sharpness: float,
    samples: Samples,
) -> PretrainedEncoder:
    """A new encoder. The classifier's weights stay as they are, and it gets the history."""
    from ...classic.fitting import annealed  # these two are slow to load, and few runs need them
    from ...training import train

    assert samples.metadata.activations is not None and samples.photos is not None
    frozen, untuned = frozen_and_trained(encoder)
    blocks = testmode(copy.deepcopy(untuned))  # a BatchNorm keeps the statistics that it came with
    weight = (sharpness * classifier.coef_).astype(np.float32)
    bias = (sharpness * classifier.intercept_).astype(np.float32)
    class_count = len(classifier.classes_)

    def loss(blocks: Chain, activations: Array, labels: Array) -> Array:
        features = blocks(activations)
        scores = per_class(features @ weight.T + bias[None])
        one_hot = jax.nn.one_hot(labels, class_count)
        smoothed = (1 - _LABEL_SMOOTHING) * one_hot + _LABEL_SMOOTHING / class_count
        return logitcrossentropy(scores, smoothed)

    labels = class_numbers(samples.y, classifier.classes_)
    batches = _Batches(samples.metadata.activations, samples.photos.rows, labels)
    opt = annealed(_LEARNING_RATE, _EPOCHS * len(batches))
    classifier.history_ = train(loss, blocks, batches, opt, epochs=_EPOCHS)
    network = Chain(*frozen, *testmode(blocks, "auto"))
    return replace(encoder, network=network, untuned=untuned)
