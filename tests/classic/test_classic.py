"""The contract that every estimator keeps."""

from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from estimators import (
    ALL,
    CLASSIFIERS,
    CODES,
    FOR_TABLES,
    NETWORK,
    SEEDED,
    TABLE,
    X,
    Y,
    answers,
    each,
)
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from support import close, compilations, run_python

import fruitnet as fn
from fruitnet import classic
from fruitnet.classic import (
    PCA,
    RBM,
    GPClassifier,
    KNNClassifier,
    LinearSVM,
    LogisticRegression,
    NeuralClassifier,
    TableClassifier,
    TableRegressor,
)


def test_the_contract_covers_every_estimator():
    names = {name for name in classic.__all__ if hasattr(getattr(classic, name), "fit")}
    assert names == {type(model).__name__ for model in [*ALL, *FOR_TABLES]}


# These want a weight of 2 to match two rows, in another order, to seven digits. scikit-learn
# excuses its own LinearSVC and SGDClassifier too. test_classic_weights.py checks what does hold.
SEVEN_DIGITS = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
ANY_CELL = {"check_dtype_object": "a dict in a cell is refused by its row, with a ValueError"}
EXCUSED = {
    LinearSVM: dict.fromkeys(SEVEN_DIGITS, "the search stops before seven digits are settled"),
    NeuralClassifier: dict.fromkeys(SEVEN_DIGITS, "rows in another order make other batches"),
    TableClassifier: ANY_CELL,
    TableRegressor: ANY_CELL,
}


@pytest.mark.slow
@each([model for model in [*ALL[1:], *FOR_TABLES] if type(model) is not KNNClassifier])
def test_scikit_learns_checks_pass(model):
    """The RBM clips here, because the checks feed it values above 1."""
    excused = EXCUSED.get(type(model))
    results = check_estimator(model, expected_failed_checks=excused, on_skip=None, on_fail=None)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@each(SEEDED)
def test_a_seed_fixes_the_result_and_leaves_the_users_stream_alone(model):
    expected = fn.randn(3)
    fn.seed(0)
    first = answers(clone(model).fit(X, Y), X)
    assert np.array_equal(fn.randn(3), expected)
    assert np.array_equal(answers(clone(model).fit(X, Y), X), first)
    assert not np.array_equal(answers(clone(model).set_params(random_state=1).fit(X, Y), X), first)


@each(SEEDED)
def test_without_a_seed_it_follows_fn_seed(model):
    def run(seed):
        fn.seed(seed)
        return answers(clone(model).set_params(random_state=None).fit(X, Y), X)

    assert np.array_equal(run(1), run(1))
    assert not np.array_equal(run(1), run(2))


def test_seeded_fits_give_the_same_results_in_threads():
    def run(model):
        return answers(clone(model).fit(X, Y), X)

    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(run, SEEDED * 2))
    for model, result in zip(SEEDED * 2, threaded, strict=True):
        close(result, run(model), 1e-9)


@each(ALL)
def test_images_and_flat_rows_both_work(model):
    fitted = clone(model).fit(X.reshape(60, 2, 2, 1), Y)
    assert np.array_equal(answers(fitted, X), answers(fitted, X.reshape(60, 2, 2, 1)))
    assert not is_classifier(model) or fitted.score(X, Y) == 1


@each(ALL)
def test_columns_are_matched_by_name(model):
    fitted = clone(model).fit(TABLE, Y)
    close(answers(fitted, TABLE[list("dcba")]), answers(fitted, TABLE), 1e-12)


@each(ALL)
def test_polars_columns_are_matched_by_name(model):
    frame = pl.DataFrame(X, schema=list("abcd"))
    fitted = clone(model).fit(frame, Y)
    assert fitted.feature_names_in_.tolist() == list("abcd")
    close(answers(fitted, frame.select(list("dcba"))), answers(fitted, TABLE), 1e-12)
    with pytest.raises(ValueError, match=r"lacks the columns \['b'\]"):
        answers(fitted, frame.drop("b"))


def test_names_on_one_side_only_give_scikit_learns_warning():
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        LogisticRegression().fit(TABLE, Y).predict(X)
    with pytest.warns(UserWarning, match="fitted without feature names"):
        LogisticRegression().fit(X, Y).predict(TABLE)


@pytest.mark.filterwarnings("error")
def test_columns_not_all_named_by_text_are_read_by_position():
    mixed = pd.DataFrame(X, columns=["a", "b", 0, 1])
    model = LogisticRegression().fit(TABLE, Y).fit(mixed, Y)
    assert not hasattr(model, "feature_names_in_")
    assert model.score(mixed, Y) == 1


@each([GPClassifier(), KNNClassifier(), PCA(), RBM()])
def test_sparse_input_is_refused_where_it_would_be_filled_in(model):
    with pytest.raises(TypeError, match="dense data is required"):
        clone(model).fit(sparse.csr_array(X), Y)


@each(CLASSIFIERS)
@pytest.mark.parametrize("names", [(1, 2**32 + 1, -5), ("a", 7, (1, 2))])
def test_labels_come_back_as_given(model, names):
    labels = [names[code] for code in CODES]
    fitted = clone(model).fit(X, labels)
    assert fitted.predict(X).tolist() == labels
    assert fitted.score(X, labels) == 1


def test_labels_of_another_kind_are_refused_and_not_scored_as_wrong():
    with pytest.raises(ValueError, match="labels like '0', but the model learnt labels like 0"):
        LogisticRegression().fit(X, CODES).score(X, CODES.astype(str))


def test_a_missing_duration_is_not_taken_for_a_number():
    waits = pd.DataFrame({"wait": pd.to_timedelta([1, None, 3], "s")})
    with pytest.raises(ValueError, match="NaN at row 1, column 0"):
        PCA().fit(waits)


@each([model for model in CLASSIFIERS if type(model) is not KNNClassifier])
def test_units_and_offsets_do_not_matter(model):
    moved = X * [1e-9, 1e12, 1, 1e100] + [0, 0, 1e9, 0]
    close(answers(clone(model).fit(moved, Y), moved), answers(clone(model).fit(X, Y), X), 0.01)


@each([LogisticRegression(), LinearSVM(), NeuralClassifier(), GPClassifier()])
@pytest.mark.slow
def test_defaults_learn_from_a_few_raw_rows(model):
    from sklearn.datasets import load_wine

    x, y = load_wine(return_X_y=True)
    assert clone(model).fit(x[::4], y[::4]).score(x[1::2], y[1::2]) > 0.93


@each(ALL)
def test_a_failed_fit_leaves_no_model(model):
    fitted = clone(model).fit(X, Y)
    with pytest.raises(ValueError, match="NaN at row 1, column 0"):
        fitted.fit([[0, 1], [np.nan, 1]], [0, 1])
    with pytest.raises(NotFittedError):
        answers(fitted, X)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LinearSVM(-1), "l2 must be a finite number, 0 or more"),
        (LinearSVM(epochs=0), "epochs must be a whole number"),
        (LogisticRegression(opt=fn.Adam()), "set epochs too"),
        (LogisticRegression(random_state="a"), "random_state must be"),
        (NeuralClassifier([8, 0]), "layers, unless it is a Chain, must be"),
        (NeuralClassifier(rate=np.nan), "rate must be a finite number"),
        (NeuralClassifier(fn.Chain(fn.Dense(4, 5))), "y has 3 classes.*3 outputs"),
        (GPClassifier("matern"), "kernel must be one of"),
        (GPClassifier(max_points=2), "max_points must be a whole number, 3 or more"),
        (PCA(5), "at most 4 axes"),
        (PCA(1.5), "n_components"),
        (RBM(k=0), "k must be"),
    ],
)
def test_bad_settings_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, Y)


def test_one_class_and_overflowing_rows_are_refused():
    with pytest.raises(ValueError, match="only one class, 'apple'"):
        LinearSVM().fit(X[:20], Y[:20])
    with pytest.raises(ValueError, match="Row 1 of X is so far"):
        clone(NETWORK).fit(X, Y).predict([[0] * 4, [1e100] * 4])


@each(SEEDED)
def test_other_row_counts_compile_nothing(model):
    answers(clone(model).fit(X, Y), X)
    with compilations() as seen:
        for count in 43, 59, 240:
            rows = np.arange(count) % 60
            answers(clone(model).fit(X[rows], Y[rows]), X[: count // 5])
    assert not seen


@pytest.mark.slow
def test_each_estimator_imports_only_what_it_needs():
    code = """if True:
        import sys, fruitnet as fn
        def fit(*names):
            for name in names:
                getattr(fn.classic, name)().fit([[0], [1]] * 3, [0, 1] * 3).predict([[1]])
        fit("LogisticRegression", "LinearSVM", "GPClassifier")
        fn.classic.PCA().fit([[0], [1]])
        assert not {"jax", "numba", "fruitnet.tables"} & sys.modules.keys()
        fit(sys.argv[1])
        assert sys.argv[2] not in sys.modules"""
    run_python(code, "KNNClassifier", "jax")
    run_python(code, "NeuralClassifier", "numba")


# Folds and searches


@each(CLASSIFIERS)
def test_folds_of_class_sorted_rows_hold_every_class(model):
    """Rows stacked by class, in folds that do not divide them evenly."""
    assert cross_val_predict(model, X[:59], Y[:59], cv=3).tolist() == Y[:59].tolist()


@each([LinearSVM(epochs=5), NeuralClassifier(8, epochs=5, batch_size=256, rate=0.03)])
@pytest.mark.slow
def test_class_sorted_rows_are_shuffled_for_training(model):
    """Without shuffling, the last class would be all that the model remembers."""
    rows = np.repeat(np.arange(60), 100)
    assert clone(model).fit(X[rows], Y[rows]).score(X, Y) == 1


def test_a_subset_of_class_sorted_rows_is_stratified():
    """The first rows are all apples, and a rare class must not be lost."""
    rows = np.r_[np.tile(np.arange(20), 4), 20:40, 40]
    model = GPClassifier(max_points=11).fit(X[rows], Y[rows])
    assert np.bincount(model.points_[:, :3].argmax(axis=1)).tolist() == [8, 2, 1]


@pytest.mark.slow
def test_random_labels_score_at_chance():
    """Each fold fits its own scaling and axes, and starts from the untrained chain."""
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(120, 40)), rng.permutation(120) % 2
    chain = fn.Chain(fn.Dense(30, 64, fn.relu), fn.Dense(64, 2))
    before = np.array(chain[0].weight)
    network = NeuralClassifier(chain, epochs=200, rate=0.01, random_state=0)
    pipeline = make_pipeline(StandardScaler(), PCA(30), network)
    assert pipeline.fit(x, y).score(x, y) == 1  # it has seen every row, and knows them by heart
    assert 0.35 < cross_val_score(pipeline, x, y, cv=4).mean() < 0.65
    assert np.array_equal(chain[0].weight, before)


def search(**options):
    grid = [
        {"features": [PCA(3)], "model": CLASSIFIERS},
        {"features": [SEEDED[-1]], "model": [LogisticRegression()], "model__l2": [1e-6, 1.0]},
    ]
    pipeline = Pipeline([("features", None), ("model", LinearSVM())])
    noisy = (X + np.random.default_rng(2).normal(0, 0.3, X.shape)).clip(0, 1)

    def scoring(model, x, y):  # tells apart any two fits that differ at all
        return model.score(x, y) + 1e-3 * answers(model, x)[:, 0].mean()

    found = GridSearchCV(pipeline, grid, scoring=scoring, cv=2, error_score="raise", **options)
    return found.fit(noisy, Y).cv_results_["mean_test_score"]


@pytest.mark.slow
def test_a_grid_search_in_two_processes_matches_one():
    close(search(n_jobs=2), search(), 1e-9)


@pytest.mark.slow
def test_a_grid_search_on_a_dask_cluster_matches_a_local_one():
    distributed = pytest.importorskip("distributed", reason="Dask is not installed")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=2, **loopback) as cluster,
        distributed.Client(cluster) as client,
    ):
        with joblib.parallel_config(backend="dask"):
            scores = search(n_jobs=-1)
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(done.values()) > 0
    close(scores, search(), 1e-9)
