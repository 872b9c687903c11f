"""The linear models, against independent references."""

import tracemalloc

import numpy as np
import optax
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn import linear_model, svm
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.exceptions import ConvergenceWarning
from support import close, finite_differences

import fruitnet as fn
from fruitnet.classic import LinearSVM, LogisticRegression
from fruitnet.classic.linear import classifiers, preconditioning, rounds
from fruitnet.classic.linear.model import Problem, cross_entropy, hinge, minimise

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(params=["whole table", pytest.param("batches", marks=pytest.mark.slow)])
def either_way(request, monkeypatch):
    most_work = np.inf if request.param == "whole table" else 0
    monkeypatch.setattr(classifiers, "_WHOLE_TABLE_WORK", most_work)


def awkward(name):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 2))
    y = (x.sum(axis=1) + 0.3 * rng.normal(size=3000) > 0).astype(int)
    if name == "outlier":
        x[y.argmax(), 0] = 1e6
    elif name == "long tails":
        x, y = np.exp(3 * x), (x[:, 0] > x[:, 1]).astype(int)
    elif name == "collinear":
        x = np.c_[1000 * x[:, 0], 1000 * x[:, 0] + x.sum(axis=1)]
    elif name == "wide":
        x, y = rng.normal(size=(40, 300)) * rng.lognormal(size=300) / 10, np.arange(40) % 3
    elif name == "wide, raw":
        x, y = rng.normal(size=(40, 100)) / 3, np.arange(40) % 3
        x[:, 0] *= 1e6
    elif name == "rare class":
        y = (x.sum(axis=1) + rng.logistic(size=3000) > 6).astype(int)
    else:
        x, y = {"iris": load_iris, "raw units": load_breast_cancer}[name](return_X_y=True)
    return x, y


def logistic_objective(model, x, y, l2):
    scores = x @ model.coef_.T + model.intercept_
    scores = np.c_[0 * scores, scores] if len(model.coef_) == 1 else scores
    return -log_softmax(scores, 1)[np.arange(len(y)), y].mean() + l2 / 2 * (model.coef_**2).sum()


@pytest.mark.parametrize(
    "name",
    [
        "iris",
        "raw units",
        "outlier",
        "long tails",
        "collinear",
        "rare class",
        "wide",
        "wide, raw",
    ],
)
def test_logistic_regression_reaches_the_minimum(name, either_way):
    x, y = awkward(name)
    l2 = 1 / len(x)
    exact = linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-9, max_iter=500)
    model = LogisticRegression(l2).fit(x, y)
    assert logistic_objective(model, x, y, l2) < 1.01 * logistic_objective(
        exact.fit(x, y), x, y, l2
    )
    assert (model.coef_.shape, model.intercept_.shape) == (
        exact.coef_.shape,
        exact.intercept_.shape,
    )
    assert abs(model.predict_proba(x) - exact.predict_proba(x)).mean() < 0.003


@pytest.mark.parametrize(("name", "least"), [("outlier", 0.93), ("long tails", 0.98)])
@pytest.mark.parametrize("kind", [LogisticRegression, LinearSVM])
def test_extreme_values_do_not_mute_a_feature_by_default(kind, name, least, either_way):
    assert kind().fit(*awkward(name)).score(*awkward(name)) > least


def test_a_binary_svm_matches_libsvm(either_way):
    x, y = load_iris(return_X_y=True)
    x, y = x[50:], y[50:]
    model, exact = LinearSVM(0.01).fit(x, y), svm.SVC(kernel="linear", C=1, tol=1e-8).fit(x, y)
    close(model.decision_function(x), exact.decision_function(x), 0.02)
    assert set(exact.support_) <= set(model.support_)
    assert abs(exact.decision_function(x[model.support_])).max() < 1.05


@pytest.mark.parametrize("l2", [1e-2, 1e-4, 1e-6])
def test_a_hard_margin_is_found_however_small_the_loss(l2):
    x = [[1, 1], [0, 2], [1, 3], [3, 1], [3, 3], [5, 3], [4, 5], [3, 5]]
    model = LinearSVM(l2).fit(x, [0] * 4 + [1] * 4)
    close(model.coef_, [[1, 1]], 0.01)
    assert model.support_.tolist() == [2, 3, 4]


@pytest.mark.parametrize("loss", [cross_entropy, hinge])
def test_the_slopes_are_those_of_the_losses(loss):
    scores = np.random.default_rng(0).normal(size=(12, 3))
    targets = np.tile(np.eye(3), (4, 1))
    slopes = finite_differences(lambda s: loss(s, targets, 0.5)[0].sum(), scores)
    close(loss(scores, targets, 0.5)[1], slopes)


@pytest.mark.parametrize("class_count", [2, 3])
def test_the_textbook_form_alone_reaches_the_minimum(class_count):
    x, y = load_iris(return_X_y=True)
    x = x - x.mean(axis=0)
    y = y % class_count
    problem = Problem(cross_entropy, x, y, class_count, l2=np.full(4, 1 / len(x)))
    parameters, _ = minimise(problem.objective, problem.zero_parameters(), iterations=200)
    exact = linear_model.LogisticRegression(solver="newton-cg", tol=1e-9).fit(x, y)
    close(parameters[:, :-1], exact.coef_, 0.01)


def image_features(class_count, rows_per_class):
    """Training and test rows like a pretrained network's: 512 means of rectified responses."""
    rng = np.random.default_rng(0)
    class_means = rng.normal(size=(class_count, 512)) + rng.normal(-1.5, 0.7, 512)

    def draw(count):
        y = np.arange(count) % class_count
        responses = rng.normal(class_means[y])
        at_each_place = responses[..., None] + rng.normal(0, 0.7, (count, 512, 8))
        return at_each_place.clip(min=0).mean(axis=-1), y

    return draw(class_count * rows_per_class), draw(100)


@pytest.mark.parametrize("kind", [LogisticRegression, LinearSVM])
def test_the_defaults_learn_from_a_few_rows_of_many_features(kind):
    """Most of these features are near 0 in most rows, so a few rows understate their scale."""
    training, test = image_features(class_count=10, rows_per_class=5)
    assert kind().fit(*training).score(*test) > 0.95


def test_units_do_not_matter_to_a_wide_table_of_few_rows():
    (x, y), (new_x, _) = image_features(10, 2)
    units = 10.0 ** np.random.default_rng(0).integers(-6, 6, 512)
    expected = LogisticRegression().fit(x, y).predict_proba(new_x)
    close(LogisticRegression().fit(x * units, y).predict_proba(new_x * units), expected, 1e-3)


@pytest.mark.parametrize("kind", [LogisticRegression, LinearSVM])
@pytest.mark.parametrize("width", [2, 100])
def test_separable_or_constant_rows_need_no_penalty(kind, width):
    x, y = np.random.default_rng(0).normal(size=(10, width)), np.arange(10) % 2
    x[:, 0] += 10 * y
    assert kind(0).fit(x, y).score(x, y) == 1
    assert kind(0).fit(0 * x[1:], y[1:]).predict(x[:1]) == 1


def test_a_multiclass_svm_solves_the_quadratic_programme(either_way):
    x, y = (part[::5] for part in load_iris(return_X_y=True))
    rows, wrong = np.arange(30), np.not_equal.outer(y, range(3))

    def shortfalls(weights):
        scores = np.c_[x, np.ones(30)] @ weights.reshape(3, 5).T
        return (1 + scores - scores[rows, y, None])[wrong]

    exact = minimize(
        lambda v: v[15:].sum() / 30 + 0.05 * (v[:15].reshape(3, 5)[:, :4] ** 2).sum(),
        np.zeros(75),
        method="SLSQP",
        bounds=[(None, None)] * 15 + [(0, None)] * 60,
        constraints={"type": "ineq", "fun": lambda v: v[15:] - shortfalls(v[:15])},
        tol=1e-10,
    ).x[:15]
    model = LinearSVM(0.1).fit(x, y)
    close(model.coef_, exact.reshape(3, 5)[:, :4], 0.01)
    nearest = shortfalls(exact).reshape(30, 2).max(axis=1)
    assert set(rows[nearest > -1e-4]) <= set(model.support_) <= set(rows[nearest > -0.05])


def test_an_optimiser_of_ones_own_runs_as_written():
    x, y = load_iris(return_X_y=True)
    weight, bias = np.zeros((3, 4)), np.zeros(3)
    for _ in range(20):
        error = (softmax(x @ weight.T + bias, axis=1) - np.eye(3)[y]) / 150
        weight, bias = weight - 0.02 * (error.T @ x + 2 * weight), bias - 0.02 * error.sum(axis=0)
    for opt in fn.Descent(0.02), optax.sgd(0.02):
        model = LogisticRegression(2.0, opt=opt, epochs=20, batch_size=150).fit(x, y)
        close(model.coef_, weight)
        close(model.intercept_, bias)
    assert model.history_.epoch_ends == list(range(1, 21))


def test_an_unfinished_fit_says_so(monkeypatch):
    monkeypatch.setattr(rounds, "_MOST_ROUNDS", 2)
    with pytest.warns(ConvergenceWarning, match="still moving"):
        LinearSVM(tol=1e-12).fit(*awkward("iris"))


def test_a_round_that_overshoots_is_undone_and_tried_again_with_care():
    x, y = awkward("rare class")
    problem = Problem(cross_entropy, x, y, class_count=2, l2=np.zeros(2))
    determinants = []

    def erratic(number, parameters, preconditioner):
        determinants.append(abs(np.linalg.det(preconditioner)))
        better, history = rounds.lbfgs_round(problem, 3, parameters, preconditioner)
        return better * (-100 if number == 1 else 1), history

    weights, _ = rounds.in_rounds(problem, erratic, 0.05, fewest_rounds=2, negligible_value=0.01)
    exact = linear_model.LogisticRegression(alpha=1e-12, tol=1e-9).fit(x, y)
    close(weights[:, :2], exact.coef_, 1e-3)
    assert len(determinants) == 3
    assert determinants[2] < determinants[1]


def test_features_too_many_for_a_preconditioner_still_train(monkeypatch, either_way):
    monkeypatch.setattr(preconditioning, "_MOST_FEATURES", 3)
    assert LogisticRegression().fit(*awkward("iris")).score(*awkward("iris")) > 0.95


@pytest.mark.slow
def test_many_rows_take_memory_in_proportion():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1_000_000, 8))
    y = (x[:, 0] - x[:, 1] + rng.logistic(size=len(x)) > 0).astype(int)
    tracemalloc.start()
    model = LogisticRegression().fit(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    close(model.coef_[0], [1, -1, 0, 0, 0, 0, 0, 0], 0.02)
    assert peak < 4 * x.nbytes
