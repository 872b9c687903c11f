"""PCA, against scikit-learn's full SVD in float64."""

import numpy as np
import pytest
from sklearn import decomposition
from support import close

from fruitnet.classic import PCA
from fruitnet.classic.pca import solvers


@pytest.fixture(autouse=True, params=["whole", "in chunks"])
def either_covariance(request, monkeypatch):
    """Run each test also in the way that large tables take."""
    if request.param == "in chunks":
        monkeypatch.setattr(solvers, "_SMALL_TABLE", 0)


def cloud(count, width, rank=None):
    rng = np.random.default_rng(0)
    rank = rank or width
    return rng.normal(size=(count, rank)) @ rng.normal(size=(rank, width))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.uint8])
@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize(
    ("shape", "count"),
    [((9000, 6), 3), ((50, 6), None), ((8, 30), 3), ((8, 30), 7), ((50, 6), 0.9)],
)
def test_it_matches_scikit_learn(shape, count, whiten, dtype):
    x = (5 * cloud(*shape) + 120).astype(dtype)
    exact = decomposition.PCA(count, whiten=whiten, svd_solver="full").fit(x.astype(float))
    pca = PCA(count, whiten=whiten)
    z = pca.fit_transform(x)
    for name in PCA.learnt:
        close(getattr(pca, name), getattr(exact, name), 1e-4)
    close(z, exact.transform(x.astype(float)), 1e-3)
    close(pca.inverse_transform(z), exact.inverse_transform(z.astype(float)), 1e-4)
    assert np.array_equal(pca.transform(x), z)


def test_weighting_multiplies_each_axis_by_its_share_of_those_kept():
    x = cloud(50, 6)
    plain, weighted = PCA(3, whiten=True).fit(x), PCA(3, whiten=True, weighting=11.6).fit(x)
    shares = plain.explained_variance_ / plain.explained_variance_.sum()
    close(weighted.transform(x), plain.transform(x) * np.exp(11.6 * shares))
    close(*(pca.inverse_transform(pca.transform(x)) for pca in (plain, weighted)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("offset", [0, 1e4])
@pytest.mark.parametrize("shape", [(200, 3), (20_000, 5), (6, 40)])
def test_an_empty_axis_gives_zeros(shape, offset, dtype):
    """Three whitened components of rank-2 data."""
    x = (cloud(*shape, rank=2) + offset).astype(dtype)
    pca = PCA(3, whiten=True).fit(x)
    assert pca.explained_variance_[2] == 0
    assert not pca.transform(cloud(*shape))[:, 2].any()
    close(pca.transform(x).std(axis=0, ddof=1), [1, 1, 0], 1e-3)
    close(pca.inverse_transform(pca.transform(x)) - offset, x - offset, 0.01)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("count", [2, 3])
def test_a_feature_in_small_units_is_not_mistaken_for_rounding(count, dtype):
    x = (np.random.default_rng(0).normal(size=(500, 3)) * [1e6, 1e-2, 1e-3]).astype(dtype)
    close(np.cov(PCA(count, whiten=True).fit_transform(x).T), np.eye(count), 1e-3)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_extreme_float32_values_neither_overflow_nor_vanish(scale):
    x = cloud(50, 4)
    close(PCA(2).fit((x * scale).astype("f4")).components_, PCA(2).fit(x).components_, 1e-4)


def test_constant_data_gives_zeros():
    assert not PCA(2, whiten=True).fit_transform(np.full((5, 3), 0.1)).any()
