"""Which columns matter: how much worse a model does when one is shuffled (Breiman, 2001)."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ...plots.style import LITERAL, PALETTE
from ..predictor import TrainedModel
from ..samples import Samples
from ..scores import log_loss, rmse
from ..table_encoder import TableEncoder
from .common import new_figure, short_names

if TYPE_CHECKING:
    from ..training import Result

_MOST_COLUMNS = 300  # beyond this they are pixels or the like, of which no single one matters
_MOST_SHOWN = 20  # bars
_PREDICTIONS = 20_000  # in all, which take a fraction of a second
_MOST_FOR_A_COLUMN = 1000  # predictions; a rough choice
_LEAST_PROBABILITY = 1e-3  # so that one sample cannot outweigh all the others


def importance(result: Result) -> Figure | None:
    """For a table: a bar for each of the columns that matter most."""
    encoder = result.scored_model.encoder
    if not isinstance(encoder, TableEncoder) or not 1 < len(encoder.columns) <= _MOST_COLUMNS:
        return None
    rises = rises_in_loss(result.scored_model, encoder, result.held_out).nlargest(_MOST_SHOWN)
    height_inches = 1.6 + 0.25 * len(rises)
    figure, ax = new_figure((6.4, height_inches), measured=True)
    positions = np.arange(len(rises))
    ax.barh(positions, rises, color=PALETTE[0])
    ax.set_yticks(positions, short_names(rises.index), **LITERAL)
    ax.invert_yaxis()
    ax.axvline(0, color="black", linewidth=0.8)
    loss = "RMSE" if result.held_out.is_regression else "log loss"
    ax.set_xlabel(f"rise in held-out {loss} when the column is shuffled")
    is_all = len(rises) == len(encoder.columns)
    ax.set_title("Which columns matter" if is_all else f"The {len(rises)} columns that matter most")
    return figure


def rises_in_loss(model: TrainedModel, encoder: TableEncoder, held_out: Samples) -> pd.Series:
    """For each column, how much the loss rises when its cells are shuffled among the rows."""
    count = min(_MOST_FOR_A_COLUMN, _PREDICTIONS // len(encoder.columns))
    samples = held_out.first(count)
    rows = np.resize(np.arange(len(samples)), count)  # if the samples are few, they are repeated
    x = encoder(samples.x)[rows]
    y = samples.y[rows]
    shuffled_x = x[np.random.default_rng(0).permutation(count)]
    sources = np.array(encoder.sources)

    def loss(features: np.ndarray) -> float:
        outputs = model.of_encoded(features)
        if samples.is_regression:
            return rmse(y, outputs)
        return log_loss(y, outputs, _LEAST_PROBABILITY)

    usual_loss = loss(x)
    rises = {}
    for name in encoder.columns:
        with_column_shuffled = np.where(sources == name, shuffled_x, x)
        rises[name] = loss(with_column_shuffled) - usual_loss
    return pd.Series(rises)
