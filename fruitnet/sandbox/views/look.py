"""The colours, and the style of widgets and figures."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from bokeh.model import Model
from bokeh.models import BasicTicker, GridBox, Range1d
from bokeh.models.widgets import Button, Select
from bokeh.plotting import figure
from matplotlib.colors import to_rgb

from ...plots.style import PALETTE
from ..sources import MOST_CLASSES

INK = "#1f2933"
FAINT = "#5b6673"
RULE = "#d5dae1"
# Purple and green stay apart for colour-blind eyes, and are not the first classes' colours.
POSITIVE = "#7140b8"
NEGATIVE = "#1b8a5a"
CLASS_COLOURS = PALETTE[:MOST_CLASSES]

FONT = "Helvetica, Arial, sans-serif"
_SHADES = 256  # in a range of colours; more cannot be told apart

# Widgets are in shadow roots, which the page's own style sheet does not reach.
_WIDGET_CSS = f"""
label, .bk-slider-title {{ color: {FAINT}; font-size: 13px; margin-bottom: 2px; }}
label {{ white-space: nowrap; }}
.bk-input, .bk-btn {{ border-radius: 6px; font-size: 14px; min-height: 32px; }}
.bk-input {{ padding-left: 8px; }}
.bk-btn {{ padding: 0; }}
.bk-btn-primary, .bk-btn-primary:hover {{ background: {INK}; border-color: {INK}; }}
.bk-btn.bk-active {{ background: {INK}; border-color: {INK}; color: white; box-shadow: none; }}
.noUi-connect.noUi-connect {{ background: {FAINT}; }}
.noUi-handle.noUi-handle {{ border-color: {FAINT}; }}
"""


def styled(css: str = "") -> dict[str, Any]:
    """The properties that all widgets share, with any style of one's own."""
    return {"stylesheets": [_WIDGET_CSS + css], "margin": 0, "sizing_mode": "stretch_width"}


def button(label: str, action: Callable[[], None], css: str = "", **options: Any) -> Button:
    widget = Button(label=label, **styled(css), **options)
    widget.on_click(action)
    return widget


def menu(title: str, choices: Iterable[object], value: Any, prefix: str = "") -> Select:
    """A drop-down list, whose value is one of the `choices` and not its text."""
    options: list[Any] = [(choice, f"{prefix}{choice}") for choice in choices]
    return Select(title=title, options=options, value=value, **styled())


def on_change(widgets: Iterable[Model], name: str, action: Callable[[], None]) -> None:
    """Call `action` whenever the property of this name changes in any of the widgets."""
    for widget in widgets:
        widget.on_change(name, lambda attr, old, new: action())


def plain_figure(**options: Any) -> figure:
    """A figure that fills its place on the page, with no grid or toolbar."""
    plot = figure(
        sizing_mode="stretch_both", title=None, toolbar_location=None, tools="", **options
    )
    plot.outline_line_color = None
    plot.grid.visible = False
    plot.axis.axis_line_color = None
    plot.axis.major_tick_line_color = RULE
    plot.axis.major_tick_in = 0
    plot.axis.minor_tick_line_color = None
    plot.axis.major_label_text_font = FONT
    plot.axis.major_label_text_font_size = "12px"
    plot.axis.major_label_text_color = FAINT
    return plot


class Layered:
    """Two figures in one place. A frame redraws only the `moving` one, which is far cheaper.

    The `still` one lies on top, with the axes.
    """

    def __init__(self) -> None:
        ranges = {"x_range": Range1d(), "y_range": Range1d()}
        self.moving = plain_figure(x_axis_type=None, y_axis_type=None, **ranges)
        self.still = plain_figure(background_fill_color=None, border_fill_color=None, **ranges)
        self.still.axis.ticker = BasicTicker(desired_num_ticks=5)
        self.still.min_border_right = 16  # for half of the last number on the axis
        self.layout = GridBox(
            children=[(self.moving, 0, 0), (self.still, 0, 0)], sizing_mode="stretch_both"
        )

    def set_limits(self, low: Sequence[float], high: Sequence[float]) -> None:
        self.still.x_range.update(start=low[0], end=high[0])
        self.still.y_range.update(start=low[1], end=high[1])


def _shades(colour: str) -> np.ndarray:
    """From white to `colour`, each with its red, green, blue and alpha packed into a uint32."""
    channels = np.linspace((1, 1, 1, 1), (*to_rgb(colour), 1), _SHADES)
    return (255 * channels).astype(np.uint8).view(np.uint32)[:, 0]


_POSITIVE_SHADES = _shades(POSITIVE)
_NEGATIVE_SHADES = _shades(NEGATIVE)
_CLASS_SHADES = np.stack([_shades(colour) for colour in CLASS_COLOURS])


def _levels(strength: np.ndarray) -> np.ndarray:
    """The number of the shade for each strength from 0 to 1."""
    clipped = np.fmin(np.fmax(strength, 0), 1)  # unlike np.clip, this turns NaN into 0
    return (clipped * (_SHADES - 1)).astype(np.uint8)


def signed_picture(values: np.ndarray, strength: float) -> np.ndarray:
    """Green below zero and purple above, at this `strength` for the value furthest from zero."""
    sizes = np.where(np.isfinite(values), np.abs(values), 0)
    largest = sizes.max()
    levels = _levels(strength * sizes / largest) if largest > 0 else _levels(sizes)
    return np.where(values > 0, _POSITIVE_SHADES[levels], _NEGATIVE_SHADES[levels])


def class_picture(label: int | np.ndarray, strength: np.ndarray) -> np.ndarray:
    """A class's colour, which fades to white as `strength` falls from 1 to 0."""
    return _CLASS_SHADES[label, _levels(strength)]
