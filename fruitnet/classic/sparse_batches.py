"""A batch of sparse rows in a form that JAX can compile, and how a network takes it."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy import sparse

from .._util.arrays import power_of_two
from ..layers import Chain, Dense

_FEWEST_ENTRIES = 1024  # so few cost next to nothing, and all small batches then share one shape
_CELLS_PER_ENTRY = 32  # a dense product gets through about this many cells in one entry's time


class SparseBatch(NamedTuple):
    """The row, column and value of each stored entry of a batch (the COO format)."""

    rows: np.ndarray | jax.Array
    columns: np.ndarray | jax.Array
    values: np.ndarray | jax.Array


def as_sparse_batch(x: sparse.csr_array) -> SparseBatch:
    """JAX compiles anew for each length, so zeros at (0, 0) pad the entries to a power of two."""
    entries = x.tocoo()
    padded_length = power_of_two(max(entries.nnz, _FEWEST_ENTRIES))
    padding = (0, padded_length - entries.nnz)
    return SparseBatch(
        np.pad(entries.row.astype(np.int32), padding),
        np.pad(entries.col.astype(np.int32), padding),
        np.pad(entries.data.astype(np.float32), padding),
    )


def starts_with_dense(network: Chain, feature_count: int) -> bool:
    """Whether the first layer is a `Dense` one, which needs only the weights that meet an entry."""
    first = network[0]
    return type(first) is Dense and first.weight.shape[1] == feature_count


def call_on_sparse_batch(
    network: Chain, batch: SparseBatch, row_count: int, offset: jax.Array
) -> jax.Array:
    """`network(x + offset)`, where `x` has `row_count` rows and the entries of `batch`.

    The offset has a number for each feature, and centres it. Adding it to `x` would fill in the
    zeros, so a first `Dense` layer computes x·Wᵀ + offset·Wᵀ. The batch is filled in after all if
    it is not very sparse, or if the first layer is of another kind.
    """
    feature_count = len(offset)
    is_very_sparse = len(batch.values) * _CELLS_PER_ENTRY <= row_count * feature_count
    if not (is_very_sparse and starts_with_dense(network, feature_count)):
        zeros = jnp.zeros((row_count, feature_count))
        x = zeros.at[batch.rows, batch.columns].add(batch.values)
        return network(x + offset)

    first = network[0]
    entry_products = first.weight[:, batch.columns].T * batch.values[:, None]
    row_sums = jax.ops.segment_sum(entry_products, batch.rows, row_count)
    row_sums += jnp.matmul(first.weight, offset, precision="highest")
    if first.bias is not None:
        row_sums += first.bias
    rest_of_network = Chain(first.act, *network[1:])
    return rest_of_network(row_sums)
