"""Four classifiers on CIFAR-10, on pixels and on HOG with hue, in one table."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import StandardScaler

from .. import plots
from ..classic import KNNClassifier, LinearSVM, LogisticRegression, NeuralClassifier
from ..datasets import Dataset
from ..functions.labels import accuracy
from ..vision import Flip, augmented, colour_histogram, hog
from .experiment import Experiment, hold_out_one_part, scaled

VALIDATION_PARTS = 10  # one part is held out: 5,000 images
KNN_IMAGES = 5000  # a rough choice; kNN's time grows with the number of images that it keeps

type Classifier = KNNClassifier | LinearSVM | LogisticRegression | NeuralClassifier


class Inputs(NamedTuple):
    """One way to describe the images, for each of the three splits."""

    name: str
    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


class Entry(NamedTuple):
    """One row of the table: the best of a classifier's settings on the validation images."""

    input: str
    classifier: str
    setting: str
    validation: float
    predicted: np.ndarray  # each test image's score for each class


def cifar10(run: Experiment) -> float:
    """Print the table, and return the test error of the entry that did best in validation."""
    train, validation = hold_out_one_part(run.train, VALIDATION_PARTS)
    print(f"Holding out {len(validation):,} to choose settings; adding mirror images of the rest")
    images, labels = augmented(train.x, train.y, Flip(1))
    table = []
    for inputs in _inputs(images, validation.x, run.test.x):
        on_pixels = inputs.name == "pixels"
        for classifier, models in _candidates(run, on_pixels).items():
            print(f"Fitting {classifier} on {inputs.name}")
            count = min(KNN_IMAGES, len(train)) if classifier == "kNN" else len(labels)
            accuracies = {}
            for setting, model in models.items():
                model.fit(inputs.train[:count], labels[:count])
                accuracies[setting] = model.score(inputs.validation, validation.y)
            chosen = max(accuracies, key=lambda setting: accuracies[setting])
            model = models[chosen]
            predicted = _scores(model, inputs.test)
            table.append(Entry(inputs.name, classifier, chosen, accuracies[chosen], predicted))
            if on_pixels and isinstance(model, LinearSVM | LogisticRegression):
                name = f"{classifier.lower()}-templates"
                run.plot(name, plots.templates, model, classes=train.classes, size=(10, 1.4))
    _print(table, run.test)
    best = max(table, key=lambda entry: entry.validation)
    print(f"The best in validation is the {best.classifier} on {best.input}")
    return run.evaluate(best.predicted)


def _inputs(train: np.ndarray, validation: np.ndarray, test: np.ndarray) -> Iterator[Inputs]:
    """The pixels, and then the features, standardised by the training images' statistics."""
    yield Inputs("pixels", scaled(train), scaled(validation), scaled(test))
    scaler = StandardScaler()
    yield Inputs(
        "HOG and hue",
        scaler.fit_transform(_features(train)),
        scaler.transform(_features(validation)),
        scaler.transform(_features(test)),
    )


def _features(images: np.ndarray) -> np.ndarray:
    edges = hog(images, bins=9, cell=8, block=None)
    hues = colour_histogram(images, bins=10)
    return np.hstack([edges, hues])


def _candidates(run: Experiment, on_pixels: bool) -> dict[str, dict[str, Classifier]]:
    """For each classifier, its unfitted models by the name of their setting."""
    if on_pixels:
        penalties = 0.003, 0.01
        network = NeuralClassifier(256, dropout=0.1, l2=1e-3, rate=1e-3)
    else:
        penalties = 0.0001, 0.001
        network = NeuralClassifier(512, dropout=0.3, l2=3e-4)
    network.set_params(epochs=run.epochs(12), batch_size=256)
    epochs = run.epochs(6)
    return {
        "kNN": {
            f"k={k}, {metric}": KNNClassifier(k, metric)
            for k in (5, 10, 20)
            for metric in ("l1", "l2")
        },
        "SVM": {f"l2={l2}": LinearSVM(l2, epochs=epochs) for l2 in penalties},
        "softmax": {f"l2={l2}": LogisticRegression(l2, epochs=epochs) for l2 in penalties},
        "two-layer network": {f"{network.layers} units": network},
    }


def _scores(model: Classifier, x: np.ndarray) -> np.ndarray:
    """A score for each class. An SVM gives no probabilities."""
    if isinstance(model, LinearSVM):
        return model.decision_function(x)
    return model.predict_proba(x)


def _print(table: list[Entry], test: Dataset) -> None:
    print(f"\n{'Input':13}{'Classifier':19}{'Setting':11}{'Validation':>10}{'Test':>8}")
    for entry in table:
        accuracies = f"{entry.validation:10.1%}{accuracy(entry.predicted, test.y):8.1%}"
        print(f"{entry.input:13}{entry.classifier:19}{entry.setting:11}{accuracies}")
    print()
