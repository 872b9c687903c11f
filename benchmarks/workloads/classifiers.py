"""Dense and convolutional networks that classify fruit or digits."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

import fruitnet as fn

from .base import Workload
from .losses import crossentropy


@dataclass(frozen=True)
class Classifier(Workload):
    title: str
    data: str  # "fruit" trains with σ and descent; "mnist" with relu and Adam, shuffled
    widths: tuple[int, ...]  # of the dense layers, input first
    batch: int | None  # None is all the rows
    epochs: int
    convs: tuple[tuple[int, int, int], ...] = ()  # (size, in, out), each then pooled 2 × 2
    rows: int | None = None
    try_bfloat16: bool = False

    @property
    def area(self):
        return "Convolutional networks" if self.convs else "Dense networks"

    @property
    def is_fruit(self):
        return self.data == "fruit"

    @property
    def is_dense(self):
        return not self.is_fruit and not self.convs

    def arrays(self):
        """Features, one-hot rows and class numbers."""
        data = (fn.datasets.fruit() if self.is_fruit else fn.datasets.mnist("train"))[: self.rows]
        x, labels = data.x.astype(np.float32), data.y.astype(np.int64)
        if self.is_fruit:  # one fixed shuffle, as the tables are sorted by class
            order = np.random.default_rng(0).permutation(len(x))
            x, labels = x[order], labels[order]
        else:
            x /= 255
            x = x if self.convs else x.reshape(len(x), -1)
        return x, np.eye(self.widths[-1], dtype=np.float32)[labels], labels

    def weights(self):
        """The starting weights: kernels as (H, W, in, out), then matrices as (in, out)."""
        rng = np.random.default_rng(0)
        shapes = [(k, k, i, o) for k, i, o in self.convs]
        shapes += zip(self.widths, self.widths[1:], strict=False)
        limits = [(6 / np.prod(s[:-2]) / sum(s[-2:])) ** 0.5 for s in shapes]
        return [rng.uniform(-a, a, s).astype("f") for s, a in zip(shapes, limits, strict=True)]

    def batches(self, count):
        """The rows of each step, for the libraries that leave the loop to the user."""
        rng = np.random.default_rng(0)
        for _ in range(self.epochs):
            order = None if self.is_fruit else rng.permutation(count).astype(np.int32)
            for start in range(0, count, self.batch or count):
                rows = slice(start, start + (self.batch or count))
                yield rows if order is None else order[rows]

    def steps(self, count):
        return self.epochs * -(-count // (self.batch or count))

    def lengthened(self, times):
        """These take a thousand steps or so as they are."""
        return self

    def flops(self, count):
        """The operations in the dense layers' matrix products, over a whole run.

        A layer has three: for its output, its weights' gradient and its input's gradient. The first
        layer needs no gradient of its input.
        """
        sizes = [n_in * n_out for n_in, n_out in pairwise(self.widths)]
        multiply_adds = 3 * sum(sizes) - sizes[0]
        return 2 * multiply_adds * count * self.epochs

    def loss(self, model, x, y, labels):
        """The cross-entropy of a model that gives scores or log probabilities."""
        return crossentropy(model(x[:1000]), labels[:1000])

    def tolerance(self, loss):
        """It is wide, since each library shuffles in its own way."""
        return 0.03 + 0.3 * loss


WIDE = (784, 1337, 911, 666, 333, 128, 10)
WORKLOADS = {
    "sample": Classifier("Fruit, one sample a step", "fruit", (2, 4, 3), 1, 5),
    "full": Classifier("Fruit, full batch", "fruit", (2, 4, 3), None, 5000),
    "logistic": Classifier("MNIST logistic regression", "mnist", (784, 10), 32, 5),
    "mlp": Classifier("MNIST 784-128-10", "mnist", (784, 128, 10), 64, 5),
    "wide": Classifier("Wide MLP", "mnist", WIDE, 1024, 5, try_bfloat16=True),
    "lenet": Classifier("LeNet-5", "mnist", (256, 120, 84, 10), 64, 1, ((5, 1, 6), (5, 6, 16))),
    "cnn": Classifier(
        "CNN, 32 and 64 channels", "mnist", (1600, 10), 64, 1, ((3, 1, 32), (3, 32, 64))
    ),
    "odd": Classifier("MNIST 784-57-33-10, batch 77", "mnist", (784, 57, 33, 10), 77, 5),
}
