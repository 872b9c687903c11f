"""Weights of rows and of classes, against repeated rows and scikit-learn."""

import numpy as np
import pytest
import sklearn
from estimators import answers, each
from scipy import sparse
from sklearn import linear_model, svm
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import close

from fruitnet.classic import LinearSVM, LogisticRegression, NeuralClassifier

X, Y = load_iris(return_X_y=True)
REPEATS = np.random.default_rng(0).integers(4, size=150)
FRACTIONS = np.random.default_rng(0).lognormal(size=150)
NETWORK = NeuralClassifier(8, epochs=20, rate=0.03, random_state=0)
WEIGHTED = [LogisticRegression(), LinearSVM(), NETWORK]


@pytest.mark.parametrize(
    ("model", "tolerance"),
    [
        (LogisticRegression(), 1e-5),
        (LogisticRegression(epochs=20, random_state=0), 1e-4),
        (LinearSVM(), 0.02),
        (NETWORK, 1e-4),
    ],
    ids=str,
)
def test_a_whole_weight_counts_as_so_many_rows(model, tolerance):
    weighted = clone(model).fit(X, Y, sample_weight=REPEATS)
    repeated = clone(model).fit(X.repeat(REPEATS, axis=0), Y.repeat(REPEATS))
    close(answers(weighted, X), answers(repeated, X), tolerance)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("class_weight", [None, {0: 0.5, 2: 3}, "balanced"])
def test_weighted_logistic_regression_matches_scikit_learn(class_weight, form):
    """Both minimise the weighted mean loss, so C is 1 / (l2 × the total weight)."""
    # Older versions of scikit-learn balance the rows, and not their weights.
    weights = np.ones(120) if class_weight == "balanced" else FRACTIONS[:120]
    x, y = X[:120], Y[:120]
    by_class = [0.5, 1, 3] if isinstance(class_weight, dict) else [1, 1, 1]
    total = weights @ np.take(by_class, y)
    exact = linear_model.LogisticRegression(class_weight=class_weight, solver="newton-cg", tol=1e-9)
    model = LogisticRegression(1 / total, class_weight=class_weight).fit(form(x), y, weights)
    close(model.predict_proba(X), exact.fit(x, y, weights).predict_proba(X), 1e-3)


def test_a_weighted_svm_matches_libsvm():
    x, y, weights = X[50:], Y[50:], FRACTIONS[50:]
    exact = svm.SVC(kernel="linear", tol=1e-8).fit(x, y, weights)
    model = LinearSVM(1 / weights.sum()).fit(x, y, weights)
    close(model.decision_function(x), exact.decision_function(x), 0.02)


@each(
    [
        LogisticRegression(0),
        LogisticRegression(0, batch_size=64),
        NeuralClassifier(8, l2=0, epochs=500, rate=0.03),
    ]
)
@pytest.mark.parametrize("scale", [1e-3, 1e7])
def test_probabilities_follow_the_weights_in_any_units(model, scale):
    x, y = [[0], [0], [1], [1]], [0, 1, 0, 1]
    fitted = clone(model).fit(x, y, scale * np.array([0.9, 0.1, 0.3, 0.7]))
    close(fitted.predict_proba([[0], [1]]), [[0.9, 0.1], [0.3, 0.7]], 0.01)


@each(WEIGHTED)
def test_balanced_classes_get_equal_shares_of_the_weight(model):
    totals = np.bincount(Y, FRACTIONS)
    by_hand = FRACTIONS * (totals.mean() / totals)[Y]
    balanced = clone(model).set_params(class_weight="balanced").fit(X, Y, FRACTIONS)
    close(answers(balanced, X), answers(clone(model).fit(X, Y, by_hand), X), 0.01)


@each(WEIGHTED)
def test_a_row_of_weight_zero_leaves_no_trace(model):
    x, y = np.vstack([np.full(4, 1e9), X]), np.append(7, Y)
    fitted = clone(model).fit(x, y, sample_weight=y != 7)
    assert fitted.classes_.tolist() == [0, 1, 2]
    assert np.array_equal(answers(fitted, X), answers(clone(model).fit(X, Y), X))


def test_support_vectors_are_numbered_as_the_rows_were_given():
    model = LinearSVM(0.01).fit([[2], [0], [1], [3], [4]], [0, 0, 0, 1, 1], [0, 1, 1, 1, 1])
    assert model.support_.tolist() == [2, 3]


def test_a_score_counts_each_row_by_its_weight():
    model = LogisticRegression().fit([[0], [1]], [0, 1])
    assert model.score([[0], [1]], [0, 0], sample_weight=[3, 1]) == 0.75


@pytest.mark.parametrize(
    ("class_weight", "sample_weight", "message"),
    [
        (None, [1, 1], "3 samples but sample_weight has shape"),
        (None, [1, -1, 1], "-1.0 at row 1"),
        (None, [1, 1, np.nan], "nan at row 2"),
        (None, [0, 0, 0], "zero for every row"),
        (None, [1, 1, 0], r"only \['a'\] have rows"),
        (None, [1e200] * 3, "Scale them"),
        ("balance", None, "class_weight must be None, 'balanced' or a dict"),
        ({"A": 2}, None, r"labels \['A'\], which are not in y"),
        ({"a": -1}, None, r"class_weight\['a'\] must be"),
    ],
)
def test_bad_weights_are_named(class_weight, sample_weight, message):
    with pytest.raises(ValueError, match=message):
        LinearSVM(class_weight=class_weight).fit([[0], [1], [2]], list("aab"), sample_weight)


@each(WEIGHTED)
def test_a_search_routes_weights_through_a_pipeline(model):
    folds = KFold(2, shuffle=True, random_state=0)
    with sklearn.config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        last = clone(model).set_fit_request(sample_weight=True)
        pipeline = make_pipeline(scaler, last.set_score_request(sample_weight=True))
        search = GridSearchCV(pipeline, {}, cv=folds).fit(X, Y, sample_weight=FRACTIONS)
    train, held_out = next(folds.split(X))
    z = StandardScaler().fit(X[train]).transform(X)
    by_hand = clone(model).fit(z[train], Y[train], FRACTIONS[train])
    expected = by_hand.score(z[held_out], Y[held_out], FRACTIONS[held_out])
    assert search.cv_results_["split0_test_score"][0] == expected
    z = StandardScaler().fit_transform(X)
    close(answers(search, X), answers(clone(model).fit(z, Y, FRACTIONS), z))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_weights_that_overflow_when_balanced_are_refused():
    model = LogisticRegression(class_weight="balanced")
    with pytest.raises(ValueError, match="add up to"):
        model.fit([[0], [1], [2], [3]], [0, 0, 1, 1], [1e308] * 4)
