"""HOG, colour histograms and deskewing, against independent references."""

import subprocess
import sys

import jax
import numpy as np
import pytest
from matplotlib.colors import rgb_to_hsv

import fruitnet as fn
from fruitnet import vision
from fruitnet.vision import batches

DIGITS = fn.datasets.mnist("test", sample=True).x[:60]


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


@pytest.mark.parametrize(
    ("images", "bins", "cell", "block"),
    [
        (noise(6, 32, 32, 3), 9, 8, 2),
        (noise(3, 21, 38, 3), 7, 5, 3),
        (noise(3, 16, 9, 1), 1, 4, 1),
        (DIGITS, 9, 7, 2),
        (DIGITS, 2, 4, 2),
    ],
)
def test_hog_equals_scikit_image(images, bins, cell, block):
    peer = pytest.importorskip("skimage.feature").hog
    grey = images / 255 @ ([0.2125, 0.7154, 0.0721] if images.shape[3] == 3 else [1])
    expected = [peer(image, bins, (cell, cell), (block, block)) for image in grey]
    np.testing.assert_allclose(vision.hog(images, bins, cell, block), expected, atol=1e-5)


@pytest.mark.parametrize(("degrees", "place"), [(0, 0), (30, 1), (90, 4), (170, 8), (210, 1)])
def test_a_ramp_fills_one_bin_with_its_slope(degrees, place):
    rows, columns = np.mgrid[:12, :12]
    ramp = 0.01 * (rows * np.sin(np.radians(degrees)) + columns * np.cos(np.radians(degrees)))
    middle = vision.hog(ramp[None], cell=4, block=None).reshape(3, 3, 9)[1, 1]
    np.testing.assert_allclose(middle, 0.02 * np.eye(9)[place], atol=1e-6)


def test_bytes_and_fractions_give_the_same_features():
    x = noise(4, 16, 16, 3)
    np.testing.assert_allclose(vision.hog(x, block=None), vision.hog(x / 255, block=None), 1e-4)
    np.testing.assert_allclose(vision.grey(x), vision.grey(x / 255), atol=1e-6)


def test_hue_histogram_equals_matplotlibs_hues():
    x = noise(5, 9, 11, 3)
    x[:, 0] = x[:, 0, :, :1]  # a row of greys
    hues = rgb_to_hsv(x / 255)[:, 1:, :, 0] + 1e-9
    expected = [np.histogram(image, 10, (0, 1))[0] / 99 for image in hues]
    np.testing.assert_allclose(vision.colour_histogram(x), expected, atol=1e-6)


@pytest.mark.parametrize("channels", [1, 3])
def test_rgb_histogram_equals_numpys(channels):
    x = noise(3, 20, 20, channels)
    counts = [[np.histogram(c, 5, (0, 255))[0] for c in image.T] for image in x]
    found = vision.colour_histogram(x, 5, "rgb")
    np.testing.assert_allclose(found, np.reshape(counts, (3, -1)) / 400, atol=1e-6)


def test_deskewed_digits_are_upright_and_centred_and_keep_their_ink():
    def moments(images):
        places = np.mgrid[:28, :28].reshape(2, -1)
        inks = images.reshape(len(images), -1)
        spreads = np.array([np.cov(places, aweights=ink) for ink in inks])
        return spreads[:, 0, 1] / spreads[:, 0, 0], inks @ places.T / inks.sum(1, keepdims=True)

    straight = vision.deskew(DIGITS)
    slants, centres = moments(straight.astype(float))
    assert np.abs(moments(DIGITS.astype(float))[0]).max() > 0.4
    assert np.abs(slants).max() < 0.02
    np.testing.assert_allclose(centres, 13.5, atol=0.1)
    np.testing.assert_allclose(straight.sum((1, 2, 3)), DIGITS.sum((1, 2, 3)), rtol=0.02)


def test_deskew_leaves_a_blank_image_and_a_level_stroke_alone():
    x = np.zeros((2, 7, 7))
    x[1, 3, 1:6] = 1
    np.testing.assert_allclose(vision.deskew(x), x, atol=1e-5)


def test_unscaled_pixels_give_no_histogram_in_compiled_code_either():
    count = jax.jit(lambda x: vision.colour_histogram(x, space="rgb"))
    assert np.isnan(count(noise(2, 4, 4, 3).astype(np.float32))).all()
    assert np.isfinite(count(noise(2, 4, 4, 3))).all()


@pytest.mark.parametrize("f", [vision.hog, vision.colour_histogram, vision.deskew, vision.grey])
def test_pieces_and_compilation_change_nothing(f, monkeypatch):
    x = noise(7, 16, 16, 3)
    whole = f(x)
    monkeypatch.setattr(batches, "VALUES_PER_CHUNK", 3 * x[0].size)
    for found in f(x), jax.jit(f)(x), jax.jit(lambda: f(x))():
        np.testing.assert_allclose(found, whole, rtol=1e-4, atol=1e-3)


def test_a_model_with_features_and_augmentation_loads_in_a_new_process(tmp_path):
    for name, first in ("hog", vision.hog), ("turn", fn.Chain(vision.Rotate(5), vision.hog)):
        model = fn.Chain(first, fn.Dense(36, 2))
        fn.save(model, path := tmp_path / name)
        code = "import sys, numpy, fruitnet; m = fruitnet.load(sys.argv[1]); "
        code += "print(m(numpy.eye(16)[None]).sum())"
        printed = subprocess.check_output([sys.executable, "-c", code, path], text=True)
        assert float(printed) == pytest.approx(float(model(np.eye(16)[None]).sum()), abs=1e-5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vision.hog(noise(32, 32, 3)), r"image\[None\]"),
        (lambda: vision.hog(noise(5, 784)), "reshape"),
        (lambda: vision.hog(noise(5, 3, 32, 32)), "Channels go last"),
        (lambda: vision.hog(noise(5, 32, 32, 4)), "transparency"),
        (lambda: vision.hog(noise(5, 12, 12)), "smaller than one 16×16 block"),
        (lambda: vision.hog(noise(0, 32, 32)), "no pixels"),
        (lambda: vision.hog(DIGITS, bins=0), "bins must be"),
        (lambda: vision.deskew([np.ones((4, 4)), np.full((4, 4), np.nan)]), "Image 1 has a NaN"),
        (lambda: vision.colour_histogram(DIGITS), "no hue"),
        (lambda: vision.colour_histogram(DIGITS, space="lab"), "one of 'hue', 'rgb'"),
        (lambda: vision.colour_histogram(DIGITS * 1.0, space="rgb"), "from 0 to 1"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()
