"""Training on most of the data, and scoring on the rest."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..datasets.tables import naming
from ..engine.randomness import seeded
from .findings import on_the_data, on_the_model
from .mistakes import Mistakes, worst_mistakes
from .models import choose, fit
from .predictor import Predictor, RegressionPredictor
from .pretrained.fine_tuning import fine_tuned, fine_tuned_on_all, seen_by
from .pretrained.plan import Place, Wishes
from .reading import read
from .report import report
from .samples import Choices, Samples
from .scores import RegressionScores, Scores
from .splits import hold_out

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(repr=False)
class Result:
    """A trained `model`, its `scores` on the samples that were held out, and `findings`.

    The findings are sentences about the data. `left_out` has the numbers of the rows that had no
    label of any use. After a refit, the scores and figures are those of `scored_model`.
    """

    model: Predictor | RegressionPredictor
    scored_model: Predictor | RegressionPredictor
    scores: Scores | RegressionScores
    kind: str
    ignored: dict[str, str]  # the columns left out, and why
    findings: list[str]
    training: Samples
    held_out: Samples
    outputs: np.ndarray  # the held-out samples' probabilities, or their predicted numbers
    mistakes: Mistakes | None  # of a model of photos
    seed: int

    @property
    def probabilities(self) -> np.ndarray:
        return self.outputs

    @property
    def left_out(self) -> list[Any]:
        return self.training.source.left_out

    def figures(self) -> dict[str, Figure]:
        """The plots that tell something about this data, by name."""
        from .figures import draw

        return draw(self)

    def __repr__(self) -> str:
        return report(self)


def train(
    data: Any,
    label: str | None = None,
    *,
    features: Iterable[str] | None = None,
    ignore: Iterable[str] | None = None,
    group: str | None = None,
    time: str | None = None,
    task: str | None = None,
    model: str | None = None,
    fine_tune: bool = False,
    weights: str | os.PathLike[str] | None = None,
    refit: bool = False,
    seed: int = 0,
    encoding: str | None = None,
) -> Result:
    """Hold out a fifth of `data`, and fit preprocessing and a model on the rest.

    data: a table's path, a data frame, a dict of columns, a list of dicts, a folder with a
        subfolder for each class, or a `Dataset`. Identical samples stay on one side of the split.
    label, features: columns, as in `read_table`. By default, row numbers and IDs are no features.
    ignore: columns that are no features either.
    group: a column, such as a patient's number, whose rows are held out together.
    time: a column of dates or numbers. The latest rows are held out.
    task: "classification" or "regression". By default, a label with many numbers is regression.
    model: "mlp" (the default for tables), "pretrained" (for photos), "cnn", "logreg", "svm",
        "knn" or "gp".
    fine_tune: whether to train a pretrained network's last blocks too.
    weights: a folder with a pretrained network's safetensors file, in place of a download.
    refit: whether to train again on all the data, once the model is scored.
    encoding: that of a text file, such as "cp1252" or "utf-16"; by default UTF-8.

    >>> result = fn.pipeline.train(fn.datasets.fruit(simulated=True), model="knn")
    >>> result.scores.accuracy > 0.95, result.model.predict([[0.6, 0.2]]).tolist()
    (True, ['banana'])
    """
    with naming(data), seeded(seed):
        choices = Choices(label, features, ignore, group, time, task, encoding)
        samples = read(data, choices, _wishes(model, weights, fine_tune))
        kind = choose(model, samples)
        training, held_out = (samples[rows] for rows in hold_out(samples))
        findings = on_the_data(samples)
        everything = samples if refit else None
        del samples
        scored, ignored = fit(kind, training, seed)
        if fine_tune:
            scored = fine_tuned(scored, training, seed)
        is_tuned = fine_tune and scored.encoder.is_fine_tuned
        final = scored
        if everything is not None:
            final, ignored = fit(kind, everything, seed)
            if is_tuned:
                final = fine_tuned_on_all(final, everything, scored, seed)
            if not everything.is_regression:
                final.positive = scored.positive  # the class that the plot's thresholds are for
    if is_tuned:
        training = seen_by(scored.encoder, training)
        held_out = seen_by(scored.encoder, held_out)
    elif fine_tune:
        findings.append(
            "Fine-tuning did not help on the training photos that were kept aside to judge it, so "
            "the network was left as it was. It usually takes more photos."
        )
    training.source.activations = None  # which removes their file
    outputs = scored.outputs(held_out.x)
    scores: Scores | RegressionScores
    if held_out.is_regression:
        intervals = scored.estimator.intervals_around(outputs)
        scores = RegressionScores.of(held_out.y, outputs, intervals)
    else:
        scores = Scores.of_probabilities(held_out.y, outputs, held_out.classes)
    return Result(
        model=final,
        scored_model=scored,
        scores=scores,
        kind=kind,
        ignored=training.source.ignored | ignored,
        findings=findings + on_the_model(held_out, outputs),
        training=training,
        held_out=held_out,
        mistakes=worst_mistakes(held_out, outputs),
        outputs=outputs,
        seed=seed,
    )


def _wishes(model: str | None, weights: Place, fine_tune: bool) -> Wishes | None:
    if model in (None, "pretrained"):
        return Wishes(model is not None, weights, fine_tune)
    if fine_tune or weights is not None:
        raise ValueError(
            f"--fine-tune and --weights are for the model pretrained, not {model}. Leave them out."
        )
    return None
