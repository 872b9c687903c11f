"""A model's decision boundaries, where a plane can show them truly."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ... import plots
from ...classic import PCA
from ...plots.boundaries import SHORT_LEGEND
from ..samples import Samples
from ..table_encoder import TableEncoder
from .common import new_figure, short_names

if TYPE_CHECKING:
    from ..training import Result

_MOST_POINTS = 2000
_MOST_NUMBERS = 5e7  # in the encoded points of the grid
_LEAST_AGREEING = 0.9  # of a class's samples, which must lie in its region of the plane


def boundaries(result: Result) -> Figure | None:
    """One or two numbers are shown as they are, and other features on two principal axes."""
    encoder = result.scored_model.encoder
    shown = result.training.first(_MOST_POINTS)
    is_costly = shown.are_photos or len(shown.classes) > 20 or result.kind == "gp"
    resolution = 80 if is_costly else 200
    if isinstance(encoder, TableEncoder) and not encoder.categories and len(encoder.numbers) < 3:
        return _on_the_columns(result, encoder, shown, resolution)
    return _on_principal_axes(result, shown, resolution)


def _draw(model: Any, points: Any, shown: Samples, resolution: int, measured: bool) -> Figure:
    names = short_names(shown.classes)
    width = 7 + len(names) // 20  # the legend grows a column for every 20 classes
    figure, ax = new_figure((width, 5), measured or len(names) > SHORT_LEGEND)
    plots.decision_boundaries(model, points, shown.y, classes=names, resolution=resolution, ax=ax)
    return figure


def _on_the_columns(
    result: Result, encoder: TableEncoder, shown: Samples, resolution: int
) -> Figure:
    columns = encoder.columns
    points = shown.x[columns].fillna(result.training.x[columns].median())
    if len(columns) == 1:  # the rows are spread up the page, so that all can be seen
        points[" "] = np.arange(len(points))

    def on_plane(places: np.ndarray) -> np.ndarray:
        return result.scored_model.outputs(pd.DataFrame(places[:, : len(columns)], columns=columns))

    figure = _draw(on_plane, points, shown, resolution, measured=True)
    ax = figure.axes[0]
    if len(columns) == 1:
        ax.set_yticks([])
    ax.set_title("Decision boundaries, and training samples")
    return figure


def _on_principal_axes(result: Result, shown: Samples, resolution: int) -> Figure | None:
    """None if the model gives the samples other classes than it gives their places on the plane."""
    model = result.scored_model
    encoded = model.encoder(shown.x)
    flat = encoded.reshape(len(encoded), -1)
    count = min(2, *flat.shape)
    pca = PCA(count).fit(flat)

    def on_plane(places: np.ndarray) -> np.ndarray:
        x = pca.inverse_transform(places[:, :count]).astype(np.float32)
        return model.of_encoded(x.reshape(-1, *encoded.shape[1:]))

    points = np.pad(pca.transform(flat), ((0, 0), (0, 2 - count)))
    answers = model.of_encoded(encoded).argmax(axis=1)
    agrees = pd.Series(on_plane(points).argmax(axis=1) == answers).groupby(answers).mean()
    if len(agrees) < 2 or agrees.mean() < _LEAST_AGREEING:
        return None

    resolution = min(resolution, int((_MOST_NUMBERS / flat.shape[1]) ** 0.5))
    figure = _draw(on_plane, points, shown, resolution, measured=False)
    shares = np.nan_to_num(pca.explained_variance_ratio_)
    titles = [f"principal axis {n} ({share:.0%} of variance)" for n, share in enumerate(shares, 1)]
    ax = figure.axes[0]
    ax.set(xlabel=titles[0], ylabel=titles[-1] if count == 2 else "")
    ax.set_title("Decision boundaries on one plane; samples are projected onto it", size="medium")
    return figure
