"""Classic classifiers on learnt features: the network's last hidden layer, or an RBM's units."""

import math
from collections.abc import Callable

import jax
import numpy as np
import optax

from .. import plots
from ..classic import RBM, GPClassifier, KNNClassifier, LogisticRegression
from ..optimisers import Adam
from ..vision import deskew
from .experiment import Experiment, scaled, with_progress
from .network import features

type Classifier = KNNClassifier | LogisticRegression | GPClassifier


def mnist_knn(run: Experiment) -> float:
    """A vote among the training images with the nearest features."""
    return _classify(run, features(run), KNNClassifier(3 if run.published else 9))


def mnist_logreg(run: Experiment) -> float:
    """Softmax regression, in place of the network's last layer."""
    if run.published:
        size = math.ceil(len(run.train) / 32)  # 32 batches an epoch
        model = LogisticRegression(3.16e-4, epochs=91, batch_size=size, opt=Adam(1e-3))
    else:
        model = LogisticRegression(0.01)
    return _classify(run, features(run), model)


def mnist_gp(run: Experiment) -> float:
    """A Gaussian process on a random few of the training images."""
    if run.published:
        model = GPClassifier(
            amplitude=0.4217,
            length_scale=(2 * 0.0008511) ** -0.5,  # published as γ, in exp(−γ·distance²)
            tol=1e-7,
            n_samples=2000,
            max_points=794,
        )
    else:
        model = GPClassifier(length_scale=15, n_samples=200, max_points=300 if run.small else 2000)
    return _classify(run, features(run), model)


def mnist_rbm(run: Experiment) -> float:
    """Softmax regression on the hidden units of an RBM, which never sees a label."""

    def pixels(images: np.ndarray) -> np.ndarray:
        return scaled(np.asarray(deskew(images)))

    print("Training the RBM")
    epochs = 5
    size = 128
    steps = epochs * len(run.train) // size + 1
    rate = optax.cosine_onecycle_schedule(steps, 0.01, pct_start=0.1)
    # Decay keeps the weights small, so that a unit says how well it matches, and not just whether.
    rule = optax.adamw(rate, b2=0.99, weight_decay=0.3, mask=_weights_but_not_biases)
    rbm = RBM(800, opt=rule, epochs=epochs, batch_size=size)
    rbm.fit(pixels(run.train.x))
    run.plot("filters", plots.templates, rbm.components_[:60], size=(9, 5.4))
    model = LogisticRegression(1e-5, epochs=10)
    return _classify(run, lambda images: rbm.transform(pixels(images)), model)


def _weights_but_not_biases(parameters: optax.Params) -> optax.Params:
    return jax.tree.map(lambda array: array.ndim > 1, parameters)


def _classify(
    run: Experiment, describe: Callable[[np.ndarray], np.ndarray], model: Classifier
) -> float:
    """Fit the model on the features that `describe` gives, and return its error rate."""
    print(f"Fitting {type(model).__name__}")
    model.fit(describe(run.train.x), run.train.y)
    return run.evaluate(with_progress("predicting", model.predict_proba, describe(run.test.x)))
