"""Saving a lesson's figures as PNG files, instead of showing them in windows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import matplotlib.pyplot as plt

SIGNATURE = "fruitnet lesson"  # in each file's header, so that a later run knows it may replace it


@contextmanager
def saving_figures(folder: Path, name: str) -> Iterator[Callable[[], None]]:
    """Make `plt.show` save the open figures as `folder/name-01.png` and so on, and close them."""
    paths = filter(_may_write, (folder / f"{name}-{number:02}.png" for number in count(1)))

    def save(*_: object, **__: object) -> None:
        for number in plt.get_fignums():
            path = next(paths)
            plt.figure(number).savefig(path, dpi=120, metadata={"Software": SIGNATURE})
            plt.close(number)
            print(f"Saved the figure as {path}")

    backend, show = plt.get_backend(), plt.show
    plt.close("all")
    plt.switch_backend("agg")
    plt.show = save
    try:
        yield save
    finally:
        plt.close("all")
        plt.show = show
        plt.switch_backend(backend)


def _may_write(path: Path) -> bool:
    return not path.exists() or (path.is_file() and SIGNATURE.encode() in path.read_bytes()[:100])
