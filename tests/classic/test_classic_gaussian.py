"""The Gaussian process, against Laplace's approximation written out with dense matrices."""

import tracemalloc
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from scipy.special import log_softmax, softmax
from sklearn import gaussian_process
from sklearn.gaussian_process.kernels import RBF, DotProduct, RationalQuadratic
from support import close

from fruitnet.classic import GPClassifier
from fruitnet.classic.gaussian import solvers

KERNELS = {
    "rbf": 4 * RBF(1.5),
    "rational_quadratic": 4 * RationalQuadratic(1.5, 0.7),
    "linear": 4 / 1.5**2 * DotProduct(1.5),
    "polynomial": 4 / 1.5**4 * DotProduct(1.5) ** 2,
}
SETTINGS = {"amplitude": 2, "length_scale": 1.5, "alpha": 0.7, "degree": 2, "random_state": 0}


def blobs(count, classes=3):
    y = np.arange(count) % classes
    noise = np.random.default_rng(0).normal(size=(count, 2))
    return 1.5 * np.c_[np.cos(2 * y), np.sin(2 * y)] + noise, y


def dense_laplace(kernel, x, y, new):
    """The mode, the log marginal likelihood, and sampled probabilities for `new`."""
    count, eye = len(x), np.eye(3)
    k, target, f = np.kron(eye, kernel(x)), eye[y].T.ravel(), np.zeros(3 * len(x))
    for _ in range(50):
        p = softmax(f.reshape(3, count), axis=0)
        stacked = np.vstack([np.diag(row) for row in p])
        w = np.diag(p.ravel()) - stacked @ stacked.T
        b = np.eye(len(f)) + w @ k
        a = np.linalg.solve(b, w @ f + target - p.ravel())
        f = k @ a
    fit = target @ log_softmax(f.reshape(3, count), axis=0).ravel()
    probabilities = []
    for point in new[:, None]:
        cross = np.kron(eye, kernel(point, x))
        covariance = kernel(point) * eye - cross @ np.linalg.solve(b, w) @ cross.T
        draws = np.random.default_rng(1).multivariate_normal(cross @ a, covariance, 50_000)
        probabilities.append(softmax(draws, axis=1).mean(axis=0))
    return f.reshape(3, count).T, fit - a @ f / 2 - np.linalg.slogdet(b)[1] / 2, probabilities


@pytest.mark.parametrize("solver", ["cholesky", "auto", "cg"])
@pytest.mark.parametrize("kernel", KERNELS)
def test_it_matches_the_joint_laplace_approximation(kernel, solver):
    (x, y), new = blobs(45), np.array([[0, 0], [1.5, 0.2], [-3, 2.0]])
    mode, evidence, probabilities = dense_laplace(KERNELS[kernel], x, y, new)
    model = GPClassifier(kernel, solver=solver, n_samples=4000, **SETTINGS).fit(x, y)
    close(model.latent_, mode, 1e-6)
    close(model.predict_proba(new), probabilities, 0.007)
    assert abs(model.log_marginal_likelihood_ - evidence) < (2 if solver == "cg" else 1e-6)


def test_two_classes_match_scikit_learn_with_twice_the_kernel():
    x, y = blobs(200, 2)
    peer = gaussian_process.GaussianProcessClassifier(2 * KERNELS["rbf"], optimizer=None).fit(x, y)
    model = GPClassifier(**SETTINGS).fit(x, y)
    close(model.log_marginal_likelihood_, peer.log_marginal_likelihood_value_, 1e-7)
    close(model.predict_proba(x), peer.predict_proba(x), 0.02)


@pytest.mark.parametrize("tol", [1, 1e-3, 1e-7, 1e-30])
def test_the_tolerance_bounds_the_error_in_the_log_marginal_likelihood(tol):
    x, y = blobs(45)
    model = GPClassifier(tol=tol, **SETTINGS).fit(x, y)
    evidence = dense_laplace(KERNELS["rbf"], x, y, x[:0])[1]
    assert abs(model.log_marginal_likelihood_ - evidence) < max(tol, 1e-9)


def test_beyond_the_factors_budget_it_stays_close(monkeypatch):
    x, y = blobs(600)
    exact = GPClassifier(random_state=0).fit(x, y)
    monkeypatch.setattr(solvers, "_FACTOR_BYTES", 8 * 7 * 300**2)
    model = GPClassifier(random_state=0).fit(x, y)
    assert (exact.solver_, model.solver_) == ("cholesky", "cg")
    close(model.latent_, exact.latent_, 1e-6)
    close(model.log_marginal_likelihood_, exact.log_marginal_likelihood_, 0.02)
    assert abs(model.predict_proba(x) - exact.predict_proba(x)).mean() < 0.02


def test_predict_follows_the_mean_scores_and_the_probabilities_agree():
    (x, y), new = blobs(45), np.random.default_rng(1).normal(0, 3, (2000, 2))
    model = GPClassifier(n_samples=20, **SETTINGS).fit(x, y)  # so few draws often overturn a mean
    means = KERNELS["rbf"](new, x) @ (np.eye(3)[y] - softmax(model.latent_, axis=1))
    p = model.predict_proba(new)
    assert model.predict(new).tolist() == means.argmax(1).tolist() == p.argmax(1).tolist()
    close(p.sum(axis=1), np.ones(2000), 1e-12)


def test_far_from_the_data_all_classes_are_equally_likely():
    close(GPClassifier().fit(*blobs(45)).predict_proba([[1e3, 1e3]]), [[1 / 3] * 3], 0.04)


@pytest.mark.parametrize("solver", ["auto", "cg"])
@pytest.mark.parametrize("amplitude", [1, 1000])
@pytest.mark.parametrize("kernel", KERNELS)
def test_duplicated_rows_give_finite_probabilities(kernel, amplitude, solver):
    """The kernel matrix is singular, and some equal rows disagree."""
    x, y = np.repeat([[0.0, 0], [1, 0], [0, 1]], 30, axis=0), np.repeat([0, 1, 2], 30)
    y[0] = 1
    p = GPClassifier(kernel, amplitude=amplitude, solver=solver).fit(x, y).predict_proba(x[::30])
    close(p.sum(axis=1), np.ones(3), 1e-12)
    assert amplitude > 1 or p.argmax(axis=1).tolist() == [0, 1, 2]


def test_identical_rows_give_the_shares_of_the_classes():
    """No feature varies at all."""
    model = GPClassifier().fit(np.ones((100, 2)), [0] * 75 + [1] * 25)
    close(model.predict_proba([[1, 1]]), [[0.75, 0.25]], 0.02)


def test_too_many_rows_are_refused_before_allocating(monkeypatch):
    """The error gives the size needed, and the way to take a subset."""
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=16e9))
    x, y = blobs(60_000)
    tracemalloc.start()
    with pytest.raises(MemoryError, match=r"60,000 rows needs 28\.8 GB.*max_points="):
        GPClassifier().fit(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e7
    assert GPClassifier(max_points=100, random_state=0).fit(x, y).score(x[:500], y[:500]) > 0.8


def test_a_kernel_beyond_float64_is_an_error():
    x, y = blobs(45)
    with pytest.raises(ValueError, match="too large to solve for"):
        GPClassifier("polynomial", length_scale=1).fit(1e6 * x, y)
