"""What a user gives to `train` and `compare`: the data, and options that say how to read it."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..datasets import Dataset

type FilePath = str | os.PathLike[str]
# A path is that of a table, a picture or a folder. A list holds rows, or paths of pictures.
type Data = FilePath | pd.DataFrame | Mapping | list | np.ndarray | Dataset

CLASSIFICATION = "classification"
REGRESSION = "regression"


class TableOptions(NamedTuple):
    """The arguments of `train` that say how to read a table."""

    label: str | None = None
    features: Iterable[str] | None = None
    ignore: Iterable[str] | None = None
    group: str | None = None
    time: str | None = None
    task: str | None = None
    encoding: str | None = None


class NetworkOptions(NamedTuple):
    """The arguments of `train` that concern a pretrained network."""

    is_chosen: bool = False  # whether the user named the model "pretrained"
    weights: FilePath | None = None
    fine_tune: bool = False

    @property
    def is_required(self) -> bool:
        """Whether the user has asked for a pretrained network, so that no other model will do."""
        return self.is_chosen or self.fine_tune or self.weights is not None


def as_folder(data: Data) -> Path | None:
    """The folder that `data` names, or None if it is anything else."""
    if not isinstance(data, str | os.PathLike):
        return None
    path = Path(data).expanduser()
    return path if path.is_dir() else None
