"""Pictures side by side: a grid, a query with its neighbours, and weights seen as pictures."""

import math

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._util.checks import check_count
from .style import LARGEST_FONT, LITERAL, axes, points_per_unit

PER_ROW = 10
MOST_PICTURES = 400  # more than this are too small to see, and take minutes to draw

# The layout is measured in picture widths, rightwards and downwards from the top left corner.
_GAP = 0.1
_GAP_AFTER_QUERY = 0.4
_GAP_ABOVE_CAPTION = 0.07
_LINE_HEIGHT = 0.25  # of a caption
_INCHES_PER_PICTURE = 0.9
_LETTER_WIDTH = 0.55  # on average, as a share of the font's size

type Position = tuple[float, int]  # a picture's left edge, and its row


def images(
    pictures: ArrayLike,
    captions: ArrayLike | None = None,
    *,
    columns: int = PER_ROW,
    ax: Axes | None = None,
) -> Axes:
    """Show pictures in a grid, each above its caption, on one brightness scale.

    pictures: (N, H, W), (N, H, W, 1) or (N, H, W, 3).

    >>> digits = fn.datasets.mnist("test", sample=True)[:3]
    >>> [text.get_text() for text in images(digits.x, digits.y).texts]
    ['7', '2', '1']
    """
    return _draw_grid(_scaled(as_pictures(pictures)), captions, columns, ax)


def templates(
    weights: object,
    shape: tuple[int, ...] | None = None,
    *,
    classes: ArrayLike | None = None,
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
    rows = _rows_of(weights)
    shape = _picture_shape(shape, weights, rows)
    own_classes = getattr(weights, "classes_", [])
    if classes is None and len(own_classes) == len(rows):
        classes = own_classes
    pictures = as_pictures(rows.reshape(-1, *shape)).astype(float)
    for picture in pictures:
        largest = np.abs(picture).max()
        if largest > 0:
            picture /= 2 * largest
    return _draw_grid(0.5 + pictures, classes, columns, ax, colour_map="RdBu_r")


def _rows_of(weights: object) -> np.ndarray:
    """The weights of a layer or an estimator, or else `weights` itself, as an array."""
    matrix = weights
    for name in "weight", "coef_", "components_":
        if getattr(weights, name, None) is not None:
            matrix = getattr(weights, name)
            break
    rows = np.asarray(matrix)
    if rows.ndim < 2:
        raise TypeError(
            "templates takes a matrix of weights, a Dense layer, or a fitted estimator with coef_ "
            f"or components_, not this {type(weights).__name__}"
        )
    return rows


def _picture_shape(
    given: tuple[int, ...] | None, weights: object, rows: np.ndarray
) -> tuple[int, ...]:
    """The first shape that is not flat: the user's, the fitted samples', a row's, or a square."""
    size = rows[0].size
    for shape in given, getattr(weights, "sample_shape_", None), rows[0].shape:
        if shape is None or len(shape) < 2:
            continue
        if math.prod(shape) != size:
            raise ValueError(f"rows of {size} weights do not make pictures of shape {shape}")
        return shape
    for channels in 1, 3:
        side = math.isqrt(size // channels)
        if side * side * channels == size:
            return side, side, channels
    raise ValueError(f"{size} weights do not make a square picture; pass shape=(height, width)")


def neighbours(
    query: ArrayLike,
    neighbours: ArrayLike,
    labels: ArrayLike | None = None,
    distances: ArrayLike | None = None,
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
    pictures = _scaled(_stacked(np.squeeze(query), np.squeeze(neighbours)))
    count = len(pictures) - 1
    caption_lines: dict[str, list[str]] = {}
    if labels is not None:
        caption_lines["labels"] = [str(label) for label in np.ravel(labels)]
    if distances is not None:
        caption_lines["distances"] = [_rounded(distance) for distance in np.ravel(distances)]
    for name, texts in caption_lines.items():
        if len(texts) != count:
            raise ValueError(f"there are {count} neighbours but {len(texts)} {name}")

    captions = ["query"]
    for index in range(count):
        captions.append("\n".join(texts[index] for texts in caption_lines.values()))
    positions = [(0.0, 0), *_in_rows(count, PER_ROW, indent=1 + _GAP_AFTER_QUERY)]
    return _draw(pictures, captions, positions, ax)


def _stacked(query: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The query and then its neighbours, in one array."""
    is_grey = query.ndim == 2
    is_colour = query.ndim == 3 and query.shape[2] == 3
    if not (is_grey or is_colour):
        raise ValueError(
            f"query should be one picture, (H, W) or (H, W, 3), not {query.shape}; "
            "reshape flat pixels first, as in query.reshape(28, 28)"
        )
    is_one_picture = others.shape == query.shape
    is_stack = others.shape[1:] == query.shape
    if others.size == 0 or not (is_one_picture or is_stack):
        raise ValueError(
            f"neighbours should be pictures of the query's shape, {query.shape}, not {others.shape}"
        )
    return np.concatenate([query[None], others.reshape(-1, *query.shape)])


def _rounded(distance: float) -> str:
    return f"{distance:,.0f}" if distance >= 100 else f"{distance:.3g}"


def as_pictures(given: ArrayLike) -> np.ndarray:
    """A stack of grey (N, H, W) or colour (N, H, W, 3) pictures."""
    pictures = np.asarray(given)
    if pictures.ndim == 4:
        channels = pictures.shape[3]
        if channels == 1:
            return pictures[..., 0]
        if channels == 3:
            return pictures
        fix = "put the channels last, as in x.transpose(0, 2, 3, 1)"
    elif pictures.ndim == 3 and pictures.shape[2] not in (1, 3):  # those would be one picture
        return pictures
    else:
        fix = (
            "pass one picture as picture[None], and reshape flat pixels, "
            "as in x.reshape(-1, 28, 28)"
        )
    raise ValueError(
        f"pictures should be (N, H, W), (N, H, W, 1) or (N, H, W, 3), not {pictures.shape}; {fix}"
    )


def _scaled(pictures: np.ndarray) -> np.ndarray:
    """All the pictures on one scale from 0 to 1. Values already in that range stay as they are."""
    values = pictures.astype(float)
    black = np.nanmin(values, initial=0)
    white = np.nanmax(values, initial=1)
    return (values - black) / (white - black)


def _in_rows(count: int, columns: int, indent: float = 0) -> list[Position]:
    """The positions of `count` pictures that fill rows of `columns`, from the left."""
    positions = []
    for index in range(count):
        row, column = divmod(index, columns)
        positions.append((indent + (1 + _GAP) * column, row))
    return positions


def _draw_grid(
    pictures: np.ndarray,
    captions: ArrayLike | None,
    columns: int,
    ax: Axes | None,
    colour_map: str = "gray",
) -> Axes:
    count = len(pictures)
    if not 1 <= count <= MOST_PICTURES:
        raise ValueError(
            f"a grid shows 1 to {MOST_PICTURES} pictures, not {count:,}; take a slice, x[:50]"
        )
    check_count("columns", columns)
    texts = [] if captions is None else [str(caption) for caption in np.ravel(captions)]
    if texts and len(texts) != count:
        raise ValueError(f"there are {count} pictures but {len(texts)} captions")
    return _draw(pictures, texts, _in_rows(count, columns), ax, colour_map)


def _draw(
    pictures: np.ndarray,
    captions: list[str],
    positions: list[Position],
    ax: Axes | None,
    colour_map: str = "gray",
) -> Axes:
    """Draw pictures whose values run from 0 to 1, each above its caption if there are any."""
    caption_lines = [caption.split("\n") for caption in captions]
    most_lines = max((len(lines) for lines in caption_lines), default=0)
    most_letters = max((len(line) for lines in caption_lines for line in lines), default=0)

    picture_height = pictures.shape[1] / pictures.shape[2]
    row_height = picture_height + _GAP + _LINE_HEIGHT * most_lines
    corners = [(left, row * row_height) for left, row in positions]
    width = max(left for left, _ in corners) + 1
    height = max(top for _, top in corners) + row_height
    inches = (_INCHES_PER_PICTURE * width, _INCHES_PER_PICTURE * height + 0.3)
    ax = axes(ax, inches, measured=True)

    # A picture is at least five times as wide as the font is high, and holds the longest line.
    picture_size = points_per_unit(ax, width, height)
    font_size = min(LARGEST_FONT, picture_size / max(5, _LETTER_WIDTH * most_letters))
    for picture, (left, top) in zip(pictures, corners, strict=True):
        extent = (left, left + 1, top + picture_height, top)
        ax.imshow(picture, colour_map, vmin=0, vmax=1, extent=extent, origin="upper")
    for caption, (left, top) in zip(captions, corners, strict=False):
        below = top + picture_height + _GAP_ABOVE_CAPTION
        ax.text(left + 0.5, below, caption, ha="center", va="top", size=font_size, **LITERAL)
    ax.set(xlim=(0, width), ylim=(height, 0))
    ax.set_axis_off()
    return ax
