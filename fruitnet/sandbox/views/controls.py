"""The widgets that choose a network's design, and its method of training."""

from collections.abc import Callable
from functools import partial

from bokeh.layouts import column, row
from bokeh.models import Row
from bokeh.models.widgets import Button, CheckboxButtonGroup, Div, Spinner, Widget

from ..points import INPUTS
from ..settings import (
    ACTIVATIONS,
    BATCH_SIZES,
    DECAYS,
    LOSSES,
    MOST_LAYERS,
    MOST_NEURONS,
    OPTIMISERS,
    RATES,
    Design,
    Method,
)
from .look import button, menu, on_change, styled

_NEW_LAYER = 4  # neurons: half of the most, so that it can grow or shrink
_LAST_SEED = 9999  # a rough choice
_SMALL_BUTTON = ".bk-btn { min-height: 26px; }"
_INPUT_BUTTONS = """
.bk-btn-group { flex-wrap: wrap; gap: 4px; }
.bk-btn-group > .bk-btn.bk-btn { border-radius: 6px !important; flex: 1 0 28%; }
.bk-btn-group > .bk-btn.bk-btn:nth-child(n + 4) { flex-basis: 45%; }
"""


class MethodControls:
    def __init__(self, changed: Callable[[], None]) -> None:
        usual = Method()
        self.menus = {
            "loss": menu("Loss", LOSSES, usual.loss),
            "optimiser": menu("Optimiser", OPTIMISERS, usual.optimiser),
            "rate": menu("Rate", RATES, usual.rate),
            "batch_size": menu("Batch size", BATCH_SIZES, usual.batch_size),
            "decay": menu("Decay", DECAYS, usual.decay),
        }
        self.menus["loss"].min_width = 124  # pixels, for "crossentropy" on a narrow screen
        on_change(self.menus.values(), "value", changed)

    def method(self) -> Method:
        return Method(**{name: widget.value for name, widget in self.menus.items()})


class DesignControls:
    def __init__(self, changed: Callable[[], None]) -> None:
        usual = Design()
        self.changed = changed
        self.hidden = list(usual.hidden)
        self.activation = menu("Activation", ACTIVATIONS, usual.activation)
        self.seed = Spinner(title="Seed", low=0, high=_LAST_SEED, value=usual.seed, **styled())
        active = [list(INPUTS).index(name) for name in usual.inputs]
        self.inputs = CheckboxButtonGroup(
            labels=list(INPUTS), active=active, **styled(_INPUT_BUTTONS)
        )
        self.fewer = button("− layer", self.remove_layer, _SMALL_BUTTON)
        self.more = button("+ layer", self.add_layer, _SMALL_BUTTON)
        self.depth = row(self.fewer, self.more, spacing=4, sizing_mode="stretch_width")
        self.narrower = [self._width_button("−", layer, -1) for layer in range(MOST_LAYERS)]
        self.wider = [self._width_button("+", layer, 1) for layer in range(MOST_LAYERS)]
        self.widths = [_heading(*pair) for pair in zip(self.narrower, self.wider, strict=True)]
        headings = [_heading(_text("Inputs")), *self.widths, _heading(_text("Outputs"))]
        self.headings = row(*headings, sizing_mode="stretch_width")
        self.sidebar = column(self.inputs, self.seed, spacing=8, sizing_mode="stretch_width")
        on_change([self.activation, self.seed], "value", changed)
        on_change([self.inputs], "active", changed)
        self._enable_buttons()

    def design(self, noise: float) -> Design:
        inputs = tuple(name for index, name in enumerate(INPUTS) if index in self.inputs.active)
        seed = 0 if self.seed.value is None else int(self.seed.value)  # the box may be empty
        return Design(noise, inputs, tuple(self.hidden), self.activation.value, seed)

    def add_layer(self) -> None:
        self._set_hidden([*self.hidden, _NEW_LAYER][:MOST_LAYERS])

    def remove_layer(self) -> None:
        self._set_hidden(self.hidden[:-1])

    def widen(self, layer: int, by: int) -> None:
        hidden = self.hidden.copy()
        if layer < len(hidden) and 1 <= hidden[layer] + by <= MOST_NEURONS:
            hidden[layer] += by
            self._set_hidden(hidden)

    def _set_hidden(self, hidden: list[int]) -> None:
        self.hidden = hidden
        self._enable_buttons()
        self.changed()

    def _enable_buttons(self) -> None:
        self.fewer.disabled = not self.hidden
        self.more.disabled = len(self.hidden) == MOST_LAYERS
        for layer, pair in enumerate(self.widths):
            pair.visible = layer < len(self.hidden)
        for layer, size in enumerate(self.hidden):
            self.narrower[layer].disabled = size == 1
            self.wider[layer].disabled = size == MOST_NEURONS

    def _width_button(self, label: str, layer: int, by: int) -> Button:
        return button(label, partial(self.widen, layer, by), _SMALL_BUTTON, max_width=28)


def _heading(*widgets: Widget) -> Row:
    """One of several of equal width, so that each stands over its column of the diagram."""
    return Row(
        children=list(widgets),
        spacing=2,
        styles={"flex": "1 1 0", "min-width": "0", "justify-content": "center"},
    )


def _text(text: str) -> Div:
    return Div(text=text, margin=(4, 0), styles={"font-size": "13px"})
