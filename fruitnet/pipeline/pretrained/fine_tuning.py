"""Training a pretrained network's last blocks, under a classifier that was fitted first.

One with random weights would spoil good features before it had learnt (Kumar et al., 2022).
"""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace

import jax
import numpy as np
from jax import Array

from ... import classic
from ...classic.linear.convex import per_class
from ...classic.table.calibration import calibrated_log_loss, sharpness_of
from ...classic.table.folds import deal
from ...engine.randomness import generator, seeded
from ...functions.losses import logitcrossentropy
from ...layers import Chain, testmode
from ..predictor import Predictor, class_scores
from ..samples import Samples
from .activations import Activations, split
from .classifier import fit_classifier
from .encoder import PretrainedEncoder

_EPOCHS = 3
_BATCH = 16
_RATE = 1e-4  # the highest; pretrained weights need only small steps
_SMOOTHING = 0.1  # of each label, so that photos which are already right still teach something
_FOLDS = 8  # one of which is kept aside, to judge the result and to calibrate it


@dataclass
class _Batches:
    """An epoch of activations and class numbers, in a new order each time."""

    activations: Activations
    rows: np.ndarray
    labels: np.ndarray

    def __len__(self) -> int:
        return max(len(self.rows) // _BATCH, 1)

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        order = generator.permutation(len(self.rows))
        for step in range(len(self)):
            chosen = order[step * _BATCH : (step + 1) * _BATCH]
            yield self.activations.read(self.rows[chosen]), self.labels[chosen]


def fine_tuned(model: Predictor, samples: Samples, seed: int) -> Predictor:
    """`model` with its last blocks trained, or as it is if that does not help on unseen photos."""
    assert isinstance(model.encoder, PretrainedEncoder)
    with seeded(seed):
        is_aside = _kept_aside(samples)
    if not is_aside.any():
        return model
    learnt, aside = samples[np.flatnonzero(~is_aside)], samples[np.flatnonzero(is_aside)]
    classifier = fit_classifier(learnt.x, learnt.y)
    labels = np.searchsorted(classifier.classes_, aside.y)
    scores_before = class_scores(classifier, aside.x)

    with seeded(seed):
        encoder = _trained(model.encoder, classifier, sharpness_of(scores_before, labels), learnt)
    scores = class_scores(classifier, seen_by(encoder, aside).x)
    if calibrated_log_loss(scores, labels) >= calibrated_log_loss(scores_before, labels):
        return model
    sharpness = sharpness_of(scores, labels)
    return replace(model, encoder=encoder, estimator=classifier, sharpness=sharpness)


def fine_tuned_on_all(
    model: Predictor, samples: Samples, judged: Predictor, seed: int
) -> Predictor:
    """Keeps no photo aside, since `judged` has shown that it helps, and how far to trust it."""
    assert isinstance(model.encoder, PretrainedEncoder) and model.sharpness is not None
    with seeded(seed):
        encoder = _trained(model.encoder, model.estimator, model.sharpness, samples)
    return replace(model, encoder=encoder, sharpness=judged.sharpness)


def untuned(encoder: PretrainedEncoder) -> PretrainedEncoder:
    """The encoder as it was before any fine-tuning."""
    if encoder.untuned is None:
        return encoder
    early, _ = split(encoder)
    return replace(encoder, network=Chain(*early, *encoder.untuned), untuned=None)


def seen_by(encoder: PretrainedEncoder, samples: Samples) -> Samples:
    """The samples, with the features that a fine-tuned encoder gives them."""
    assert samples.photos is not None
    return replace(samples, x=samples.source.activations.features(encoder, samples.photos.rows))


def _kept_aside(samples: Samples) -> np.ndarray:
    """One fold, but without any photo whose class would then be missing from the rest."""
    is_aside = deal(samples.groups, samples.y, _FOLDS) == 0
    is_needed = is_aside & ~np.isin(samples.y, samples.y[~is_aside])
    return is_aside & ~np.isin(samples.groups, samples.groups[is_needed])


def _trained(
    encoder: PretrainedEncoder,
    classifier: classic.LogisticRegression,
    sharpness: float,
    samples: Samples,
) -> PretrainedEncoder:
    """A new encoder. The classifier's weights stay as they are, and it gets the history."""
    from ...classic.fitting import annealed  # these two are slow to load, and few runs need them
    from ...training import train

    assert samples.photos is not None
    early, before = split(encoder)
    late = testmode(copy.deepcopy(before))  # a BatchNorm keeps the statistics that it came with
    weight = (sharpness * classifier.coef_).astype(np.float32)
    bias = (sharpness * classifier.intercept_).astype(np.float32)
    classes = len(classifier.classes_)

    def loss(late: Chain, activations: Array, labels: Array) -> Array:
        scores = per_class(late(activations) @ weight.T + bias[None])
        wanted = (1 - _SMOOTHING) * jax.nn.one_hot(labels, classes) + _SMOOTHING / classes
        return logitcrossentropy(scores, wanted)

    labels = np.searchsorted(classifier.classes_, samples.y)
    batches = _Batches(samples.source.activations, samples.photos.rows, labels)
    opt = annealed(_RATE, _EPOCHS * len(batches))
    classifier.history_ = train(loss, late, batches, opt, epochs=_EPOCHS)
    network = Chain(*early, *testmode(late, "auto"))
    return replace(encoder, network=network, untuned=before)
