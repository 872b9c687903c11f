"""Times images and plots beside their peers: python benchmarks/vision.py [NAME ...]

Cold is each contender's first run at that size.
"""

import io
import warnings
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import rgb_to_hsv
from PIL import Image
from ratios import Ratio, run_parts
from skimage.color import rgb2gray
from skimage.feature import hog
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.metrics import ConfusionMatrixDisplay
from sklearn.neural_network import MLPClassifier
from timing import take_turns

import fruitnet as fn
from fruitnet.training.run import History

rng = np.random.default_rng(0)
IMAGES = "Image features and warps"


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
        runs = take_turns(
            {"fruitnet": partial(fn.vision.hog, x), "scikit-image": partial(edges, x)}
        )
        np.testing.assert_allclose(*(each.result for each in runs.values()), atol=1e-4)
        yield Ratio.of(IMAGES, f"hog, {name}", runs)
    for x in photos, photos[:10]:
        ours = partial(fn.vision.colour_histogram, x)
        runs = take_turns({"fruitnet": ours, "matplotlib": partial(hues, x)})
        yield Ratio.of(IMAGES, f"colour_histogram, {len(x):,} photographs", runs)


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
        runs = take_turns({"fruitnet": partial(distort.apply, x), "Pillow": partial(pillow, x)})
        yield Ratio.of(IMAGES, f"turn and shift {shape}", runs)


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

    def compare(ours, peer, size, *arguments):
        library = "matplotlib" if peer in (curve, grid) else "scikit-learn"
        ways = {"fruitnet": ours, library: peer}
        runs = take_turns({name: partial(saved, draw, *arguments) for name, draw in ways.items()})
        return Ratio.of("Plots", f"{ours.__name__}, {size}", runs)

    plt.switch_backend("Agg")
    saved(plt.title, "fonts")  # whoever drew first would otherwise pay for loading them
    for count in 100, 30_000:
        x = rng.normal(size=(count, 2))
        y = (x > 0).sum(axis=1)
        with warnings.catch_warnings(action="ignore"):
            model = MLPClassifier(16, learning_rate_init=0.05, max_iter=20).fit(x, y)
        yield compare(fn.plots.decision_boundaries, regions, f"{count:,} points", model, x, y)
    for count, classes in (100, 3), (1_000_000, 10), (10_000, 30):
        labels = rng.integers(classes, size=(2, count))
        peer = ConfusionMatrixDisplay.from_predictions
        yield compare(fn.plots.confusion_matrix, peer, f"{count:,} of {classes}", *labels)
    for count in 100, 100_000:
        losses = rng.random(count) + 1 / np.arange(1, count + 1)
        yield compare(fn.plots.history, curve, f"{count:,} steps", History(losses.tolist()))
    for digits in (fn.datasets.mnist("test", sample=True)[:count] for count in (10, 100)):
        yield compare(fn.plots.images, grid, len(digits), digits.x, digits.y)


if __name__ == "__main__":
    run_parts(__doc__, [features, warps, plots])
