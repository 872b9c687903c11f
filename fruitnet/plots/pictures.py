"""A picture beside the pictures nearest to it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .style import LITERAL, axes

PER_ROW = 10


def neighbours(
    query: Any,
    neighbours: Any,
    labels: Any = None,
    distances: Any = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Show a query picture, then its neighbours, each above its label and distance.

    query: one picture, (H, W), (H, W, 1) or (H, W, 3).
    neighbours: k pictures of the same shape.

    >>> ax = neighbours(np.eye(8), np.ones((2, 8, 8)), ["cat", "dog"], [0.5, 2])
    >>> [text.get_text().split() for text in ax.texts]
    [['query'], ['cat', '0.5'], ['dog', '2']]
    """
    pictures = _stacked(np.squeeze(query), np.squeeze(neighbours))
    count = len(pictures) - 1
    lines = []
    for name, values, show in (("labels", labels, str), ("distances", distances, _rounded)):
        if values is not None:
            lines.append([show(value) for value in np.ravel(values)])
            if len(lines[-1]) != count:
                raise ValueError(f"there are {count} neighbours but {len(lines[-1])} {name}")
    captions = ["query", *("\n".join(line[n] for line in lines) for n in range(count))]

    height = pictures.shape[1] / pictures.shape[2]  # lengths are in picture widths
    row_height = height + 0.1 + 0.25 * max(len(lines), 1)
    places = [(0.0, 0.0)]
    places += [(1.4 + 1.1 * (n % PER_ROW), row_height * (n // PER_ROW)) for n in range(count)]
    right, bottom = np.max(places, axis=0) + np.array([1, row_height])
    ax = axes(ax, (0.9 * right, 0.9 * bottom + 0.3))
    points_per_picture = 72 * ax.bbox.width / ax.figure.dpi / right
    longest = max(len(line) for caption in captions for line in caption.split("\n"))
    font = {"size": min(10, points_per_picture / max(6, 0.55 * longest)), **LITERAL}
    for picture, caption, (left, top) in zip(pictures, captions, places, strict=True):
        extent = (left, left + 1, top + height, top)
        ax.imshow(picture, "gray", vmin=0, vmax=1, extent=extent, origin="upper")
        ax.text(left + 0.5, top + height + 0.07, caption, ha="center", va="top", **font)
    ax.set(xlim=(0, right), ylim=(bottom, 0))
    ax.set_axis_off()
    return ax


def _stacked(query: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The query and then its neighbours, on one brightness scale from 0 to 1."""
    if query.ndim < 2 or query.shape[2:] not in ((), (3,)):
        raise ValueError(
            f"query should be one picture, (H, W) or (H, W, 3), not {query.shape}; "
            "reshape flat pixels first, as in query.reshape(28, 28)"
        )
    if query.shape not in (others.shape, others.shape[1:]) or not others.size:
        raise ValueError(
            f"neighbours should be pictures of the query's shape, {query.shape}, not {others.shape}"
        )
    pictures = np.concatenate([query[None], others.reshape(-1, *query.shape)], dtype=float)
    black, white = min(pictures.min(), 0), max(pictures.max(), 1)
    return (pictures - black) / (white - black)


def _rounded(distance: float) -> str:
    return f"{distance:,.0f}" if distance >= 100 else f"{distance:.3g}"
