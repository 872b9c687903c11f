"""A folder of pictures as one array."""

import math
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from .._util.threads import core_count, map_in_threads
from .dataset import Dataset
from .folders import list_classes
from .pictures import Shape, read_into, shape

# These are rough choices.
MOST_BYTES = 4 * 10**9
_FILES_FOR_SHAPE = 8  # this many files are opened to guess the shape of all
_FILES_FOR_SIZE = 20  # and this many are measured to guess their size on disk
_LARGE_FILE_BYTES = 10_000  # on smaller files, threads only compete for the interpreter
_MOST_THREADS = 8


def image_folder(
    path: str | os.PathLike[str],
    *,
    classes: Iterable[object] | None = None,
    size: int | tuple[int, int] | None = None,
    channels: int | None = None,
    max_bytes: int = MOST_BYTES,
) -> Dataset:
    """Read the pictures in `path/CLASS/` as uint8 (N, H, W, C), in order of class and file name.

    classes: the folder names, in label order; by default all of them, sorted. Give a test folder
        the training set's classes, and its labels agree even if it lacks a class.
    size: a side or (height, width) to stretch each picture to; by default the commonest size.
    channels: 1 for grey or 3 for colour; by default 1 only if every file is a grey one.
    max_bytes: a larger result is refused before its memory is taken.

    Pictures are turned upright as their EXIF data says, and transparent parts become white.
    Hidden entries, notes and the like are skipped, and a warning counts any other files.
    """
    files, labels, names = list_classes(Path(path).expanduser(), classes)
    x = read_pictures(files, size, channels, max_bytes)
    return Dataset(x, np.array(labels), names)


def read_pictures(
    files: list[str],
    size: int | tuple[int, int] | None = None,
    channels: int | None = None,
    max_bytes: int = MOST_BYTES,
) -> np.ndarray:
    """These files as uint8 (N, H, W, C). The options are those of `image_folder`."""
    if channels not in (None, 1, 3):
        raise ValueError(f"channels must be 1 (grey) or 3 (colour), not {channels!r}")
    sides = None if size is None else _height_and_width(size)

    def with_options(own: Shape) -> Shape:
        """A shape, changed as `size` and `channels` ask."""
        height, width, depth = own
        if sides is not None:
            height, width = sides
        if channels is not None:
            depth = channels
        return height, width, depth

    if sides is not None and channels is not None:
        x, _ = _decode(files, (*sides, channels), max_bytes)
        return x

    # If a few pictures agree, all probably do, and then no file need be opened twice.
    guesses = {with_options(shape(file)) for file in _evenly_spaced(files, _FILES_FOR_SHAPE)}
    guess = min(guesses)
    if len(guesses) == 1 and len(files) * math.prod(guess) <= max_bytes:
        x, shapes = _decode(files, guess, max_bytes)
        if with_options(usual_shape(shapes)) == guess:
            return x
        del x  # free its memory before the second attempt
    else:
        shapes = [shape(file) for file in files]
    x, _ = _decode(files, with_options(usual_shape(shapes)), max_bytes)
    return x


def _decode(files: list[str], target: Shape, max_bytes: int) -> tuple[np.ndarray, list[Shape]]:
    """The pictures, brought to the `target` shape, and the shapes that they had."""
    height, width, _ = target
    needed = len(files) * math.prod(target)
    if needed > max_bytes:
        raise ValueError(
            f"{len(files):,} pictures of {height}×{width} need {needed:,} bytes, "
            f"above the limit of {max_bytes:,}; shrink them, as with size=64, or raise max_bytes"
        )
    x = np.empty((len(files), *target), np.uint8)
    shapes = map_in_threads(lambda n: read_into(x[n], files[n]), range(len(files)), _threads(files))
    return x, shapes


def _threads(files: list[str]) -> int:
    """How many threads should decode these files."""
    sizes = [os.path.getsize(file) for file in _evenly_spaced(files, _FILES_FOR_SIZE)]
    if np.mean(sizes) > _LARGE_FILE_BYTES:
        return min(core_count(), _MOST_THREADS)
    return 1


def _evenly_spaced(files: list[str], most: int) -> list[str]:
    stride = len(files) // most + 1
    return files[::stride]


def usual_shape(shapes: Iterable[Shape]) -> Shape:
    """The commonest height and width, and 3 channels unless every picture is grey.

    Of sizes that are equally common, the smallest is taken.
    """
    heights, widths, channels = zip(*shapes, strict=True)
    counts = Counter(zip(heights, widths, strict=True))
    most = max(counts.values())
    commonest = [size for size, count in counts.items() if count == most]
    height, width = min(commonest, key=math.prod)
    return height, width, max(channels)


def _height_and_width(size: int | tuple[int, int]) -> tuple[int, int]:
    sides = np.asarray(size)
    is_one_or_two_integers = sides.shape in ((), (2,)) and sides.dtype.kind in "iu"
    if not is_one_or_two_integers or (sides < 1).any():
        raise ValueError(f"size must be a positive integer or (height, width), not {size!r}")
    height, width = np.broadcast_to(sides, 2).tolist()
    return height, width
