"""Every way of searching must give what direct float64 subtraction gives, bit for bit."""

import pickle
import tracemalloc

import jax
import numpy as np
import pytest
from support import run_python

from fruitnet.classic import KNNClassifier, VPTree
from fruitnet.classic.neighbours import brute_force, budget, index, shortlist
from fruitnet.classic.neighbours.brute_force import METRICS
from fruitnet.classic.neighbours.compiled import gpu, plan, scan, tree
from fruitnet.classic.neighbours.compiled.projection import Projection, as_compared, learn_axes
from fruitnet.classic.neighbours.tree import Tree

every_metric = pytest.mark.parametrize("metric", METRICS)
every_algorithm = pytest.mark.parametrize("algorithm", index.ALGORITHMS)


def direct(x, queries, metric, k):
    """The reference. For cosine it gives the straight-line distance between unit vectors."""
    x, queries = (np.array(a, np.float64, order="C") for a in (x, queries))
    if metric == "cosine":
        lengths = [np.sqrt((a * a).sum(axis=1, keepdims=True)) for a in (x, queries)]
        blank, blank_queries = (n < 1e-150 for n in lengths)
        x = x / np.where(blank, np.inf, lengths[0])
        queries = queries / np.where(blank_queries, np.inf, lengths[1])
    gaps = abs(queries[:, None] - x)
    table = {"l1": gaps.sum(2), "linf": gaps.max(2)}.get(metric, np.sqrt((gaps * gaps).sum(2)))
    if metric == "cosine":
        table[blank_queries != blank.T] = np.sqrt(2)
    rows = np.argsort(table, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(table, rows, axis=1), rows


def assert_exact(found, x, queries, metric, k, public=True):
    distances, rows = direct(x, queries, metric, k)
    np.testing.assert_array_equal(found[1], rows)
    halved = public and metric == "cosine"
    np.testing.assert_array_equal(found[0], distances**2 / 2 if halved else distances)


def awkward_case(seed):
    """Points, queries and k, with ties, near ties, offsets, outliers and extreme scales."""
    rng = np.random.default_rng(seed)
    size = int(rng.choice([1, 2, 24, 25, 63, 65, 200, 500]))
    shape = size + 21, int(rng.choice([1, 2, 3, 7, 8, 17, 64, 129, 300]))
    normal = rng.normal(size=shape)
    flat = rng.normal(size=(shape[0], 2)) @ rng.normal(size=(2, shape[1]))
    kinds = [
        normal,
        flat,
        flat.astype(np.float32),
        normal > 0.5,
        normal.astype(np.float16),
        rng.integers(256, size=shape).astype(np.uint8),
        rng.integers(-2, 2, size=shape).astype(np.int8),
        rng.integers(3, size=shape) + 2**40,
        rng.integers(4, size=shape) / 10,
        (rng.integers(4, size=shape) / 255).astype(np.float32),
        (normal + 10_000).astype(np.float32),
        flat + 1e12,
        flat + rng.choice([-1e4, 1e4], size=(shape[0], 1)),
        np.sign(flat) + 1e-8 * normal,
        flat * 10.0 ** rng.choice([-200, -160, -40, -22, -12, 14, 19, 38, 140]),
        flat * 10.0 ** rng.integers(-45, 45, size=(shape[0], 1)),
        np.ones(shape),
    ]
    data = kinds[seed % len(kinds)]
    copies = rng.integers(len(data), size=(2, len(data) // 4))
    data[copies[0]] = data[copies[1]]
    return data[:size], data[size:], min(size, int(rng.choice([1, 2, 10, 500])))


@pytest.fixture(autouse=True)
def fresh_budgets():
    """No test's way of searching may depend on the tests before it."""
    budget.budget_for.cache_clear()
    yield
    budget.budget_for.cache_clear()


@pytest.fixture
def compiled(monkeypatch):
    """Use the compiled loops, however small the job."""
    monkeypatch.setattr(budget, "WAIT", -1)
    monkeypatch.setattr(budget, "NEGLIGIBLE", -1)


@pytest.fixture(params=["textbook", "shortlist", "compiled"])
def every_way(request, monkeypatch):
    if request.param == "compiled":
        request.getfixturevalue("compiled")
        return
    monkeypatch.setattr(budget, "WAIT", np.inf)
    monkeypatch.setattr(budget, "NEGLIGIBLE", np.inf if request.param == "textbook" else -1)


@pytest.fixture
def as_if_large(monkeypatch, compiled):
    """Send small inputs down the paths of large ones: many blocks, chunks and tasks."""
    monkeypatch.setattr(index, "CHUNK_SIZE", 5000)
    monkeypatch.setattr(plan, "PROJECTION_SETUP_COST", 0)
    monkeypatch.setattr(plan, "TRIAL_COST", -np.inf)
    monkeypatch.setattr(scan, "BLOCK_SIZE", 10_000)
    monkeypatch.setattr(scan, "KEPT_BYTES", 20_000)
    monkeypatch.setattr(tree, "TASK_SIZE", 2000)
    monkeypatch.setattr(tree, "CACHE_SIZE", 50)


@every_metric
def test_every_search_in_numpy_is_exact(metric):
    for seed in range(68):
        x, queries, k = awkward_case(seed)
        points = index.as_points(x)
        shortlists = shortlist.candidates(metric, points, queries, k)
        by_tree = VPTree(x, metric).query(queries[:2], k)
        for found in (
            brute_force.nearest(metric, points, queries, k),
            shortlist.nearest_among(metric, points, queries, k, shortlists),
        ):
            assert_exact(found, x, queries, metric, k, public=False)
        assert_exact(by_tree, x, queries[:2], metric, k)
        budget.budget_for.cache_clear()


@every_metric
def test_a_shortlist_leaves_few_points_to_measure(metric):
    x = np.random.default_rng(0).normal(size=(1020, 50)) + 100
    assert shortlist.candidates(metric, x[20:], x[:20], 3).shape == (20, 3)


def test_float32_products_do_not_decide_between_bright_images():
    """Their products are rounded in steps of 16, and their squared distances are nearly equal."""
    x = 255 - (np.random.default_rng(0).random((320, 4000)) < 0.002).astype(np.uint8)
    shortlists = shortlist.candidates("l2", x[20:], x[:20], 5)
    found = shortlist.nearest_among("l2", x[20:], x[:20], 5, shortlists)
    np.testing.assert_array_equal(found, brute_force.nearest("l2", x[20:], x[:20], 5))


@pytest.mark.parametrize(
    "metric", ["l2", *(pytest.param(metric, marks=pytest.mark.slow) for metric in METRICS[1:])]
)
def test_the_compiled_tree_is_the_textbook_one(metric, as_if_large):
    """So `distances_computed` does not depend on which of them ran."""
    for seed in range(68):
        x, queries, k = awkward_case(seed)
        x, queries = x.astype(np.float64), queries[:5].astype(np.float64)
        textbook = Tree(x, metric)
        textbook.split(textbook.root)
        built = tree.build_tree(x, metric)
        np.testing.assert_array_equal(built.order, textbook.order)
        np.testing.assert_array_equal(built.shells, textbook.shells)
        found = tree.TreeSearch(built).search(queries, k)
        for query, distances, rows, count in zip(queries, *found, strict=True):
            assert textbook.search(query, k) == (list(zip(distances, rows, strict=True)), count)


WITHOUT_NUMBA = """
import sys
import numpy as np
from fruitnet.classic import KNNClassifier, VPTree, find_best_k

rng = np.random.default_rng(0)
x, y = rng.normal(size=(150, 4)), rng.integers(3, size=150)
for metric in "l2", "l1", "linf", "cosine":
    KNNClassifier(metric=metric).fit(x, y).predict_proba(x)
    VPTree(x, metric).query(x)
find_best_k(x, y)
images = rng.integers(256, size=(6000, 28, 28), dtype=np.uint8)
KNNClassifier().fit(images[:5000], range(5000)).predict(images[5000:])
print("numba" in sys.modules)
"""


def test_small_jobs_never_load_numba():
    assert run_python(WITHOUT_NUMBA).stdout == "False\n"


@pytest.mark.parametrize("algorithm", ["brute", "vptree"])
def test_many_small_jobs_end_by_compiling(algorithm, monkeypatch):
    """The budget belongs to the process, so a new model for each job does not renew it."""
    monkeypatch.setattr(budget, "WAIT", 1.5e8)
    x = np.random.default_rng(0).integers(9, size=(2000, 2)) / 10
    were_compiled = []
    expected = direct(x, x[:100], "l2", 3)
    for _ in range(60):
        model = KNNClassifier(3, algorithm=algorithm).fit(x, np.zeros(2000))
        np.testing.assert_array_equal(model.kneighbors(x[:100]), expected)
        were_compiled.append(model._index._planner is not None)
    assert not were_compiled[0] and were_compiled[-1] and were_compiled == sorted(were_compiled)


def test_too_many_ties_go_to_the_compiled_loops(monkeypatch):
    """Scoring fits in the budget, but every point is then on every shortlist."""
    monkeypatch.setattr(budget, "WAIT", 1e8)
    model = KNNClassifier(2, algorithm="brute").fit(np.ones((2000, 30)), np.zeros(2000))
    assert model.kneighbors(np.zeros((300, 30))).indices.tolist() == [[0, 1]] * 300
    assert model._index._planner is not None


def test_a_pickled_tree_gives_the_same_answers(every_way):
    x = np.random.default_rng(0).normal(size=(100, 2))
    original = VPTree(x)
    original.query(x)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(original)).query(x), original.query(x))


@every_metric
@every_algorithm
@pytest.mark.slow
def test_every_algorithm_is_exact(metric, algorithm, as_if_large):
    for seed in range(136):
        x, queries, k = awkward_case(seed)
        model = KNNClassifier(k, metric, algorithm=algorithm).fit(x, np.zeros(len(x)))
        assert_exact(model.kneighbors(queries), x, queries, metric, k)


@every_metric
@pytest.mark.slow
def test_every_projection_is_exact(metric):
    """The plan avoids a poor projection, so force one on each case."""
    for seed in range(100, 236):
        x, queries, k = awkward_case(seed)
        points = x.astype(np.float64)
        centre = as_compared(metric, points).mean(axis=0)
        rows = as_compared(metric, points) - centre
        rows = (rows / (abs(rows).max() or 1)).astype(np.float32)
        (axes,) = learn_axes(metric, rows, [min(4, *x.shape)])
        for projection in None, Projection(metric, centre), Projection(metric, centre, axes):
            found = scan.Scan(points, metric, projection).search(queries.astype(np.float64), k)
            assert_exact(found, x, queries, metric, k, public=False)


@every_metric
@pytest.mark.slow
def test_the_gpu_path_is_exact_on_any_device(metric, monkeypatch, compiled):
    monkeypatch.setattr(gpu, "is_present", lambda: True)
    monkeypatch.setattr(gpu, "BLOCK_SIZE", 100 * 64)
    monkeypatch.setattr(plan, "GPU_START_COST", 0)
    monkeypatch.setattr(plan, "PROJECTION_SETUP_COST", 0)
    rng = np.random.default_rng(0)
    normal = rng.normal(size=(220, 9))
    apart = normal + rng.choice([-1e5, 1e5], size=(220, 1))
    wild = normal * 10.0 ** rng.integers(-45, 45, size=(220, 1))
    for data in apart, wild, normal > 2, normal * 1e-22, normal:
        x, queries = data[:200], data[200:]
        model = KNNClassifier(3, metric, algorithm="brute").fit(x, np.zeros(200))
        assert_exact(model.kneighbors(queries), x, queries, metric, 3)
    method = model._index._planner.method
    assert isinstance(method, gpu.GPUScan)
    assert method.search(queries, 3).counts.max() <= 8


@pytest.mark.parametrize(("width", "length"), [(1, 1), (40, 33), (997, 5), (5003, 35)])
def test_the_lowest_scores_are_those_of_a_plain_sort(width, length):
    rng = np.random.default_rng(0)
    rising = np.arange(width)
    ties = rng.choice([-np.inf, 0, 1, np.inf], width, p=[0.01, 0.01, 0.01, 0.97])
    scores = np.float32([*rng.normal(size=(5, width)), rising, -rising, ties])
    lowest, columns = jax.jit(gpu.lowest, static_argnums=1)(scores, length)
    np.testing.assert_array_equal(lowest, np.sort(scores)[:, :length])
    np.testing.assert_array_equal(np.take_along_axis(scores, np.array(columns), axis=1), lowest)
    assert all(len(set(row)) == length for row in columns.tolist())


def test_the_gpu_product_asks_for_full_precision():
    """A GPU would otherwise keep three digits."""
    x = np.ones((4, 3), np.float32)
    assert "HIGHEST" in gpu._shortlister().lower("l2", x, x, 2).as_text()


@every_metric
def test_long_rows_are_summed_in_numpys_order(metric, every_way):
    x = np.random.default_rng(0).normal(size=(9, 20_003))
    assert_exact(KNNClassifier(9, metric).fit(x, range(9)).kneighbors(x), x, x, metric, 9)
    assert_exact(VPTree(x, metric).query(x, 9), x, x, metric, 9)


@pytest.mark.parametrize("width", [2**15, 2**16 + 3])
@pytest.mark.slow
def test_long_rows_of_bytes_do_not_overflow(width, as_if_large):
    x = np.uint8([[0] * width, [255] * width])
    assert_exact(VPTree(x).query(x, 2), x, x, "l2", 2)


@every_algorithm
@pytest.mark.slow
def test_bytes_do_not_wrap_around(algorithm, as_if_large):
    """Pixels are converted before they are subtracted."""
    model = KNNClassifier(1, algorithm=algorithm).fit(np.uint8([[0], [30]]), [0, 1])
    assert [a.item() for a in model.kneighbors(np.uint8([[14]]))] == [14, 0]
    assert [a.item() for a in model.kneighbors([[-270.5]])] == [270.5, 0]


@every_algorithm
@pytest.mark.parametrize("batch", [1, 100])
def test_an_offset_loses_no_digits(algorithm, batch, every_way):
    """The dot-product shortcut must not decide."""
    x = np.float32([[10000], [10001], [10003]])
    model = KNNClassifier(3, algorithm=algorithm).fit(x, [0, 1, 2])
    distances, rows = model.kneighbors(np.full((batch, 1), 10000.9))
    assert rows.tolist() == [[1, 0, 2]] * batch
    np.testing.assert_allclose(distances, [[0.1, 0.9, 2.1]] * batch)
    assert not model.kneighbors(x, k=1).distances.any()


def test_cosine_is_one_minus_the_cosine(every_way):
    distances, rows = VPTree([[-2, 0], [0, 0], [1, 1], [5, 0]], "cosine").query([[3, 0]], 4)
    assert rows.tolist() == [[3, 2, 1, 0]]
    np.testing.assert_allclose(distances, [[0, 1 - 0.5**0.5, 1, 2]])


@every_metric
def test_a_tree_of_identical_rows_still_prunes(metric):
    """Duplicates break neither the tree nor its answers."""
    points = VPTree(np.ones((5000, 3)), metric)
    distances, rows = points.query(np.ones((1, 3)), 4)
    assert rows.tolist() == [[0, 1, 2, 3]] and not distances.any()
    assert points.distances_computed[0] < 200


@pytest.mark.parametrize("metric", ["l1", "l2", "linf"])
def test_the_tree_prunes_in_few_dimensions_only(metric):
    rng = np.random.default_rng(0)
    for features, least, most in (2, 30, 40), (100, 4900, 5000):
        points = VPTree(rng.normal(size=(5000, features)), metric)
        points.query(rng.normal(size=(50, features)))
        assert points.distances_computed.shape == (50,)
        assert least <= points.distances_computed.mean() <= most


def test_a_tree_too_big_to_copy_reads_the_points_in_place():
    x = np.random.default_rng(0).normal(size=(300, 4))
    method = tree.TreeSearch(tree.build_tree(x, "l2"))
    method.points, method.is_reordered = x, False
    assert_exact(method.search(x[:30], 3), x, x[:30], "l2", 3)


def test_the_tree_refuses_what_is_not_a_metric_or_too_many_neighbours():
    with pytest.raises(ValueError, match="metric must be one of 'l2'"):
        VPTree([[0.0]], "sqeuclidean")
    with pytest.raises(ValueError, match="k=3 is more than"):
        VPTree([[0], [1]]).query([[0]], 3)


def test_auto_suits_the_data():
    rng = np.random.default_rng(0)

    def chosen(x, count=100_000):
        return plan.choose(x[20:], "l2", "auto", x[:20], count, 1)

    assert isinstance(chosen(rng.normal(size=(50_000, 3))), tree.TreeSearch)
    assert chosen(rng.normal(size=(50_000, 3)), count=1).projection is None
    assert chosen(rng.normal(size=(5000, 128)), count=10_000).projection.axes is None
    curled = rng.normal(size=(5000, 12)) @ rng.normal(size=(12, 200))
    assert chosen(curled, count=10_000).projection.axes.shape == (200, 16)
    sheet = rng.normal(size=(100_000, 2)) @ rng.normal(size=(2, 10))
    assert isinstance(chosen(sheet), tree.TreeSearch)


def test_no_tree_is_compiled_for_points_that_it_cannot_prune(monkeypatch):
    monkeypatch.delattr(plan, "build_tree")
    x = np.random.default_rng(0).normal(size=(20_000, 30))
    assert isinstance(plan.choose(x[20:], "l2", "auto", x[:20], 100_000, 1), scan.Scan)


def test_answers_do_not_depend_on_how_queries_are_batched(every_way):
    x = np.random.default_rng(0).integers(4, size=(1000, 5)) / 10
    model = KNNClassifier(7).fit(x, np.zeros(1000))
    singly = [model.kneighbors(row[None]).indices[0] for row in x[:100]]
    np.testing.assert_array_equal(singly, model.kneighbors(x).indices[:100])


def test_sorted_points_do_not_defeat_the_scan():
    x = np.arange(50_000.0)[:, None]
    method = scan.Scan(x, "l1", Projection("l1", x.mean(axis=0)))
    assert method.search(x[-20:], 1).counts.max() < 5000


def test_a_search_of_long_rows_is_planned_in_little_memory():
    points = np.random.default_rng(0).integers(0, 256, (64, 50_000), np.uint8)
    probes = points[:16] ^ 1
    plan._are_all_about_as_far(points, "l2", probes)  # compiling takes memory too
    tracemalloc.start()
    plan._are_all_about_as_far(points, "l2", probes)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10 * points.nbytes  # all the probes' differences at once would take 60 times


def test_a_tree_of_long_rows_is_built_in_little_memory():
    points = np.random.default_rng(0).integers(0, 256, (200, 50_000), np.uint8)
    tracemalloc.start()
    VPTree(points)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5 * points.nbytes
