"""`fruitnet train` and `fruitnet compare`."""

import csv
import json
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from .._util.outputs import PLOT, TRAINED_MODEL, save_plot
from .options import (
    TABLE_SUFFIXES,
    ChosenTask,
    Data,
    Encoding,
    Features,
    Group,
    Ignore,
    Json,
    Label,
    Model,
    Seed,
    Time,
    Weights,
)
from .outputs import check_out

if TYPE_CHECKING:
    from ..pipeline import Result

# Every plot that `Result.figures` may draw. Their paths are checked before training starts.
PLOT_NAMES = (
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
    if out.suffix.lower() in TABLE_SUFFIXES:
        raise ValueError(f"{out} is named like a table. Name the model, say, {out.stem}.model.")
    plot_paths = {name: out.with_name(f"{out.name}-{name}.png") for name in PLOT_NAMES}
    for path in plot_paths.values():
        check_out(path, PLOT, data)

    from .. import pipeline
    from ..storage import save

    result = pipeline.train(
        data,
        label,
        features=_column_names(features),
        ignore=_column_names(ignore),
        group=group,
        time=time,
        task=None if task is None else task.value,
        model=None if model is None else model.value,
        fine_tune=fine_tune,
        weights=weights,
        refit=refit,
        seed=seed,
        encoding=encoding,
    )
    saved_plots = _save_plots(result, plot_paths)
    save(result.model, out)  # last, so that any failure leaves an older model as it was
    for path in plot_paths.values():
        if path not in saved_plots:
            path.unlink(missing_ok=True)  # a plot of the model that has just been replaced

    if as_json:
        facts = {
            "model": result.kind,
            "label": result.model.label,
            "ignored": result.ignored,
            "left_out": result.left_out,
            "findings": result.findings,
            "plots": [str(path) for path in saved_plots],
        }
        print(json.dumps(asdict(result.scores) | facts))
        return
    print(f"{result}\n\nSaved the model as {out}, and the plots as:")
    for path in saved_plots:
        print(f"  {path}")


def _save_plots(result: Result, paths: dict[str, Path]) -> list[Path]:
    """Save the plots that suit the data, and return their paths."""
    saved = []
    with warnings.catch_warnings(record=True) as caught:
        for name, figure in result.figures().items():
            save_plot(figure, paths[name])
            saved.append(paths[name])
    if caught:  # matplotlib warns of every letter that its font lacks; one warning will do
        warnings.warn(f"In the plots: {caught[0].message}", stacklevel=1)
    return saved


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
        features=_column_names(features),
        ignore=_column_names(ignore),
        group=group,
        time=time,
        task=None if task is None else task.value,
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


def _column_names(row: str | None) -> list[str] | None:
    """The names in an option, which is read as a row of CSV so that a name may hold a comma."""
    if row is None:
        return None
    cells = next(csv.reader([row], skipinitialspace=True))
    return [name for name in cells if name.strip()]
