"""Times each kind of layer by itself, beside PyTorch's: python benchmarks/layers.py [NAME ...]

A run is 20 steps of Adam on the mean square of the layer's output. A learnt scale comes before the
layer, so that a gradient has to pass through it. The sizes are odd ones, which fill no
register. Where it matters, PyTorch runs with its channels both first and last in memory.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from ratios import Ratio, command_line, show
from timing import take_turns
from torch import nn

import fruitnet as fn

STEPS = 20
WORDS = 30_000  # in the vocabulary of an embedding
SIGNALS = (24, 301, 20)
IMAGES = (24, 37, 37, 20)
LARGE_IMAGES = (4, 150, 150, 24)
VOLUMES = (6, 15, 15, 15, 10)
SEQUENCES = (24, 51, 40)
ROWS = (1000, 300)
CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}  # by the number of axes


@dataclass(frozen=True)
class Case:
    shape: tuple[int, ...]
    ours: Callable[[], Callable]
    theirs: Callable[[], nn.Module]
    channels_first: bool = False  # in PyTorch
    takes_words: bool = False


class Applied(nn.Module):
    """A PyTorch layer, with the way to call it."""

    def __init__(self, layer, call):
        super().__init__()
        self.layer = layer
        self.call = call

    def forward(self, x):
        return self.call(self.layer, x)


def spatial(shape, ours, theirs):
    return Case(shape, ours, theirs, channels_first=True)


def recurrent(ours, kind, **options):
    def theirs():
        return Applied(kind(40, 72, batch_first=True, **options), lambda layer, x: layer(x)[0])

    return Case(SEQUENCES, ours, theirs)


def self_attention():
    layer = nn.MultiheadAttention(40, 5, bias=False, batch_first=True)
    return Applied(layer, lambda layer, x: layer(x, x, x, need_weights=False)[0])


def maxout():
    layers = nn.ModuleList(nn.Linear(300, 70) for _ in range(3))
    return Applied(layers, lambda layers, x: torch.stack([f(x) for f in layers]).amax(0))


def bilinear(layer, x):
    """The same as `layer(x, x)`, which is far slower."""
    return torch.einsum("ni,oij,nj->no", x, layer.weight, x) + layer.bias


def first(outputs):
    return outputs[0]


CASES = {
    "conv-1d": spatial(SIGNALS, lambda: fn.Conv((7,), 20, 36), lambda: nn.Conv1d(20, 36, 7)),
    "conv-3d": spatial(VOLUMES, lambda: fn.Conv((3, 3, 3), 10, 18), lambda: nn.Conv3d(10, 18, 3)),
    "conv-large": spatial(
        LARGE_IMAGES, lambda: fn.Conv((3, 3), 24, 40), lambda: nn.Conv2d(24, 40, 3)
    ),
    "conv-strided": spatial(
        IMAGES, lambda: fn.Conv((5, 5), 20, 36, stride=2), lambda: nn.Conv2d(20, 36, 5, 2)
    ),
    "conv-dilated": spatial(
        IMAGES,
        lambda: fn.Conv((3, 3), 20, 36, dilation=2),
        lambda: nn.Conv2d(20, 36, 3, dilation=2),
    ),
    "conv-grouped": spatial(
        IMAGES, lambda: fn.Conv((3, 3), 20, 40, groups=4), lambda: nn.Conv2d(20, 40, 3, groups=4)
    ),
    "conv-depthwise": spatial(
        IMAGES, lambda: fn.DepthwiseConv((3, 3), 20, 20), lambda: nn.Conv2d(20, 20, 3, groups=20)
    ),
    "conv-transpose": spatial(
        IMAGES,
        lambda: fn.ConvTranspose((3, 3), 20, 12, stride=2),
        lambda: nn.ConvTranspose2d(20, 12, 3, 2),
    ),
    "max-pool": spatial(IMAGES, lambda: fn.MaxPool((3, 3), stride=2), lambda: nn.MaxPool2d(3, 2)),
    "max-pool-1d": spatial(SIGNALS, lambda: fn.MaxPool((4,)), lambda: nn.MaxPool1d(4)),
    "mean-pool": spatial(IMAGES, lambda: fn.MeanPool((3, 3), stride=2), lambda: nn.AvgPool2d(3, 2)),
    "adaptive-pool": spatial(
        IMAGES, lambda: fn.AdaptiveMeanPool((5, 5)), lambda: nn.AdaptiveAvgPool2d(5)
    ),
    "global-max-pool": spatial(
        IMAGES, fn.GlobalMaxPool, lambda: Applied(None, lambda _, x: x.amax((2, 3)))
    ),
    "upsample": spatial(IMAGES, lambda: fn.Upsample(2), lambda: nn.Upsample(scale_factor=2)),
    "upsample-bilinear": spatial(
        IMAGES,
        lambda: fn.Upsample(2, "bilinear"),
        lambda: nn.Upsample(scale_factor=2, mode="bilinear", align_corners=True),
    ),
    "pixel-shuffle": spatial(IMAGES, lambda: fn.PixelShuffle(2), lambda: nn.PixelShuffle(2)),
    "batch-norm": spatial(IMAGES, lambda: fn.BatchNorm(20), lambda: nn.BatchNorm2d(20)),
    "group-norm": spatial(IMAGES, lambda: fn.GroupNorm(20, 4), lambda: nn.GroupNorm(4, 20)),
    "instance-norm": spatial(IMAGES, lambda: fn.InstanceNorm(20), lambda: nn.InstanceNorm2d(20)),
    "layer-norm": Case(ROWS, lambda: fn.LayerNorm(300), lambda: nn.LayerNorm(300)),
    "dropout": Case(ROWS, lambda: fn.Dropout(0.3), lambda: nn.Dropout(0.3)),
    "alpha-dropout": Case(ROWS, lambda: fn.AlphaDropout(0.3), lambda: nn.AlphaDropout(0.3)),
    "maxout": Case(ROWS, lambda: fn.Maxout(lambda: fn.Dense(300, 70), 3), maxout),
    "bilinear": Case(
        (200, 40),
        lambda: fn.Bilinear(40, 30),
        lambda: Applied(nn.Bilinear(40, 40, 30), bilinear),
    ),
    "weight-norm": Case(
        ROWS,
        lambda: fn.WeightNorm(fn.Dense(300, 70)),
        lambda: nn.utils.parametrizations.weight_norm(nn.Linear(300, 70)),
    ),
    "embedding": Case(
        (24, 51), lambda: fn.Embedding(WORDS, 48), lambda: nn.Embedding(WORDS, 48), takes_words=True
    ),
    "embedding-bag": Case(
        (24, 51),
        lambda: fn.EmbeddingBag(WORDS, 48),
        lambda: nn.EmbeddingBag(WORDS, 48),
        takes_words=True,
    ),
    "rnn": recurrent(lambda: fn.RNN(40, 72), nn.RNN),
    "gru": recurrent(lambda: fn.GRU(40, 72), nn.GRU),
    "bidirectional": recurrent(
        lambda: fn.Bidirectional(fn.LSTM(40, 72), fn.LSTM(40, 72)), nn.LSTM, bidirectional=True
    ),
    "attention": Case(
        SEQUENCES, lambda: fn.Chain(fn.MultiHeadAttention(40, nheads=5), first), self_attention
    ),
}


def with_fruitnet(case, x):
    model = case.ours()
    if not case.takes_words:
        model = fn.Chain(fn.Scale(x.shape[-1], bias=False), model)
    opt = fn.setup(fn.Adam(), model)

    def loss(model, x):
        return (model(x) ** 2).mean()

    return lambda: fn.train(loss, model, [(x,)] * STEPS, opt, progress=False)


def with_pytorch(case, x, channels_last=False):
    x = torch.from_numpy(x)
    layer = case.theirs()
    scale = torch.ones(x.shape[-1])
    if case.channels_first:
        x = x.movedim(-1, 1)
        scale = scale.reshape(-1, *[1] * (x.ndim - 2))
        if not channels_last:
            x = x.contiguous()
        elif x.ndim in CHANNELS_LAST:
            layer = layer.to(memory_format=CHANNELS_LAST[x.ndim])
    opt = torch.optim.Adam([scale.requires_grad_(), *layer.parameters()], fused=True)

    def run():
        for _ in range(STEPS):
            inputs = x if case.takes_words else x * scale
            opt.zero_grad()
            layer(inputs).square().mean().backward()
            opt.step()

    return run


def compare(name):
    case = CASES[name]
    rng = np.random.default_rng(0)
    if case.takes_words:
        x = rng.integers(WORDS, size=case.shape)
    else:
        x = rng.standard_normal(case.shape, np.float32)
    contenders = {"fruitnet": with_fruitnet(case, x), "PyTorch": with_pytorch(case, x)}
    if case.channels_first:
        contenders["PyTorch, channels last"] = with_pytorch(case, x, channels_last=True)
    return Ratio.of("Single layers", name, take_turns(contenders, turns=3))


if __name__ == "__main__":
    options = command_line(__doc__, CASES).parse_args()
    show(map(compare, options.names or CASES), options)
