"""Augmentation, against SciPy's image functions and inside the training loop."""

import jax
import numpy as np
import pytest
from scipy import ndimage

import fruitnet as fn
from fruitnet.vision import (
    Augment,
    Blur,
    Elastic,
    Flip,
    PixelDropout,
    Rotate,
    Shear,
    Shift,
    Zoom,
    augmented,
    batches,
)

X = np.random.default_rng(0).random((3, 9, 12, 3))
LINEAR = {"order": 1, "mode": "nearest"}


def everything():
    warps = Elastic(), Rotate(10), Shear(5), Zoom(0.9, 1.1, stretch=True), Shift(1), Flip()
    return Augment(*warps, Blur(0.5), PixelDropout(0.1))


def about_the_centre(matrix):
    whole = np.eye(4)
    whole[1:3, 1:3] = matrix
    centre = (np.array(X.shape) - 1) / 2
    return ndimage.affine_transform(X, whole, centre - whole @ centre, **LINEAR)


def moves(warp, count=500, side=15):
    """How far away each pixel came from, read off images whose colours are their own places."""
    places = np.broadcast_to(
        np.indices((side, side), float).transpose(1, 2, 0), (count, side, side, 2)
    )
    return warp.apply(places) - places


@pytest.mark.parametrize(
    ("augmentation", "expected"),
    [
        (Rotate(25, 25), ndimage.rotate(X, 25, (1, 2), reshape=False, **LINEAR)),
        (Shift(1.3, 1.3), ndimage.shift(X, (0, 1.3, 1.3, 0), **LINEAR)),
        (Zoom(1.25, 1.25), about_the_centre(0.8 * np.eye(2))),
        (Shear(45, 45), about_the_centre([[1, 0], [1, 1]])),
        (Flip(1), X[:, :, ::-1]),
        (Flip(1, vertical=True), X[:, ::-1]),
        (Blur(0.8, 0.8), ndimage.gaussian_filter(X, (0, 0.8, 0.8, 0), mode="nearest")),
        (Augment(Shift(2, 2), Flip(1)), ndimage.shift(X, (0, 2, 2, 0), **LINEAR)[:, :, ::-1]),
        (Augment(Rotate(40, 40), Rotate(-40, -40)), X),
        (Augment(Rotate(0), Elastic(0), Flip(0), Blur(0), PixelDropout(0), Augment()), X),
    ],
)
def test_fixed_amounts_equal_scipy(augmentation, expected):
    np.testing.assert_allclose(augmentation.apply(X), expected, atol=1e-5)


def test_each_image_draws_its_own_amount_from_the_range():
    shifts = -moves(Shift(-1, 3))[:, 7, 7]
    np.testing.assert_allclose([shifts.min(), shifts.mean(), shifts.max()], [-1, 1, 3], atol=0.1)
    assert abs(np.corrcoef(shifts.T)[0, 1]) < 0.15
    assert np.mean(moves(Flip(0.3))[:, 0, 0, 1] > 0) == pytest.approx(0.3, abs=0.06)
    even, stretched = (moves(Zoom(1, 2, stretch))[:, 0, 0] for stretch in (False, True))
    assert np.allclose(*even.T, atol=1e-5) and not np.allclose(*stretched.T, atol=0.1)


def test_elastic_moves_have_the_stated_size_and_smoothness():
    field = moves(Elastic(0.8, 2), count=2000)[:, 7, 5:10, 0]
    np.testing.assert_allclose(field.std(0), 0.8, rtol=0.06)
    blurred_noise = np.exp(-(np.arange(5) ** 2) / (4 * 2**2))
    np.testing.assert_allclose(np.corrcoef(field.T)[0], blurred_noise, atol=0.07)


def test_pixel_dropout_takes_whole_pixels_and_leaves_the_rest():
    dropped = PixelDropout(0.4).apply(np.full((300, 20, 20, 3), 200, np.uint8))
    assert set(np.unique(dropped.sum(3))) == {0, 600}
    rates = (dropped == 0).mean((1, 2, 3))
    assert rates.mean() == pytest.approx(0.2, abs=0.02) and rates.min() < 0.03 < 0.36 < rates.max()


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32, np.float64, bool])
def test_apply_keeps_the_shape_and_type(dtype):
    x = np.ones((2, 6, 5), dtype)
    changed = Augment(Rotate(30), Blur(1)).apply(x)
    assert changed.dtype == dtype
    np.testing.assert_allclose(changed, x, atol=1e-6)


def test_a_seed_fixes_the_copies_and_leaves_the_users_stream_alone():
    fn.seed(1)
    x, y = augmented(X, ["a", "b", "c"], everything(), copies=2, seed=5)
    following = fn.randn(3)
    fn.seed(1)
    assert np.array_equal(following, fn.randn(3))
    assert np.array_equal(x, augmented(X, y[:3], everything(), copies=2, seed=5)[0])
    assert y.tolist() == list("abcabcabc") and np.array_equal(x[:3], X)
    assert len(np.unique(x.reshape(9, -1), axis=0)) == 9
    assert not np.array_equal(everything().apply(X), everything().apply(X))


def test_pieces_of_a_large_batch_get_different_draws(monkeypatch):
    monkeypatch.setattr(batches, "VALUES_PER_CHUNK", 2 * X[0].size)
    changed = Shift(2).apply(X[[0] * 7])
    assert len(np.unique(changed.reshape(7, -1), axis=0)) == 7


@pytest.mark.slow
def test_training_draws_afresh_at_every_compiled_step_and_prediction_does_not(capsys):
    model = fn.Chain(everything(), fn.flatten, fn.Dense(X[0].size, 1))

    def losses(**options):
        fn.seed(3)
        return fn.train(lambda m, x: m(x).sum(), model, [(X,)] * 6, fn.Descent(0), **options).losses

    compiled = losses()
    assert capsys.readouterr() == ("", "")  # no notice of a fall back to plain Python
    assert len(set(compiled)) == 6
    np.testing.assert_allclose(model(X), model[1:](X), atol=1e-6)
    fn.testmode(model)
    assert len(set(losses())) == 1
    model = fn.Chain(Augment(Shift(1), PixelDropout(0.1)), *model[1:])  # quick to run uncompiled
    np.testing.assert_allclose(losses(), losses(compile=False), atol=1e-4)
    assert not np.allclose(fn.trainmode(model)(X), model(X))


def test_one_step_can_be_switched_off():
    both = Augment(Flip(1), fn.testmode(Shift(3, 3)))
    np.testing.assert_allclose(both.apply(X), X[:, :, ::-1], atol=1e-6)


def test_augmentations_save_and_load(tmp_path):
    fn.save(everything(), tmp_path / "a.json")
    loaded = fn.load(tmp_path / "a.json")
    assert repr(loaded) == repr(everything())
    assert np.array_equal(loaded.apply(X, seed=1), everything().apply(X, seed=1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Rotate(-5), "low to high"),
        (lambda: Shift(np.nan), "low to high"),
        (lambda: Zoom(0, 1), "within 0.01"),
        (lambda: PixelDropout(20), "within 0 to 1"),
        (lambda: Flip(2), "probability"),
        (lambda: Elastic(1, 0), "smoothness > 0"),
        (lambda: Augment([Flip()]), "takes augmentations"),
        (lambda: Flip()(np.ones((4, 784))), "reshape"),
        (lambda: augmented(X, [0], Flip()), "3 images but 1 labels"),
        (lambda: augmented(X, [0, 1, 2], [Flip()]), "join several"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_apply_can_be_compiled():
    x = np.arange(24, dtype=np.float32).reshape(2, 3, 4, 1)
    flipped = jax.jit(lambda x: Flip(1).apply(x, seed=0))(x)
    np.testing.assert_array_equal(flipped, x[:, :, ::-1])
