"""The pictures of a training run. They need no window, and stay out of pyplot's list."""

from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from .. import plots
from ..classic import PCA
from ..plots.boundaries import SHORT_LEGEND
from ..plots.style import add_axes
from .encoders import TableEncoder
from .models import fit

if TYPE_CHECKING:
    from .training import Result

MOST_POINTS = 2000


def draw(result: Result) -> dict[str, Figure]:
    """Each figure, by name."""
    names, held_out = list(map(_short, result.model.classes)), result.held_out
    names = names if len(set(names)) == len(names) else list(map(str, result.model.classes))
    side = np.clip(0.45 * len(names) + 2, 5, 14)
    wide = 7 + len(names) // 20  # the legend grows a column for every 20 classes
    sizes = {"confusion": (side, side), "learning": (6.4, 4.8), "boundaries": (wide, 5)}
    sizes |= {"mistakes": (9, 6)} if held_out.are_photos else {}
    is_plain = {
        "confusion": max(map(len, names)) <= 3,
        "learning": True,
        "boundaries": len(names) <= SHORT_LEGEND and not _is_planar(result.model.encoder),
    }
    figures = {name: Figure(size) for name, size in sizes.items()}
    axes = {name: add_axes(figure, not is_plain.get(name)) for name, figure in figures.items()}

    plots.confusion_matrix(held_out.y, result.probabilities, classes=names, ax=axes["confusion"])
    axes["confusion"].set_title(f"Held out: {result.scores.accuracy:.1%} correct")
    if hasattr(result.model.estimator, "history_"):
        plots.history(result.model.estimator.history_, ax=axes["learning"])
    else:
        _growth(result, axes["learning"])
    axes["learning"].set_title(f"Learning curve of {result.kind}")
    _boundaries(result, names, axes["boundaries"])
    if held_out.are_photos:
        ax, x, found = axes["mistakes"], held_out.x, result.probabilities
        plots.mistakes(x, held_out.y, found, classes=names, count=18, columns=6, ax=ax)
        ax.set_title("The worst held-out mistakes")
    return figures


def _is_planar(encoder: object) -> TypeGuard[TableEncoder]:
    """Whether the features are just one or two numbers."""
    return isinstance(encoder, TableEncoder) and not encoder.categories and len(encoder.numbers) < 3


def _short(name: object) -> str:
    return text if len(text := str(name)) <= 30 else f"{text[:19]}…{text[-10:]}"


def _growth(result: Result, ax: Axes) -> None:
    """For a model that takes no steps: its accuracy as it is given more of the training data."""
    training, held_out = result.training, result.held_out[np.arange(len(result.held_out.y))[:5000]]
    # Two of each class go first, so that even the smallest part can be learnt from.
    ranks = pd.Series(training.y).groupby(training.y).cumcount().to_numpy()
    order = np.argsort(ranks >= 2, kind="stable")
    sizes = [n for n in len(order) // np.array([8, 4, 2]) if n >= max(10, (ranks < 2).sum())]
    models = [
        fit(result.kind, training[order[:n]], result.seed, result.model.encoder)[0] for n in sizes
    ]
    found = [model.probabilities(held_out.x).argmax(axis=1) for model in [*models, result.model]]
    ax.plot([*sizes, len(order)], np.mean(np.array(found) == held_out.y, axis=1), marker="o")
    ax.set(xlabel="training samples", ylabel="held-out accuracy", xlim=(0, None))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.yaxis.set_major_formatter(PercentFormatter(1))


def _boundaries(result: Result, names: list[str], ax: Axes) -> None:
    """One or two numbers are shown as they are, and other features on two principal axes."""
    model, encoder = result.model, result.model.encoder
    shown = result.training[np.arange(len(result.training.y))[:MOST_POINTS]]
    is_costly = shown.are_photos or len(names) > 20 or result.kind == "gp"
    options: dict[str, Any] = {"classes": names, "resolution": 80 if is_costly else 250, "ax": ax}
    if _is_planar(encoder):
        means = {name: mean for name, (mean, _) in encoder.numbers.items()}
        points = shown.x[encoder.columns].fillna(means)
        if len(means) == 1:  # the rows are spread up the page, so that all can be seen
            points[" "] = np.arange(len(points))
            ax.set_yticks([])
        plots.decision_boundaries(
            lambda grid: model.predict_proba(grid[:, : len(means)]), points, shown.y, **options
        )
        ax.set_title("Decision boundaries, and training samples")
        return
    encoded = encoder(shown.x)
    flat = encoded.reshape(len(encoded), -1)
    pca = PCA(count := min(2, flat.shape[1])).fit(flat)

    def on_plane(places: np.ndarray) -> np.ndarray:
        x = pca.inverse_transform(places[:, :count]).astype(np.float32)
        return model.of_encoded(x.reshape(-1, *encoded.shape[1:]))

    options["resolution"] = min(options["resolution"], int((5e7 / flat.shape[1]) ** 0.5))
    points = np.pad(pca.transform(flat), ((0, 0), (0, 2 - count)))
    plots.decision_boundaries(on_plane, points, shown.y, **options)
    shares = np.nan_to_num(pca.explained_variance_ratio_)
    titles = [f"principal axis {n} ({share:.0%} of variance)" for n, share in enumerate(shares, 1)]
    ax.set(xlabel=titles[0], ylabel=titles[-1] if count == 2 else "")
    ax.set_title("Decision boundaries on one plane; samples are projected onto it", size="medium")
