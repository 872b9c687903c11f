"""What the prose of lessons 1 to 5 claims. `v` has the variables that a lesson ends with."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import fruitnet as fn
from fruitnet.course.data import using
from fruitnet.course.keys import task_named


def _is_right(name, answer, real):
    with using("real" if real else "bundled"):
        return task_named(name).mark(answer).outcome == "right"


def _solution(name, v):
    """What an exercise's solution gives, on the data that the lesson ran with."""
    namespace = dict(vars(v))
    exec(task_named(name).solution, namespace)
    return namespace[name]


def _accuracy_in_title(show, **settings):
    """The percentage that a slider's function puts in its figure's title."""
    titles = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plt, "show", lambda: titles.append(plt.gca().get_title()))
        plt.close("all")
        show(**settings)
        plt.close("all")
    return float(titles[0].split()[-1].rstrip("%"))


def _best_line(x, is_yes):
    """The accuracy of the best straight line, of those at each whole degree."""
    best = 0
    for angle in np.radians(np.arange(360)):
        in_order = is_yes[np.argsort(x @ [np.cos(angle), np.sin(angle)])]
        right = np.cumsum(~in_order) + is_yes.sum() - np.cumsum(in_order)
        best = max(best, right.max() / len(x))
    return best


def _trained(model, loss, data, optimiser, epochs):
    fn.train(loss, model, data, optimiser, epochs=epochs)
    return model


def pictures(v, real):
    assert v.letter.shape == (4, 3) and v.letter[3, 1] == 128
    assert v.banana.size == 3072 and v.names[:2] == ["apple", "banana"]
    red, green, blue = v.banana[v.is_fruit].mean(axis=0)
    assert min(red, green) > 150 and blue < 100
    assert v.banana[~v.is_fruit].mean(axis=0).min() > 200
    assert v.picture_blue > 0.8 and round(v.is_fruit.mean(), 1) == 0.1
    assert v.bananas[:, 1].mean() < 0.25 < v.apples[:, 1].mean()
    assert v.banana_blue < 0.25 and v.apple_blue < v.apples[:, 1].min() < 0.25
    assert round(v.lazy_accuracy, 2) == 0.75
    best = max(map(v.accuracy_of_rule, np.arange(0.15, 0.4, 0.005)))
    assert v.accuracy_of_rule(0.3) < 0.95 < v.accuracy_of_rule(0.25) < best
    assert v.apples[:, 1].min() < v.bananas[:, 1].max()


def neuron(v, real):
    guessed = [v.loss(*guess) for guess in v.guesses]
    assert v.loss(*v.path[0]) == max(guessed)
    assert v.loss(*v.path[-1]) < min(guessed)
    assert v.loss(-6, -4.5) < min(guessed)  # which the sliders reach
    np.testing.assert_allclose([v.felt_w, v.felt_b], [v.exact_w, v.exact_b], atol=0.002)
    assert v.exact_w > 0 and v.exact_b > 0
    strides = np.linalg.norm(np.diff(v.path, axis=0), axis=1)
    assert strides[0] > 20 * strides[-1]
    assert v.loss(*v.walk(v.loss, 0.05, 300)[-1]) > 2 * v.loss(*v.path[-1])
    assert v.walk(v.loss, 500, 1)[-1, 0] < v.weights.min()
    assert abs(v.accuracy - np.mean((v.blue < 0.25) == v.y)) < 0.01
    assert v.loss(100.0, 0.0) > max(guessed)
    assert np.abs(fn.gradient(v.loss, 100.0, 0.0)).max() < v.exact_b / 20

    def loss_on(x, y):
        return lambda w, b: ((v.neuron(w, b, x) - y) ** 2).mean()

    unstandardised = loss_on(v.blue, v.y)
    assert unstandardised(*v.walk(unstandardised, 5, 300)[-1]) > 2 * v.loss(*v.path[-1])

    longer_walk = v.walk(loss_on(v.grape_x, v.grape_y), 10, 500)
    for knobs in _solution("grape_knobs", v), longer_walk[-1], (20, -13):
        assert _is_right("grape_knobs", knobs, real)
    for knobs in longer_walk[0], longer_walk[10], v.path[-1], -v.path[-1], (0, -50), (50, 0):
        assert not _is_right("grape_knobs", knobs, real)


def layer(v, real):
    assert v.sums[1] == -3
    np.testing.assert_allclose(v.example([1, 2]), 1 / (1 + np.exp(-v.sums)), rtol=1e-5)
    apple, banana, grape = v.marks
    assert apple < 0.85 and min(banana, grape) > 0.95
    assert _best_line(v.x, v.fruit.y == 0) < 0.9
    assert np.any((v.guesses == 0) & (v.fruit.y == 0) & ~v.says_yes[:, 0])
    assert 0.95 < v.layer_accuracy < fn.accuracy(v.rivals(v.x), v.y)
    assert round(fn.accuracy(v.rivals(v.x), v.y), 2) == 0.98  # as lesson 4 recalls
    assert v.flat_accuracy < 0.65 and _best_line(v.rings.x, v.rings.y == 1) < 0.75
    assert _accuracy_in_title(v.try_fence) > 98
    assert not _is_right("my_onehot", lambda y, n: fn.onehotbatch(y, range(n)), real)

    def two_layers(hidden, act):
        return fn.Chain(fn.Dense(2, hidden, act), fn.Dense(hidden, 2), fn.softmax)

    data = [(v.board.x, v.board_labels)]
    assert _is_right("board_network", _solution("board_network", v), real)
    for seed in 2, 3:
        fn.seed(seed)
        model = two_layers(8, fn.sigmoid)
        assert not _is_right("board_network", model, real)
        fn.train(v.competing_loss, model, data, fn.Adam(0.1), epochs=2000)
        assert _is_right("board_network", model, real)
    signs = fn.Dense(100 * np.eye(2), [0, 0], fn.sigmoid)
    either_and_both = fn.Dense([[20, 20], [20, 20]], [-10, -30], fn.sigmoid)
    by_hand = fn.Chain(signs, either_and_both, fn.Dense([[20, -20]], [-10], fn.sigmoid))
    assert _is_right("board_network", by_hand, real)
    one_layer = _trained(fn.Dense(2, 2, fn.sigmoid), v.loss, data, fn.Descent(5.0), 5000)
    assert not _is_right("board_network", one_layer, real)


def backpropagation(v, real):
    assert v.d_w == -0.5
    assert sum(array.size for array in v.start.values()) == 27
    for name, slopes in v.ours.items():
        assert np.abs(slopes).max() > 1e-3
        np.testing.assert_allclose(slopes, v.by_nudging(v.start, name), atol=1e-6, rtol=0)
        np.testing.assert_allclose(slopes, v.theirs[name], atol=1e-6, rtol=0)
    assert abs(v.fruit_accuracy - 0.98) < 0.01
    assert _accuracy_in_title(v.try_rings) > 98
    assert _accuracy_in_title(v.try_rings, hidden=2) < 95
    equal = {name: np.full(array.shape, 0.1) for name, array in v.start.items()}
    v.train(equal, v.x, v.y, rate=5, steps=20)
    assert (equal["w1"] != 0.1).all() and np.allclose(equal["w1"], equal["w1"][0])
    assert not _is_right("relu_backward", lambda z, d_a: d_a * np.array([1, 0, 1, 0]), real)
    assert not _is_right("relu_backward", lambda z, d_a: d_a * (np.indices(z.shape)[-1] < 1), real)

    def on_moons(hidden, rate, steps, seed=1):
        net = v.new_net(hidden, 2, seed)
        v.train(net, v.moons.x, v.moon_labels, rate, steps)
        return _is_right("moon_net", net, real)

    assert _is_right("moon_net", _solution("moon_net", v), real)
    assert on_moons(4, 20, 4000, seed=2) and on_moons(8, 5, 12_000, seed=3)
    assert not on_moons(4, 5, 0) and not on_moons(4, 5, 2000) and not on_moons(1, 20, 4000)


def deep_learning(v, real):
    np.testing.assert_allclose(v.chain(v.xs[0]), v.by_hand, rtol=1e-6)
    assert round(np.mean(v.fruit["fruit"] == "apple"), 2) == 0.5
    in_order = sorted(v.pairs, key=lambda pair: np.argmax(pair[1]))
    unshuffled = _trained(fn.Dense(2, 3, fn.σ), v.squared_loss, in_order, fn.Descent(), 100)
    assert fn.accuracy(unshuffled(v.x), v.y) < 0.6 < v.layer_accuracy < 0.9
    assert v.batched < v.singly
    np.testing.assert_allclose(v.alone, v.together[0], atol=1e-4)
    assert abs(v.cheat) < 1e-4
    assert v.totals.min() < 0.9 and v.totals.max() > 1.1
    assert v.shares.sum() == pytest.approx(1)
    assert v.descent_accuracy < 0.8 and abs(v.shallow_accuracy - 0.97) < 0.01
    assert 0.005 < v.deep_accuracy - v.shallow_accuracy < 0.016
    guesses = fn.onecold(v.model(v.x))
    truth = fn.onecold(v.y)
    assert np.mean((guesses + truth)[guesses != truth] == 1) > 0.8  # an apple and a banana
    assert fn.accuracy(v.one_layer(v.rings.x), v.rings.y) < 0.65
    assert fn.accuracy(v.two_layers(v.rings.x), v.rings.y) > 0.99
    assert _accuracy_in_title(v.try_hidden) < 95
    assert not _is_right("my_softmax", fn.softmax, real)
    assert not _is_right("my_softmax", lambda scores: fn.softmax(scores), real)

    def on_spirals(*layers, rate=0.1, epochs=2000):
        model = fn.Chain(*layers, fn.softmax)
        fn.train(v.loss, model, v.spiral_data, fn.Adam(rate), epochs=epochs)
        return _is_right("spiral_chain", model, real)

    assert _is_right("spiral_chain", _solution("spiral_chain", v), real)
    fn.seed(2)
    assert on_spirals(fn.Dense(2, 32, fn.σ), fn.Dense(32, 2))
    assert on_spirals(
        fn.Dense(2, 16, fn.relu), fn.Dense(16, 16, fn.relu), fn.Dense(16, 2), rate=0.01
    )
    assert not on_spirals(fn.Dense(2, 4, fn.σ), fn.Dense(4, 2))
    assert not on_spirals(fn.Dense(2, 2))
    assert not _is_right("spiral_chain", fn.Chain(fn.Dense(2, 16, fn.σ), fn.Dense(16, 2)), real)
