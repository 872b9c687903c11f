"""How a model's loss fell, beside its loss on samples that it did not learn from."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ... import plots
from ...plots.style import PALETTE
from ..models import fit
from ..scores import log_loss
from .common import new_figure

if TYPE_CHECKING:
    from ..training import Result

_MOST_SCORED = 5000
_FEWEST_LEARNT = 10


def learning(result: Result) -> Figure:
    figure, ax = new_figure()
    history = getattr(result.scored_model.estimator, "history_", None)
    is_fine_tuned = getattr(result.scored_model.encoder, "is_fine_tuned", False)
    # An SVM's hinge loss is on another scale, and so is a loss from before calibration.
    is_rescaled = result.kind in ("svm", "pretrained") and not is_fine_tuned
    if history is None or is_rescaled:
        _by_samples(result, ax)
    else:
        plots.history(history, ax=ax)
        if is_fine_tuned:
            ax.get_lines()[-1].set_label("training, on smoothed labels")
        if history.validation_losses:
            ax.get_lines()[-1].set_label("held out from each network")
        else:
            final = log_loss(result.held_out.y, result.outputs)
            ax.axhline(final, color=PALETTE[1], linestyle="--", label="held out, at the end")
        ax.legend(loc="upper right")
    ax.set_title(f"Learning curve of {result.kind}")
    return figure


def _by_samples(result: Result, ax: Axes) -> None:
    """The held-out loss as the model is given more of the training data."""
    training = result.training
    held_out = result.held_out.first(_MOST_SCORED)
    # Two of each class go first, so that even the smallest part can be learnt from.
    ranks = pd.Series(training.y).groupby(training.y).cumcount().to_numpy()
    order = np.argsort(ranks >= 2, kind="stable")
    fewest = max(_FEWEST_LEARNT, (ranks < 2).sum())
    sizes = [size for size in len(order) // np.array([8, 4, 2]) if size >= fewest]
    encoder = result.scored_model.encoder
    models = [fit(result.kind, training[order[:n]], result.seed, encoder)[0] for n in sizes]
    outputs = [model.outputs(held_out.x) for model in [*models, result.scored_model]]
    sizes.append(len(order))

    losses = [log_loss(held_out.y, found) for found in outputs]
    ax.plot(sizes, losses, marker="o", color=PALETTE[1])
    for size, loss, found in zip(sizes, losses, outputs, strict=True):
        accuracy = np.mean(found.argmax(axis=1) == held_out.y)
        text = f"{accuracy:.0%}\nright"
        ax.annotate(text, (size, loss), (0, 7), textcoords="offset points", ha="center")
    ax.margins(0.15)
    ax.set(xlabel="training samples", ylabel="held-out log loss", xlim=(0, None))
    ax.xaxis.set_major_formatter("{x:,.0f}")
