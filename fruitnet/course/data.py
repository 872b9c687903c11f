"""Data for lessons: the real data if it can be had, else the bundled data, and a word on which."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from .. import datasets
from .._util.checks import check_choice
from ..datasets import Dataset, DataUnavailable, fruit_files, mnist

if TYPE_CHECKING:
    from ..layers import Chain

VARIABLE = "FRUITNET_LESSON_DATA"
DATA_CHOICES = ("real", "bundled")


def fruit_tables() -> tuple[list[Path], str]:
    """The six fruit tables' paths, and a note for figure titles: "" or " (simulated data)"."""
    paths, bundled = _choose(fruit_files, "the real fruit tables", "simulated fruit tables")
    return paths, " (simulated data)" if bundled else ""


def fruit() -> tuple[Dataset, str]:
    """The red and blue of each fruit in the tables, and the note that `fruit_tables` gives."""
    _, note = fruit_tables()
    return datasets.fruit(simulated=bool(note)), note


def digits() -> tuple[Dataset, Dataset, str]:
    """MNIST's training and test sets, and a note for figure titles: "" or " (MNIST sample)"."""
    (train, test), bundled = _choose(
        lambda sample: (mnist("train", sample), mnist("test", sample)),
        "all of MNIST",
        "the MNIST sample of 10,000 training and 1,000 test digits",
    )
    return train, test, " (MNIST sample)" if bundled else ""


def pretrained_resnet(size: int = 224) -> Chain | None:
    """The pretrained ResNet-18, or None, with the reason printed, if its weights cannot be had.

    With the bundled data nothing is downloaded, so the weights must be on this computer already.
    """
    from ..pretrained import WeightsUnavailable, resnet18
    from ..pretrained.downloads import RESNET18, cached

    if _chosen_data() == "bundled" and not cached(RESNET18):
        print(
            "ResNet-18's weights are not on this computer, and lessons on the bundled data "
            "download nothing. To fetch them, call fn.pretrained.resnet18() once."
        )
        return None
    try:
        return resnet18(size=size)
    except WeightsUnavailable as error:
        print(error)
        return None


def _chosen_data() -> str | None:
    """The choice in the environment: "real", "bundled", or None if it is left open."""
    choice = os.environ.get(VARIABLE, "")
    if choice == "":
        return None
    check_choice(VARIABLE, choice, DATA_CHOICES)
    return choice


@contextmanager
def using(data: str | None) -> Iterator[None]:
    """Pass the choice of data to the lesson, for the length of the run."""
    before = os.environ.get(VARIABLE)
    if data is not None:
        os.environ[VARIABLE] = data
    try:
        yield
    finally:
        if before is None:
            os.environ.pop(VARIABLE, None)
        else:
            os.environ[VARIABLE] = before


def _choose[T](load: Callable[[bool], T], real: str, bundled: str) -> tuple[T, bool]:
    """Load the data that the user chose, say which it is, and return it and whether it is bundled.

    `load(True)` gives the bundled data. `real` and `bundled` describe the two kinds.
    """
    choice = _chosen_data()
    if choice != "bundled":
        try:
            data = load(False)
        except DataUnavailable as error:
            if choice == "real":
                raise
            print(error)
        else:
            print(f"Using {real}.")
            return data, False
    print(f"Using {bundled}, bundled with fruitnet. Results differ from those on {real}.")
    return load(True), True
