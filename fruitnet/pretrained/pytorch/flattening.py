"""PyTorch flattens an image channel by channel, and fruitnet pixel by pixel.

So the layers that read a flattened image need their inputs' weights in another order.
"""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from ...layers import BatchNorm, Chain, Conv, ConvTranspose, Dense, Layer, LayerNorm, flatten, vcat
from .pairing import Pair
from .slots import Arrays, walk

_COLOURS = 3  # the channels that the input is assumed to have


@dataclass
class _Image:
    """What has happened since the latest convolution, or since the input if there was none."""

    channels: int
    is_input: bool = False
    is_flat: bool = False
    is_joined: bool = False  # to other features
    width: int | None = None  # once flattened, if a layer has shown it
    other_widths: set[int] = field(default_factory=set)  # that later layers give


def channels_flattened(model: Layer, pairs: list[Pair], given: Mapping[str, int]) -> dict[int, int]:
    """For each layer that reads a flattened image, by its identity, that image's channels."""
    names = {id(slot.layer): module.name for slot, module in pairs}
    unknown = given.keys() - names.values()
    if unknown:
        raise ValueError(f"flattened names {unknown.pop()!r}, which is no module of the weights.")
    found = {key: given[name] for key, name in names.items() if name in given}
    unclear = {}
    for layer, channels, is_certain in _readers(model):
        if id(layer) in found or id(layer) not in names:
            continue
        if is_certain:
            found[id(layer)] = channels
        else:
            unclear[names[id(layer)]] = channels
    if unclear:
        raise ValueError(
            f"{', '.join(map(repr, unclear))} may read a flattened image, whose numbers PyTorch "
            f"has in another order. Give the image's channels, as in flattened={unclear}, with 1 "
            "for a module that reads no image."
        )
    return found


def _readers(model: Layer) -> Iterator[tuple[Layer, int, bool]]:
    """The layers that may read a flattened image, its channels, and whether that is certain."""
    image = _Image(_COLOURS, is_input=True)
    after_dense = _after_dense(model)
    for _, node in walk(model):
        if isinstance(node, Conv | ConvTranspose):
            image = _Image(_output_channels(node))
        elif node is flatten:
            image.is_flat = True
        elif node is vcat:
            image.is_joined = True
        elif isinstance(node, Dense | BatchNorm | LayerNorm):
            width = _inputs(node)
            if id(node) not in after_dense and _could_be(image, width):
                is_plain = image.is_flat and not (image.is_joined or image.is_input)
                is_alone = image.width in (None, width) and width not in image.other_widths
                yield node, image.channels, is_plain and is_alone
                if image.width is None:
                    image.width = width
            if isinstance(node, Dense):
                image.other_widths.add(len(node.weight))


def _could_be(image: _Image, width: int) -> bool:
    """Whether `width` numbers could be this image, flattened."""
    if image.is_input and not image.is_flat:
        return False
    is_another = width in image.other_widths and width != image.width
    return width > image.channels and width % image.channels == 0 and not is_another


def _after_dense(model: Layer) -> set[int]:
    """The layers that come straight after a `Dense` in a `Chain`."""
    chains = [node for _, node in walk(model) if isinstance(node, Chain)]
    links = [link for chain in chains for link in itertools.pairwise(chain)]
    return {id(second) for first, second in links if isinstance(first, Dense)}


def _output_channels(layer: Conv | ConvTranspose) -> int:
    if isinstance(layer, ConvTranspose):
        return layer.weight.shape[-2] * layer.groups
    return layer.weight.shape[-1]


def _inputs(layer: Dense | BatchNorm | LayerNorm) -> int:
    if isinstance(layer, Dense):
        return layer.weight.shape[1]
    if isinstance(layer, BatchNorm):
        return layer.channels
    return layer.size[-1]


def pixel_by_pixel(layer: Layer, arrays: Arrays, channels: int) -> Arrays:
    """The arrays of a layer that reads a flattened image, in fruitnet's order."""
    # A Dense layer's bias belongs to its outputs, and so keeps its order.
    roles = ["weight"] if isinstance(layer, Dense) else list(arrays)
    width = arrays[roles[0]].shape[-1]
    if channels < 1 or width % channels:
        raise ValueError(f"{layer.summary()} cannot read an image of {channels} channels.")
    order = np.arange(width).reshape(channels, -1).T.ravel()
    return arrays | {role: arrays[role][..., order] for role in roles}
