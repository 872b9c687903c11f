"""The page's changing text. It goes straight into HTML elements, as text and never as markup.

A Bokeh widget for each would lay out the page again at every frame.
"""

from collections.abc import Callable

from bokeh.models import ColumnDataSource, CustomJS

_WRITE = """
for (const [name, [text]] of Object.entries(texts.data))
  for (const element of document.querySelectorAll(`[data-text="${name}"]`))
    if (element.textContent !== text) element.textContent = text
const frame = texts.data.frame
requestAnimationFrame(() => { receipt.data = {frame} })
"""


class Captions:
    """Fills each element marked `data-text="NAME"`, and hears when the browser has shown it."""

    def __init__(self) -> None:
        self.frame = 0
        self.texts = ColumnDataSource({"frame": [0]})
        self.receipt = ColumnDataSource({"frame": [0]})
        self.write = CustomJS(args={"texts": self.texts, "receipt": self.receipt}, code=_WRITE)
        self.texts.js_on_change("data", self.write)

    def show(self, **texts: str) -> None:
        self.frame += 1
        columns: dict[str, list] = {name: [text] for name, text in texts.items()}
        self.texts.data = {**self.texts.data, **columns, "frame": [self.frame]}

    def when_shown(self, action: Callable[[], None]) -> None:
        """Call `action` whenever the browser has caught up, so that frames never queue."""

        def received(attr: str, old: dict, new: dict) -> None:
            if new["frame"][0] == self.frame:
                action()

        self.receipt.on_change("data", received)
