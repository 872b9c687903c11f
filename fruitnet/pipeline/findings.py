"""What a reader of the scores should know about this data, in sentences."""

import numpy as np
import pandas as pd
from scipy import stats

from ..classic.table.curves import without_slips
from ..classic.table.folds import copies_in
from ..tables.cells import listed
from .samples import Samples

_IMBALANCED = 0.8  # the commonest class's share; above it, accuracy mostly measures that class
_MOST_ROWS = 5000  # that are searched for a column that gives the answer away
_MOST_CELLS = 5_000_000  # likewise
_FEWEST_DIFFERENCES = 12  # expected by chance; with fewer, having none would prove little
_GIVEN_AWAY = 0.03  # of the differences by chance; the best honest columns leave several times more
_MOST_NAMED = 3
_STANDARD_ERRORS = 1.645  # a gain this large comes by luck once in twenty times
_BY_LUCK = 0.01  # a stricter chance for a further test, so that they do not add up to much more


def is_imbalanced(samples: Samples) -> bool:
    if samples.is_regression:
        return False
    return int(np.bincount(samples.y).max()) >= _IMBALANCED * len(samples)


def on_the_data(samples: Samples) -> list[str]:
    """All that can be said before any model is trained."""
    findings = list(samples.source.findings)
    if copies := samples.source.copies:
        repeat = "repeats" if copies == 1 else "repeat"
        findings.append(
            f"{copies:,} of the {len(samples):,} {samples.unit} {repeat} another. Copies were kept "
            "on one side of each split, so that they cannot flatter the scores."
        )
    if not samples.classes and len(far := samples.x.index[without_slips(samples.y) != samples.y]):
        findings.append(
            f"These rows have labels far beyond all the others: {listed(far)}. Check them. Unless "
            "the features can predict them, mlp takes them for slips and moves them in."
        )
    findings += [
        f"Column {name!r} gives the answer away: it predicts the label almost perfectly by itself. "
        "If it will not be known when you predict, leave it out with --ignore."
        for name in give_aways(samples)[:_MOST_NAMED]
    ]
    if is_imbalanced(samples):
        counts = np.bincount(samples.y)
        commonest = str(samples.classes[counts.argmax()])
        findings.append(
            f"The classes are imbalanced: {counts.max() / len(samples):.1%} of the {samples.unit} "
            f"are {commonest!r}. Go by balanced accuracy, AUC and log loss, and not by accuracy."
        )
    return findings


def give_aways(samples: Samples) -> list[str]:
    """The columns that, once sorted, leave nearly every label beside an equal or a close one."""
    if samples.are_photos or samples.x.shape[1] == 1:
        return []
    pairs = pd.DataFrame({"row": copies_in(samples.x), "label": samples.y})
    different = np.flatnonzero(~pairs.duplicated())
    count = min(_MOST_ROWS, _MOST_CELLS // samples.x.shape[1])
    rows = np.random.default_rng(0).permutation(different)[:count]
    y = stats.rankdata(samples.y[rows]) if samples.is_regression else samples.y[rows]

    def differences(labels: np.ndarray) -> float:
        """How many neighbours differ. Two numbers that are drawn at random count as 1."""
        steps = np.diff(labels)
        if samples.is_regression:
            return float((steps**2).sum() / (2 * labels.var() or 1))
        return float(np.count_nonzero(steps))

    least = differences(np.sort(y))
    by_chance = differences(y) - least
    if by_chance < _FEWEST_DIFFERENCES:
        return []
    found = []
    for name, column in samples.x.take(rows).items():
        values = column.to_numpy() if column.dtype.kind == "f" else pd.factorize(column)[0]
        in_order = y[np.argsort(values, kind="stable")]
        if differences(in_order) - least <= _GIVEN_AWAY * by_chance:
            found.append(str(name))
    return found


def on_the_model(held_out: Samples, outputs: np.ndarray) -> list[str]:
    """A sentence, unless the model's answers are clearly better than the baseline's."""
    if held_out.is_regression:
        gains = [(held_out.y - held_out.y.mean()) ** 2 - (held_out.y - outputs) ** 2]
    else:
        shares = np.bincount(held_out.y, minlength=len(held_out.classes)) / len(held_out)
        fixed = np.broadcast_to(shares, outputs.shape)
        gains = [
            _squared_errors(fixed, held_out.y) - _squared_errors(outputs, held_out.y),
            (outputs.argmax(axis=1) == held_out.y) - (held_out.y == shares.argmax()).astype(float),
        ]
        commonest = shares.argmax()
        if _ranks_clearly(outputs[:, commonest], held_out.y == commonest):
            return []
    if any(map(is_clear_gain, gains)):
        return []
    return [
        f"On these {len(held_out):,} held-out {held_out.unit}, the model is not clearly better "
        "than the baseline. The features may say little about the label, the held-out "
        "ones may be unlike the rest, or more data is needed."
    ]


def is_clear_gain(gains: np.ndarray) -> bool:
    """Whether the mean is above 0 by more than luck."""
    return len(gains) > 1 and bool(gains.mean() > _STANDARD_ERRORS * stats.sem(gains))


def _ranks_clearly(probabilities: np.ndarray, is_member: np.ndarray) -> bool:
    """Whether a class's AUC is above 0.5 by more than luck. It tells most if one is rare."""
    if is_member.all() or not is_member.any():
        return False
    members, others = probabilities[is_member], probabilities[~is_member]
    return stats.mannwhitneyu(members, others, alternative="greater").pvalue < _BY_LUCK


def _squared_errors(probabilities: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Brier's score of each sample. Unlike log loss, one confident mistake cannot swamp it."""
    of_the_label = probabilities[np.arange(len(y)), y]
    return (probabilities**2).sum(axis=1) - 2 * of_the_label + 1
