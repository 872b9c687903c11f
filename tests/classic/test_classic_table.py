"""`TableClassifier` and `TableRegressor`."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from estimators import CODES, FOR_TABLES, TABLE, X, each
from scipy import special
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss
from support import close, compilations, run_python

import fruitnet as fn
from fruitnet.classic import TableClassifier, TableRegressor
from fruitnet.classic.table import ensemble
from fruitnet.classic.table.calibration import fit_sharpness
from fruitnet.classic.table.curves import quantile_curve, standard_curve
from fruitnet.classic.table.folds import assign_folds, merge_groups


def answers(model, x):
    return getattr(model, "predict_proba", model.predict)(x)


@each(FOR_TABLES)
def test_a_seed_fixes_the_result_and_leaves_the_users_stream_alone(model):
    expected = fn.randn(3)
    fn.seed(0)
    first = answers(clone(model).fit(X, CODES), X)
    assert np.array_equal(fn.randn(3), expected)
    with compilations() as seen:
        assert np.array_equal(answers(clone(model).fit(X, CODES), X), first)
        other = answers(clone(model).set_params(random_state=1).fit(X[:55], CODES[:55]), X)
    assert not np.array_equal(other, first)
    assert not seen


@each(FOR_TABLES)
def test_columns_are_matched_by_name_and_units_do_not_matter(model, tmp_path):
    fitted = clone(model).fit(TABLE, CODES)
    expected = answers(fitted, TABLE)
    close(answers(fitted, pl.DataFrame(X[:, ::-1], schema=list("dcba"))), expected)
    moved = TABLE * [1e-9, 1e12, 1, 1e100] + [0, 0, 1e6, 0]
    close(answers(clone(model).fit(moved, CODES), moved), expected, 0.05)

    fn.save(fitted, tmp_path / "model")
    for copy in fn.load(tmp_path / "model"), pickle.loads(pickle.dumps(fitted)):
        close(answers(copy, TABLE), expected, 1e-9)
        assert copy.history_ == fitted.history_

    with pytest.raises(ValueError, match="row 1 of column 'a'"):
        fitted.fit(pd.DataFrame({"a": [0, np.inf]}), [0, 1])
    with pytest.raises(NotFittedError):
        answers(fitted, TABLE)


def test_probabilities_are_near_the_true_ones():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 4))
    true = special.softmax(x[:, :3], axis=1)
    y = (rng.random((3000, 1)) > true.cumsum(axis=1)).sum(axis=1)
    found = TableClassifier().fit(x[:1000], y[:1000]).predict_proba(x[1000:])
    assert log_loss(y[1000:], found) < log_loss(y[1000:], true[1000:]) + 0.02


def test_copies_of_random_labels_give_no_confidence():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(150, 4)), rng.integers(3, size=150)
    model = TableClassifier().fit(x.repeat(3, axis=0), y.repeat(3))
    assert model.predict_proba(rng.normal(size=(100, 4))).max(axis=1).mean() < 0.45


def test_stray_values_in_features_and_labels_do_no_harm():
    rng = np.random.default_rng(0)
    x = rng.normal(50, 15, (1200, 4))
    x[:4, 0] = 999_999
    classifier = TableClassifier().fit(x[:1000], x[:1000, 0] > 50)
    assert classifier.score(x[1000:], x[1000:, 0] > 50) > 0.95
    assert classifier.predict([[1e30, 50, 50, 50], [-1e30, 50, 50, 50]]).tolist() == [True, False]

    y = 1e9 + x[:, 1]
    y[4:8] = 0
    assert TableRegressor().fit(x[:1000], y[:1000]).score(x[1000:], y[1000:]) > 0.85


@pytest.mark.parametrize("share", [0.004, 0.04])
def test_large_labels_that_the_features_explain_are_learnt(share):
    rng = np.random.default_rng(0)
    is_business = np.arange(2000) < share * 2000
    x = np.column_stack([is_business, rng.normal(size=(2000, 3))])
    y = np.where(is_business, 5000, 100) * rng.normal(1, 0.1, 2000)
    model = TableRegressor().fit(x, y)
    assert model.predict(x[is_business]).mean() == pytest.approx(5000, rel=0.2)
    assert model.predict_interval(x).min() >= 0


def test_intervals_hold_nine_in_ten_and_widen_with_the_noise():
    rng = np.random.default_rng(0)
    x = rng.random((4000, 4))
    y = 10 * x[:, 0] + rng.normal(0, 0.2 + x[:, 0])
    low, high = TableRegressor().fit(x[:1000], y[:1000]).predict_interval(x[1000:]).T
    assert np.mean((low < y[1000:]) & (y[1000:] < high)) == pytest.approx(0.9, abs=0.03)
    widths = high - low
    assert widths[x[1000:, 0] > 0.8].mean() > 2 * widths[x[1000:, 0] < 0.2].mean()


def test_the_calendar_carries_over_to_later_dates():
    days = pd.Series(pd.date_range("2024-01-01", periods=400))
    x = pd.DataFrame({"day": days, "shop": ["north", "south", None, "north"] * 100})
    is_weekend = days.dt.day_of_week >= 5
    model = TableClassifier().fit(x[:280], is_weekend[:280])
    assert model.score(x[280:], is_weekend[280:]) == 1


@pytest.mark.slow
@each(FOR_TABLES)
@pytest.mark.parametrize("shape", [(2, 1), (3, 2), (40, 600)])
def test_tiny_and_wide_tables(model, shape):
    x = np.random.default_rng(0).normal(size=shape)
    assert np.isfinite(answers(clone(model).fit(x, np.arange(len(x)) % 2), x)).all()


@pytest.mark.slow
def test_a_fresh_process_loads_it_and_small_tables_need_no_numba(tmp_path):
    fn.save(TableClassifier().fit(X, CODES), tmp_path / "model")
    code = """if True:
        import sys, numpy, fruitnet as fn
        x = numpy.random.default_rng(0).random((60, 4))
        fn.load(sys.argv[1]).fit(x, x[:, 0] > 0.5).predict(x)
        assert "numba" not in sys.modules"""
    run_python(code, tmp_path / "model")


def test_the_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20_000, 3))
    y = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)  # a draw from their softmax
    assert fit_sharpness(4 * scores, y) == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("curve_of", [quantile_curve, standard_curve])
@pytest.mark.parametrize("seed", range(10))
def test_a_curve_rises_and_stays_small_whatever_the_tails(curve_of, seed):
    rng = np.random.default_rng(seed)
    values = rng.standard_cauchy(500).round(rng.integers(-1, 3)) ** 3
    scaled = np.interp(np.sort([*values, -1e300, 1e300]), *curve_of(values))
    assert (np.diff(scaled) >= 0).all()
    assert 0.1 < abs(scaled).max() < 100


@pytest.mark.parametrize("seed", range(10))
def test_no_fold_splits_a_group(seed):
    rng = np.random.default_rng(seed)
    first = rng.integers(100, size=200)
    second = np.r_[0:190, rng.choice(190, 10)]
    folds = pd.Series(assign_folds(merge_groups(first, second), rng.integers(3, size=200)))
    assert folds.nunique() == 5
    assert folds.groupby(first).nunique().max() == folds.groupby(second).nunique().max() == 1


def test_binary_columns_get_no_waves():
    x = np.random.default_rng(0).normal(size=(50, 260))
    x[:, 250:] = x[:, 250:] > 0
    assert ensemble._wave_columns(x).tolist() == list(range(250))
