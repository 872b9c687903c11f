"""How well a model did on labelled samples that it was not trained on."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import special

from .._util.text import printable

_LEAST = float(np.finfo(float).eps)  # probability, as in scikit-learn, so that log loss is finite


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
    classes: dict[str, dict[str, Any]]
    confusion: list[list[int]]
    balanced_accuracy: float
    baseline_log_loss: float
    log_loss: float | None = None
    auc: float | None = None

    @classmethod
    def of_probabilities(cls, true: np.ndarray, found: np.ndarray, classes: list[Any]) -> Self:
        """The scores of a probability for each sample and class."""
        scores = cls.of(true, found.argmax(axis=1), classes)
        scores.log_loss = log_loss(true, found)
        scores.auc = _auc(true, found)
        return scores

    @classmethod
    def of(cls, true: Any, predicted: Any, classes: list[Any]) -> Self:
        """The scores of predicted class numbers, which have no log loss or AUC."""
        from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

        labels, count = np.arange(len(classes)), len(true)
        confusion = confusion_matrix(true, predicted, labels=labels)
        columns = precision_recall_fscore_support(
            true, predicted, labels=labels, average=None, zero_division=np.nan
        )
        each = {}
        for name, *values, support in zip(classes, *columns, strict=True):
            precision, recall, f1 = (None if np.isnan(v) else float(v) for v in values)
            each[str(name)] = {
                "precision": precision,
                "recall": recall,
                "f1": f1,
                "count": int(support),
            }
        _, recalls, _, counts = columns
        accuracy = int(confusion.trace()) / count
        return cls(
            accuracy=accuracy,
            interval=_wilson(accuracy, count),
            baseline=int(counts.max()) / count,
            count=count,
            classes=each,
            confusion=confusion.tolist(),
            balanced_accuracy=float(np.nanmean(recalls)),
            baseline_log_loss=float(special.entr(counts / count).sum()),
        )

    def __repr__(self) -> str:
        low, high = self.interval
        classes = {printable(name): scores for name, scores in self.classes.items()}
        commonest = max(classes, key=lambda name: classes[name]["count"])
        width = min(max(5, *map(len, classes)), 55)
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
        lines += ["", f"{'class':{width}}  precision     recall         F1      count"]
        for name, scores in classes.items():
            *shares, count = scores.values()
            cells = ["-" if share is None else f"{share:.1%}" for share in shares]
            lines.append(f"{name:{width}}" + "".join(f"{c:>11}" for c in [*cells, f"{count:,}"]))
        return "\n".join(lines)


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
            r2=1 - (error / spread) ** 2 if np.ptp(true) else None,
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
            ("RMSE", amount(self.rmse), amount(self.baseline_rmse)),
            ("MAE", amount(self.mae), amount(self.baseline_mae)),
        ]
        if self.r2 is not None:
            rows.append(("R²", f"{self.r2:.3f}", "0"))
        lines = [f"Errors on {self.count:,} samples. The baseline always answers their mean.", ""]
        lines += [f"{name:4} {ours:>14} {baseline:>14}" for name, ours, baseline in rows]
        if self.coverage is not None:
            lines += ["", f"The 90% prediction intervals hold {self.coverage:.1%} of the labels."]
        return "\n".join(lines)


def amount(number: float) -> str:
    """A number to four digits, or to the unit if it is larger.

    >>> amount(0.012345), amount(123456.7)
    ('0.01235', '123,457')
    """
    return f"{number:,.0f}" if abs(number) >= 1000 else f"{number:.4g}"


def rmse(true: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.sqrt(np.mean((true - predicted) ** 2)))


def log_loss(true: np.ndarray, probabilities: np.ndarray, least: float = _LEAST) -> float:
    of_the_label = probabilities[np.arange(len(true)), true]
    return float(abs(np.log(of_the_label.clip(least, 1)).mean()))


def _auc(true: np.ndarray, probabilities: np.ndarray) -> float | None:
    from sklearn.metrics import roc_auc_score

    present = np.unique(true)
    if len(present) < 2:
        return None
    return float(np.mean([roc_auc_score(true == n, probabilities[:, n]) for n in present]))


def _wilson(share: float, count: int, z: float = 1.96) -> tuple[float, float]:
    middle = share + z**2 / (2 * count)
    half = z * (share * (1 - share) / count + z**2 / (4 * count**2)) ** 0.5
    scale = 1 + z**2 / count
    return max(0.0, (middle - half) / scale), min(1.0, (middle + half) / scale)
