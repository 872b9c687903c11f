"""What becomes of a lesson's figures: each is saved, and shown in a window or in the terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.backends import backend_registry
from matplotlib.figure import Figure
from rich.console import Console

from .._util.outputs import PLOT, may_write, save_plot
from . import terminal


class Figures:
    """Saves figures as `folder/name-01.png` and so on. Output that is piped gets only the paths."""

    def __init__(self, folder: Path, name: str, console: Console, in_windows: bool) -> None:
        numbered = (folder / f"{name}-{number:02}.png" for number in count(1))
        self.paths = (path for path in numbered if may_write(path, PLOT))
        self.console = console
        self.in_windows = in_windows
        self.waiting: list[Figure] = []  # those that have no window yet
        self.windows: list[Figure] = []

    def show(self, *_: object, **__: object) -> None:
        """Takes the place of `plt.show`."""
        for figure in map(plt.figure, plt.get_fignums()):
            if figure in self.windows:
                continue
            is_blank = not figure.axes and not figure.artists
            if not (is_blank and self.in_windows):  # `protect_windows` leaves blank ones
                self._deliver(figure)
            plt.close(figure)
        self.protect_windows()

    def _deliver(self, figure: Figure) -> None:
        path = next(self.paths)
        save_plot(figure, path)
        if self.in_windows:
            self.waiting.append(figure)
        elif self.console.is_terminal:
            terminal.draw(figure, self.console)
        print(f"Saved the figure as {path}")

    def open_windows(self) -> None:
        """New figures replace the last ones. They respond while Python waits for input."""
        if not self.waiting:
            return
        plt.close("all")
        self.windows = [plt.figure(figure) for figure in self.waiting]
        self.waiting = []
        for figure in self.windows:
            figure.show()
            figure.canvas.flush_events()

    def protect_windows(self) -> None:
        """Make a blank figure the current one, so that `plt.plot` does not draw into a window."""
        if self.windows:
            plt.figure()


def has_display() -> bool:
    """Whether matplotlib can open windows here."""
    _, toolkit = backend_registry.resolve_backend(plt.get_backend())
    return toolkit is not None


@contextmanager
def showing(show: Callable[..., None], in_windows: bool = False) -> Iterator[None]:
    """Within this, `plt.show` is `show`. Figures that were open before are closed."""
    backend, usual_show = plt.get_backend(), plt.show
    plt.close("all")
    plt.switch_backend(backend if in_windows else "agg")
    plt.show = show
    try:
        yield
    finally:
        plt.close("all")
        plt.show = usual_show
        plt.switch_backend(backend)
