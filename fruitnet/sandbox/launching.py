"""Showing a served page to its user, without showing its secret address to anyone else."""

import html
import os
import time
import webbrowser
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from .server import Server

_NOTEBOOK_HEIGHT = 780  # pixels; all but the script fits
_NAP = 0.5  # seconds; on Windows, Ctrl-C cannot break a wait that has no end


def show_in_browser(server: Server, open_browser: bool = True) -> None:
    """Print the address, open it, and serve until Ctrl-C."""
    with server, TemporaryDirectory(prefix="fruitnet-") as folder, suppress(KeyboardInterrupt):
        print(f"The playground is at {server.address}", flush=True)
        print("Keep that address to yourself. Ctrl-C stops it.", flush=True)
        if open_browser:
            file = write_redirect(Path(folder), server.address)
            # Some browsers do not return until they are closed.
            Thread(target=webbrowser.open, args=[file.as_uri()], daemon=True).start()
        while True:
            time.sleep(_NAP)


def write_redirect(folder: Path, address: str) -> Path:
    """A private file that leads to `address`, since anyone can read a browser's command line."""
    path = folder / "playground.html"
    target = html.escape(address)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with open(descriptor, "w", encoding="utf-8") as file:
        file.write(f'<!DOCTYPE html><meta http-equiv="refresh" content="0; url={target}">')
        file.write(f'<a href="{target}">Open the playground</a>')
    return path


def show_in_notebook(server: Server) -> None:
    """Show the page under the cell. The address is saved with the notebook, so it works once."""
    from IPython.display import IFrame, display

    extras = ['allow="clipboard-write"', 'title="fruitnet playground"']
    display(IFrame(server.single_use_address(), "100%", _NOTEBOOK_HEIGHT, extras=extras))
