"""The networks' size and training, for a table of a given size.

The numbers were chosen on the first eleven tables of `benchmarks/table_models.py`, on
scikit-learn's breast cancer and digits tables, and on three made-up ones.
"""

from typing import NamedTuple, Self

import numpy as np

from ..._util.arrays import power_of_two

WIDTH = 96  # units in each of two hidden layers
BETAS = (0.9, 0.95)  # AdamW's; a short memory suits a short run

_RATE = 0.04  # large, since `DenseStack` scales its sums down
_ROWS_FOR_FULL_RATE = 4000  # a smaller table is learnt in so few steps that they must be finer
# Noise and weight decay keep a small table from being learnt by heart. Both fade as it grows.
_SMALL = 300  # rows
_NOISE = 0.15
_ROWS_FOR_NO_NOISE = 3000
_DECAY = 0.15
_LEAST_DECAY = 0.02
_STEPS = 1500
# Beyond this many rows, the steps grow as their square root. All are taken, since such a table is
# not learnt by heart, and its loss falls again as the rate does.
_LARGE = 20_000
_BATCHES_IN_A_PASS = 128  # or more, once a batch has its largest size
_BATCH_SIZES = (64, 256)
_CHECKS = 60  # of the rows that are left out, if training takes all its steps
_WAVES = 8  # for each column of numbers
_MOST_WAVES = 256  # in all, since they widen the first layer


class Plan(NamedTuple):
    rate: float
    noise: float
    decay: float
    batch_size: int
    steps: int  # at most
    steps_between_checks: int
    may_stop_early: bool
    waves: int

    @classmethod
    def of(cls, rows: int, graded_columns: int) -> Self:
        smallness = min(1, _SMALL / rows)
        steps = int(_STEPS * max(1, rows / _LARGE) ** 0.5)
        between_checks = steps // _CHECKS
        return cls(
            rate=_RATE * min(1, rows / _ROWS_FOR_FULL_RATE) ** 0.4,
            noise=_NOISE * smallness if rows < _ROWS_FOR_NO_NOISE else 0.0,
            decay=max(_DECAY * smallness, _LEAST_DECAY),
            batch_size=int(np.clip(power_of_two(rows) // _BATCHES_IN_A_PASS, *_BATCH_SIZES)),
            steps=between_checks * _CHECKS,
            steps_between_checks=between_checks,
            may_stop_early=rows <= _LARGE,
            waves=min(_WAVES, _MOST_WAVES // max(graded_columns, 1)),
        )
