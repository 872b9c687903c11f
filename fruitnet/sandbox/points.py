"""A source's points, made ready to learn from, and the grid on which a model is pictured."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import StandardScaler

import fruitnet as fn

from .sources import Source

TRAINING_SHARE = 0.7  # a rough choice, which leaves enough held-out points for a steady loss
GRID = 144  # cells along each side; a cell is then about three pixels wide on a laptop
_MARGIN = 0.06  # around the points, as a share of their range


class Input(NamedTuple):
    """A feature made from the two standardised columns, `a` and `b`."""

    code: str
    compute: Callable[[np.ndarray, np.ndarray], np.ndarray]


INPUTS = {
    "a": Input("a", lambda a, b: a),
    "b": Input("b", lambda a, b: b),
    "ab": Input("a * b", lambda a, b: a * b),
    "a²": Input("a**2", lambda a, b: a**2),
    "b²": Input("b**2", lambda a, b: b**2),
    "sin 3a": Input("np.sin(3 * a)", lambda a, b: np.sin(3 * a)),
    "sin 3b": Input("np.sin(3 * b)", lambda a, b: np.sin(3 * b)),
}


class Points:
    """Noisy points `x` with `labels`, split into `training_rows` and `held_out_rows`."""

    def __init__(self, source: Source, noise: float, rng: np.random.Generator) -> None:
        """The noise comes from `rng`, and the split follows `fn.seed`."""
        data = source.data
        self.source = source
        self.labels = data.y
        self.classes = data.classes
        self.x = data.x
        if noise:
            self.x = data.x + rng.normal(0, noise * data.x.std(axis=0), data.x.shape)
        self.training_rows, self.held_out_rows = fn.splitobs(
            len(data), TRAINING_SHARE, stratified=data.y
        )
        training = self.x[self.training_rows]
        for name, width in zip(source.columns, np.ptp(training, axis=0), strict=True):
            if width == 0:
                raise ValueError(f"{name!r} is the same in every training row. Choose another.")
        if not np.isfinite(training.std(axis=0)).all():
            raise ValueError("These numbers are too large to standardise. Use larger units.")
        self.scaler = StandardScaler().fit(training)
        margin = _MARGIN * np.ptp(self.x, axis=0)
        self.low = self.x.min(axis=0) - margin
        self.high = self.x.max(axis=0) + margin

    def inputs(self, x: np.ndarray, names: Sequence[str] = ("a", "b")) -> np.ndarray:
        """What a model is given for the points `x`: a column for each of these `INPUTS`."""
        a, b = self.scaler.transform(x).T
        return np.column_stack([INPUTS[name].compute(a, b) for name in names])

    def grid(self) -> np.ndarray:
        """The centre of each cell of the picture, row by row from the bottom."""
        shares = (np.arange(GRID) + 0.5) / GRID
        across, up = np.meshgrid(shares, shares)
        return self.low + np.column_stack([across.ravel(), up.ravel()]) * (self.high - self.low)
