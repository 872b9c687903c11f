"""The first view: a network that trains, with its diagram, boundary and losses."""

from collections.abc import Callable

from bokeh.layouts import row
from bokeh.model import Model

from ..experiment import Experiment
from ..script import network_script
from .controls import DesignControls, MethodControls
from .curves import Curves
from .diagram import Diagram, neuron_picture
from .frames import Frames
from .look import button, menu
from .plane import BACKGROUND, Plane, boundary_picture

_SPEEDS = (1, 3, 10, 30)  # epochs in a frame
_OVERFLOWED = (
    "Training diverged: the numbers overflowed. Lower the rate, then press Reset to start again."
)
_DIVERGING = "Training is diverging: the steps are too large. Lower the rate, then press Reset."


class NetworkView:
    experiment: Experiment

    def __init__(self, restart: Callable[[], None]) -> None:
        """`restart` is called when the learner wants a new experiment, to pass to `begin`."""
        self.frames = Frames()
        self.is_playing = False
        self.designing = DesignControls(restart)
        self.training = MethodControls(self._change_method)
        self.speed = menu("Speed", _SPEEDS, _SPEEDS[0], prefix="×")
        self.play = button("Play", self.toggle, button_type="primary")
        self.step = button("Step", self.take_step)
        self.reset = button("Reset", lambda: self._reset(restart))
        self.diagram = Diagram(self.frames, self.draw)
        self.plane = Plane(self.frames)
        self.curves = Curves(self.frames)
        self.frames.when_shown(self._next_frame)

    def parts(self) -> dict[str, Model]:
        """Everything to show, by its name in `page.html`."""
        transport = [self.play, self.step, self.reset]
        settings = [self.designing.activation, *self.training.menus.values(), self.speed]
        return {
            "network_frames": self.frames.message,
            "transport": row(*transport, spacing=6, sizing_mode="stretch_width"),
            "settings": row(*settings, spacing=8, sizing_mode="stretch_width"),
            "inputs": self.designing.sidebar,
            "depth": self.designing.depth,
            "headings": self.designing.headings,
            "diagram": self.diagram.figure,
            "boundary": self.plane.plot.layout,
            "curves": self.curves.plot.layout,
        }

    def begin(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.plane.show_points(experiment.points)
        self.diagram.show_network(experiment.sizes, experiment.design.inputs)
        self.diagram.tiles.selected.indices = []
        self._set_playing(self.is_playing)
        self.draw()

    def toggle(self) -> None:
        self._set_playing(not self.is_playing)
        self._next_frame()

    def pause(self) -> None:
        self._set_playing(False)

    def take_step(self) -> None:
        self.pause()
        self._advance(1)

    def draw(self) -> None:
        experiment = self.experiment
        snapshot = experiment.snapshot
        picked = self.diagram.picked
        if picked is None:
            self.plane.show_picture(boundary_picture(snapshot.responses[-1]))
        else:
            self.plane.show_picture(neuron_picture(snapshot, picked, BACKGROUND))
        self.diagram.show(snapshot)
        self.curves.show(experiment.curve)
        self.frames.show(
            epoch=f"{experiment.epoch:,}",
            sizes=" → ".join(map(str, experiment.sizes)),
            picture=self._picture_title(),
            training_loss=f"{snapshot.training.loss:.3f}",
            held_out_loss=f"{snapshot.held_out.loss:.3f}",
            training_accuracy=f"{snapshot.training.accuracy:.0%}",
            held_out_accuracy=f"{snapshot.held_out.accuracy:.0%}",
            warning=self._warning(),
            script=network_script(experiment),
        )

    def _reset(self, restart: Callable[[], None]) -> None:
        self.pause()
        restart()

    def _set_playing(self, is_wanted: bool) -> None:
        is_over = self.experiment.has_overflowed
        self.is_playing = is_wanted and not is_over
        self.play.update(label="Pause" if self.is_playing else "Play", disabled=is_over)
        self.step.disabled = is_over

    def _next_frame(self) -> None:
        if self.is_playing:
            self._advance(self.speed.value)

    def _advance(self, epochs: int) -> None:
        self.experiment.advance(epochs)
        if self.experiment.has_overflowed:
            self.pause()
        self.draw()

    def _change_method(self) -> None:
        self.experiment.choose(self.training.method())
        self.draw()

    def _picture_title(self) -> str:
        if self.diagram.picked is None:
            return "Boundary"
        layer, neuron = self.diagram.picked
        if layer == 0:
            return f"Input {self.experiment.design.inputs[neuron]}"
        return f"Layer {layer}, neuron {neuron + 1}"

    def _warning(self) -> str:
        if self.experiment.has_overflowed:
            return _OVERFLOWED
        return _DIVERGING if self.experiment.is_diverging else ""
