"""What the prose of lessons 11 to 13 claims. `v` has the variables that a lesson ends with."""

import inspect
import math

import numpy as np

import fruitnet as fn
from fruitnet.classic import LogisticRegression
from fruitnet.course.keys import task_named


def misses(goal, model):
    """Whether a model can be measured, and falls short."""
    return not all(measure.is_met for measure in task_named(goal).measure(model))


def autodiff(v, real):
    node = [v.Node.__init__, v.Node.__add__, v.Node.__mul__]
    steps = [v.add, v.multiply, v.matmul, v.add_bias, v.tanh, v.mean]
    engine = [*node, *steps, v.deepest_first, v.slopes_of]
    assert 40 <= sum(len(inspect.getsourcelines(part)[0]) for part in engine) <= 60

    slopes = v.slopes_of(v.formula(v.a, v.b))
    assert (slopes[v.a], slopes[v.b]) == (12, 14)
    assert np.abs(v.ours).max() > 0.1
    np.testing.assert_allclose(v.ours, v.nudged, atol=1e-5, rtol=0)
    np.testing.assert_allclose(v.ours, v.theirs, atol=1e-5, rtol=0)
    assert v.accuracy > 0.95

    # The prose points at these words in fruitnet's own source.
    quoted = {
        fn.train: ["foreach(", "TrainingStep("],
        v.TrainingStep.__call__: ["value_and_gradient(", "move_weights(", "is_finite("],
        v.value_and_gradient: ["back(", "ones_like(loss)"],
        fn.Descent.step: ["eta * g"],
    }
    for function, words in quoted.items():
        assert all(word in inspect.getsource(function) for word in words)

    assert misses("spiral_network", v.ring_network)
    unchanged = v.new_layers([2, 6, 1])
    v.fit(unchanged, v.spirals, rate=0.1, steps=1000)
    assert misses("spiral_network", lambda points: v.forward(unchanged, points).value)


def sequences(v, real):
    assert len(v.words) == 13
    assert math.perm(6, 2) ** 2 * 2 == 1800 and math.perm(6, 5) ** 2 * 5 > 2_000_000
    assert share_seen(v.new_short, v.short) > 0.5 and share_seen(v.new_long, v.long) < 0.02

    assert 0.4 < v.bag_short < 0.6
    first, second = v.bag(v.pair)
    np.testing.assert_allclose(first, second, atol=1e-4)
    assert v.rnn_short > 0.7
    assert v.rnn_long < 0.5
    assert v.reader_long > 0.95
    assert len(v.reader_history.losses) == len(v.rnn_history.losses)

    assert list(v.keys @ [2, 0]) == [2, 0, -2]
    assert v.attend(np.array([2, 0]), v.keys, v.values)[1][0] > 0.8
    forwards = v.attend(np.array([1, 2]), v.keys, v.values)[0]
    backwards = v.attend(np.array([1, 2]), v.keys[::-1], v.values[::-1])[0]
    assert np.isclose(forwards, backwards)
    assert np.argmax(v.attention, axis=1).tolist() == [2, 5, 8, 11, 14]

    for model in v.bag, v.strained, v.reader:
        assert misses("up_to_date", model)
    assert misses("up_to_date", lambda tokens: np.eye(6)[tokens[:, -3]])  # the last fruit named


def share_seen(new, old):
    seen = set(map(tuple, old.x))
    return np.mean([tuple(story) in seen for story in new.x])


def photos(v, real):
    curves = {name: np.array(curve) for name, curve in v.curves.items()}
    assert v.counts == [1, 2, 3, 5]
    assert max(curves["pixels"][1], curves["HOG and colours"][1]) < 80
    assert (curves["untrained ResNet"] <= curves["HOG and colours"]).all()
    if v.resnet is None:
        assert v.best == "HOG and colours" and "pretrained ResNet" not in curves
    else:
        assert v.features[v.best].shape == (60, 512)
        from_one = curves.pop(v.best)[0]
        assert from_one > 90 and all(from_one > curve[-1] for curve in curves.values())
    assert v.agreement[v.best] > v.agreement["pixels"]
    assert (v.worst != v.photos.y).any()

    assert misses("belt_namer", v.namer)
    on_pixels = LogisticRegression().fit(v.faulty_camera(v.photos.x), v.photos.y)
    assert misses("belt_namer", on_pixels.predict)
