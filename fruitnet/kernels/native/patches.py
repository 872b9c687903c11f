"""Cutting a convolution into tasks: a few whole images, or a band of one image's rows.

A task first copies the pixels that it reads into a patch, with zeros for the padding. All patches
have one size, so one set of offsets serves every task.
"""

import math
from typing import Any, NamedTuple

from ..._util.machine_code import THREADS, helper, inline
from .pointers import at
from .vectors import clear, copy


class Axis(NamedTuple):
    """How a convolution's outputs read one axis of its input.

    Through tap t, output i reads the place i·stride + t·dilation − pad. The input's pixels lie at
    the multiples of `spread`, which is above 1 only in a transposed convolution.
    """

    length: int  # of the output
    taps: int
    stride: int
    dilation: int
    pad: int
    flips: bool = False  # whether the weight holds the taps from last to first
    spread: int = 1

    @property
    def start(self) -> int:
        """The first pixel that is read. It is negative if it lies in the padding."""
        return -(self.pad // self.spread)

    def reach(self, outputs: int) -> int:
        """How many pixels the first so many outputs read."""
        last_place = (outputs - 1) * self.stride + (self.taps - 1) * self.dilation - self.pad
        return max(last_place // self.spread - self.start + 1, 1)

    def transposed(self, input_length: int) -> Axis:
        """The axis that leads back from the outputs to the input."""
        pad = (self.taps - 1) * self.dilation - self.pad
        return Axis(
            input_length, self.taps, self.spread, self.dilation, pad, not self.flips, self.stride
        )


class Cut(NamedTuple):
    """The sizes of the input, the output, a task and its patch."""

    images: int
    height: int
    width: int
    channels: int
    out_height: int
    out_width: int
    out_channels: int
    task_images: int
    task_rows: int  # of the output
    band_step: int  # the input's rows between one band and the next
    top: int
    left: int
    patch_height: int
    patch_width: int
    patch_size: int
    bands: int
    tasks: int


CUT_SIZES = len(Cut._fields)
CACHE_LINE = 16  # floats


def cut_into_tasks(
    shape: tuple[int, ...], down: Axis, across: Axis, n_out: int, pixels: int, block: int = 1
) -> Cut:
    """Tasks of about so many output `pixels`, in whole squares of `block` × `block` of them."""
    images, height, width, channels = shape
    out_width = _rounded_up(across.length, block)
    out_height = _rounded_up(down.length, block)
    pixels = min(pixels, math.ceil(images * out_height * out_width / THREADS))
    task_images = _even_share(images, pixels // (out_height * out_width))
    task_rows = _rounded_up(_even_share(out_height, pixels // out_width), block * down.spread)
    bands = math.ceil(down.length / task_rows)
    patch_height = down.reach(task_rows)
    patch_width = across.reach(out_width)
    return Cut(
        images, height, width, channels, down.length, across.length, n_out,
        task_images=task_images,
        task_rows=task_rows,
        band_step=task_rows * down.stride // down.spread,
        top=down.start,
        left=across.start,
        patch_height=patch_height,
        patch_width=patch_width,
        patch_size=_rounded_up(task_images * patch_height * patch_width * channels, CACHE_LINE),
        bands=bands,
        tasks=math.ceil(images / task_images) * bands,
    )  # fmt: skip


def _rounded_up(number: int, unit: int) -> int:
    return math.ceil(number / unit) * unit


def _even_share(count: int, most: int) -> int:
    """The size of the fewest nearly equal parts of `count` that have at most `most` each."""
    return math.ceil(count / math.ceil(count / max(most, 1)))


@inline
def task_place(cut: Cut, task: int) -> tuple[int, int, int]:
    """A task's first image, its number of images, and its first row of output."""
    image = task // cut.bands * cut.task_images
    return image, min(cut.task_images, cut.images - image), task % cut.bands * cut.task_rows


@inline
def task_output(cut: Cut, task: int) -> tuple[int, int]:
    """Where a task's part of the output starts, and how many floats it has."""
    image, images, row = task_place(cut, task)
    row_size = cut.out_width * cut.out_channels
    rows = min(cut.task_rows, cut.out_height - row)
    return (image * cut.out_height + row) * row_size, images * rows * row_size


@helper
def fill_patch(patch: Any, x: Any, cut: Cut, task: int) -> None:
    image, images, _ = task_place(cut, task)
    top = cut.top + task % cut.bands * cut.band_step
    row_size = cut.patch_width * cut.channels
    # A row of the patch is zeros, then pixels from `before` to `after`, then zeros again.
    before = min(max(-cut.left, 0), cut.patch_width) * cut.channels
    after = max(min(cut.width - cut.left, cut.patch_width) * cut.channels, before)
    for n in range(images):
        for i in range(cut.patch_height):
            target = at(patch, (n * cut.patch_height + i) * row_size)
            if not 0 <= top + i < cut.height:
                clear(target, row_size)
                continue
            pixel = ((image + n) * cut.height + top + i) * cut.width + cut.left
            clear(target, before)
            copy(at(target, before), at(x, pixel * cut.channels + before), after - before)
            clear(at(target, after), row_size - after)
