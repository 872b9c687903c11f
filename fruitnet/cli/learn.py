"""`fruitnet train` and `fruitnet compare`."""

import csv
import json
import warnings
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .._util.outputs import PLOT, TRAINED_MODEL, save_plot
from .outputs import check_out


class Model(StrEnum):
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
    int, Option(min=0, max=2**31 - 1, metavar="N", help="Decides the split and the training.")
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

TABLES = (".csv", ".tsv", ".dat", ".txt", ".xlsx")
FIGURES = (
    "confusion", "predicted", "learning", "precision-recall", "importance", "boundaries",
    "mistakes",
)  # fmt: skip


def train(
    data: Data,
    out: Annotated[Path, Option(metavar="MODEL", help="The model file. Plots go beside it.")],
    label: Label = None,
    features: Features = None,
    ignore: Ignore = None,
    group: Group = None,
    time: Time = None,
    task: ChosenTask = None,
    model: Annotated[Model | None, Option(help="[default: mlp; for photos, pretrained]")] = None,
    fine_tune: Annotated[
        bool, Option("--fine-tune", help="Also train the pretrained network's last blocks.")
    ] = False,
    weights: Weights = None,
    refit: Annotated[
        bool, Option("--refit", help="After scoring, train again on all the data, and save that.")
    ] = False,
    seed: Seed = 0,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Train a model on a table or photos, score it and save it."""
    out = out.expanduser()
    check_out(out, TRAINED_MODEL, data)
    if out.suffix.lower() in TABLES:
        raise ValueError(f"{out} is named like a table. Name the model, say, {out.stem}.model.")
    paths = {name: out.with_name(f"{out.name}-{name}.png") for name in FIGURES}
    for path in paths.values():
        check_out(path, PLOT, data)

    from .. import pipeline
    from ..storage import save

    result = pipeline.train(
        data,
        label,
        features=_names(features),
        ignore=_names(ignore),
        group=group,
        time=time,
        task=task and task.value,
        model=model and model.value,
        fine_tune=fine_tune,
        weights=weights,
        refit=refit,
        seed=seed,
        encoding=encoding,
    )
    with warnings.catch_warnings(record=True) as caught:
        pictures = {paths[name]: figure for name, figure in result.figures().items()}
        for path, figure in pictures.items():
            save_plot(figure, path)
    if caught:  # matplotlib warns of every letter that its font lacks; one will do
        warnings.warn(f"In the plots: {caught[0].message}", stacklevel=1)
    save(result.model, out)  # last, so that any failure leaves an older model as it was
    for path in set(paths.values()) - set(pictures):
        path.unlink(missing_ok=True)  # a plot of the model that has just been replaced
    if as_json:
        facts = {
            "model": result.kind,
            "label": result.model.label,
            "ignored": result.ignored,
            "left_out": result.left_out,
            "findings": result.findings,
            "plots": list(map(str, pictures)),
        }
        print(json.dumps(asdict(result.scores) | facts))
    else:
        print(f"{result}\n\nSaved the model as {out}, and the plots as:", *pictures, sep="\n  ")


def compare(
    data: Data,
    label: Label = None,
    features: Features = None,
    ignore: Ignore = None,
    group: Group = None,
    time: Time = None,
    task: ChosenTask = None,
    weights: Weights = None,
    seed: Seed = 0,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Cross-validate the models that suit the data."""
    from .. import pipeline

    trials = pipeline.compare(
        data,
        label,
        features=_names(features),
        ignore=_names(ignore),
        group=group,
        time=time,
        task=task and task.value,
        weights=weights,
        seed=seed,
        encoding=encoding,
    )
    if not as_json:
        print(trials)
        return
    for finding in trials.findings:
        warnings.warn(finding, stacklevel=1)
    print(json.dumps([asdict(trial) for trial in trials]))


def _names(row: str | None) -> list[str] | None:
    if row is None:
        return None
    return [name for name in next(csv.reader([row], skipinitialspace=True)) if name.strip()]
