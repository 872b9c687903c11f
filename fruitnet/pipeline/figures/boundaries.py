"""A model's decision boundaries, where a plane can show them truly."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ... import plots
from ...classic import PCA
from ...plots.boundaries import SHORT_LEGEND
from ..samples import Samples
from ..table_encoder import TableEncoder
from .common import MOST_POINTS, new_figure, short_names

if TYPE_CHECKING:
    from ..training import Result

# The model is asked about each point of a grid, which has this many along a side. Models that are
# slow to answer get the coarser grid. The numbers are rough choices.
_FINE_GRID = 200
_COARSE_GRID = 80
_MANY_CLASSES = 20
_MOST_NUMBERS = 5e7  # in the encoded points of the grid: 200 MB

_CLASSES_IN_A_LEGEND_COLUMN = 20
_LEAST_AGREEMENT = 0.9  # the share of a class's samples that must lie in its region of the plane


def boundaries(result: Result) -> Figure | None:
    """One or two numbers are shown as they are, and other features on two principal axes."""
    encoder = result.scored_model.encoder
    shown = result.training.first(MOST_POINTS)
    is_slow = shown.are_photos or len(shown.classes) > _MANY_CLASSES or result.kind == "gp"
    resolution = _COARSE_GRID if is_slow else _FINE_GRID
    if isinstance(encoder, TableEncoder) and not encoder.categories and len(encoder.numbers) <= 2:
        return _on_the_columns(result, encoder.columns, shown, resolution)
    return _on_principal_axes(result, shown, resolution)


def _draw(
    model: Callable[[np.ndarray], np.ndarray],
    points: pd.DataFrame | np.ndarray,
    shown: Samples,
    resolution: int,
    measured: bool,
) -> Figure:
    names = short_names(shown.classes)
    extra_legend_columns = len(names) // _CLASSES_IN_A_LEGEND_COLUMN
    has_long_legend = len(names) > SHORT_LEGEND
    figure, ax = new_figure((7 + extra_legend_columns, 5), measured or has_long_legend)
    plots.decision_boundaries(model, points, shown.y, classes=names, resolution=resolution, ax=ax)
    return figure


def _on_the_columns(result: Result, columns: list[str], shown: Samples, resolution: int) -> Figure:
    medians = result.training.table[columns].median()
    points = shown.table[columns].fillna(medians)
    if len(columns) == 1:  # the rows are spread up the page, so that all can be seen
        points[" "] = np.arange(len(points))

    def probabilities_at(plane_points: np.ndarray) -> np.ndarray:
        rows = pd.DataFrame(plane_points[:, : len(columns)], columns=columns)
        return result.scored_model.outputs(rows)

    figure = _draw(probabilities_at, points, shown, resolution, measured=True)
    ax = figure.axes[0]
    if len(columns) == 1:
        ax.set_yticks([])
    ax.set_title("Decision boundaries, and training samples")
    return figure


def _on_principal_axes(result: Result, shown: Samples, resolution: int) -> Figure | None:
    """None if projecting the samples onto the plane changes the model's answers too often."""
    model = result.scored_model
    encoded = model.encoder(shown.x)
    flat = encoded.reshape(len(encoded), -1)
    sample_count, feature_count = flat.shape
    axis_count = min(2, sample_count, feature_count)
    pca = PCA(axis_count).fit(flat)
    points = np.zeros((sample_count, 2))
    points[:, :axis_count] = pca.transform(flat)

    def probabilities_at(plane_points: np.ndarray) -> np.ndarray:
        x = pca.inverse_transform(plane_points[:, :axis_count]).astype(np.float32)
        return model.of_encoded(x.reshape(-1, *encoded.shape[1:]))

    answers = model.of_encoded(encoded).argmax(axis=1)
    answers_on_plane = probabilities_at(points).argmax(axis=1)
    agreement_by_class = pd.Series(answers_on_plane == answers).groupby(answers).mean()
    if len(agreement_by_class) < 2 or agreement_by_class.mean() < _LEAST_AGREEMENT:
        return None

    finest_affordable = int((_MOST_NUMBERS / feature_count) ** 0.5)
    resolution = min(resolution, finest_affordable)
    figure = _draw(probabilities_at, points, shown, resolution, measured=False)
    ax = figure.axes[0]
    shares = np.nan_to_num(pca.explained_variance_ratio_)
    ax.set(xlabel=f"principal axis 1 ({shares[0]:.0%} of variance)", ylabel="")
    if axis_count == 2:
        ax.set_ylabel(f"principal axis 2 ({shares[1]:.0%} of variance)")
    ax.set_title("Decision boundaries on one plane; samples are projected onto it", size="medium")
    return figure
