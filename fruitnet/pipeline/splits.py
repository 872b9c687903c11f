"""Splitting samples as new data will come. No group is ever on both sides."""

import numpy as np
import pandas as pd

from ..classic.table.folds import deal
from ..engine.randomness import generator
from ..functions.splitting import splitobs
from .samples import Samples

HELD_OUT = 0.2
_NEAR_ENOUGH = 0.02  # to that share
_MOST_DRAWS = 30  # groups of very different sizes may need several, to come near it

type Split = tuple[np.ndarray, np.ndarray]  # the rows to train on, and the rows to score


def hold_out(samples: Samples) -> Split:
    """About a fifth to score: the latest samples if they have times, or else a stratified draw."""
    _check_groups(samples)
    if samples.times is not None:
        return _forward(samples, np.array([1 - HELD_OUT]))[0]
    draws = []
    for _ in range(_MOST_DRAWS):
        draws.append(_draw(samples))
        if _unfairness(samples, draws[-1]) <= _NEAR_ENOUGH:
            break
    is_held_out = min(draws, key=lambda draw: _unfairness(samples, draw))
    return _checked(samples, ~is_held_out, is_held_out)


def folds(samples: Samples, k: int) -> list[Split]:
    """Up to `k` splits for cross-validation. With times, each trains on all that came before."""
    _check_groups(samples)
    if samples.times is not None:
        return _forward(samples, np.arange(1, k + 1) / (k + 1))
    dealt = deal(samples.groups, None if samples.is_regression else samples.y, k)
    return [_checked(samples, dealt != fold, dealt == fold) for fold in np.unique(dealt)]


def _draw(samples: Samples) -> np.ndarray:
    """Which samples lie in a random fifth of the groups."""
    names, first_rows = np.unique(samples.groups, return_index=True)
    strata = np.zeros(len(names), int) if samples.is_regression else samples.y[first_rows]
    count = max(round(HELD_OUT * len(names)), 1)
    _, (held_out, _) = splitobs((names, strata), len(names) - count)
    return np.isin(samples.groups, held_out)


def _unfairness(samples: Samples, is_held_out: np.ndarray) -> float:
    """How far a split is from the right size. A class that cannot be learnt outweighs that."""
    distance = abs(is_held_out.mean() - HELD_OUT)
    if samples.is_regression:
        return distance
    return distance + len(np.setdiff1d(samples.y[is_held_out], samples.y[~is_held_out]))


def _forward(samples: Samples, shares: np.ndarray) -> list[Split]:
    """A split at each of these shares of the samples, in order of time.

    With groups, those that end last are held out. Only their later samples are scored, and only the
    other groups' earlier ones are learnt from, so that the scored ones are new in both ways.
    """
    assert samples.times is not None
    if np.ptp(samples.times) == 0:
        raise ValueError(
            f"every row has the same {samples.source.time!r}, so none come later to be held out. "
            "Leave out --time."
        )
    periods = _periods(samples.times, shares)
    group_periods = periods
    if samples.source.group is not None:
        ends = pd.Series(samples.times).groupby(samples.groups).max()
        places = ends.rank(method="first")[samples.groups].to_numpy()
        group_periods = _periods(places, shares)
    splits = []
    for period in range(1, periods.max() + 1):
        is_training = (periods < period) & (group_periods < period)
        is_held_out = (periods == period) & (group_periods >= period)
        if is_training.any() and is_held_out.any():
            splits.append(_checked(samples, is_training, is_held_out))
    if not splits:
        raise ValueError("no group has rows later than another's. Leave out --time or --group.")
    return splits


def _periods(times: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each sample's stretch of time, from 0, when the stretches end at these shares of them."""
    last_but_one = times[times < times.max()].max()
    ends = np.minimum(np.quantile(times, shares, method="lower"), last_but_one)
    return np.searchsorted(np.unique(ends), times)


def _check_groups(samples: Samples) -> None:
    if len(np.unique(samples.groups)) > 1:
        return
    cause = f"all the {samples.unit} are alike"
    if samples.source.group is not None:
        cause = f"{samples.source.group!r} puts all the rows in one group"
    raise ValueError(f"{cause}, so none can be held out. Add others.")


def _checked(samples: Samples, is_training: np.ndarray, is_held_out: np.ndarray) -> Split:
    """The rows of each side, shuffled, so that the first few are a fair sample."""
    if np.ptp(samples.y[is_training]) == 0:
        raise ValueError(
            f"once some {samples.unit} are held out, the rest all have the same label, so there "
            f"is nothing to learn. Each label needs several different {samples.unit}, and with "
            "--group or --time it needs them in several groups or from early on."
        )
    training = generator.permutation(np.flatnonzero(is_training))
    return training, generator.permutation(np.flatnonzero(is_held_out))
