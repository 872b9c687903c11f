"""Sparse input gives the results of dense, in memory that follows the number of entries."""

import tracemalloc

import jax
import numpy as np
import pytest
from estimators import answers, each
from scipy import sparse
from sklearn.base import clone
from support import close

import fruitnet as fn
from fruitnet.classic import LinearSVM, LogisticRegression, NeuralClassifier
from fruitnet.classic.sparse_batches import as_sparse_batch, call_on_sparse_batch

NETWORK = NeuralClassifier(8, epochs=5, rate=0.01, random_state=0)


def texts(count, words, length=20):
    """Word counts by Zipf's law. One text in four is of class 1, which favours other words."""
    rng = np.random.default_rng(0)
    y = (np.arange(count) % 4 == 0).astype(int)
    columns = np.empty((count, length), int)
    for label in 0, 1:
        odds = rng.lognormal(sigma=0.4, size=words) / np.arange(20, words + 20)
        columns[y == label] = rng.choice(words, ((y == label).sum(), length), p=odds / odds.sum())
    cells = np.arange(count).repeat(length), columns.ravel()
    return sparse.csr_array((np.ones(columns.size), cells), (count, words)), y


def with_a_date(x):
    """A full column with a large offset, beside the sparse ones."""
    return sparse.hstack([x, 1e9 + np.arange(x.shape[0])[:, None] % 7], format="csr")


@pytest.mark.parametrize(
    ("model", "tolerance"),
    [
        (LogisticRegression(), 1e-3),
        (LinearSVM(), 0.03),
        (NETWORK, 1e-3),
    ],
    ids=["logistic", "svm", "network"],
)
@pytest.mark.parametrize("words", [30, pytest.param(3000, marks=pytest.mark.slow)])
def test_sparse_equals_dense(model, tolerance, words):
    x, y = texts(200, words, length=6)
    x = with_a_date(x)
    weights = 1 + np.arange(200) % 3
    from_sparse = clone(model).fit(x, y, weights)
    from_dense = clone(model).fit(x.toarray(), y, weights)
    expected = answers(from_dense, x.toarray())
    close(answers(from_sparse, x), expected, tolerance)
    close(answers(from_dense, x), expected)


def test_an_optimiser_of_ones_own_takes_the_same_steps_on_sparse_rows():
    x, y = texts(200, 3000, length=6)
    model = LogisticRegression(0.01, opt=fn.Descent(5.0), epochs=20, random_state=0)
    expected = clone(model).fit(x.toarray(), y)
    assert expected.score(x, y) > 0.75  # it has learnt more than the commoner class
    close(model.fit(x, y).coef_, expected.coef_)


@pytest.mark.slow
def test_the_networks_default_length_does_not_depend_on_the_type_of_matrix():
    x, y = texts(400, 10_000, length=6)
    model = NeuralClassifier(2, batch_size=4)
    steps = [len(model.fit(table, y).history_.losses) for table in (x, x.toarray())]
    assert steps == [200, 200]  # two epochs


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.lil_array])
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float32])
def test_any_format_and_type_will_do(form, dtype):
    x, y = texts(40, 30)
    x = x.astype(dtype)
    expected = LogisticRegression().fit(x.toarray(), y).predict_proba(x.toarray())
    close(LogisticRegression().fit(form(x), y).predict_proba(form(x)), expected, 1e-3)


def test_entries_in_one_cell_add_up_and_the_matrix_is_left_alone():
    x = sparse.csr_array(([1.0, 2.0, 1.0], [0, 0, 1], [0, 2, 3, 3]), (3, 2))
    model = LogisticRegression().fit(x, [0, 1, 1])
    assert x.data.tolist() == [1, 2, 1]
    close(model.coef_, LogisticRegression().fit(x.toarray(), [0, 1, 1]).coef_, 1e-3)


def test_a_bad_entry_is_named():
    with pytest.raises(ValueError, match="NaN at row 2, column 1"):
        LinearSVM().fit(sparse.csr_array([[0, 1], [0, 0], [0, np.nan]]), [0, 1, 1])


@pytest.mark.parametrize("count", [1, 129, 5000])
def test_the_network_scores_any_number_of_sparse_rows(count):
    x, y = texts(5000, 1000, length=2)
    model = clone(NETWORK).fit(x[:200].toarray(), y[:200])
    close(model.predict_proba(x[:count]), model.predict_proba(x[:count].toarray()))


@pytest.mark.parametrize(
    "layers",
    [
        lambda: [fn.Dropout(0.1), fn.Dense(2000, 2)],
        lambda: [fn.Dense(2000, 2, fn.softmax, bias=False)],
    ],
    ids=["dropout first", "one layer"],
)
@pytest.mark.slow
def test_a_chain_of_ones_own_takes_sparse_rows(layers):
    x, y = texts(100, 2000, length=6)
    model = clone(NETWORK).set_params(layers=fn.Chain(*layers()), standardise=False)
    expected = clone(model).fit(x.toarray(), y).predict_proba(x.toarray())
    close(model.fit(x, y).predict_proba(x), expected, 1e-4)


@pytest.mark.slow
@each([LogisticRegression(), LinearSVM(), LinearSVM(epochs=1), NeuralClassifier(4, epochs=1)])
def test_a_large_table_is_never_filled_in(model):
    """As float32 it would take 8 GB."""
    x, y = texts(5000, 400_000)
    tracemalloc.start()
    predicted = clone(model).fit(x, y).predict(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert predicted.shape == y.shape
    assert peak < 100e6


def test_a_dense_first_layer_does_not_fill_in_a_batch():
    """JAX's memory is hidden from tracemalloc, so this looks at the shapes that it works on."""
    x, _ = texts(50, 7000)
    network = fn.Chain(fn.Dense(7000, 3))
    program = jax.make_jaxpr(lambda e: call_on_sparse_batch(network, e, 50, np.zeros(7000, "f4")))
    shapes = str(program(as_sparse_batch(x)))
    assert "[50,3]" in shapes
    assert "[50,7000]" not in shapes


def test_the_default_penalty_lets_a_few_words_outweigh_a_common_class():
    """If it allowed for all 20,000 words, it would score 0.89."""
    x, y = texts(3000, 20_000, length=100)
    assert LogisticRegression().fit(x[:2000], y[:2000]).score(x[2000:], y[2000:]) > 0.93


@pytest.mark.parametrize(
    ("shape", "entries", "effective"),
    [((1000,), 1, 1000), ((4096,), 400, 4096), ((64, 64), 1, 4096), ((4096,), 40, 2000)],
)
def test_only_wide_and_nearly_empty_rows_count_fewer_features(shape, entries, effective):
    x = np.zeros((2, *shape))
    x.reshape(2, -1)[:, :entries] = 1
    data = LogisticRegression()._training_set(x, [0, 1], None)
    assert data.effective_feature_count() == effective
