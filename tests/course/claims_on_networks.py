"""What the prose of lessons 1 to 5 claims. `v` has the variables that a lesson ends with."""

import numpy as np
import pytest

import fruitnet as fn


def pictures(v, real):
    assert v.letter.shape == (4, 3) and v.letter[3, 1] == 128
    assert v.banana.size == 3072 and v.drawings.classes[v.drawings.y[1]] == "banana"
    red, green, blue = v.banana[np.ptp(v.banana, axis=2) > 100].mean(axis=0)
    assert min(red, green) > 150 and blue < 100
    assert v.x[v.y == 1, 1].mean() < 0.25 < v.x[v.y == 0, 1].mean()
    assert round(v.lazy_accuracy, 2) == 0.75
    assert v.rule_accuracy > 0.95


def neuron(v, real):
    guessed = [v.loss(*guess) for guess in v.guesses]
    assert v.loss(*v.path[0]) == max(guessed)
    assert v.loss(*v.path[-1]) < min(guessed)
    np.testing.assert_allclose(v.felt, v.exact, atol=0.002)
    assert min(v.exact) > 0
    strides = np.linalg.norm(np.diff(np.array(v.path), axis=0), axis=1)
    assert strides[0] > 20 * strides[-1]
    assert v.accuracy > 0.95
    assert v.loss(100.0, 0.0) > max(guessed)
    assert np.abs(fn.gradient(v.loss, 100.0, 0.0)).max() < min(v.exact) / 20


def layer(v, real):
    assert v.sums[1] == -3
    np.testing.assert_allclose(v.outputs, 1 / (1 + np.exp(-v.sums)), rtol=1e-5)
    apple, banana, grape = v.marks
    assert apple < 0.85 and min(banana, grape) > 0.95
    assert fn.accuracy(v.layer(v.x), v.y) > apple
    assert v.stacked_mark > 0.95


def backpropagation(v, real):
    assert v.d_w == -0.5
    assert sum(array.size for array in v.start.values()) == 27
    for name, slopes in v.ours.items():
        assert np.abs(slopes).max() > 1e-3
        np.testing.assert_allclose(slopes, v.nudged[name], atol=1e-6, rtol=0)
        np.testing.assert_allclose(slopes, v.theirs[name], atol=1e-6, rtol=0)
    assert v.accuracy > 0.97
    equal = v.backward({name: np.full(shape, 0.1) for name, shape in v.shapes.items()})["w1"]
    assert equal.all() and np.allclose(equal, equal[0])


def deep_learning(v, real):
    np.testing.assert_allclose(v.chain(v.xs[0]), v.by_hand, rtol=1e-6)
    assert len(v.history.losses) == 1000 * 2935
    np.testing.assert_allclose(v.row_by_row, v.one_product, atol=1e-4)
    assert v.fruit["fruit"].is_monotonic_increasing
    assert np.mean((v.layer(v.x)[:, 0] > 0.5) == v.y[:, 0]) < 0.85
    assert abs(v.cheat) < 1e-4
    assert v.totals.min() < 0.7 and v.totals.max() > 1.3
    assert v.shares.sum() == pytest.approx(1)
    assert v.singly_accuracy < v.layer_accuracy < v.descent_accuracy
    assert 0.92 <= v.descent_accuracy <= 0.97
    assert v.adam_accuracy >= 0.985
    guesses, truth = fn.onecold(v.model(v.x)), fn.onecold(v.y)
    assert np.mean((guesses + truth)[guesses != truth] == 1) > 0.8  # an apple and a banana
