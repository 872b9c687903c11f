"""Training on most of the data, and scoring on the rest."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..datasets.tables import naming
from ..engine.randomness import seeded
from ..functions.splitting import splitobs
from ..tables.cells import listed
from .encoders import TableEncoder
from .models import choose, fit
from .predictor import Predictor
from .samples import Samples, read
from .scores import Scores

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HELD_OUT = 0.2


@dataclass(repr=False)
class Result:
    """A trained `model`, and its `scores` on the samples that were held out."""

    model: Predictor
    scores: Scores
    kind: str
    ignored: dict[str, str]  # the columns left out, and why
    training: Samples
    held_out: Samples
    probabilities: np.ndarray  # for the held-out samples
    seed: int

    def figures(self) -> dict[str, Figure]:
        """The confusion matrix, learning curve, decision boundaries and, for photos, mistakes."""
        from .figures import draw

        return draw(self)

    def __repr__(self) -> str:
        encoder = self.model.encoder
        unit = "photos" if self.training.are_photos else "rows"
        lines = [
            f"Trained {self.kind} on {len(self.training.y):,} {unit}, "
            f"and held out {len(self.held_out.y):,} for the scores below."
        ]
        if isinstance(encoder, TableEncoder):
            lists = {
                "Label": [self.model.label] if self.model.label else [],
                "Numbers": [_described(name, encoder) for name in encoder.numbers],
                "Text": list(encoder.categories),
                "Ignored": [f"{name} ({why})" for name, why in self.ignored.items()],
            }
            lines += [f"{title}: {listed(names, 10)}" for title, names in lists.items() if names]
        else:
            height, width, channels = encoder.shape
            lines.append(f"Size: {height} x {width}, {'grey' if channels == 1 else 'colour'}")
        caveat = (
            f"The split is random, so near-identical {unit}, as from a video, flatter the score."
        )
        return "\n".join([*lines, "", repr(self.scores), "", caveat])


def train(
    data: Any,
    label: str | None = None,
    *,
    features: Iterable[str] | None = None,
    model: str | None = None,
    seed: int = 0,
    encoding: str | None = None,
) -> Result:
    """Hold out a stratified fifth of `data`, and fit preprocessing and a model on the rest.

    data: a table's path, a data frame, a folder with a subfolder for each class, or a `Dataset`.
    label, features: columns, as in `read_table`. By default, row numbers and IDs are no features.
    model: "mlp" (the default for tables), "cnn" (for photos), "logreg", "svm", "knn" or "gp".
    encoding: that of a text file, such as "cp1252" or "utf-16"; by default UTF-8.

    >>> result = fn.pipeline.train(fn.datasets.fruit(simulated=True), model="knn")
    >>> result.scores.accuracy > 0.95, result.model.predict([[0.6, 0.2]]).tolist()
    (True, ['banana'])
    """
    with naming(data), seeded(seed):
        samples = read(data, label, features, encoding)
        kind = choose(model, samples)
        parts = splitobs((np.arange(len(samples.y)), samples.y), 1 - HELD_OUT)
        training, held_out = (samples[rows] for rows, _ in parts)
        del samples
        predictor, ignored = fit(kind, training, seed)
    found = predictor.probabilities(held_out.x)
    scores = Scores.of(held_out.y, found.argmax(axis=1), held_out.classes)
    return Result(
        predictor, scores, kind, training.ignored | ignored, training, held_out, found, seed
    )


def _described(name: str, encoder: TableEncoder) -> str:
    """A column's name, and what was decided about it that its owner may want to check."""
    meaning = encoder.meanings.get(name)
    if meaning is None:
        return name
    notes = []
    if meaning.unit:
        notes.append(f"in {meaning.unit}")
    if meaning.day_first is not None:
        notes.append("day first" if meaning.day_first else "month first")
    if meaning.is_century_assumed and meaning.first_year is not None:
        notes.append(f"years from {meaning.first_year} to {meaning.first_year + 99}")
    return f"{name} ({'; '.join(notes)})" if notes else name
