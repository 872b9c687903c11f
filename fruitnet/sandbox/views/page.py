"""The whole page: the data panel, and the two views of its points."""

from importlib.resources import files
from typing import Any

from bokeh.document import Document
from bokeh.events import ConnectionLost, DocumentReady
from bokeh.model import Model
from bokeh.models import CustomJS

from ..experiment import Experiment
from ..sources import MOST_CLASSES, Data, Source
from .curves import HELD_OUT
from .data_panel import DataPanel
from .frames import Frames
from .look import CLASS_COLOURS, FAINT, INK, NEGATIVE, POSITIVE, RULE
from .network_view import NetworkView
from .neuron_view import NeuronView

_COLOURS = {
    "ink": INK,
    "faint": FAINT,
    "rule": RULE,
    "positive": POSITIVE,
    "negative": NEGATIVE,
    "held-out": HELD_OUT,
}


class Page:
    """Fills a Bokeh document. Each tab of the browser has its own."""

    source: Source
    noise: float

    def __init__(self, document: Document, data: Data | None = None) -> None:
        self.notices = Frames()
        self.network = NetworkView(self.restart)
        self.neuron = NeuronView()
        self.panel = DataPanel(self.use, self.complain)
        self.panel.start(data)
        for button in self.network.play, self.network.step, self.neuron.downhill:
            button.on_click(lambda: self.notices.show(problem=""))  # it has been read by now

        parts: dict[str, Model] = {"data": self.panel.layout, "notices": self.notices.message}
        parts |= self.network.parts()
        parts |= self.neuron.parts()
        for name, part in parts.items():
            part.name = name
            document.add_root(part)
        folder = files(__package__)
        document.title = "fruitnet playground"
        template: Any = (folder / "page.html").read_text("utf-8")  # Bokeh's types omit str
        document.template = template
        document.template_variables.update(
            css=(folder / "page.css").read_text("utf-8"),
            colours=_COLOURS,
            class_colours=CLASS_COLOURS,
        )
        for frames in self.notices, self.network.frames, self.neuron.frames:
            document.js_on_event(DocumentReady, frames.unpack)
        document.js_on_event(ConnectionLost, CustomJS(code="document.body.classList.add('lost')"))

    def use(self, source: Source, noise: float) -> None:
        """Start both views afresh on these points. If that fails, the last run stays on show."""
        self.source = source
        self.noise = noise
        design = self.network.designing.design(noise)
        experiment = Experiment(source, design, self.network.training.method())
        # The legend has room for the most classes, and blank names clear what is not used.
        names = source.data.classes + [""] * (MOST_CLASSES - len(source.data.classes))
        self.notices.show(
            problem="",
            note=source.note,
            across=source.columns[0],
            up=source.columns[1],
            **{f"class_{label}": name for label, name in enumerate(names)},
        )
        self.neuron.begin(experiment.points, design)
        self.network.begin(experiment)

    def restart(self) -> None:
        try:
            self.use(self.source, self.noise)
        except ValueError as error:
            self.complain(str(error))

    def complain(self, problem: str) -> None:
        self.network.pause()
        self.notices.show(problem=problem)
