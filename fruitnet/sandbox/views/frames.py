"""Sending each frame to the browser as one message, at the pace at which it can draw them.

Left to itself, Bokeh sends a message for each change, and lays out the page again for new text.
"""

from collections.abc import Callable

from bokeh.models import ColumnDataSource, CustomJS

# The receipt goes back once the frame before is painted, so Python works while the browser draws.
# Text goes in as textContent, so that a table's names can never be taken for markup.
_UNPACK = """
const number = message.data.number
Promise.resolve(message.painted).then(() => { receipt.data = {number} })
message.painted = new Promise(requestAnimationFrame)

const changed = new Set()
for (const [key, [value]] of Object.entries(message.data)) {
  const [name, column] = key.split(".")
  if (column) {
    const source = message.document.get_model_by_id(name)
    source.data[column] = value
    changed.add(source)
  } else {
    for (const element of document.querySelectorAll(`[data-text="${name}"]`))
      if (element.textContent !== value) element.textContent = value
  }
}
for (const source of changed) source.change.emit()
"""


class Frames:
    """`message` has one row, with a cell for each text and for each column that moves."""

    def __init__(self) -> None:
        self.number = 0
        self.cells: dict[str, object] = {}
        self.message = ColumnDataSource({"number": [0]})
        self.receipt = ColumnDataSource({"number": [0]})
        arguments = {"message": self.message, "receipt": self.receipt}
        self.unpack = CustomJS(args=arguments, code=_UNPACK)
        self.message.js_on_change("data", self.unpack)

    def fill(self, source: ColumnDataSource, **columns: object) -> None:
        """Replace these columns of `source` in the next frame."""
        for name, column in columns.items():
            self.cells[f"{source.id}.{name}"] = column

    def show(self, **texts: str) -> None:
        """Send a frame, in which each element marked `data-text="NAME"` gets its text."""
        self.number += 1
        self.cells.update(texts, number=self.number)
        self.message.data = {key: [cell] for key, cell in self.cells.items()}

    def when_shown(self, action: Callable[[], None]) -> None:
        """Call `action` whenever the browser has caught up, so that frames never queue."""

        def received(attr: str, old: dict, new: dict) -> None:
            if new["number"][0] == self.number:
                action()

        self.receipt.on_change("data", received)
