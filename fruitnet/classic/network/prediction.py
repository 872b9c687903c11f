"""`network(x)` for any number of rows.

Many rows are taken in chunks, to save memory. JAX compiles anew for each number of rows, so each
chunk is padded to a power of two, and a small one to a single common size.
"""

from collections.abc import Callable

import jax
import numpy as np
from scipy import sparse

from ..._util.arrays import power_of_two
from ..._util.chunks import by_chunks
from ...layers import Chain
from ..inputs import Matrix
from ..sparse_batches import as_sparse_batch, call_on_sparse_batch
from .model import class_scores

_HIDDEN_CELLS = 1024  # numbers a row to allow for the hidden layers, however few the features
# A prediction within both of these costs about as much as one of two rows.
_CHEAP_ROWS = 256
_CHEAP_CELLS = 1 << 18
_ENTRIES_AT_ONCE = 1 << 17  # each meets a column of weights: 64 MB for 128 hidden units
_LEAST_ROW_ENTRIES = 64  # a row counts as so many or more, since its hidden layers take memory too


def dense_scores(
    network: Chain, x: Matrix, as_inputs: Callable[[Matrix], np.ndarray], class_count: int
) -> np.ndarray:
    """Each row's scores. `as_inputs` turns a chunk of rows into what the network takes."""
    row_count, feature_count = x.shape
    cells_per_row = power_of_two(max(feature_count, _HIDDEN_CELLS))
    fewest_rows = min(_CHEAP_ROWS, _CHEAP_CELLS // cells_per_row)
    if row_count == 1:  # this is common enough to deserve a compilation of its own
        fewest_rows = 1

    def chunk_scores(rows: Matrix) -> np.ndarray:
        inputs = as_inputs(rows)
        padded_count = max(power_of_two(len(inputs)), fewest_rows)
        padded = inputs.take(np.arange(padded_count), axis=0, mode="clip")  # repeats the last row
        scores = class_scores(network(padded), class_count)
        return np.asarray(scores)[: len(inputs)]

    return by_chunks(chunk_scores, x, cells_per_row)


def sparse_scores(
    network: Chain, x: sparse.csr_array, offset: jax.Array, class_count: int
) -> np.ndarray:
    """The scores of each row of `x + offset`, for a network that starts with a `Dense` layer."""

    def chunk_scores(rows: sparse.csr_array) -> np.ndarray:
        row_count = rows.shape[0]
        padded_count = power_of_two(max(row_count, _CHEAP_ROWS))
        output = call_on_sparse_batch(network, as_sparse_batch(rows), padded_count, offset)
        scores = class_scores(output, class_count)
        return np.asarray(scores)[:row_count]

    return by_chunks(chunk_scores, x, _LEAST_ROW_ENTRIES, _ENTRIES_AT_ONCE)
