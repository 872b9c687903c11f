"""Four classifiers on CIFAR-10, on pixels and on HOG with hue, in one table."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.preprocessing import StandardScaler

from .. import plots
from ..classic import KNNClassifier, LinearSVM, LogisticRegression, NeuralClassifier
from ..datasets import Dataset
from ..functions.labels import accuracy
from ..vision import Flip, augmented, colour_histogram, hog
from .experiment import Experiment, divide, fractions

KNN_IMAGES = 5000


class Entry(NamedTuple):
    """One row of the table: the best of a classifier's settings on the validation images."""

    input: str
    classifier: str
    setting: str
    validation: float
    predicted: np.ndarray  # each test image's score for each class


def cifar10(run: Experiment) -> float:
    """Print the table, and return the test error of the entry that did best in validation."""
    train, validation = divide(run.train, len(run.train) * 9 // 10)
    print(f"Holding out {len(validation):,} to choose settings; adding mirror images of the rest")
    images, labels = augmented(train.x, train.y, Flip(1))
    table = []
    for name, (known, held_out, new) in _inputs(images, validation.x, run.test.x):
        for classifier, models in _candidates(run, on_pixels=name == "pixels").items():
            print(f"Fitting {classifier} on {name}")
            count = min(KNN_IMAGES, len(train)) if classifier == "kNN" else len(labels)
            scores = {
                setting: model.fit(known[:count], labels[:count]).score(held_out, validation.y)
                for setting, model in models.items()
            }
            setting = max(scores, key=scores.__getitem__)
            model = models[setting]
            predict = model.decision_function if classifier == "SVM" else model.predict_proba
            table.append(Entry(name, classifier, setting, scores[setting], predict(new)))
            if name == "pixels" and hasattr(model, "coef_"):
                file = f"{classifier.lower()}-templates"
                run.plot(file, plots.templates, model, classes=train.classes, size=(10, 1.4))
    _print(table, run.test)
    best = max(table, key=lambda entry: entry.validation)
    print(f"The best in validation is the {best.classifier} on {best.input}")
    return run.judge(best.predicted)


def _inputs(*splits: np.ndarray) -> Iterator[tuple[str, list[np.ndarray]]]:
    """Each kind of input, for each split. The first split alone sets the standardisation."""
    yield "pixels", list(map(fractions, splits))
    features = [
        np.hstack([hog(x, bins=9, cell=8, block=None), colour_histogram(x, bins=10)])
        for x in splits
    ]
    yield "HOG and hue", list(map(StandardScaler().fit(features[0]).transform, features))


def _candidates(run: Experiment, on_pixels: bool) -> dict[str, dict[str, Any]]:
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


def _print(table: list[Entry], test: Dataset) -> None:
    print(f"\n{'Input':13}{'Classifier':19}{'Setting':11}{'Validation':>10}{'Test':>8}")
    for entry in table:
        accuracies = f"{entry.validation:10.1%}{accuracy(entry.predicted, test.y):8.1%}"
        print(f"{entry.input:13}{entry.classifier:19}{entry.setting:11}{accuracies}")
    print()
