"""`fruitnet predict` and `fruitnet evaluate`."""

import json
import sys
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from .._util.outputs import PREDICTIONS, predictions_like, writing
from .options import TABLE_SUFFIXES, Data, Encoding, Json
from .outputs import check_out

if TYPE_CHECKING:
    from ..pipeline import Predictor, RegressionPredictor

ModelFile = Annotated[Path, Argument(help="A file from fruitnet train.")]


def predict(
    model: ModelFile,
    data: Annotated[Path, Argument(help="A table, a picture, or a folder of pictures.")],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The CSV file.  [default: standard output]")
    ] = None,
    threshold: Annotated[
        float | None,
        Option(
            min=0,
            max=1,
            metavar="P",
            help="Of two classes, predict the positive one where its probability reaches this.",
        ),
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Write each sample's class and probabilities, or its number and interval, as CSV."""
    if out is not None:
        out = out.expanduser()
        check_out(out, PREDICTIONS, model, data)
        if out.suffix.lower() in (".xlsx", ".xls", ".tsv"):
            raise ValueError(f"the predictions are CSV, so name the file {out.stem}.csv.")
    content = _predictions_as_csv(_load(model), data, threshold, encoding).encode()
    if out is None:
        sys.stdout.buffer.write(content)  # as UTF-8, so that no locale can change a label
        sys.stdout.buffer.flush()
    else:
        with writing(out, predictions_like(content)) as draft:
            draft.write_bytes(content)


def evaluate(
    model: ModelFile,
    data: Data,
    label: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The column of labels.  [default: as in training]"),
    ] = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Score a model on labelled data."""
    from .. import pipeline

    scores = pipeline.evaluate(_load(model), data, label, encoding=encoding)
    print(json.dumps(asdict(scores)) if as_json else scores)


def _predictions_as_csv(
    model: Predictor | RegressionPredictor,
    data: Path,
    threshold: float | None,
    encoding: str | None,
) -> str:
    from ..pipeline import Predictor

    if threshold is None:
        return model.to_csv(data, encoding=encoding)
    if not isinstance(model, Predictor):
        raise ValueError("--threshold is for two classes, and this model predicts numbers.")
    text = model.to_csv(data, threshold=threshold, encoding=encoding)
    positive_class = str(model.classes[model.positive])
    note = f"Predicted {positive_class!r} where its probability reaches {threshold:g}."
    warnings.warn(note, stacklevel=1)
    return text


def _load(path: Path) -> Predictor | RegressionPredictor:
    """A model from `fruitnet train`. Any other file is refused."""
    if not path.expanduser().is_file():
        raise FileNotFoundError(f"{path} is not a file. The model comes first, then the data.")

    from ..pipeline import Predictor, RegressionPredictor
    from ..storage import load

    try:
        model = load(path)
    except ValueError:
        if path.suffix.lower() in TABLE_SUFFIXES:
            raise ValueError(f"{path} is not a fruitnet file. The model comes first.") from None
        raise
    if not isinstance(model, Predictor | RegressionPredictor):
        raise ValueError(
            f"{path} holds a {type(model).__name__}, with no preprocessing or classes. "
            "Use a model from fruitnet train."
        )
    return model
