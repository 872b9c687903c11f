"""DINOv2-small (Oquab et al., 2024): a transformer that reads a picture as a row of patches."""

import os

import jax.numpy as jnp
from jax import Array

from ..functions.activations import gelu_erf
from ..functions.initialisers import zeros
from ..layers import Chain, CrossCor, Dense, Layer, LayerNorm, MultiHeadAttention, Scale, flatten
from ..layers.builtin import builtin
from .downloads import DINOV2, weights_file
from .images import PrepareImages
from .interpolation import resized_grid
from .pytorch.filling import from_pytorch

PATCH = 14  # pixels a side
_GRID = 37  # patches a side in training, at 518 pixels
_WIDTH = 384  # features of a token
_HEADS = 6
_BLOCKS = 12
_EPS = 1e-6  # of the normalisations, as in training


def dinov2(
    *, patches: bool = False, size: int = 224, weights: str | os.PathLike[str] | None = None
) -> Chain:
    """A `Chain` from uint8 images of any size to 384 features, learnt without labels.

    patches: whether to give (samples, tokens, 384): the whole picture's features, and then each
        patch's, row by row.
    size: the side that images are stretched to, a multiple of 14. Time grows with its square.
    weights: a safetensors file or its folder. By default, 88 MB are downloaded once.

    The weights are Meta's `facebook/dinov2-small`, under the Apache 2.0 licence.
    """
    model = Chain(
        PrepareImages(size),
        CrossCor((PATCH, PATCH), 3, _WIDTH, stride=PATCH),
        ImageTokens(_GRID, _WIDTH),
        *[TransformerBlock(_WIDTH, _HEADS) for _ in range(_BLOCKS - 1)],
        TransformerBlock(_WIDTH, _HEADS, class_token_only=not patches),
        LayerNorm(_WIDTH, eps=_EPS),
        flatten,
    )
    if size % PATCH:
        raise ValueError(f"size must be a multiple of {PATCH}, such as 168 or 224; got {size}.")
    from_pytorch(model, weights_file(DINOV2, weights), order=_published_names())
    return model[:-1] if patches else model


@builtin
class ImageTokens(Layer):
    """Lines up a grid of patches behind a class token, which will sum up the whole picture.

    Attention takes no notice of order, so a learnt vector for its position is added to each token.
    """

    def __init__(self, grid: int, width: int) -> None:
        self.class_token = zeros(1, 1, width)
        self.positions = zeros(1, 1 + grid * grid, width)

    def __call__(self, patches: Array) -> Array:
        count, rows, columns, width = patches.shape
        first = self.class_token + self.positions[:, :1]
        others = patches + resized_grid(self.positions[0, 1:], rows, columns)[None]
        in_a_row = others.reshape(count, rows * columns, width)
        return jnp.concatenate([jnp.repeat(first, count, axis=0), in_a_row], axis=1)


@builtin
class TransformerBlock(Layer):
    """Each token gathers from the others by attention, and then goes through a small network.

    If only the class token is wanted afterwards, the work for all the others is saved.
    """

    def __init__(self, width: int, heads: int, class_token_only: bool = False) -> None:
        self.norm = LayerNorm(width, eps=_EPS)
        self.attention = MultiHeadAttention(width, nheads=heads, bias=True)
        self.scale = Scale(width, bias=False)
        self.feed_forward = Chain(
            LayerNorm(width, eps=_EPS),
            Dense(width, 4 * width, gelu_erf),
            Dense(4 * width, width),
            Scale(width, bias=False),
        )
        self.class_token_only = class_token_only

    def __call__(self, tokens: Array) -> Array:
        wanted = slice(1) if self.class_token_only else slice(None)
        normalised = self.norm(tokens)
        gathered, _ = self.attention(normalised[:, wanted], normalised)
        tokens = tokens[:, wanted] + self.scale(gathered)
        return tokens + self.feed_forward(tokens)


def _published_names() -> list[str]:
    """What the file calls each layer above that has weights."""
    start = ["patch_embeddings.projection", "cls_token", "position_embeddings"]
    attention = ["norm1", "attention.attention", "attention.output.dense", "layer_scale1.lambda1"]
    feed_forward = ["norm2", "mlp.fc1", "mlp.fc2", "layer_scale2.lambda1"]
    names = [f"embeddings.{name}" for name in start]
    for number in range(_BLOCKS):
        names += [f"encoder.layer.{number}.{name}" for name in attention + feed_forward]
    return [*names, "layernorm"]
