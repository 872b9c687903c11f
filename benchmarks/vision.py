"""Times images and plots beside their peers: python benchmarks/vision.py [features|warps|plots]

Contenders take turns, and each one's best time counts. Cold is each one's first run at that size.
A ratio above 1 means that fruitnet is faster.
"""

import io
import sys
import time
import warnings
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import rgb_to_hsv
from PIL import Image
from skimage.color import rgb2gray
from skimage.feature import hog
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.metrics import ConfusionMatrixDisplay
from sklearn.neural_network import MLPClassifier

import fruitnet as fn
from fruitnet.training.run import History

rng = np.random.default_rng(0)


def race(title, ours, peer):
    """Print the ratios, and return the two results."""
    times, results = np.zeros((3, 2)), [None, None]
    for repeat, side in np.ndindex(times.shape):
        start = time.perf_counter()
        results[side] = (ours, peer)[side]()
        times[repeat, side] = time.perf_counter() - start
    (own, other), cold = times.min(axis=0), times[0, 1] / times[0, 0]
    print(f"{title:40}{own * 1e3:9.1f}{other / own:7.2f}{cold:7.2f}", flush=True)
    return results


def features():
    def edges(images):
        grey = rgb2gray(images) if images.shape[3] == 3 else images[..., 0] / 255
        return np.array([hog(image, 9, (8, 8), (2, 2)) for image in grey])

    def hues(images):
        return [np.histogram(hue, 10, (0, 1))[0] for hue in rgb_to_hsv(images / 255)[..., 0]]

    photos = fn.datasets.cifar10("test").x
    mosaics = photos[:6400].reshape(100, 8, 8, 32, 32, 3).transpose(0, 1, 3, 2, 4, 5)
    for name, x in {
        "10,000 photographs": photos,
        "10 photographs": photos[:10],
        "10,000 digits": fn.datasets.mnist("test").x,
        "100 of 256×256": mosaics.reshape(100, 256, 256, 3),
    }.items():
        found = race(f"hog, {name}", partial(fn.vision.hog, x), partial(edges, x))
        np.testing.assert_allclose(*found, atol=1e-4)
    for x in photos, photos[:10]:
        ours = partial(fn.vision.colour_histogram, x)
        race(f"colour_histogram, {len(x):,} photographs", ours, partial(hues, x))


def warps():
    def pillow(x):
        draws = rng.uniform(-1, 1, (len(x), 3)).tolist()
        return np.stack([
            Image.fromarray(image).rotate(12 * turn, Image.BILINEAR, translate=(2 * a, 2 * b))
            for image, (turn, a, b) in zip(x, draws, strict=True)
        ])  # fmt: skip

    distort = fn.vision.Augment(fn.vision.Rotate(12), fn.vision.Shift(2))
    for shape in (60_000, 28, 28), (10, 28, 28), (10_000, 32, 32, 3), (100, 256, 256, 3):
        x = rng.integers(0, 256, shape, np.uint8)
        race(f"turn and shift {shape}", partial(distort.apply, x), partial(pillow, x))


def plots():
    def saved(draw, *arguments):
        draw(*arguments)
        plt.gcf().savefig(io.BytesIO(), format="png")
        plt.close()

    def regions(model, x, y):
        options = {"grid_resolution": 300, "response_method": "predict"}
        ax = DecisionBoundaryDisplay.from_estimator(model, x, **options).ax_
        ax.legend(*ax.scatter(*x.T, c=y).legend_elements())

    def curve(history):
        plt.plot(history.losses, label="training")
        plt.gca().set(xlabel="step", ylabel="loss")
        plt.legend()

    def grid(pictures, captions):
        _, axes = plt.subplots(len(pictures) // 10, 10, figsize=(10, len(pictures) / 8))
        for ax, picture, caption in zip(axes.flat, pictures, captions, strict=True):
            ax.imshow(picture, "gray")
            ax.set(title=caption)
            ax.axis("off")

    def both(ours, peer, size, *arguments):
        ways = (partial(saved, draw, *arguments) for draw in (ours, peer))
        race(f"{ours.__name__}, {size}", *ways)

    plt.switch_backend("Agg")
    saved(plt.title, "fonts")  # whoever drew first would otherwise pay for loading them
    for count in 100, 30_000:
        x = rng.normal(size=(count, 2))
        y = (x > 0).sum(axis=1)
        with warnings.catch_warnings(action="ignore"):
            model = MLPClassifier(16, learning_rate_init=0.05, max_iter=20).fit(x, y)
        both(fn.plots.decision_boundaries, regions, f"{count:,} points", model, x, y)
    for count, classes in (100, 3), (1_000_000, 10), (10_000, 30):
        labels, peer = (
            rng.integers(classes, size=(2, count)),
            ConfusionMatrixDisplay.from_predictions,
        )
        both(fn.plots.confusion_matrix, peer, f"{count:,} of {classes}", *labels)
    for count in 100, 100_000:
        losses = rng.random(count) + 1 / np.arange(1, count + 1)
        both(fn.plots.history, curve, f"{count:,} steps", History(losses.tolist()))
    for digits in (fn.datasets.mnist("test", sample=True)[:count] for count in (10, 100)):
        both(fn.plots.images, grid, len(digits), digits.x, digits.y)


if __name__ == "__main__":
    print(f"{'':40}{'ms':>9}{'warm':>7}{'cold':>7}")
    for part in features, warps, plots:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
