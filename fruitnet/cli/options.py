"""The arguments and options that the commands for a user's data share, with their help."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

TABLE_SUFFIXES = (".csv", ".tsv", ".dat", ".txt", ".xlsx")
_LARGEST_SEED = 2**31 - 1  # the largest 32-bit integer


class Model(StrEnum):
    """The pipeline's `KINDS`. Importing them would make `--help` wait for JAX to load."""

    mlp = "mlp"
    pretrained = "pretrained"
    cnn = "cnn"
    logreg = "logreg"
    svm = "svm"
    knn = "knn"
    gp = "gp"


class Task(StrEnum):
    classification = "classification"
    regression = "regression"


Data = Annotated[
    Path, Argument(help="A table (CSV, TSV, .dat, .xlsx), or a folder with a subfolder per class.")
]
Label = Annotated[
    str | None,
    Option(
        metavar="COLUMN",
        help="The column to predict.  [default: label, class or target, else the last]",
    ),
]
Features = Annotated[
    str | None,
    Option(
        metavar="A,B", help="The columns to learn from, as a row of CSV.  [default: all but IDs]"
    ),
]
Ignore = Annotated[str | None, Option(metavar="A,B", help="Columns not to learn from.")]
Group = Annotated[
    str | None,
    Option(metavar="COLUMN", help="Hold out rows together that share this, such as a patient."),
]
Time = Annotated[
    str | None, Option(metavar="COLUMN", help="Hold out the rows that are latest by this column.")
]
ChosenTask = Annotated[
    Task | None, Option(help="[default: regression if the label has many different numbers]")
]
Seed = Annotated[
    int, Option(min=0, max=_LARGEST_SEED, metavar="N", help="Decides the split and the training.")
]
Encoding = Annotated[
    str | None,
    Option(metavar="NAME", help="A text table's encoding, such as cp1252.  [default: utf-8]"),
]
Weights = Annotated[
    Path | None,
    Option(metavar="FOLDER", help="A pretrained network's weights.  [default: download them once]"),
]
Json = Annotated[bool, Option("--json", help="Print the scores as JSON.")]
