"""A figure drawn with a terminal's characters. Its words are printed as words, to stay legible."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.colors import rgb_to_hsv, to_hex, to_rgb, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text as PlotText
from PIL import Image, ImageChops
from rich.console import Console
from rich.text import Text

from .._util.text import printable

# The sizes and thresholds here were chosen by eye.
_MOST_COLUMNS = 96
_LINES_FOR_WORDS = 7  # so that the picture and its title, axes and legend fit on one screen
_FEWEST_LINES = 12
_DOTS_PER_INCH = 50  # a few dots for each character, which are then averaged
_THICKER = 3  # lines are drawn so many times as wide, or they would fade away
# For a terminal without colours: from white to black, and then round the colour wheel.
_SHADES = " .:-=+*#%@"
_PALE_HUES = ".,~-'`"
_STRONG_HUES = "ovx#&$"
_GREY = 0.08  # the saturations below which a colour counts as grey, and as pale
_PALE = 0.45


def draw(figure: Figure, console: Console) -> None:
    """Print the title, the picture, the axes' names and ranges, and the legend."""
    panels = [ax for ax in figure.axes if ax.get_label() != "<colorbar>"]
    panel_titles = [ax.get_title() for ax in panels if ax.get_title()]
    for title in figure.get_suptitle(), " | ".join(panel_titles):
        if title:
            console.print(Text(printable(title), "bold"))
    columns = min(console.width, _MOST_COLUMNS)
    lines = max(console.height - _LINES_FOR_WORDS, _FEWEST_LINES)
    pixels = _shrunk(_without_words(figure), columns, lines)
    has_colours = console.color_system and not console.no_color and console.encoding == "utf-8"
    for upper, lower in zip(pixels[::2], pixels[1::2], strict=True):
        line = _coloured(upper, lower) if has_colours else _shaded(upper, lower)
        console.print(line, no_wrap=True)
    if panels and panels[0].axison:
        console.print(Text(printable(_ranges(panels[0]))))
    entries = list(_legend_entries(figure))
    if entries:
        console.print(Text("   ").join(entries))


def _without_words(figure: Figure) -> Image.Image:
    """The figure's picture, cut down to what is drawn."""
    with _simplified(figure):
        file = io.BytesIO()
        figure.savefig(file, format="png", dpi=_DOTS_PER_INCH, facecolor="white")
    image = Image.open(file).convert("RGB")
    return image.crop(ImageChops.invert(image).getbbox())


@contextmanager
def _simplified(figure: Figure) -> Iterator[None]:
    """Within this, the figure has no words and thick lines."""
    words = [each for each in [*figure.findobj(PlotText), *_legends(figure)] if each.get_visible()]
    widths = {line: line.get_linewidth() for ax in figure.axes for line in ax.lines}
    for each in words:
        each.set_visible(False)
    for line, width in widths.items():
        line.set_linewidth(_THICKER * width)
    try:
        yield
    finally:
        for each in words:
            each.set_visible(True)
        for line, width in widths.items():
            line.set_linewidth(width)


def _shrunk(image: Image.Image, columns: int, lines: int) -> np.ndarray:
    """A character is twice as tall as it is wide, so it holds two pixels, one above the other."""
    scale = min(columns / image.width, 2 * lines / image.height)
    width = max(round(scale * image.width), 1)
    height = 2 * max(round(scale * image.height / 2), 1)
    return np.asarray(image.resize((width, height), Image.Resampling.BOX))


def _coloured(upper: np.ndarray, lower: np.ndarray) -> Text:
    line = Text()
    for top, bottom in zip(upper / 255, lower / 255, strict=True):
        line.append("▀", f"{to_hex(top)} on {to_hex(bottom)}")
    return line


def _shaded(upper: np.ndarray, lower: np.ndarray) -> Text:
    colours = rgb_to_hsv((upper / 255 + lower / 255) / 2)
    return Text("".join(_character(*colour) for colour in colours))


def _character(hue: float, saturation: float, brightness: float) -> str:
    if saturation < _GREY:
        return _SHADES[round((1 - brightness) * (len(_SHADES) - 1))]
    characters = _PALE_HUES if saturation < _PALE else _STRONG_HUES
    return characters[int(hue * len(characters)) % len(characters)]


def _ranges(ax: Axes) -> str:
    left, right = ax.get_xlim()
    bottom, top = ax.get_ylim()
    across = f"Across: {ax.get_xlabel() or 'x'}, {left:.3g} to {right:.3g}."
    return f"{across} Up: {ax.get_ylabel() or 'y'}, {bottom:.3g} to {top:.3g}."


def _legends(figure: Figure) -> list[Legend]:
    return figure.findobj(Legend)


def _legend_entries(figure: Figure) -> Iterator[Text]:
    colours = {
        text.get_text(): _colour_of(handle)
        for legend in _legends(figure)
        for text, handle in zip(legend.get_texts(), legend.legend_handles, strict=False)
    }
    for name, colour in colours.items():
        sample = 2 * _character(*rgb_to_hsv(to_rgb(colour)))
        yield Text.assemble((sample, f"{colour} on {colour}"), " ", printable(name))


def _colour_of(handle: Artist | None) -> str:
    """The colour of a legend's line, patch or set of points."""
    if isinstance(handle, Line2D):
        return to_hex(handle.get_color())
    if isinstance(handle, Patch | Collection):
        faces = to_rgba_array(handle.get_facecolor())
        if len(faces) > 0:
            return to_hex(faces[0])
    return to_hex("grey")
