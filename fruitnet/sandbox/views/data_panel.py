"""Choosing the data: a built-in set, or two columns and a label from the learner's table."""

import base64
from collections.abc import Callable
from typing import Any

from bokeh.layouts import column
from bokeh.models import ColumnDataSource, CustomJS
from bokeh.models.widgets import FileInput, Select, Slider

from ...datasets import Dataset
from ..server import LARGEST_UPLOAD
from ..sources import BUILT_IN, Data, OwnTable, Source, UploadedTable, built_in, from_dataset
from .look import menu, on_change, styled

_OWN = "own"
_FIRST = "spirals"
# The menu names the file, so only the button is needed.
_FILE_BUTTON = """
input.bk-input { border: 0; font-size: 0; padding: 0; width: 100%; }
input.bk-input::file-selector-button { border-radius: 6px; font-size: 14px; height: 32px; }
input.bk-input::file-selector-button { margin: 0; width: 100%; }
"""

# The name and the content arrive together, and a file too large for the websocket stays behind.
_SEND_FILE = """
const fits = cb_obj.value.length * 3 / 4 <= largest  // base64 has 4 letters for 3 bytes
upload.data = {name: [cb_obj.filename], content: [fits ? cb_obj.value : null]}
"""


class DataPanel:
    """Hands each new source to `use`, and the reason for any that is refused to `complain`."""

    def __init__(
        self, use: Callable[[Source, float], None], complain: Callable[[str], None]
    ) -> None:
        self.use = use
        self.complain = complain
        self.own: OwnTable | Dataset | None = None
        self.is_updating = False  # the widgets are being set by this code, not by the learner

        options: list[Any] = list(BUILT_IN.items())
        self.choice = Select(title="Data", options=options, value=_FIRST, **styled())
        self.columns = [menu(title, [], "") for title in ("Across, a", "Up, b", "Label")]
        self.noise = Slider(title="Noise", start=0, end=1, step=0.05, value=0, **styled())
        self.upload = ColumnDataSource({"name": [], "content": []})
        file = FileInput(
            title="Your own table",
            accept=[".csv", ".tsv", ".txt", ".dat", ".xlsx"],
            syncable=False,
            **styled(_FILE_BUTTON),
        )
        arguments = {"upload": self.upload, "largest": LARGEST_UPLOAD}
        file.js_on_change("value", CustomJS(args=arguments, code=_SEND_FILE))
        self.layout = column(
            self.choice, *self.columns, self.noise, file, spacing=8, sizing_mode="stretch_width"
        )
        on_change([self.choice], "value", lambda: self._attempt(self._load))
        on_change(self.columns, "value", lambda: self._attempt(self._reload))
        on_change([self.noise], "value_throttled", lambda: self._attempt(self._reload))
        on_change([self.upload], "data", lambda: self._attempt(self._receive))

    def start(self, data: Data | None) -> None:
        """Begin with what `fn.playground` was given, or with the spirals if that is refused."""
        self._attempt(self._load)
        if isinstance(data, str) and data in BUILT_IN:
            self.choice.value = data
        elif isinstance(data, Dataset):
            self._attempt(lambda: self._adopt(data, "Your data set"))
        elif data is not None:
            self._attempt(lambda: self._adopt_table(OwnTable(data)))

    def _attempt(self, action: Callable[[], None]) -> None:
        if self.is_updating:
            return
        self.is_updating = True
        try:
            action()
        except ValueError as error:
            self.complain(str(error))
        finally:
            self.is_updating = False

    def _receive(self) -> None:
        [name] = self.upload.data["name"]
        [content] = self.upload.data["content"]
        if content is None:
            raise ValueError(
                f"{name} is larger than {LARGEST_UPLOAD // 1_000_000} MB. "
                "Open it from a terminal, with: fruitnet playground FILE"
            )
        self._adopt_table(UploadedTable(name, base64.b64decode(content)))

    def _adopt_table(self, table: OwnTable) -> None:
        choices = [table.numbers, table.numbers, table.labels]
        for widget, names, name in zip(self.columns, choices, table.usual_columns(), strict=True):
            widget.update(options=names, value=name)
        self._adopt(table, table.title)

    def _adopt(self, own: OwnTable | Dataset, title: str) -> None:
        self.own = own
        self.choice.update(options=[*BUILT_IN.items(), (_OWN, title)], value=_OWN)
        self._load()

    def _load(self) -> None:
        for widget in self.columns:
            widget.visible = self.choice.value == _OWN and isinstance(self.own, OwnTable)
        source = self._source()
        self.noise.value = source.usual_noise
        self.use(source, source.usual_noise)

    def _reload(self) -> None:
        self.use(self._source(), round(self.noise.value, 2))

    def _source(self) -> Source:
        if self.choice.value != _OWN or self.own is None:
            return built_in(self.choice.value)
        if isinstance(self.own, Dataset):
            return from_dataset(self.own)
        return self.own.source(*(widget.value for widget in self.columns))
