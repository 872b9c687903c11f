"""The restricted Boltzmann machine, against sums over all its states."""

import itertools

import numpy as np
import pytest
from scipy.special import expit, logsumexp
from scipy.stats import entropy
from support import close

from fruitnet.classic import RBM

STATES = np.array(list(itertools.product([0, 1], repeat=5)))
PATTERNS = np.repeat([[1, 1, 0, 0, 1], [0, 0, 1, 1, 1], [1, 0, 1, 0, 0]], [50, 30, 20], axis=0)


def log_probabilities(rbm):
    """Of all 32 visible states, by enumeration."""
    hidden = STATES @ rbm.components_.T.astype(float) + rbm.intercept_hidden_
    unscaled = STATES @ rbm.intercept_visible_ + np.logaddexp(0, hidden).sum(axis=1)
    return unscaled - logsumexp(unscaled)


@pytest.mark.parametrize(("k", "persistent"), [(1, False), (10, False), (1, True), (3, True)])
@pytest.mark.slow
def test_an_rbm_learns_the_distribution(k, persistent):
    """It must get three quarters of the way from independent units to the best likelihood."""
    x = np.tile(PATTERNS, (10, 1)) ^ (np.random.default_rng(0).random((1000, 5)) < 0.05)
    shares = np.bincount(x @ [16, 8, 4, 2, 1], minlength=32) / 1000
    best, independent = -entropy(shares), -entropy([x.mean(axis=0), 1 - x.mean(axis=0)]).sum()
    rbm = RBM(6, k=k, persistent=persistent, epochs=200, random_state=0).fit(x)
    assert shares @ log_probabilities(rbm) > best - (best - independent) / 4


@pytest.mark.slow
def test_rbm_samples_and_features_follow_its_weights():
    rbm = RBM(6, epochs=200, random_state=0).fit(PATTERNS.reshape(-1, 5, 1))
    samples = rbm.sample(20_000, steps=50)
    assert samples.shape == (20_000, 5, 1)
    shares = np.bincount(samples[..., 0].astype(int) @ [16, 8, 4, 2, 1], minlength=32) / 20_000
    close(shares, np.exp(log_probabilities(rbm)), 0.01)
    close(rbm.transform(STATES), expit(STATES @ rbm.components_.T + rbm.intercept_hidden_))
    assert len(np.unique(rbm.sample(9, steps=2, binary=False))) > 2


def test_an_rbm_refuses_raw_pixels():
    """Pixels from 0 to 255 are an error that says how to scale them."""
    pixels = (255 * PATTERNS).astype(np.uint8)
    with pytest.raises(ValueError, match=r"from 0 to 255\. Scale it to \[0, 1\]"):
        RBM().fit(pixels)
    with pytest.raises(ValueError, match=r"Scale it to \[0, 1\]"):
        RBM(2, epochs=1).fit(pixels > 0).transform(pixels)
