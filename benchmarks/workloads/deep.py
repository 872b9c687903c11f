"""Deeper convolutional networks that classify generated images.

Batch normalisation and relu follow every convolution, so none has a bias. Each network ends in
global mean pooling and a dense layer, and trains with Adam at its defaults. The odd variants have
sizes that no library is tuned for.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .base import Workload
from .initialisers import glorot
from .losses import crossentropy

CLASSES = 10
COLOURS = 3
TILE = 4  # pixels across the pattern that marks a class
CONTRAST = 0.2  # of that pattern against the noise: faint, so that a run ends well above zero loss
MOMENTUM = 0.1  # how far a step moves the running statistics; this and the next are Flux's
EPSILON = 1e-5
MIXER_BLOCKS = 3


@dataclass(frozen=True)
class Conv:
    """A cross-correlation, then batch normalisation, then relu."""

    size: int
    n_in: int
    n_out: int
    stride: int = 1
    groups: int = 1
    is_padded: bool = True

    @property
    def pad(self):
        return self.size // 2 if self.is_padded else 0

    def weights(self, rng):
        """The kernel, as (H, W, in / groups, out), scaled for relu (He et al., 2015)."""
        shape = (self.size, self.size, self.n_in // self.groups, self.n_out)
        scale = np.sqrt(2 / np.prod(shape[:-1]))
        return rng.normal(0, scale, shape).astype(np.float32)


@dataclass(frozen=True)
class MaxPool:
    """The maximum of each 2 × 2 pixels. An odd row or column at the end is dropped."""

    def weights(self, rng):
        return None


@dataclass(frozen=True)
class Residual:
    """The sum of two chains of layers. An empty shortcut passes its input on."""

    body: tuple
    shortcut: tuple = ()

    def weights(self, rng):
        return chain_weights(self.body, rng), chain_weights(self.shortcut, rng)


def chain_weights(layers, rng):
    return [layer.weights(rng) for layer in layers]


def vgg(channels, sizes):
    """Two convolutions and a pooling at each width (Simonyan and Zisserman, 2015)."""
    first, second = sizes
    for n_in, n_out in pairwise((COLOURS, *channels)):
        yield Conv(first, n_in, n_out)
        yield Conv(second, n_out, n_out)
        yield MaxPool()


def resnet(channels, stem):
    """A stem and a block at each width. Later blocks halve the image (He et al., 2016)."""
    width = channels[0]
    yield Conv(stem, COLOURS, width)
    yield Residual((Conv(3, width, width), Conv(3, width, width)))
    for n_in, n_out in pairwise(channels):
        body = (Conv(3, n_in, n_out, stride=2), Conv(3, n_out, n_out))
        yield Residual(body, shortcut=(Conv(1, n_in, n_out, stride=2),))


def convmixer(width, patch, size):
    """Patches, then blocks that mix pixels and channels in turn (Trockman and Kolter, 2022)."""
    yield Conv(patch, COLOURS, width, stride=patch, is_padded=False)
    for _ in range(MIXER_BLOCKS):
        yield Residual((Conv(size, width, width, groups=width),))
        yield Conv(1, width, width)


@dataclass
class DeepNetwork(Workload):
    name: str
    layers: Iterable
    side: int
    batch: int
    batches: int

    def __post_init__(self):
        self.layers = tuple(self.layers)
        self.title = f"{self.name}, batch {self.batch} of {self.side} × {self.side}"

    @property
    def features(self):
        """The channels that reach the dense layer."""
        last = [layer for layer in self.layers if not isinstance(layer, MaxPool)][-1]
        return last.body[-1].n_out if isinstance(last, Residual) else last.n_out

    def arrays(self):
        """Images and class numbers. An image is its class's tile, repeated, under noise."""
        rng = np.random.default_rng(0)
        tiles = rng.standard_normal((CLASSES, TILE, TILE, COLOURS), np.float32)
        within_tile = np.arange(self.side) % TILE
        patterns = tiles[:, within_tile[:, None], within_tile]
        labels = rng.integers(CLASSES, size=self.batches * self.batch)
        noise = rng.standard_normal((len(labels), self.side, self.side, COLOURS), np.float32)
        return CONTRAST * patterns[labels] + noise, labels

    def weights(self):
        """Those of "layers" are nested as the layers are. The head's matrix is (out, in)."""
        rng = np.random.default_rng(0)
        return {
            "layers": chain_weights(self.layers, rng),
            "head": glorot(rng, CLASSES, self.features),
        }

    def loss(self, model, x, labels):
        """The cross-entropy of a model that scores with its running statistics."""
        return crossentropy(model(x[: self.batch]), labels[: self.batch])

    def tolerance(self, loss):
        """All see the same batches, but Adam magnifies the rounding errors of small gradients."""
        return 0.05 * loss


WORKLOADS = {
    "vgg": DeepNetwork("VGG", vgg((64, 128, 256), sizes=(3, 3)), side=32, batch=32, batches=4),
    "resnet": DeepNetwork("ResNet", resnet((16, 32, 64), stem=3), side=32, batch=32, batches=20),
    "convmixer": DeepNetwork(
        "ConvMixer", convmixer(64, patch=2, size=5), side=32, batch=32, batches=24
    ),
    "vgg-odd": DeepNetwork(
        "Odd VGG", vgg((24, 48, 80), sizes=(5, 3)), side=28, batch=20, batches=30
    ),
    "resnet-odd": DeepNetwork(
        "Odd ResNet", resnet((24, 48, 80), stem=7), side=45, batch=20, batches=10
    ),
    "convmixer-odd": DeepNetwork(
        "Odd ConvMixer", convmixer(80, patch=3, size=7), side=45, batch=24, batches=20
    ),
}
