"""Pictures side by side: a grid, a query with its neighbours, and weights seen as pictures."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .style import LITERAL, axes

PER_ROW = 10
MOST = 400  # more than this are too small to see, and take minutes to draw


def images(
    pictures: Any, captions: Any = None, *, columns: int = PER_ROW, ax: Axes | None = None
) -> Axes:
    """Show pictures in a grid, each above its caption, on one brightness scale.

    pictures: (N, H, W), (N, H, W, 1) or (N, H, W, 3).

    >>> digits = fn.datasets.mnist("test", sample=True)[:3]
    >>> [text.get_text() for text in images(digits.x, digits.y).texts]
    ['7', '2', '1']
    """
    return _grid(_levelled(as_pictures(pictures)), captions, columns, ax)


def templates(
    weights: Any,
    shape: tuple[int, ...] | None = None,
    *,
    classes: Any = None,
    columns: int = PER_ROW,
    ax: Axes | None = None,
) -> Axes:
    """Show each row of weights as a picture: a linear classifier's templates, or an RBM's filters.

    Each picture has its own scale. Grey ones are red where positive and blue where negative;
    colour ones are mid-grey at zero.

    weights: an array with one row per picture, a `Dense` layer, or a fitted estimator with
        `coef_` or `components_`.
    shape: one picture's shape. By default, that of the samples fitted, or else a square.
    classes: a caption for each row. By default, a classifier's own classes.

    >>> len(templates(fn.Dense(784, 10)).images)
    10
    """
    found = (getattr(weights, name, None) for name in ("weight", "coef_", "components_"))
    rows = np.asarray(next((w for w in found if w is not None), weights))
    if rows.ndim < 2:
        raise TypeError(
            "templates takes a matrix of weights, a Dense layer, or a fitted estimator with coef_ "
            f"or components_, not this {type(weights).__name__}"
        )
    shapes = (shape or (), getattr(weights, "sample_shape_", ()), rows.shape[1:])
    shape = next((s for s in shapes if len(s) > 1), None) or _square(rows[0].size)
    if math.prod(shape) != rows[0].size:
        raise ValueError(f"rows of {rows[0].size} weights do not make pictures of shape {shape}")
    if classes is None and len(getattr(weights, "classes_", ())) == len(rows):
        classes = weights.classes_
    pictures = as_pictures(rows.reshape(-1, *shape)).astype(float)
    largest = np.abs(pictures).max(axis=tuple(range(1, pictures.ndim)), keepdims=True)
    return _grid(0.5 + pictures / np.where(largest, 2 * largest, 1), classes, columns, ax, "RdBu_r")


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
    places = [(0.0, 0), *((1.4 + 1.1 * (n % PER_ROW), n // PER_ROW) for n in range(count))]
    return _draw(pictures, captions, places, ax)


def as_pictures(given: Any) -> np.ndarray:
    """A stack of grey (N, H, W) or colour (N, H, W, 3) pictures."""
    pictures = np.asarray(given)
    if pictures.shape[3:] == (1,):
        return pictures[..., 0]
    if pictures.shape[3:] == (3,) or (pictures.ndim == 3 and pictures.shape[2] not in (1, 3)):
        return pictures
    fix = "pass one picture as picture[None], and reshape flat pixels, as in x.reshape(-1, 28, 28)"
    if pictures.ndim == 4:
        fix = "put the channels last, as in x.transpose(0, 2, 3, 1)"
    raise ValueError(
        f"pictures should be (N, H, W), (N, H, W, 1) or (N, H, W, 3), not {pictures.shape}; {fix}"
    )


def _grid(
    pictures: np.ndarray, captions: Any, columns: int, ax: Axes | None, colours: str = "gray"
) -> Axes:
    count = len(pictures)
    if not 1 <= count <= MOST:
        raise ValueError(f"a grid shows 1 to {MOST} pictures, not {count:,}; take a slice, x[:50]")
    if columns < 1:
        raise ValueError(f"columns must be at least 1, not {columns}")
    captions = [] if captions is None else [str(caption) for caption in np.ravel(captions)]
    if captions and len(captions) != count:
        raise ValueError(f"there are {count} pictures but {len(captions)} captions")
    places = [(1.1 * (n % columns), n // columns) for n in range(count)]
    return _draw(pictures, captions, places, ax, colours)


def _draw(
    pictures: np.ndarray,
    captions: list[str],
    places: Sequence[tuple[float, int]],
    ax: Axes | None,
    colours: str = "gray",
) -> Axes:
    """Draw pictures with values from 0 to 1, each at its (left edge, row), above any caption."""
    height = pictures.shape[1] / pictures.shape[2]  # lengths are in picture widths
    lines = [caption.split("\n") for caption in captions]
    row_height = height + 0.1 + 0.25 * max(map(len, lines), default=0)
    corners = np.multiply(places, (1, row_height))
    right, bottom = corners.max(axis=0) + np.array([1, row_height])
    ax = axes(ax, (0.9 * right, 0.9 * bottom + 0.3), measured=True)
    points_per_picture = 72 * min(ax.bbox.width / right, ax.bbox.height / bottom) / ax.figure.dpi
    longest = max((len(line) for caption in lines for line in caption), default=0)
    font = {"size": min(10, points_per_picture / max(5, 0.55 * longest)), **LITERAL}
    for picture, (left, top) in zip(pictures, corners, strict=True):
        extent = (left, left + 1, top + height, top)
        ax.imshow(picture, colours, vmin=0, vmax=1, extent=extent, origin="upper")
    for caption, (left, top) in zip(captions, corners, strict=False):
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
    return _levelled(np.concatenate([query[None], others.reshape(-1, *query.shape)]))


def _levelled(pictures: np.ndarray) -> np.ndarray:
    values = pictures.astype(float)
    black, white = np.nanmin(values, initial=0), np.nanmax(values, initial=1)
    return (values - black) / (white - black)


def _square(size: int) -> tuple[int, ...]:
    for channels in (1, 3):
        if channels * (side := math.isqrt(size // channels)) ** 2 == size:
            return side, side, channels
    raise ValueError(f"{size} weights do not make a square picture; pass shape=(height, width)")


def _rounded(distance: float) -> str:
    return f"{distance:,.0f}" if distance >= 100 else f"{distance:.3g}"
