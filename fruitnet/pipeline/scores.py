"""How well a model did on labelled samples that it was not trained on."""

import math
from dataclasses import dataclass
from typing import Self, TypedDict

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from .._util.text import printable
from .samples import Classes

_LEAST_PROBABILITY = float(np.finfo(float).eps)  # as in scikit-learn, so that log loss is finite
_Z_95 = 1.96  # 95% of a normal distribution lies within this many standard deviations
_WIDEST_CLASS_COLUMN = 55  # characters, which leave room for the scores in a line of 100


class ClassScores(TypedDict):
    """One class's scores. A share of no samples is None."""

    precision: float | None
    recall: float | None
    f1: float | None
    count: int


@dataclass(repr=False)
class Scores:
    """`baseline` is the accuracy of always answering the commonest class.

    `classes` has each class's precision, recall, F1 and count; a score of no samples is None.
    `balanced_accuracy` is the mean of the classes' recalls. `auc` is the area under the ROC curve,
    averaged over each class against the rest; it is None if the samples have one class.
    `baseline_log_loss` is that of always giving the classes' shares as their probabilities.
    `confusion` has a row for each true class, and a column for each predicted one.

    >>> scores = Scores.of([0, 0, 0, 1], [0, 0, 1, 1], ["apple", "grape"])
    >>> scores.accuracy, scores.classes["grape"]
    (0.75, {'precision': 0.5, 'recall': 1.0, 'f1': 0.666..., 'count': 1})
    """

    accuracy: float
    interval: tuple[float, float]  # Wilson's, at 95%
    baseline: float
    count: int
    classes: dict[str, ClassScores]
    confusion: list[list[int]]
    balanced_accuracy: float
    baseline_log_loss: float
    log_loss: float | None = None
    auc: float | None = None

    @classmethod
    def of_probabilities(
        cls, true: np.ndarray, probabilities: np.ndarray, classes: Classes
    ) -> Self:
        """The scores of a probability for each sample and class."""
        scores = cls.of(true, probabilities.argmax(axis=1), classes)
        scores.log_loss = log_loss(true, probabilities)
        scores.auc = _mean_auc(true, probabilities)
        return scores

    @classmethod
    def of(cls, true: ArrayLike, predicted: ArrayLike, classes: Classes) -> Self:
        """The scores of predicted class numbers, which have no log loss or AUC."""
        from sklearn.metrics import confusion_matrix  # slow to import, and predicting needs none

        confusion = confusion_matrix(true, predicted, labels=np.arange(len(classes)))
        if confusion.sum() != np.size(true):
            raise ValueError(f"Give each sample a class number from 0 to {len(classes) - 1}.")
        class_scores = [_class_scores(confusion, number) for number in range(len(classes))]
        recalls = [scores["recall"] for scores in class_scores if scores["recall"] is not None]
        count = int(confusion.sum())
        shares = confusion.sum(axis=1) / count
        accuracy = int(confusion.trace()) / count
        return cls(
            accuracy=accuracy,
            interval=_wilson_interval(accuracy, count),
            baseline=float(shares.max()),
            count=count,
            classes=dict(zip(map(str, classes), class_scores, strict=True)),
            confusion=confusion.tolist(),
            balanced_accuracy=float(np.mean(recalls)),
            baseline_log_loss=float(special.entr(shares).sum()),  # the entropy of the shares
        )

    def __repr__(self) -> str:
        low, high = self.interval
        classes = {printable(name): scores for name, scores in self.classes.items()}
        commonest = max(classes, key=lambda name: classes[name]["count"])
        lines = [
            f"Accuracy: {self.accuracy:.1%} on {self.count:,} samples "
            f"(95% interval {low:.1%} to {high:.1%})",
            f"Baseline: {self.baseline:.1%}, by always answering the majority class, {commonest}",
            f"Balanced accuracy: {self.balanced_accuracy:.1%}",
        ]
        if self.auc is not None:
            lines.append(f"AUC: {self.auc:.3f} (guessing gives 0.5)")
        if self.log_loss is not None:
            lines.append(
                f"Log loss: {self.log_loss:.3f} (lower is better; the classes' shares give "
                f"{self.baseline_log_loss:.3f})"
            )
        return "\n".join([*lines, "", *_class_table(classes)])


def _class_scores(confusion: np.ndarray, number: int) -> ClassScores:
    correct = int(confusion[number, number])
    true_count = int(confusion[number].sum())
    predicted_count = int(confusion[:, number].sum())
    return {
        "precision": _ratio(correct, predicted_count),
        "recall": _ratio(correct, true_count),
        "f1": _ratio(2 * correct, true_count + predicted_count),
        "count": true_count,
    }


def _ratio(part: int, whole: int) -> float | None:
    return None if whole == 0 else part / whole


def _class_table(classes: dict[str, ClassScores]) -> list[str]:
    rows = [["class", "precision", "recall", "F1", "count"]]
    for name, scores in classes.items():
        shares = [scores["precision"], scores["recall"], scores["f1"]]
        cells = ["-" if share is None else f"{share:.1%}" for share in shares]
        rows.append([name, *cells, f"{scores['count']:,}"])
    longest_name = max(len(name) for name, *_ in rows)
    width = min(longest_name, _WIDEST_CLASS_COLUMN)
    return [f"{name:{width}}" + "".join(f"{cell:>11}" for cell in cells) for name, *cells in rows]


@dataclass(repr=False)
class RegressionScores:
    """The root of the mean squared error, the mean absolute error, and R².

    The baseline always answers these samples' mean, so its R² is 0. `r2` is None if the labels are
    all the same. `coverage` is the share of labels inside their 90% prediction intervals.

    >>> scores = RegressionScores.of(np.array([1.0, 3.0]), np.array([1.5, 2.5]))
    >>> scores.rmse, scores.baseline_rmse, scores.r2
    (0.5, 1.0, 0.75)
    """

    rmse: float
    mae: float
    r2: float | None
    baseline_rmse: float
    baseline_mae: float
    count: int
    coverage: float | None = None

    @classmethod
    def of(
        cls, true: np.ndarray, predicted: np.ndarray, intervals: np.ndarray | None = None
    ) -> Self:
        """The scores of predicted numbers, and of a (low, high) row for each."""
        error = rmse(true, predicted)
        spread = float(true.std())
        scores = cls(
            rmse=error,
            mae=float(abs(true - predicted).mean()),
            r2=1 - (error / spread) ** 2 if np.ptp(true) > 0 else None,
            baseline_rmse=spread,
            baseline_mae=float(abs(true - true.mean()).mean()),
            count=len(true),
        )
        if intervals is not None:
            low, high = intervals.T
            scores.coverage = float(np.mean((low <= true) & (true <= high)))
        return scores

    def __repr__(self) -> str:
        rows = [
            ("", "model", "baseline"),
            ("RMSE", format_number(self.rmse), format_number(self.baseline_rmse)),
            ("MAE", format_number(self.mae), format_number(self.baseline_mae)),
        ]
        if self.r2 is not None:
            rows.append(("R²", f"{self.r2:.3f}", "0"))
        lines = [f"Errors on {self.count:,} samples. The baseline always answers their mean.", ""]
        lines += [f"{name:4} {ours:>14} {baseline:>14}" for name, ours, baseline in rows]
        if self.coverage is not None:
            lines += ["", f"The 90% prediction intervals hold {self.coverage:.1%} of the labels."]
        return "\n".join(lines)


def format_number(number: float) -> str:
    """A number to four digits, or to the unit if it is larger.

    >>> format_number(0.012345), format_number(123456.7)
    ('0.01235', '123,457')
    """
    return f"{number:,.0f}" if abs(number) >= 1000 else f"{number:.4g}"


def rmse(true: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.sqrt(np.mean((true - predicted) ** 2)))


def log_loss(
    true: np.ndarray, probabilities: np.ndarray, least: float = _LEAST_PROBABILITY
) -> float:
    """The mean of -log(the probability of the true class), which counts as `least` or more."""
    label_probabilities = probabilities[np.arange(len(true)), true]
    mean_log = np.log(label_probabilities.clip(least, 1)).mean()
    return float(abs(mean_log))  # a minus sign would make a perfect score -0.0


def _mean_auc(true: np.ndarray, probabilities: np.ndarray) -> float | None:
    """The mean of each class's AUC against the rest, over the classes that are present."""
    present = np.unique(true)
    if len(present) < 2:
        return None
    return float(np.mean([_auc(true == number, probabilities[:, number]) for number in present]))


def _auc(is_member: np.ndarray, probabilities: np.ndarray) -> float:
    """The chance that a member of the class is ranked above another sample (Mann and Whitney).

    scikit-learn's `roc_auc_score` gives the same, but its checks would add seconds to `compare`.
    """
    members = np.count_nonzero(is_member)
    others = len(is_member) - members
    rank_sum = stats.rankdata(probabilities)[is_member].sum()
    least_rank_sum = members * (members + 1) / 2
    return (rank_sum - least_rank_sum) / (members * others)


def _wilson_interval(share: float, count: int) -> tuple[float, float]:
    """A 95% confidence interval for a share of `count` samples. It holds near 0 and 1 too."""
    z = _Z_95
    scale = 1 + z**2 / count
    middle = (share + z**2 / (2 * count)) / scale
    half_width = z * math.sqrt(share * (1 - share) / count + z**2 / (4 * count**2)) / scale
    return max(0.0, middle - half_width), min(1.0, middle + half_width)
