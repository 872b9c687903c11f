"""The networks' size and training, for a table of a given size.

The numbers were found by trial, on the first eleven tables of `benchmarks/table_models.py`, on
scikit-learn's breast cancer and digits tables, and on three made-up ones.
"""

from typing import NamedTuple, Self

import numpy as np

from ..._util.arrays import power_of_two

WIDTH = 96  # units in each of the two hidden layers
BETAS = (0.9, 0.95)  # AdamW's; a short memory suits a short run

# The learning rate is large, since `DenseStack` scales its sums down. A small table is learnt in so
# few steps that they must be finer. During training, the rate falls along a straight line.
_LEARNING_RATE = 0.04
_ROWS_FOR_FULL_RATE = 4000
_RATE_EXPONENT = 0.4  # below that many rows, the rate is in proportion to this power of them
LAST_RATE_SHARE = 0.02  # of the first rate

# Noise and weight decay keep a small table from being overfitted. Both fade in larger ones.
_SMALL_TABLE = 300  # rows
_NOISE = 0.15
_ROWS_FOR_NO_NOISE = 3000
_WEIGHT_DECAY = 0.15
_LEAST_WEIGHT_DECAY = 0.02

# For a large table, the steps grow as the square root of its rows. All are taken, since such a
# table is not overfitted, and its loss falls again as the rate does.
_STEPS = 1500
_LARGE_TABLE = 20_000  # rows
_VALIDATIONS = 60  # if training takes all its steps

_BATCHES_IN_AN_EPOCH = 128  # as far as the next two limits allow
_SMALLEST_BATCH = 64
_LARGEST_BATCH = 256

_WAVES_FOR_A_COLUMN = 8
_MOST_WAVES = 256  # in all, since they widen the first layer


class Hyperparameters(NamedTuple):
    """The settings of one training run."""

    learning_rate: float  # at the start
    noise: float  # the standard deviation of the noise that is added to the inputs
    weight_decay: float
    batch_size: int  # for each network
    steps: int  # at most
    validate_every: int  # steps
    may_stop_early: bool
    waves: int  # for each column that gets any

    @classmethod
    def for_table(cls, rows: int, wave_columns: int) -> Self:
        """The settings for this many rows, and this many columns that get waves."""
        rate_share = min(1, rows / _ROWS_FOR_FULL_RATE) ** _RATE_EXPONENT
        regularisation = min(1, _SMALL_TABLE / rows)
        noise = _NOISE * regularisation if rows < _ROWS_FOR_NO_NOISE else 0.0
        batch_size = power_of_two(rows) // _BATCHES_IN_AN_EPOCH
        steps = int(_STEPS * max(1, rows / _LARGE_TABLE) ** 0.5)
        validate_every = steps // _VALIDATIONS
        affordable_waves = _MOST_WAVES // max(wave_columns, 1)
        return cls(
            learning_rate=_LEARNING_RATE * rate_share,
            noise=noise,
            weight_decay=max(_WEIGHT_DECAY * regularisation, _LEAST_WEIGHT_DECAY),
            batch_size=int(np.clip(batch_size, _SMALLEST_BATCH, _LARGEST_BATCH)),
            steps=validate_every * _VALIDATIONS,
            validate_every=validate_every,
            may_stop_early=rows <= _LARGE_TABLE,
            waves=min(_WAVES_FOR_A_COLUMN, affordable_waves),
        )
