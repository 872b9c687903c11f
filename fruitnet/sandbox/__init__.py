"""The playground: a page on which to train a small network, and watch it learn."""

import os
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from .._util.notebooks import is_in_notebook

if TYPE_CHECKING:
    from .server import Server
    from .sources import Data

__all__ = ["playground"]


def playground(data: Data | None = None) -> None:
    """Show the playground: under the cell in a notebook, or else in the browser until Ctrl-C.

    `data` is what it starts with: "spirals", "rings", "xor", "moons" or "fruit", the path of a
    table, a data frame, or a `Dataset` with two features. It needs the `playground` extra.
    """
    server = start(data)
    from .launching import show_in_browser, show_in_notebook

    if is_in_notebook():
        show_in_notebook(server)
    else:
        show_in_browser(server)


def start(data: Data | None = None, port: int = 0) -> Server:
    """Serve the playground from a thread. Port 0 means any that is free."""
    if find_spec("bokeh") is None:
        raise ModuleNotFoundError(
            'The playground needs Bokeh. In fruitnet\'s folder, run: pip install ".[playground]"'
        )
    _check_data(data)
    from .server import Server
    from .views.page import Page

    return Server(partial(Page, data=data), port)


def _check_data(data: object) -> None:
    """Refuse what is no data at all. A table's own faults are shown on the page."""
    from ..datasets import Dataset
    from .sources import BUILT_IN

    if isinstance(data, str | os.PathLike):
        if data not in BUILT_IN and not os.path.isfile(os.path.expanduser(data)):
            raise FileNotFoundError(
                f"There is no file {os.fspath(data)!r}. Give the path of a table, or one of: "
                f"{', '.join(BUILT_IN)}."
            )
    elif not (data is None or isinstance(data, Dataset) or hasattr(data, "columns")):
        raise TypeError(
            "The playground takes a table's path, a data frame or a Dataset, but got "
            f"{type(data).__name__}. For arrays, pass fn.datasets.Dataset(x, y, classes)."
        )
