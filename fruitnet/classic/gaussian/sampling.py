"""Probabilities from scores that are only known to follow a Gaussian."""

from functools import lru_cache

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from ..._util.chunks import chunks


def mean_softmax(means: np.ndarray, covariances: np.ndarray, draws: int, seed: int) -> np.ndarray:
    """For each row, softmax averaged over `draws` of its scores. The highest mean comes first.

    >>> mean_softmax(np.array([[0, 1.0]]), 9 * np.eye(2)[None], 1000, 0).round(1).tolist()
    [[0.4, 0.6]]
    """
    values, vectors = np.linalg.eigh(covariances)
    roots = vectors * np.sqrt(values.clip(0))[:, None] @ vectors.mT
    lead = means - means.max(axis=1, keepdims=True)
    maps = np.concatenate([roots, lead[..., None]], axis=2, dtype=np.float32)
    noise, p = _noise(means.shape[1], draws, seed), np.empty_like(means)
    for part in chunks(len(p), noise.size, 1 << 17):
        scores = maps[part] @ noise
        scores -= scores.max(axis=1, keepdims=True)
        odds = np.exp(scores, out=scores)
        p[part] = np.vecdot(odds, 1 / odds.sum(axis=1, keepdims=True))
    return _led_by(p / p.sum(axis=1, keepdims=True), means.argmax(axis=1))


@lru_cache(4)
def _noise(classes: int, draws: int, seed: int) -> np.ndarray:
    """A column of standard normals for each draw, above a 1 that brings in the means.

    All rows share their draws, so a row's answer does not depend on the rest of its batch. A
    Halton sequence spreads them more evenly than chance would.
    """
    normals = ndtri(qmc.Halton(classes, rng=seed).random(draws).T)
    return np.vstack([normals, np.ones(draws)], dtype=np.float32)


def _led_by(p: np.ndarray, best: np.ndarray) -> np.ndarray:
    """Share out equally what each row's `best` class and any ahead of it hold, and tip the tie.

    Laplace's variances are rough, and where they overturn the means they are more often wrong.
    """
    is_best = np.arange(p.shape[1]) == best[:, None]
    ahead = p >= p[is_best][:, None]
    count = ahead.sum(axis=1, keepdims=True)
    level = np.maximum((p * ahead).sum(axis=1, keepdims=True) / count, p[is_best][:, None])
    return np.where(ahead, np.where(is_best & (count > 1), np.nextafter(level, 1), level), p)
