"""ResNet-18 (He et al., 2016): convolutions that each learn a correction to their input."""

import os
from operator import add

from ..functions.activations import identity, relu
from ..layers import BatchNorm, Chain, CrossCor, Dense, GlobalMeanPool, MaxPool, Parallel, flatten
from ..layers.builtin import Function
from .downloads import RESNET18, weights_file
from .images import PrepareImages
from .pytorch.filling import from_pytorch


def resnet18(
    *, head: bool = False, size: int = 224, weights: str | os.PathLike[str] | None = None
) -> Chain:
    """A `Chain` from uint8 images of any size to 512 features, trained on ImageNet.

    head: whether to go on to a score for each of ImageNet's 1,000 classes.
    size: the side that images are stretched to. Time grows with its square.
    weights: a safetensors file or its folder. By default, 47 MB are downloaded once.

    The weights are `timm/resnet18.a1_in1k` (Wightman et al., 2021), under the Apache 2.0 licence.
    """
    model = Chain(
        PrepareImages(size),
        Chain(*convolution(7, 3, 64, stride=2, act=relu), MaxPool((3, 3), stride=2, pad=1)),
        stage(64, 64, stride=1),
        stage(64, 128, stride=2),
        stage(128, 256, stride=2),
        stage(256, 512, stride=2),
        GlobalMeanPool(),
        flatten,
        Dense(512, 1000),
    )
    from_pytorch(model, weights_file(RESNET18, weights), order=_published_names())
    return model if head else model[:-1]


def stage(n_in: int, n_out: int, stride: int) -> Chain:
    """Two blocks. With a stride of 2, the first halves the height and the width."""
    return Chain(block(n_in, n_out, stride), block(n_out, n_out, stride=1))


def block(n_in: int, n_out: int, stride: int) -> Chain:
    """relu(correction(x) + x). Where the shape changes, x is first brought to the new one."""
    correction = Chain(
        *convolution(3, n_in, n_out, stride, act=relu),
        *convolution(3, n_out, n_out, stride=1),
    )
    shortcut = identity if n_in == n_out else convolution(1, n_in, n_out, stride)
    return Chain(Parallel(add, correction, shortcut), relu)


def convolution(side: int, n_in: int, n_out: int, stride: int, act: Function = identity) -> Chain:
    """A convolution and its normalisation, whose bias serves for both."""
    return Chain(
        CrossCor((side, side), n_in, n_out, stride=stride, pad=side // 2, bias=False),
        BatchNorm(n_out, act),
    )


def _published_names() -> list[str]:
    """What the file calls each layer above that has weights."""
    names = ["conv1", "bn1"]
    for number in 1, 2, 3, 4:
        main = ["conv1", "bn1", "conv2", "bn2"]
        shortcut = [] if number == 1 else ["downsample.0", "downsample.1"]
        names += [f"layer{number}.0.{name}" for name in main + shortcut]
        names += [f"layer{number}.1.{name}" for name in main]
    return [*names, "fc"]
