"""What the prose of lessons 6 to 10 claims. `v` has the variables that a lesson ends with."""

import contextlib
import io
import re

import numpy as np
import pytest

import fruitnet as fn
from fruitnet import classic, vision
from fruitnet.course.keys import task_named


def assert_goal(name, v, real, *, met_by, missed_by):
    """The goal sorts these models rightly. On real data, run unanswered, the key is tried too."""
    goal = task_named(name)
    if real:
        namespace = dict(vars(v))
        exec(goal.solution, namespace)
        met_by = [*met_by, namespace[name]]
    for model in met_by:
        verdict = goal.mark(model)
        assert verdict.outcome == "right", verdict
    for model in missed_by:
        verdict = goal.mark(model)
        assert verdict.outcome == "not yet" and "(goal: " in verdict.advice, verdict


def printed_share(function):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        function()
    return float(re.findall(r"([\d.]+)%", output.getvalue())[-1]) / 100


def size(model):
    return sum(weights.size for weights in fn.trainables(model))


def digits(v, real):
    assert len(v.x) == 9 * len(v.x_valid)
    linear = fn.accuracy(v.linear(v.x_valid), v.y_valid)
    assert 0.88 < linear < 0.94
    assert round(size(v.crammer), -4) == 200_000
    assert v.seen == 1 and v.unseen < min(linear, 0.9)
    assert v.unseen - 0.04 < v.control_unseen < v.unseen
    assert v.cramming.losses[-1] < 0.01
    assert v.cramming.validation_losses[-1] > 1.05 * min(v.cramming.validation_losses)
    assert set(v.resting.tolist()) == {1} and set(v.working.tolist()) == {0, 2}
    best = min(v.history.validation_losses)
    assert v.loss(v.mlp, v.x_valid, v.y_valid) == pytest.approx(best, rel=1e-3)
    assert fn.accuracy(v.mlp(v.x_valid), v.y_valid) > v.unseen + 0.06
    assert printed_share(v.try_remedies) == pytest.approx(v.unseen, abs=0.025)
    if real:
        assert 0.92 <= v.linear_accuracy < 0.935 and v.mlp_accuracy >= 0.975
    else:
        assert (v.linear_accuracy, v.mlp_accuracy) == pytest.approx((0.90, 0.95), abs=0.02)
    np.testing.assert_array_equal(v.restored(v.x_test), v.mlp(v.x_test))

    deeper = fn.Chain(fn.Dense(784, 68, fn.relu), fn.Dense(68, 64, fn.relu), fn.Dense(64, 10))
    fn.train(v.loss, deeper, v.batches, fn.Adam(0.003), epochs=3 if real else 15)
    untrained = fn.Chain(fn.Dense(784, 64, fn.relu), fn.Dense(64, 10))
    crammed = fn.Chain(fn.Dense(784, 64, fn.relu), fn.Dense(64, 10))
    fn.train(v.loss, crammed, v.few, fn.Adam(0.005), epochs=10)
    missed_by = [untrained, crammed, v.linear, v.control, v.crammer, v.mlp]
    assert_goal("small_reader", v, real, met_by=[deeper], missed_by=missed_by)


def neighbours(v, real):
    assert v.distances[0, :2].tolist() == [4, 3]
    assert np.sum(v.y == 1) == 100
    assert 1 not in classic.KNNClassifier(300).fit(v.x, v.y).predict(v.x_valid)
    assert v.training_errors[0] == 0 < v.validation_errors[0]
    assert min(v.training_errors[-1], v.validation_errors[-1]) > 15
    assert v.random_split > 0.97 and v.new_variety == 0
    assert set(v.last_table.y) == {2} and set(v.without_it.predict(v.last_table.x)) == {0}
    assert v.result.best_k <= 5
    first_few = np.array([v.result.accuracies[k] for k in (1, 3, 5)])
    assert np.ptp(first_few.mean(axis=1)) < np.ptp(first_few, axis=1).min()
    assert 0.88 < v.digit_accuracy < 0.93
    assert v.test.y[6] == 4 and v.nearest.y[:3].tolist() == [9, 4, 4]
    np.testing.assert_allclose(v.tree_distances[:, 0], v.every_distance.min(axis=1), atol=1e-6)
    assert v.fruit_share < 0.2 and v.digit_share > 0.8
    assert v.fruit_contrast > 10 and v.digit_contrast == pytest.approx(2, abs=0.3)
    assert np.mean(v.careless_y != v.spirals.y) == pytest.approx(0.25, abs=0.02)

    def voter(k):
        return classic.KNNClassifier(k).fit(v.spirals.x, v.careless_y)

    met_by = [voter(15), voter(45), voter(100)]
    missed_by = [voter(1), voter(5), voter(300), v.model, v.without_it]
    assert_goal("spiral_voter", v, real, met_by=met_by, missed_by=missed_by)


def linear(v, real):
    moved = np.where((v.x == [4, 5]).all(axis=1, keepdims=True), [6, 7], v.x)
    for svm in v.svm, v.lean, v.LinearSVM(l2=0.01).fit(moved, v.y):
        np.testing.assert_allclose([*svm.coef_[0], *svm.intercept_], [1, 1, -5], atol=0.05)
    assert v.svm.support_.tolist() == [2, 3, 4]
    wide = v.LinearSVM(l2=0.5).fit(v.x, v.y)
    assert np.linalg.norm(wide.coef_) < 0.7 * np.linalg.norm(v.svm.coef_)
    assert np.sum(abs(wide.decision_function(v.x)) < 0.9) > 0  # inside the street
    assert [v.hinge(s, 0) for s in ([2, 1.5, -1], [1, 0], [3, 2.5, 4])] == [0.5, 0, 2.5]
    assert v.cross_entropy([6, 1.5, -1], 0) > 0
    assert (v.svm_accuracy, v.logistic_accuracy) == pytest.approx((0.9, 0.9), abs=0.02)
    assert v.svm_accuracy == pytest.approx(v.logistic_accuracy, abs=0.015)
    for model in v.digit_svm, v.logistic:
        zero, one = model.coef_[:2].reshape(2, 28, 28)[:, 12:17, 13:16].mean(axis=(1, 2))
        assert zero < 0 < one
    assert v.slid_accuracy < 0.45 and v.knn_slid_accuracy < v.slid_accuracy + 0.02

    met_by = [v.LinearSVM(l2=2).fit(v.pictures[:8000], v.train.y[:8000])]
    missed_by = [v.digit_svm, v.logistic]
    for l2 in None, 10:  # the default, and far too much
        missed_by.append(v.LogisticRegression(l2).fit(v.pictures[:3000], v.train.y[:3000]))
    assert_goal("snow_reader", v, real, met_by=met_by, missed_by=missed_by)
    for other in v.LinearSVM(), v.knn:
        assert task_named("snow_reader").mark(other).outcome == "not yet"


def features(v, real):
    assert v.shares.tolist() == [0.75, 0, 0.25]
    assert v.directions.argmax(axis=1).tolist() == [0, 2]
    moved = (np.arange(8) >= 3) * np.ones((1, 8, 1))
    np.testing.assert_allclose(fn.vision.hog(moved, 4, 8, None)[0], v.directions[0])
    assert v.both(v.drawings.x).shape[1] < 60
    assert v.scores["HOG and colours"] > 0.05 + max(v.scores["pixels"], v.scores["colours"])
    assert v.with_pca >= v.with_pixels > v.with_forty_pixels + 0.15
    assert len(v.repeated_x) == len(v.jiggled_x)
    assert v.jiggled.score(v.x_test, v.y_test) > v.plain.score(v.x_test, v.y_test) + 0.04
    assert v.changes == [0, 1, 0, 0, -1]
    assert v.answers[1].tolist() == [3, 3, -3, -3]
    assert size(v.mlp.model_) / size(v.network) == pytest.approx(30, abs=5)
    assert v.conv_accuracy == pytest.approx(0.96, abs=0.01)
    assert v.conv_accuracy > max(v.with_pixels + 0.03, v.mlp_accuracy + 0.015)
    assert v.conv_accuracy == pytest.approx(v.hog_accuracy, abs=0.015)
    assert v.mlp_slid + 0.1 < v.conv_slid < 0.65

    upright = classic.KNNClassifier(3).fit(vision.deskew(v.x), v.y)
    met_by = [lambda pictures: upright.predict(vision.deskew(pictures))]
    if not real:  # both kinds of data start with the same 5,000 digits
        more_x, more_y = vision.augmented(v.x, v.y, vision.Shift(4), copies=2)
        batches = fn.DataLoader((more_x, fn.onehotbatch(more_y, range(10))), 50, shuffle=True)
        wider = fn.Chain(
            fn.Conv((5, 5), 1, 16, fn.relu), fn.MaxPool((6, 6)), fn.flatten, fn.Dense(256, 10)
        )
        fn.train(v.loss, wider, batches, fn.Adam(0.01), epochs=2)
        met_by.append(wider)
    untrained = fn.Chain(fn.flatten, fn.Dense(784, 10))
    missed_by = [untrained, v.plain, v.jiggled, v.mlp, v.network]
    missed_by.append(lambda pictures: v.on_hog.predict(vision.hog(pictures, cell=7)))
    assert_goal("steady_reader", v, real, met_by=met_by, missed_by=missed_by)


def uncertainty(v, real):
    def fruit_gp(length_scale):
        return classic.GPClassifier(length_scale=length_scale, amplitude=10).fit(v.x, v.y)

    for model in v.network, v.logistic, v.knn, fruit_gp(1):
        assert v.confidence(model, v.stranger) > 0.98
    np.testing.assert_allclose(v.gp.predict_proba(v.stranger), 1 / 3, atol=0.05)
    chances = v.toy.predict_proba([[0.5], [2.5], [4.5], [20]])[:, 1]
    assert chances[0] < 0.35 and chances[2] > 0.65
    np.testing.assert_allclose(chances[[1, 3]], 0.5, atol=0.03)
    assert np.mean(v.confidence(v.network, v.colours) > 0.9) > 0.85
    sure = v.colours[v.confidence(v.gp, v.colours) > 0.7]
    assert np.linalg.norm(sure[:, None] - v.x, axis=2).min(axis=1).max() < 0.2
    assert min(model.score(v.x_valid, v.y_valid) for model in (v.network, v.gp)) > 0.95
    sizes = v.table["size, MB"].sort_values()
    assert set(sizes.index[:2]) == {"linear SVM", "logistic regression"}
    assert sizes.iloc[2] > 3 * sizes.iloc[1]
    assert v.table["sure of noise"].drop("Gaussian process").min() > 0.35
    gp = v.table.loc["Gaussian process"]
    assert gp["sure of noise"] < 0.15
    assert 2 * gp["sure of noise"] < gp["sure of digits"] < gp["accuracy"] - 0.3
    assert np.median(v.confidence(fruit_gp(1e-6), v.x_valid[:200])) < 0.4

    def spiral_gp(length_scale, amplitude):
        model = classic.GPClassifier(length_scale=length_scale, amplitude=amplitude)
        return model.fit(v.spirals.x, v.spirals.y)

    met_by = [spiral_gp(0.2, 10), spiral_gp(0.3, 10), spiral_gp(0.15, 2)]
    missed_by = [v.first_try, v.gp, v.network, spiral_gp(0.03, 10), spiral_gp(0.5, 10)]
    missed_by.append(classic.KNNClassifier(3).fit(v.spirals.x, v.spirals.y))
    assert_goal("modest_model", v, real, met_by=met_by, missed_by=missed_by)
