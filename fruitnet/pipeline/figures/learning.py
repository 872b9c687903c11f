"""How a model's loss fell, beside its loss on samples that it did not learn from."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ... import plots
from ..._util.classes import rows_by_class
from ...plots.style import PALETTE
from ..fitting import fit_predictor
from ..scores import log_loss
from .common import new_figure

if TYPE_CHECKING:
    from ...training.run import History
    from ..training import Result

_MOST_SCORED = 5000  # held-out samples; a rough choice
_TRAINING_SHARES = (1 / 8, 1 / 4, 1 / 2)
_FEWEST_TRAINED_ON = 10  # samples; a rough choice


def learning(result: Result) -> Figure:
    """The loss against the steps of training, or else against the number of training samples."""
    figure, ax = new_figure()
    history = getattr(result.scored_model.estimator, "history_", None)
    is_fine_tuned = getattr(result.scored_model.encoder, "is_fine_tuned", False)
    # An SVM's hinge loss cannot be set beside a log loss, and nor can a loss before calibration.
    has_other_scale = result.kind in ("svm", "pretrained") and not is_fine_tuned
    if history is None or has_other_scale:
        _against_samples(result, ax)
    else:
        _against_steps(result, history, is_fine_tuned, ax)
    ax.set_title(f"Learning curve of {result.kind}")
    return figure


def _against_steps(result: Result, history: History, is_fine_tuned: bool, ax: Axes) -> None:
    plots.history(history, ax=ax)
    last_curve = ax.get_lines()[-1]
    if is_fine_tuned:
        last_curve.set_label("training, on smoothed labels")
    if history.validation_losses:
        last_curve.set_label("held out from each network")
    else:
        final_loss = log_loss(result.held_out.y, result.outputs)
        ax.axhline(final_loss, color=PALETTE[1], linestyle="--", label="held out, at the end")
    ax.legend(loc="upper right")


def _against_samples(result: Result, ax: Axes) -> None:
    """The held-out loss as the model is given more of the training data."""
    held_out = result.held_out.first(_MOST_SCORED)
    encoder = result.scored_model.encoder
    sizes = []
    outputs = []
    for rows in _growing_subsets(result.training.y):
        model = fit_predictor(result.kind, encoder, result.training[rows], result.seed)
        sizes.append(len(rows))
        outputs.append(model.outputs(held_out.x))
    sizes.append(len(result.training))
    outputs.append(result.outputs[: len(held_out)])

    losses = [log_loss(held_out.y, probabilities) for probabilities in outputs]
    ax.plot(sizes, losses, marker="o", color=PALETTE[1])
    for size, loss, probabilities in zip(sizes, losses, outputs, strict=True):
        accuracy = np.mean(probabilities.argmax(axis=1) == held_out.y)
        text = f"{accuracy:.0%}\nright"
        ax.annotate(text, (size, loss), (0, 7), textcoords="offset points", ha="center")
    ax.margins(0.15)
    ax.set(xlabel="training samples", ylabel="held-out log loss", xlim=(0, None))
    ax.xaxis.set_major_formatter("{x:,.0f}")


def _growing_subsets(y: np.ndarray) -> list[np.ndarray]:
    """The rows of some shares of the samples. Each subset has the first two of every class."""
    first_two = np.sort(np.concatenate([rows[:2] for rows in rows_by_class(y)]))
    others = np.setdiff1d(np.arange(len(y)), first_two)
    order = np.concatenate([first_two, others])
    fewest = max(_FEWEST_TRAINED_ON, len(first_two))
    sizes = [int(share * len(y)) for share in _TRAINING_SHARES]
    return [order[:size] for size in sizes if size >= fewest]
