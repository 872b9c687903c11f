"""Cross-validating the models that suit the data."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from ..datasets.tables import errors_naming_file
from ..engine.randomness import seeded
from .cross_validation import BASELINE, CrossValidation
from .findings import findings_on_data, is_imbalanced
from .inputs import Data, FilePath, NetworkOptions, TableOptions
from .kinds import check_kind_to_compare, kinds_to_compare
from .pretrained.choosing import choose_encoder
from .reading import feature_samples, read
from .references import REFERENCES
from .report import LINE_WIDTH, describe_split, findings_lines
from .samples import Samples
from .scores import RegressionScores, Scores, format_number
from .significance import is_clear_gain
from .splits import Split, fold_splits

_FOLDS = 5
_MANY_SAMPLES = 20_000  # beyond this, fewer folds give scores that are steady enough
_FOLDS_FOR_MANY = 3

# Each score's attribute, and its heading in the table.
_CLASSIFICATION_HEADINGS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced",
    "auc": "AUC",
    "log_loss": "log loss",
}
_REGRESSION_HEADINGS = {"rmse": "RMSE", "mae": "MAE", "r2": "R²"}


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
        best = self[0]
        headings = _headings(best.measure)
        lines = [_table_line("model", [*headings.values(), "spread", "time"])]
        for trial in self:
            name = f"{trial.model} *" if trial.model in REFERENCES else trial.model
            cells = [_format_score(measure, getattr(trial, measure)) for measure in headings]
            cells.append(_format_score(trial.measure, trial.spread))
            cells.append(f"{trial.seconds:.1f} s")
            lines.append(_table_line(name, cells))
        method = (
            f"The models are ranked by {headings[best.measure]}. The spread is its standard "
            f"deviation over {len(best.folds)} folds, split {self.split}."
        )
        lines += ["", textwrap.fill(method, LINE_WIDTH)]
        if any(trial.model in REFERENCES for trial in self):
            lines.append("* is scikit-learn's model at its defaults, for reference.")
        return "\n".join([*lines, *findings_lines(self.findings)])


def compare(
    data: Data,
    label: str | None = None,
    *,
    features: Iterable[str] | None = None,
    ignore: Iterable[str] | None = None,
    group: str | None = None,
    time: str | None = None,
    task: str | None = None,
    models: Iterable[str] | None = None,
    weights: FilePath | None = None,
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
    with errors_naming_file(data), seeded(seed):
        samples = read(data, TableOptions(label, features, ignore, group, time, task, encoding))
        wanted = kinds_to_compare(samples) if models is None else models
        kinds = list(dict.fromkeys(wanted))  # each once, in order
        for kind in kinds:
            check_kind_to_compare(kind, samples)
        if weights is not None and "pretrained" not in kinds:
            raise ValueError("--weights is for the model pretrained, on photos. Leave it out.")
        splits = fold_splits(samples, _FOLDS_FOR_MANY if len(samples) > _MANY_SAMPLES else _FOLDS)
        measure = _ranking_measure(samples, splits)
        validation = CrossValidation(samples, splits, seed)

        trials = []
        if "pretrained" in kinds:
            kinds.remove("pretrained")
            network = NetworkOptions(is_chosen=models is not None, weights=weights)
            trials += _pretrained_trials(network, validation, measure)
        trials += [_trial(kind, validation, measure) for kind in kinds]
        baseline = _trial(BASELINE, validation, measure)
        trials.append(baseline)

    lower_is_better = measure == "rmse"
    trials.sort(key=lambda trial: getattr(trial, measure), reverse=not lower_is_better)
    gains = np.subtract(trials[0].folds, baseline.folds)
    if lower_is_better:
        gains = -gains
    findings = findings_on_data(samples)
    if not is_clear_gain(gains):
        findings.append(
            "No model is clearly better than the baseline. The features may say little about the "
            "label, or more data is needed."
        )
    return Comparison(trials, describe_split(samples), findings)


def _ranking_measure(samples: Samples, splits: list[Split]) -> str:
    if samples.is_regression:
        return "rmse"
    # An AUC needs held-out samples of at least two classes.
    has_auc = any(len(np.unique(samples.y[held_out])) > 1 for _, held_out in splits)
    return "auc" if is_imbalanced(samples) and has_auc else "accuracy"


def _pretrained_trials(
    network: NetworkOptions, of_pixels: CrossValidation, measure: str
) -> list[Trial]:
    """One trial, whose time includes that of the features, or none if there is no network."""
    samples = of_pixels.samples
    assert samples.photos is not None
    encoder = choose_encoder(samples.photos, network, fallback="Leaving out the model pretrained.")
    if encoder is None:
        return []
    start = perf_counter()
    features = feature_samples(samples.photos, samples.y, samples.classes, encoder, fine_tune=False)
    of_features = CrossValidation(features, of_pixels.splits, of_pixels.seed)
    trial = _trial("pretrained", of_features, measure)
    trial.seconds = perf_counter() - start
    return [trial]


def _trial(kind: str, validation: CrossValidation, measure: str) -> Trial:
    validation.prepare(kind)  # models share their preprocessing, so none is charged for it
    start = perf_counter()
    fold_scores = validation.scores(kind)
    seconds = perf_counter() - start

    means = {}
    for name in _headings(measure):
        values = _values_of(name, fold_scores)
        if values:
            means[name] = float(np.mean(values))
    folds = _values_of(measure, fold_scores)
    spread = float(np.std(folds, ddof=1)) if len(folds) > 1 else 0.0
    return Trial(kind, measure, spread, seconds, folds, **means)


def _headings(measure: str) -> dict[str, str]:
    """The headings of all the scores that are shown when models are ranked by this one."""
    return _REGRESSION_HEADINGS if measure in _REGRESSION_HEADINGS else _CLASSIFICATION_HEADINGS


def _values_of(measure: str, fold_scores: list[Scores | RegressionScores]) -> list[float]:
    """One score from each fold that has it."""
    values = [getattr(scores, measure) for scores in fold_scores]
    return [value for value in values if value is not None]


def _table_line(name: str, cells: list[str]) -> str:
    return f"{name:10}" + "".join(f" {cell:>10}" for cell in cells)


def _format_score(measure: str, value: float | None) -> str:
    if value is None:
        return "-"
    if measure in ("rmse", "mae"):
        return format_number(value)
    if measure in ("accuracy", "balanced_accuracy"):
        return f"{value:.1%}"
    return f"{value:.3f}"
