"""The batches that the estimators learn from: a set number of them, all of one size."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from ..engine.feeding import RowBatches
from ..engine.randomness import generator
from ..functions.batching import DataLoader, count_samples
from .inputs import Matrix
from .sample_weights import epoch_length, rows_in_proportion
from .sparse_batches import SparseBatch, as_sparse_batch

_ROWS_AHEAD = 1 << 20  # how many row numbers are shuffled at a time: 8 MB of them
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples spread more evenly over 0 to 1 than random draws


class Stream(DataLoader):
    """`steps` batches of exactly `batchsize` rows, from one shuffled pass after another.

    A batch runs on into the next pass, so its shape does not depend on the number of rows, and
    all folds of a cross-validation share one compilation. A pass holds each row as often as its
    weight says, so the loss needs no weights.

    The row numbers of a long stream would fill the memory, so it comes in sections. Each loop over
    the stream gives the next section, and it takes `section_count` loops to get all the batches.
    """

    def __init__(
        self,
        data: np.ndarray | tuple[np.ndarray, ...],
        batchsize: int,
        steps: int,
        sample_weight: np.ndarray | None = None,
    ) -> None:
        super().__init__(data)
        self.batchsize = batchsize
        self.sample_weight = sample_weight
        self.epoch_length = epoch_length(count_samples(data), sample_weight)
        most_section_steps = max(_ROWS_AHEAD // batchsize, 1)
        self.section_count = math.ceil(steps / most_section_steps)
        self.section_steps = math.ceil(steps / self.section_count)
        self.steps_left = steps
        self.passes_made = 0
        self.waiting_rows = np.empty(0, int)  # shuffled, but not yet handed out

    def __len__(self) -> int:
        return self.section_steps

    def __iter__(self) -> Iterator[tuple]:
        steps = min(self.section_steps, self.steps_left)
        self.steps_left -= steps
        row_count = steps * self.batchsize
        missing_count = max(row_count - len(self.waiting_rows), 0)
        passes = self._next_passes(math.ceil(missing_count / self.epoch_length))
        rows = np.append(self.waiting_rows, generator.permuted(passes, axis=1))
        self.waiting_rows = rows[row_count:]
        return RowBatches(self.data, rows[:row_count], self.batchsize)

    def _next_passes(self, count: int) -> np.ndarray:
        """The row numbers of `count` passes, one pass to a line, not yet shuffled."""
        pass_numbers = self.passes_made + np.arange(count)
        self.passes_made += count
        if self.sample_weight is None:
            return np.tile(np.arange(self.epoch_length), (count, 1))
        # Each pass has another offset, so that a row of small weight gets its turn in some.
        offsets = (0.5 + pass_numbers * _GOLDEN_RATIO) % 1
        return rows_in_proportion(self.sample_weight, offsets[:, None])


class SparseStream(Stream):
    """A `Stream` of a sparse table and its class numbers."""

    def __init__(
        self,
        x: sparse.csr_array,
        class_numbers: np.ndarray,
        batchsize: int,
        steps: int,
        sample_weight: np.ndarray | None,
    ) -> None:
        row_numbers = np.arange(len(class_numbers))
        super().__init__((row_numbers, class_numbers), batchsize, steps, sample_weight)
        self.x = x

    def __iter__(self) -> Iterator[tuple[SparseBatch, np.ndarray]]:
        for rows, class_numbers in super().__iter__():
            yield as_sparse_batch(self.x[rows]), class_numbers


def labelled_stream(
    x: Matrix,
    class_numbers: np.ndarray,
    batchsize: int,
    steps: int,
    sample_weight: np.ndarray | None,
) -> Stream:
    """Batches of samples, dense or sparse, with their class numbers."""
    if sparse.issparse(x):
        return SparseStream(x, class_numbers, batchsize, steps, sample_weight)
    return Stream((x, class_numbers), batchsize, steps, sample_weight)
