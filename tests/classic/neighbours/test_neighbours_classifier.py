"""The classifier and `find_best_k`, as a user meets them."""

import enum
import pickle
import shutil
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from support import ROOT, run_python
from threadpoolctl import threadpool_info

import fruitnet as fn
from fruitnet.classic import KNNClassifier, VPTree, find_best_k
from fruitnet.classic.neighbours import budget
from fruitnet.classic.neighbours.compiled.scan import Scan

Fruit = enum.Enum("Fruit", "APPLE GRAPE")


@pytest.fixture
def blobs():
    """Three overlapping classes, sorted by class."""
    y = np.repeat([0, 1, 2], [70, 31, 50])
    return np.random.default_rng(0).normal(size=(len(y), 4)) + y[:, None], y


@pytest.mark.parametrize(
    "model", [KNNClassifier(), KNNClassifier(3, "l1", "distance", "vptree")], ids=str
)
@pytest.mark.slow
def test_it_is_a_scikit_learn_estimator(model):
    results = check_estimator(model, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("metric", ["l2", "l1", "linf", "cosine"])
def test_probabilities_match_scikit_learn(blobs, metric, weights):
    x, y = blobs
    theirs = KNeighborsClassifier(6, metric=metric.replace("linf", "chebyshev"), weights=weights)
    ours = KNNClassifier(6, metric, weights).fit(x, y)
    probabilities = ours.predict_proba(x + 0.3)
    np.testing.assert_allclose(probabilities, theirs.fit(x, y).predict_proba(x + 0.3))
    np.testing.assert_array_equal(probabilities.argmax(axis=1), ours.predict(x + 0.3))


def test_it_works_in_a_pipeline_under_a_grid_search(blobs):
    pipeline = make_pipeline(StandardScaler(), KNNClassifier())
    search = GridSearchCV(pipeline, {"knnclassifier__k": [1, 15]}).fit(*blobs)
    assert search.best_params_ == {"knnclassifier__k": 15} and search.best_score_ > 0.75


@pytest.mark.parametrize("algorithm", ["auto", "brute", "vptree"])
@pytest.mark.parametrize("labels", ["ba", "ab"])
def test_a_tied_vote_goes_to_the_closest_member_then_the_earlier_row(algorithm, labels):
    """Renaming classes changes nothing."""
    model = KNNClassifier(2, algorithm=algorithm).fit([[0], [3]], list(labels))
    assert model.predict([[1], [1.5], [2]]).tolist() == [labels[0], labels[0], labels[1]]


def test_exact_matches_take_the_whole_weighted_vote():
    model = KNNClassifier(4, weights="distance").fit([[0], [0], [0], [1e-9]], list("abbc"))
    np.testing.assert_allclose(model.predict_proba([[0]]), [[1 / 3, 2 / 3, 0]])


@pytest.mark.parametrize(
    "labels",
    [
        [1, 2**32 + 1],
        [-1, 2**63 + 1],
        [True, False],
        [0.5, 1.5],
        ["pear", "fig"],
        [1, "1"],
        [("a", 1), ("b", 2, 3)],
        [Fruit.GRAPE, Fruit.APPLE],
        pd.Categorical(["pear", "fig"]),
    ],
    ids=str,
)
def test_labels_come_back_as_given(labels):
    model = pickle.loads(pickle.dumps(KNNClassifier(1).fit([[0], [1]], labels)))
    predicted = model.predict([[0], [1]]).tolist()
    assert [(type(a), a) for a in predicted] == [(type(a), a) for a in labels]
    assert model.score([[0], [0]], labels) == 0.5


def test_images_may_come_in_their_shape_or_flat():
    images = np.random.default_rng(0).integers(256, size=(20, 4, 5, 3), dtype=np.uint8)
    model = pickle.loads(pickle.dumps(KNNClassifier(1).fit(images, range(20))))
    assert model.predict(images).tolist() == list(range(20))
    assert model.predict(images.reshape(20, -1)).tolist() == list(range(20))
    with pytest.raises(ValueError, match="axes in another order"):
        model.predict(images.transpose(0, 3, 1, 2))
    with pytest.raises(ValueError, match=r"single one as x\[None\]"):
        model.predict(images[0])


def test_columns_are_matched_by_name():
    table = pd.DataFrame({"red": [0, 1], "blue": [1.0, 0.0]})
    model = pickle.loads(pickle.dumps(KNNClassifier(1).fit(table, ["a", "b"])))
    assert model.predict(table[["blue", "red"]].assign(note="x")).tolist() == ["a", "b"]
    with pytest.raises(ValueError, match=r"lacks the columns \['blue'\]"):
        model.predict(table[["red"]])


@pytest.mark.parametrize(
    ("settings", "x", "y", "message"),
    [
        ({}, [[0, 1], [np.nan, 2]], [0, 1], "NaN at row 1, column 0"),
        ({}, np.float32([[0, -np.inf], [1, 2]]), [0, 1], "-inf at row 0, column 1"),
        ({}, [[0], [1e200]], [0, 1], "Scale it"),
        ({}, [0, 1], [0, 1], "Reshape your data"),
        ({}, [[0], [1]], [0, 1, 2], "2 samples but y has 3"),
        ({}, [[0], [1]], ["a", None], "None at row 1"),
        ({}, [[0], [1]], np.eye(2), "onecold"),
        ({"k": 3}, [[0], [1]], [0, 1], "k=3 is more than"),
        ({"k": 0}, [[0], [1]], [0, 1], "k must be a whole number"),
        ({"k": 1.5}, [[0], [1]], [0, 1], "k must be a whole number"),
        ({"metric": "euclid"}, [[0], [1]], [0, 1], "metric must be one of"),
        ({"weights": "rank"}, [[0], [1]], [0, 1], "weights must be one of"),
        ({"algorithm": "kd"}, [[0], [1]], [0, 1], "algorithm must be one of"),
    ],
)
def test_bad_input_is_named_and_leaves_the_model_unfitted(settings, x, y, message):
    model = KNNClassifier(1).fit([[0]], [0]).set_params(**settings)
    with pytest.raises(ValueError, match=message):
        model.fit(x, y)
    with pytest.raises(NotFittedError):
        model.predict([[0]])


def test_bad_queries_are_named(blobs):
    model = KNNClassifier().fit(*blobs)
    with pytest.raises(ValueError, match="3 features, but KNNClassifier is expecting 4"):
        model.predict([[0, 0, 0]])
    with pytest.raises(ValueError, match="NaN at row 0, column 2"):
        model.predict([[0, 0, np.nan, 0]])
    with pytest.raises(ValueError, match="k=152 is more than"):
        model.set_params(k=152).predict(blobs[0])


def test_changing_the_training_arrays_later_changes_nothing(blobs):
    x, y = blobs
    queries, labels = x.copy(), y.copy()
    model, points = KNNClassifier(1).fit(x, y), VPTree(x)
    x[:], y[:] = 0, 7
    np.testing.assert_array_equal(model.predict(queries), labels)
    assert not points.query(queries).distances.any()


def test_a_metric_set_after_fitting_takes_effect():
    model = KNNClassifier(1).fit([[3, 4]], [0])
    assert model.set_params(metric="l1").kneighbors([[0, 0]]).distances.item() == 7


def test_the_saved_state_is_the_training_data_and_is_checked_on_loading(blobs):
    assert pickle.loads(pickle.dumps(KNNClassifier(9))).k == 9
    state = KNNClassifier(algorithm="vptree").fit(*blobs).saved_state()
    assert state.keys() == {"settings", "points", "labels", "feature_names"}
    with pytest.raises(ValueError, match="151 samples but y has 3"):
        KNNClassifier.__new__(KNNClassifier).restore_state(state | {"labels": np.arange(3)})


@pytest.mark.parametrize("wait", [np.inf, -1], ids=["numpy", "compiled"])
def test_threads_can_share_a_model_and_leave_blas_as_it_was(wait, monkeypatch):
    monkeypatch.setattr(budget, "WAIT", wait)
    monkeypatch.setattr(budget, "budget_for", lambda *_: budget.Budget())
    before = threadpool_info()
    x = np.random.default_rng(0).normal(size=(3000, 20))
    model = KNNClassifier(1).fit(x, range(3000))
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(model.predict, np.split(x, 12)))
    assert np.concatenate(answers).tolist() == list(range(3000))
    assert threadpool_info() == before


def test_memory_does_not_grow_with_the_queries():
    x = np.random.default_rng(0).integers(256, size=(400_000, 100), dtype=np.uint8)
    model = KNNClassifier(3).fit(x[:8], range(8))
    tracemalloc.start()
    model.predict(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150e6 < 8 * x.size


FRESH = """
import _thread, multiprocessing, threading
import numpy as np
from numba.core import event
from fruitnet.classic import KNNClassifier
from fruitnet.classic.neighbours import budget

budget.WAIT = -1
x = np.random.default_rng(0).normal(size=(2000, 8))
with event.install_recorder("numba:compile") as compilations:
    model = KNNClassifier(1).fit(x, range(2000))
    assert model.predict(x)[-1] == 1999
assert not compilations.buffer, "compiled again"

if "fork" in multiprocessing.get_all_start_methods():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(model.predict, [x]).get(30)[-1] == 1999

endless = np.zeros((500_000, 2))  # every pair ties, so this search would take many minutes
model = KNNClassifier(1, algorithm="brute").fit(endless, endless[:, 0])
for delay in np.linspace(0.01, 0.2, 12):  # also while the tasks are being handed out
    try:
        threading.Timer(delay, _thread.interrupt_main).start()
        model.predict(endless)
    except KeyboardInterrupt:
        print(end=".")
"""


@pytest.mark.slow
def test_a_fresh_process_compiles_nothing_and_can_fork_and_be_interrupted():
    x = np.zeros((1, 8))
    Scan(x, "l2").search(x, 1)  # fills the cache on disk
    run = subprocess.run([sys.executable, "-c", FRESH], capture_output=True, text=True, timeout=60)
    assert run.stdout == "." * 12, run.stderr
    assert "JAX" not in run.stderr  # once started, JAX warns of any fork


READ_ONLY = """
import sys
sys.path.insert(0, sys.argv[1])
import fruitnet as fn
from fruitnet.classic.neighbours import budget

budget.WAIT = budget.NEGLIGIBLE = -1
assert fn.__file__.startswith(sys.argv[1])
print(*fn.classic.KNNClassifier(1).fit([[0], [5]], ["a", "b"]).predict([[1], [4]]))
"""


@pytest.mark.slow
def test_it_works_where_no_cache_can_be_written(tmp_path):
    """A file stands where each cache folder would go, since permissions do not stop root."""
    package = tmp_path / "fruitnet"
    shutil.copytree(ROOT / "fruitnet", package, ignore=shutil.ignore_patterns("__pycache__"))
    blocked = package / "classic" / "neighbours" / "compiled" / "__pycache__"
    blocked.touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert run_python(READ_ONLY, tmp_path, **homes).stdout == "a b\n"
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize("settings", [{}, {"metric": "l1", "weights": "distance"}], ids=str)
def test_find_best_k_agrees_with_a_grid_search(blobs, settings):
    x, y = blobs[0].round(), blobs[1]
    best_k, accuracies = find_best_k(x, y, [10, 1, 2, 4], 4, **settings)
    folds = StratifiedKFold(4, shuffle=True, random_state=0)
    search = GridSearchCV(KNNClassifier(**settings), {"k": [1, 2, 4, 10]}, cv=folds).fit(x, y)
    expected = np.transpose([search.cv_results_[f"split{i}_test_score"] for i in range(4)])
    assert list(accuracies) == [1, 2, 4, 10] and best_k == search.best_params_["k"]
    np.testing.assert_allclose(list(accuracies.values()), expected)


def test_folds_are_mixed_and_repeatable(blobs):
    def scores(folds=3, **options):
        return find_best_k(*blobs, [5], folds, **options).accuracies[5].tolist()

    assert min(scores()) > 0.6 > np.mean(scores(KFold(3)))
    assert scores() == scores() != scores(seed=1)
    fn.seed(0)
    first, second = scores(seed=None), scores(seed=None)
    fn.seed(0)
    assert scores(seed=None) == first != second


def test_random_labels_score_at_chance():
    rng = np.random.default_rng(0)
    result = find_best_k(rng.normal(size=(1000, 3, 2)), rng.choice(["a", "b"], 1000), [1])
    assert result.accuracies[1].mean() == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(
    ("k_choices", "folds", "message"),
    [
        ([], 5, "must list the k"),
        (5, 5, "must list the k"),
        ([0, 1], 5, "Each of k_choices"),
        ([140], 5, "k=140 is more than"),
        ([1], 1, "folds must be"),
    ],
)
def test_find_best_k_names_bad_settings(blobs, k_choices, folds, message):
    with pytest.raises(ValueError, match=message):
        find_best_k(*blobs, k_choices, folds)
