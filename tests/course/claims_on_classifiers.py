"""What the prose of lessons 6 to 10 claims. `v` has the variables that a lesson ends with."""

import numpy as np
import pytest

import fruitnet as fn


def digits(v, real):
    assert len(v.x) == 9 * len(v.x_valid)
    linear = fn.accuracy(v.linear(v.x_valid), v.y_valid)
    assert 0.88 < linear < 0.94
    assert round(sum(w.size for w in fn.trainables(v.crammer)), -4) == 200_000
    assert v.seen == 1 and v.unseen < linear
    assert v.cramming.losses[-1] < 0.01
    assert v.cramming.validation_losses[-1] > 1.05 * min(v.cramming.validation_losses)
    assert set(v.resting.tolist()) == {1} and set(v.working.tolist()) == {0, 2}
    best = min(v.history.validation_losses)
    assert v.loss(v.mlp, v.x_valid, v.y_valid) == pytest.approx(best, rel=1e-3)
    if real:
        assert 0.92 <= v.linear_accuracy < 0.935 and v.mlp_accuracy >= 0.975
    else:
        assert (v.linear_accuracy, v.mlp_accuracy) == pytest.approx((0.90, 0.95), abs=0.02)
    np.testing.assert_array_equal(v.restored(v.x_test), v.mlp(v.x_test))


def neighbours(v, real):
    assert v.distances[0, :2].tolist() == [4, 3]
    assert np.sum(v.y == 1) == 100 and 1 not in v.models[-1].predict(v.x)
    assert v.training_errors[0] == 0 < v.validation_errors[0]
    assert min(v.training_errors[-1], v.validation_errors[-1]) > 0.15
    assert v.random_split > 0.97 and v.new_variety < 0.05
    assert set(v.last_table.y) == {2}
    assert v.result.best_k <= 5
    first_few = np.array([v.result.accuracies[k] for k in (1, 3, 5)])
    assert np.ptp(first_few.mean(axis=1)) < np.ptp(first_few, axis=1).min()
    assert 0.88 < v.digit_accuracy < 0.93
    assert v.test.y[6] == 4 and v.train.y[v.rows[:3]].tolist() == [9, 4, 4]
    np.testing.assert_allclose(v.tree_distances[:, 0], v.every_distance.min(axis=1), rtol=1e-5)
    assert v.fruit_share < 0.2 and v.digit_share > 0.8


def linear(v, real):
    moved = np.where((v.x == [4, 5]).all(axis=1, keepdims=True), [6, 7], v.x)
    for svm in v.svm, v.lean, v.LinearSVM(l2=0.01).fit(moved, v.y):
        np.testing.assert_allclose([*svm.coef_[0], *svm.intercept_], [1, 1, -5], atol=0.05)
    assert v.svm.support_.tolist() == [2, 3, 4]
    assert np.linalg.norm(v.wide.coef_) < 0.7 * np.linalg.norm(v.svm.coef_)
    assert len(v.wide.support_) > 3
    assert [v.hinge(s, 0) for s in ([2, 1.5, -1], [1, 0], [3, 2.5, 4])] == [0.5, 0, 2.5]
    assert v.cross_entropy([6, 1.5, -1], 0) > 0
    assert (v.svm_accuracy, v.logistic_accuracy) == pytest.approx((0.9, 0.9), abs=0.02)
    assert v.svm_accuracy == pytest.approx(v.logistic_accuracy, abs=0.015)
    for model in v.digit_svm, v.logistic:
        zero, one = model.coef_[:2].reshape(2, 28, 28)[:, 12:17, 13:16].mean(axis=(1, 2))
        assert zero < 0 < one
    assert v.slid_accuracy < 0.45


def features(v, real):
    assert v.shares.tolist() == [0.75, 0, 0.25]
    assert v.directions.argmax(axis=1).tolist() == [0, 2]
    moved = (np.arange(8) >= 3) * np.ones((1, 8, 1))
    np.testing.assert_allclose(fn.vision.hog(moved, 4, 8, None)[0], v.directions[0])
    assert v.both(v.drawings.x).shape[1] < 60
    assert v.scores["HOG and colours"] > 0.05 + max(v.scores["pixels"], v.scores["colours"])
    assert v.with_pca >= v.with_pixels
    assert v.jiggled > v.plain + 0.04
    assert v.changes.tolist() == [0, 1, 0, 0, -1]
    assert sum(w.size for w in fn.trainables(v.network)) < 784 * 10 / 2
    assert v.conv_accuracy == pytest.approx(0.96, abs=0.02)
    assert v.conv_accuracy > v.with_pixels + 0.02


def uncertainty(v, real):
    assert v.network.predict_proba(v.stranger).max() > 0.99
    np.testing.assert_allclose(v.gp.predict_proba(v.stranger), 1 / 3, atol=0.05)
    assert v.chances[0] < 0.35 and v.chances[2] > 0.65
    np.testing.assert_allclose(v.chances[[1, 3]], 0.5, atol=0.03)
    assert np.mean(v.confidence["Network"] > 0.9) > 0.85
    sure = v.plane.reshape(-1, 2)[v.confidence["Gaussian process"] > 0.7]
    assert np.linalg.norm(sure[:, None] - v.x, axis=2).min(axis=1).max() < 0.2
    assert min(v.held_out.values()) > 0.95
    sizes, noise = v.table["size, MB"].sort_values(), v.table["sure of noise"].dropna()
    assert set(sizes.index[:2]) == {"linear SVM", "logistic regression"}
    assert sizes.iloc[2] > 3 * sizes.iloc[1]
    assert noise["Gaussian process"] < 0.15 and noise.drop("Gaussian process").min() > 0.35
    myopic = fn.classic.GPClassifier(length_scale=1e-6, amplitude=10).fit(v.x, v.y)
    assert np.median(myopic.predict_proba(v.x_valid[:200]).max(axis=1)) < 0.4
