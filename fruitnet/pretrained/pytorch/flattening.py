"""PyTorch flattens an image channel by channel, and fruitnet pixel by pixel.

So the layers that read a flattened image need their inputs' weights in another order.
"""

from collections.abc import Mapping

import numpy as np

from ...layers import BatchNorm, Conv, ConvTranspose, Dense, LayerNorm, flatten, vcat
from ...layers.base import Layer
from .pairing import Pair
from .slots import Arrays, walk

_COLOURS = 3


def channels_flattened(model: Layer, pairs: list[Pair], given: Mapping[str, int]) -> dict[int, int]:
    """For each layer that reads a flattened image, by its identity, that image's channels."""
    names = {id(slot.layer): module.name for slot, module in pairs}
    if unknown := given.keys() - names.values():
        raise ValueError(f"flattened names {unknown.pop()!r}, which is no module of the weights.")
    found = {key: given[name] for key, name in names.items() if name in given}
    channels: int | None = None  # of the image that is passing through, if it is known to be one
    is_flat = is_joined = False
    is_input = True  # no layer with weights has come yet
    for _, node in walk(model):
        if isinstance(node, Conv | ConvTranspose):
            channels = _output_channels(node)
            is_flat = is_input = False
        elif node is flatten:
            is_flat = True
        elif node is vcat:
            is_joined = True
        elif id(node) in names:
            width = _inputs(node)
            is_image = channels is not None and width > channels and width % channels == 0
            could_be_colour = is_input and is_flat and width % _COLOURS == 0
            if id(node) not in found:
                if is_image and is_flat and not is_joined:
                    found[id(node)] = channels or 1
                elif is_image or could_be_colour:
                    raise _unclear(names[id(node)], channels or _COLOURS)
            if not isinstance(node, BatchNorm | LayerNorm) and width:
                channels, is_input = None, False
            is_input = is_input and bool(width)
    return found


def _output_channels(layer: Conv | ConvTranspose) -> int:
    if isinstance(layer, ConvTranspose):
        return layer.weight.shape[-2] * layer.groups
    return layer.weight.shape[-1]


def _inputs(layer: Layer) -> int:
    """The features that a layer reads, if it is of a kind that may follow `flatten`; else 0."""
    if isinstance(layer, Dense):
        return layer.weight.shape[1]
    if isinstance(layer, BatchNorm):
        return layer.channels
    return layer.size[-1] if isinstance(layer, LayerNorm) else 0


def _unclear(name: str, channels: int) -> ValueError:
    return ValueError(
        f"{name!r} may read a flattened image, whose numbers PyTorch has in another order. If it "
        f"does, give the image's channels, as in flattened={{{name!r}: {channels}}}. If not, "
        f"pass flattened={{{name!r}: 1}}."
    )


def pixel_by_pixel(layer: Layer, arrays: Arrays, channels: int) -> Arrays:
    """The arrays of a layer that reads a flattened image, in fruitnet's order."""
    width = (
        next(iter(arrays.values())).shape[-1] if not isinstance(layer, Dense) else _inputs(layer)
    )
    if channels < 1 or width % channels:
        raise ValueError(f"{layer.summary()} cannot read an image of {channels} channels.")
    order = np.arange(width).reshape(channels, -1).T.ravel()
    roles = ["weight"] if isinstance(layer, Dense) else list(arrays)  # its bias is on the outputs
    return arrays | {role: arrays[role][..., order] for role in roles}
