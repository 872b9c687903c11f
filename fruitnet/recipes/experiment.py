"""What every recipe is given: the data, the user's choices, and a place for its files."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jax import Array
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from .. import datasets, plots
from .._util.chunks import slices
from .._util.outputs import PLOT, SAVED_FILE, check_output, save_plot
from .._util.progress import Progress
from ..datasets import Dataset
from ..engine.randomness import seeded
from ..functions.labels import accuracy
from ..functions.splitting import splitobs
from ..layers import Chain

LOADERS: dict[str, Callable[[str], Dataset]] = {
    "mnist": datasets.mnist,
    "fashion-mnist": datasets.fashion_mnist,
    "cifar10": datasets.cifar10,
}
# The name of every plot that any recipe writes.
PLOTS = (
    "confusion",
    "mistakes",
    "loss",
    "filters",
    "neighbours",
    "svm-templates",
    "softmax-templates",
)
# A small run uses so many images of each split, and at most so many epochs, to take seconds.
SMALL_IMAGES = {"train": 2000, "test": 500}
SMALL_EPOCHS = 5
VALIDATION_PARTS = 6  # one part is held out, which for MNIST is as large as the test set
_ROWS_AT_A_TIME = 2000  # a rough choice, which keeps memory small and the progress bar moving


@dataclass(frozen=True)
class Experiment:
    """One run of a recipe. `test` holds the images to score: validation rows, when tuning."""

    train: Dataset
    test: Dataset
    source: str  # which images `train` holds, such as "mnist --small"
    published: bool
    small: bool
    metric: str
    network: Chain | None  # a trained one to reuse
    stem: Path  # the names of this run's files start with it

    def epochs(self, usual: int) -> int:
        """How many passes to make: fewer in a small run."""
        return min(usual, SMALL_EPOCHS) if self.small else usual

    def file(self, ending: str) -> Path:
        """The path of one of this run's files."""
        return self.stem.with_name(f"{self.stem.name}-{ending}")

    def check_files(self) -> None:
        """Refuse now, and not after the work, if a file of the user's is in the way."""
        check_output(self.file("network.safetensors"), SAVED_FILE)
        for name in PLOTS:
            check_output(self.file(f"{name}.png"), PLOT)

    def plot(
        self,
        name: str,
        draw: Callable[..., Axes],
        *data: object,
        size: tuple[float, float],
        **options: object,
    ) -> None:
        """Write one of `fn.plots` to a PNG file, leaving the user's own figures alone."""
        figure = Figure(size, layout="constrained")
        draw(*data, ax=figure.subplots(), **options)
        path = self.file(f"{name}.png")
        save_plot(figure, path)
        print(f"Saved {path}")

    def evaluate(self, prediction: np.ndarray) -> float:
        """Plot the mistakes among scores or labels for `test`, and return the error rate."""
        images = self.test.x
        labels = self.test.y
        classes = self.test.classes
        self.plot(
            "confusion", plots.confusion_matrix, labels, prediction, classes=classes, size=(6, 6)
        )
        self.plot(
            "mistakes", plots.mistakes, images, labels, prediction, classes=classes, size=(10, 4.7)
        )
        return 1 - accuracy(prediction, labels)


def load(dataset: str, small: bool, validation: bool) -> tuple[Dataset, Dataset]:
    """The images to train on and those to score. With `validation`, no test image is read."""
    train = _read(dataset, "train", small)
    if validation:
        return hold_out_one_part(train, VALIDATION_PARTS)
    return train, _read(dataset, "test", small)


def _read(dataset: str, split: str, small: bool) -> Dataset:
    if not small:
        return LOADERS[dataset](split)
    # MNIST has a bundled sample, so its small runs need no download.
    data = datasets.mnist(split, sample=True) if dataset == "mnist" else LOADERS[dataset](split)
    sample, _ = _fixed_split(data, min(SMALL_IMAGES[split], len(data)))
    return sample


def hold_out_one_part(data: Dataset, parts: int) -> tuple[Dataset, Dataset]:
    """The images to train on, and one in every `parts` to validate on."""
    return _fixed_split(data, len(data) * (parts - 1) // parts)


def _fixed_split(data: Dataset, count: int) -> tuple[Dataset, Dataset]:
    """`count` random rows with their share of each class, and the rest; the same for every seed."""
    with seeded(0):
        first, rest = splitobs(data, count)
    return first, rest


def with_progress(
    label: str, f: Callable[[np.ndarray], ArrayLike], x: np.ndarray, size: int = _ROWS_AT_A_TIME
) -> np.ndarray:
    """`f(x)`, worked out `size` rows at a time under a progress bar."""
    outputs = []
    with Progress(label, len(x)) as bar:
        for rows in slices(len(x), size):
            outputs.append(np.asarray(f(x[rows])))
            bar.show(rows.stop)
    return np.concatenate(outputs)


def scaled[Images: (np.ndarray, Array)](images: Images) -> Images:
    """Pixels from 0 to 1, in place of 0 to 255."""
    return images / np.float32(255)
