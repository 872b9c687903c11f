"""The made-up points in a plane."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from fruitnet.datasets import toy


@pytest.mark.parametrize("name", ["spirals", "rings", "xor", "moons"])
def test_a_curve_separates_the_classes_and_a_line_does_not(name):
    data, fresh = toy(name), toy(name, seed=1)
    assert abs(data.x).max() < 1.2 and data.y.mean() == 0.5
    assert KNeighborsClassifier(1).fit(data.x, data.y).score(fresh.x, fresh.y) > 0.97
    assert LogisticRegression().fit(data.x, data.y).score(fresh.x, fresh.y) < 0.92
    assert np.array_equal(data.x, toy(name).x) and not np.array_equal(data.x, fresh.x)
    noisy = toy(name, noise=1)
    assert KNeighborsClassifier(1).fit(data.x, data.y).score(noisy.x, noisy.y) < 0.9


def test_bad_settings_are_named():
    with pytest.raises(ValueError, match="'spirals', 'rings', 'xor', 'moons'; got 'spiral'"):
        toy("spiral")
    with pytest.raises(ValueError, match="noise must be"):
        toy("xor", noise=-1)
