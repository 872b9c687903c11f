"""The second view: one neuron, with a slider for each of its weights."""

from bokeh.layouts import column
from bokeh.model import Model
from bokeh.models import ColumnDataSource, LinearColorMapper
from bokeh.models.widgets import Slider
from bokeh.palettes import Purples256

from ..neuron import REACH, Neuron
from ..points import Points
from ..script import neuron_script
from ..settings import Design
from .curves import HELD_OUT
from .frames import Frames
from .look import button, class_picture, menu, on_change, plain_figure, styled
from .plane import BACKGROUND, Plane

_BANDS = Purples256[::16]  # so few colours that their edges look like contours
_FIRST_WEIGHTS = {"Weight w₁": -1, "Weight w₂": -1, "Bias": 0}  # a slanted edge, to improve on


class NeuronView:
    neuron: Neuron
    design: Design

    def __init__(self) -> None:
        self.frames = Frames()
        self.is_updating = False  # the widgets are being set by this code, not by the learner
        self.wanted = menu("Class to pick out", [], 0)
        self.sliders = [
            Slider(title=title, start=-REACH, end=REACH, step=0.01, value=value, **styled())
            for title, value in _FIRST_WEIGHTS.items()
        ]
        self.downhill = button("Go downhill", self.go_downhill, button_type="primary")
        self.plane = Plane(self.frames)

        self.landscape = ColumnDataSource({"image": []})
        self.position = ColumnDataSource({"x": [], "y": []})
        self.map = plain_figure(x_range=(-REACH, REACH), y_range=(-REACH, REACH))
        side = 2 * REACH
        image = self.map.image(source=self.landscape, x=-REACH, y=-REACH, dw=side, dh=side)
        image.glyph.color_mapper = LinearColorMapper(palette=_BANDS)
        self.map.scatter(source=self.position, size=16, color=HELD_OUT, line_color="white")
        on_change([*self.sliders, self.wanted], "value", self._draw)

    def parts(self) -> dict[str, Model]:
        """Everything to show, by its name in `page.html`."""
        widgets = [self.wanted, *self.sliders, self.downhill]
        return {
            "neuron_frames": self.frames.message,
            "sliders": column(*widgets, spacing=14, sizing_mode="stretch_width"),
            "response": self.plane.plot.layout,
            "landscape": self.map,
        }

    def begin(self, points: Points, design: Design) -> None:
        """Show new points. The sliders stay where they are."""
        self.design = design
        wanted = min(self.wanted.value, len(points.classes) - 1)
        self.neuron = Neuron(points, wanted)
        self.plane.show_points(points, held_out=False)
        self.is_updating = True
        self.wanted.update(options=list(enumerate(points.classes)), value=wanted)
        self.is_updating = False
        self._draw()

    def go_downhill(self) -> None:
        self.neuron.go_downhill()
        self.is_updating = True
        for slider, weight in zip(self.sliders, self.neuron.weights, strict=True):
            slider.value = weight
        self.is_updating = False
        self._draw()

    def _draw(self) -> None:
        if self.is_updating:
            return
        if self.neuron.wanted != self.wanted.value:
            self.neuron = Neuron(self.neuron.points, self.wanted.value)
        neuron = self.neuron
        w1, w2, bias = (round(slider.value, 2) for slider in self.sliders)
        neuron.set(w1, w2, bias)
        score = neuron.score()
        self.plane.show_picture(class_picture(neuron.wanted, BACKGROUND * neuron.response()))
        self.landscape.data = {"image": [neuron.landscape()]}
        self.position.data = {"x": [w1], "y": [w2]}
        formula = f"σ({w1:.2f} a + {w2:.2f} b + {bias:.2f})"
        self.frames.show(
            formula=formula.replace("+ -", "− ").replace("-", "−"),
            neuron_loss=f"{score.loss:.3f}",
            neuron_accuracy=f"{score.accuracy:.0%}",
            neuron_script=neuron_script(neuron, self.design),
        )
