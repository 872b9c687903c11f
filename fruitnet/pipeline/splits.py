"""Splitting samples so that the held-out ones are as new to a model as real data will be.

No group is ever on both sides. If the samples have times, the held-out ones are the later ones.
"""

import numpy as np
import pandas as pd

from ..classic.table.folds import assign_folds, classes_of_groups
from ..engine.randomness import generator
from ..functions.splitting import splitobs
from .samples import Samples

HELD_OUT_SHARE = 0.2
# Groups of very different sizes may need several draws to come near that share. These two numbers
# are rough choices.
_SHARE_TOLERANCE = 0.02
_MOST_DRAWS = 30

type Split = tuple[np.ndarray, np.ndarray]  # the rows to train on, and the rows to score


def hold_out(samples: Samples) -> Split:
    """About a fifth to score: the latest samples if they have times, or else a stratified draw."""
    _check_groups(samples)
    if samples.times is not None:
        (split,) = _splits_in_time(samples, np.array([1 - HELD_OUT_SHARE]))
        return split
    draws = []
    for _ in range(_MOST_DRAWS):
        draw = _draw_held_out(samples)
        draws.append(draw)
        if _penalty(samples, draw) <= _SHARE_TOLERANCE:
            break
    is_held_out = min(draws, key=lambda draw: _penalty(samples, draw))
    return _as_split(samples, ~is_held_out, is_held_out)


def fold_splits(samples: Samples, k: int) -> list[Split]:
    """Up to `k` splits for cross-validation. With times, each trains on all that came before."""
    _check_groups(samples)
    if samples.times is not None:
        return _splits_in_time(samples, np.arange(1, k + 1) / (k + 1))
    folds = assign_folds(samples.groups, _strata(samples), k)
    return [_as_split(samples, folds != fold, folds == fold) for fold in np.unique(folds)]


def _strata(samples: Samples) -> np.ndarray | None:
    """The class numbers to stratify by, if there are any."""
    return None if samples.is_regression else samples.y


def _draw_held_out(samples: Samples) -> np.ndarray:
    """A mask of the samples in a random, stratified fifth of the groups."""
    group_of_row, class_of_group = classes_of_groups(samples.groups, _strata(samples))
    group_count = len(class_of_group)
    held_out_count = max(round(HELD_OUT_SHARE * group_count), 1)
    _, held_out = splitobs((np.arange(group_count), class_of_group), group_count - held_out_count)
    held_out_groups, _ = held_out
    return np.isin(group_of_row, held_out_groups)


def _penalty(samples: Samples, is_held_out: np.ndarray) -> float:
    """How far the held-out share is from a fifth, plus 1 for each class that training lacks."""
    distance = abs(is_held_out.mean() - HELD_OUT_SHARE)
    if samples.is_regression:
        return distance
    missing_classes = np.setdiff1d(samples.y[is_held_out], samples.y[~is_held_out])
    return distance + len(missing_classes)


def _splits_in_time(samples: Samples, shares: np.ndarray) -> list[Split]:
    """Cut time into periods at these shares of the samples. Each split scores one period.

    With groups, those that end last are held out. Only their later samples are scored, and only the
    other groups' earlier ones are trained on, so that the scored ones are new in both ways.
    """
    assert samples.times is not None
    if np.ptp(samples.times) == 0:
        raise ValueError(
            f"every row has the same {samples.metadata.time_column!r}, so none come later to be "
            "held out. Leave out --time."
        )
    periods = _periods(samples.times, shares)
    group_periods = periods
    if samples.metadata.group_column is not None:
        last_time_of_group = pd.Series(samples.times).groupby(samples.groups).max()
        rank_of_group = last_time_of_group.rank(method="first")
        group_periods = _periods(rank_of_group[samples.groups].to_numpy(), shares)

    splits = []
    for period in range(1, periods.max() + 1):
        is_training = (periods < period) & (group_periods < period)
        is_held_out = (periods == period) & (group_periods >= period)
        if is_training.any() and is_held_out.any():
            splits.append(_as_split(samples, is_training, is_held_out))
    if not splits:
        raise ValueError("no group has rows later than another's. Leave out --time or --group.")
    return splits


def _periods(times: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each sample's period, counted from 0, when periods end at these quantiles of the times."""
    period_ends = np.quantile(times, shares, method="lower")
    second_latest = times[times < times.max()].max()
    period_ends = np.minimum(period_ends, second_latest)  # so that the last period is not empty
    return np.searchsorted(np.unique(period_ends), times)


def _check_groups(samples: Samples) -> None:
    if len(np.unique(samples.groups)) > 1:
        return
    if samples.metadata.group_column is None:
        cause = f"all the {samples.noun} are alike"
    else:
        cause = f"{samples.metadata.group_column!r} puts all the rows in one group"
    raise ValueError(f"{cause}, so none can be held out. Add others.")


def _as_split(samples: Samples, is_training: np.ndarray, is_held_out: np.ndarray) -> Split:
    """The rows of each side, shuffled, so that the first few are a fair sample."""
    if np.ptp(samples.y[is_training]) == 0:
        raise ValueError(
            f"once some {samples.noun} are held out, the rest all have the same label, so there "
            f"is nothing to learn. Each label needs several different {samples.noun}, and with "
            "--group or --time it needs them in several groups or from early on."
        )
    training_rows = generator.permutation(np.flatnonzero(is_training))
    held_out_rows = generator.permutation(np.flatnonzero(is_held_out))
    return training_rows, held_out_rows
