"""Cross-validating the models that suit the data."""

import os
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from ..datasets.tables import naming
from ..engine.randomness import seeded
from .findings import is_clear_gain, is_imbalanced, on_the_data
from .models import choose, fit, suited
from .pretrained.plan import Wishes, encoder_for
from .reading import of_features, read
from .references import REFERENCES
from .report import found, how_split
from .samples import Choices, Samples
from .scores import RegressionScores, Scores, amount
from .splits import Split, folds

MANY = 20_000  # beyond this many samples, three folds are steady enough
_OF_CLASSES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced",
    "auc": "AUC",
    "log_loss": "log loss",
}
_OF_NUMBERS = {"rmse": "RMSE", "mae": "MAE", "r2": "R²"}
_HEADINGS = _OF_CLASSES | _OF_NUMBERS


@dataclass
class Trial:
    """A model's mean scores over the folds, and their total time.

    `measure` names the score that the models are ranked by. `folds` has that score for each fold,
    and `spread` is their standard deviation. A score that does not apply is None.
    """

    model: str
    measure: str
    spread: float
    seconds: float
    folds: list[float]
    accuracy: float | None = None
    balanced_accuracy: float | None = None
    auc: float | None = None
    log_loss: float | None = None
    rmse: float | None = None
    mae: float | None = None
    r2: float | None = None


class Comparison(list[Trial]):
    """A list of trials, best first, that prints as a table. `findings` are as in a `Result`."""

    def __init__(self, trials: list[Trial], split: str, findings: list[str]) -> None:
        super().__init__(trials)
        self.split = split
        self.findings = findings

    def __repr__(self) -> str:
        ranked_by = self[0].measure
        measures = _OF_NUMBERS if ranked_by in _OF_NUMBERS else _OF_CLASSES
        rows = [["model", *measures.values(), "spread", "time"]]
        for trial in self:
            name = f"{trial.model} *" if trial.model in REFERENCES else trial.model
            scores = [_shown(measure, getattr(trial, measure)) for measure in measures]
            rows.append([name, *scores, _shown(ranked_by, trial.spread), f"{trial.seconds:.1f} s"])
        lines = [f"{name:10}" + "".join(f" {cell:>10}" for cell in rest) for name, *rest in rows]
        method = (
            f"The models are ranked by {_HEADINGS[ranked_by]}. The spread is its standard "
            f"deviation over {len(self[0].folds)} folds, split {self.split}."
        )
        lines += ["", textwrap.fill(method, 100)]
        if any(trial.model in REFERENCES for trial in self):
            lines.append("* is scikit-learn's model at its defaults, for reference.")
        return "\n".join([*lines, *found(self.findings)])


def compare(
    data: Any,
    label: str | None = None,
    *,
    features: Iterable[str] | None = None,
    ignore: Iterable[str] | None = None,
    group: str | None = None,
    time: str | None = None,
    task: str | None = None,
    models: Iterable[str] | None = None,
    weights: str | os.PathLike[str] | None = None,
    seed: int = 0,
    encoding: str | None = None,
) -> Comparison:
    """Score each model and the baseline on the same folds. Gives a list of `Trial`s, best first.

    They are ranked by accuracy, by AUC if the classes are imbalanced, or by RMSE for numbers. Every
    fold learns its preprocessing and its model afresh, but a pretrained network's features, which
    owe nothing to the labels, are computed once. The arguments are those of `train`. For a
    table, `models` may also name scikit-learn's "boosting" and "forest", and "linear" for numbers.

    >>> trials = fn.pipeline.compare(fn.datasets.fruit(simulated=True), models=["knn"])
    >>> [(trial.model, round(trial.accuracy, 1)) for trial in trials]
    [('knn', 1.0), ('baseline', 0.5)]
    """
    with naming(data), seeded(seed):
        samples = read(data, Choices(label, features, ignore, group, time, task, encoding))
        kinds = suited(samples) if models is None else list(dict.fromkeys(models))
        for kind in kinds:
            if kind not in REFERENCES or samples.are_photos:
                choose(kind, samples)
        splits = folds(samples, 3 if len(samples) > MANY else 5)
        measure = _measure(samples, splits)
        trials = []
        if "pretrained" in kinds:
            kinds.remove("pretrained")
            wishes = Wishes(is_required=models is not None, weights=weights)
            trials += _pretrained_trial(samples, wishes, splits, measure, seed)
        elif weights is not None:
            raise ValueError("--weights is for the model pretrained, on photos. Leave it out.")
        trials += [_trial(kind, samples, splits, measure, seed) for kind in [*kinds, "baseline"]]
    sign = -1 if measure == "rmse" else 1
    baseline = trials[-1]
    trials.sort(key=lambda trial: -sign * getattr(trial, measure))
    findings = on_the_data(samples)
    if not is_clear_gain(sign * np.subtract(trials[0].folds, baseline.folds)):
        findings.append(
            "No model is clearly better than the baseline. The features may say little about the "
            "label, or more data is needed."
        )
    return Comparison(trials, how_split(samples), findings)


def _measure(samples: Samples, splits: list[Split]) -> str:
    if samples.is_regression:
        return "rmse"
    has_auc = any(np.ptp(samples.y[held_out]) for _, held_out in splits)
    return "auc" if is_imbalanced(samples) and has_auc else "accuracy"


def _pretrained_trial(
    samples: Samples, wishes: Wishes, splits: list[Split], measure: str, seed: int
) -> list[Trial]:
    """One trial, whose time includes that of the features, or none if there is no network."""
    assert samples.photos is not None
    encoder = encoder_for(samples.photos, wishes, "Leaving out the model pretrained.")
    if encoder is None:
        return []
    start = perf_counter()
    described = of_features(samples.photos, samples.y, samples.classes, encoder, fine_tune=False)
    trial = _trial("pretrained", described, splits, measure, seed)
    trial.seconds = perf_counter() - start
    return [trial]


def _trial(kind: str, samples: Samples, splits: list[Split], measure: str, seed: int) -> Trial:
    start = perf_counter()
    scores = [_score(kind, samples[training], samples[rest], seed) for training, rest in splits]
    seconds = perf_counter() - start

    def values_of(name: str) -> list[float]:
        return [getattr(each, name) for each in scores if getattr(each, name, None) is not None]

    means = {name: float(np.mean(values_of(name))) for name in _HEADINGS if values_of(name)}
    values = values_of(measure)
    spread = float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
    return Trial(kind, measure, spread, seconds, values, **means)


def _score(kind: str, training: Samples, held_out: Samples, seed: int) -> Scores | RegressionScores:
    if kind != "baseline":
        outputs = fit(kind, training, seed)[0].outputs(held_out.x)
    elif training.is_regression:
        outputs = np.full(len(held_out), training.y.mean())
    else:
        shares = np.bincount(training.y, minlength=len(training.classes)) / len(training)
        outputs = np.tile(shares, (len(held_out), 1))
    if training.is_regression:
        return RegressionScores.of(held_out.y, outputs)
    return Scores.of_probabilities(held_out.y, outputs, held_out.classes)


def _shown(measure: str, value: float | None) -> str:
    if value is None:
        return "-"
    if measure in ("rmse", "mae"):
        return amount(value)
    return f"{value:.1%}" if measure.endswith("accuracy") else f"{value:.3f}"
