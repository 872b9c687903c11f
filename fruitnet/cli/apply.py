"""`fruitnet predict` and `fruitnet evaluate`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from .._util.outputs import PREDICTIONS, writing
from .learn import TABLES, Data, Encoding, Json
from .outputs import check_out

if TYPE_CHECKING:
    from ..pipeline import Predictor

ModelFile = Annotated[Path, Argument(help="A file from fruitnet train.")]


def predict(
    model: ModelFile,
    data: Annotated[Path, Argument(help="A table, a picture, or a folder of pictures.")],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The CSV file.  [default: standard output]")
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Write each sample's class and probabilities as CSV."""
    if out is not None:
        out = out.expanduser()
        check_out(out, PREDICTIONS, model, data)
        if out.suffix.lower() in (".xlsx", ".xls", ".tsv"):
            raise ValueError(f"the predictions are CSV, so name the file {out.stem}.csv.")
    content = _load(model).to_csv(data, encoding=encoding).encode()
    if out is None:
        sys.stdout.buffer.write(content)  # as UTF-8, so that no locale can change a label
        sys.stdout.buffer.flush()
    else:
        with writing(out, PREDICTIONS) as draft:
            draft.write_bytes(content)


def evaluate(
    model: ModelFile,
    data: Data,
    label: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The column of classes.  [default: as in training]"),
    ] = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Score a model on labelled data."""
    from .. import pipeline

    scores = pipeline.evaluate(_load(model), data, label, encoding=encoding)
    print(json.dumps(asdict(scores)) if as_json else scores)


def _load(path: Path) -> Predictor:
    if not path.expanduser().is_file():
        raise FileNotFoundError(f"{path} is not a file. The model comes first, then the data.")

    from ..pipeline import Predictor
    from ..storage import load

    try:
        model = load(path)
    except ValueError:
        if path.suffix.lower() in TABLES:
            raise ValueError(f"{path} is not a fruitnet file. The model comes first.") from None
        raise
    if not isinstance(model, Predictor):
        raise ValueError(
            f"{path} holds a {type(model).__name__}, with no preprocessing or classes. "
            "Use a model from fruitnet train."
        )
    return model
