"""Models that predict the next character of Python's own help text.

They train with Adam at its defaults. Their matrices are (out, in), and their biases start at zero.
"""

from dataclasses import dataclass
from pydoc_data.topics import topics

import numpy as np

from .base import Workload
from .initialisers import glorot
from .losses import crossentropy

SYMBOLS = 96  # the printable ASCII characters, and one for all others
LENGTH = 64  # characters in a sequence
BATCH = 32
EMBEDDING = 64  # the features that a recurrent layer reads
BLOCKS = 2  # in a GPT
GATES = {"LSTM": 4, "GRU": 3}


def characters():
    codes = np.array([ord(character) for character in "".join(topics.values())])
    is_printable = (codes >= ord(" ")) & (codes <= ord("~"))
    return np.where(is_printable, codes - ord(" "), SYMBOLS - 1)


@dataclass(frozen=True, kw_only=True)
class TextModel(Workload):
    width: int
    batches: int
    batch = BATCH
    area = "Text models"

    def arrays(self):
        """Sequences from random places in the text, and the same ones a character later."""
        text = characters()
        starts = np.random.default_rng(0).integers(len(text) - LENGTH, size=self.batches * BATCH)
        positions = starts[:, None] + np.arange(LENGTH)
        return text[positions], text[positions + 1]

    def loss(self, model, x, y):
        """The cross-entropy of a model that gives scores as (sequences, time, symbols)."""
        return crossentropy(model(x[:BATCH]), y[:BATCH])

    def tolerance(self, loss):
        """It is narrow, since all see the same batches in the same order."""
        return 0.002 * loss


@dataclass(frozen=True, kw_only=True)
class Recurrent(TextModel):
    """An embedding, one recurrent layer and a dense layer."""

    cell: str  # "LSTM" or "GRU"

    @property
    def title(self):
        return f"{self.cell} of {self.width} units"

    def weights(self):
        rng = np.random.default_rng(0)
        rows = GATES[self.cell] * self.width
        return {
            "embedding": rng.standard_normal((SYMBOLS, EMBEDDING), np.float32),
            "input": glorot(rng, rows, EMBEDDING),
            "recurrent": glorot(rng, rows, self.width),
            "head": glorot(rng, SYMBOLS, self.width),
        }


@dataclass(frozen=True, kw_only=True)
class GPT(TextModel):
    """Embeddings of characters and positions, the blocks, a layer norm and a dense layer.

    A block adds causal attention without biases, and then a network four times as wide. Each reads
    a layer norm of its input. The activation is each library's default GELU, which differ by less
    than 0.001.
    """

    heads: int

    @property
    def title(self):
        return f"GPT of width {self.width}"

    def weights(self):
        rng = np.random.default_rng(0)
        return {
            "embedding": glorot(rng, SYMBOLS, self.width),
            "positions": glorot(rng, LENGTH, self.width),
            "blocks": [self._block_weights(rng) for _ in range(BLOCKS)],
            "head": glorot(rng, SYMBOLS, self.width),
        }

    def _block_weights(self, rng):
        return {
            "qkv": glorot(rng, 3 * self.width, self.width),
            "out": glorot(rng, self.width, self.width),
            "up": glorot(rng, 4 * self.width, self.width),
            "down": glorot(rng, self.width, 4 * self.width),
        }


WORKLOADS = {
    "lstm": Recurrent(cell="LSTM", width=128, batches=80),
    "lstm256": Recurrent(cell="LSTM", width=256, batches=32),
    "gru": Recurrent(cell="GRU", width=128, batches=80),
    "gru256": Recurrent(cell="GRU", width=256, batches=32),
    "gpt": GPT(width=64, heads=4, batches=50),
    "gpt192": GPT(width=192, heads=6, batches=10),
}
