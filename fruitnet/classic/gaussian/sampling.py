"""Probabilities from scores that are only known to follow a Gaussian."""

from functools import lru_cache

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from ..._util.chunks import chunks

_SCORES_AT_ONCE = 1 << 17  # few enough to stay in the processor's cache


def mean_softmax(means: np.ndarray, covariances: np.ndarray, draws: int, seed: int) -> np.ndarray:
    """For each row, softmax averaged over `draws` of its scores.

    The class with the highest mean score always gets the highest probability.

    >>> mean_softmax(np.array([[0, 1.0]]), 9 * np.eye(2)[None], 1000, 0).round(1).tolist()
    [[0.4, 0.6]]
    """
    # A draw is mean + root·z, for standard normals z and the square root of the covariance.
    values, vectors = np.linalg.eigh(covariances)
    deviations = np.sqrt(values.clip(0))
    roots = (vectors * deviations[:, None]) @ vectors.mT
    small_means = means - means.max(axis=1, keepdims=True)  # softmax ignores a common shift
    roots_and_means = np.concatenate([roots, small_means[..., None]], axis=2, dtype=np.float32)
    normals_and_ones = _normals_and_ones(means.shape[1], draws, seed)

    totals = np.empty_like(means)
    for part in chunks(len(means), normals_and_ones.size, _SCORES_AT_ONCE):
        scores = roots_and_means[part] @ normals_and_ones  # of shape (rows, classes, draws)
        scores -= scores.max(axis=1, keepdims=True)
        odds = np.exp(scores, out=scores)
        totals[part] = np.vecdot(odds, 1 / odds.sum(axis=1, keepdims=True))
    probabilities = totals / totals.sum(axis=1, keepdims=True)
    return _put_first(probabilities, means.argmax(axis=1))


@lru_cache(4)
def _normals_and_ones(classes: int, draws: int, seed: int) -> np.ndarray:
    """A column of standard normals for each draw, above a 1 that brings in the means.

    All rows share their draws, so a row's answer does not depend on the rest of its batch. A
    Halton sequence spreads them more evenly than chance would.
    """
    uniform = qmc.Halton(classes, rng=seed).random(draws)
    return np.vstack([ndtri(uniform.T), np.ones(draws)], dtype=np.float32)


def _put_first(p: np.ndarray, best: np.ndarray) -> np.ndarray:
    """Make each row's `best` class its most probable one.

    That class and any that are ahead of it share their probability equally, and it is then raised
    by one rounding step. Laplace's variances are rough, so where they overturn the order of the
    means they are more often wrong than right.
    """
    is_best = np.arange(p.shape[1]) == best[:, None]
    best_p = p[is_best][:, None]
    is_sharing = p >= best_p
    sharers = np.count_nonzero(is_sharing, axis=1, keepdims=True)
    share = p.sum(axis=1, where=is_sharing, keepdims=True) / sharers
    share = np.maximum(share, best_p)  # rounding must not take it below where it was
    levelled = np.where(is_sharing, share, p)
    return np.nextafter(levelled, 1, out=levelled, where=is_best & (sharers > 1))
