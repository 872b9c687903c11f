"""Training on most of the data, and scoring on the rest."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..datasets.tables import errors_naming_file
from ..engine.randomness import seeded
from .evaluation import scores_of
from .findings import findings_on_data, findings_on_model
from .fitting import fit_predictor, learn_encoder
from .inputs import Data, FilePath, NetworkOptions, TableOptions
from .kinds import check_kind, default_kind
from .mistakes import Mistakes, worst_mistakes
from .predictor import Predictor, RegressionPredictor
from .pretrained.encoder import PretrainedEncoder
from .pretrained.fine_tuning import fine_tune_if_it_helps, fine_tune_on_all, with_features_of
from .reading import read
from .report import report
from .samples import Samples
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
    def left_out(self) -> list[Hashable]:
        return self.training.metadata.left_out

    def figures(self) -> dict[str, Figure]:
        """The plots that tell something about this data, by name."""
        from .figures import draw  # matplotlib is slow to import

        return draw(self)

    def __repr__(self) -> str:
        return report(self)


def train(
    data: Data,
    label: str | None = None,
    *,
    features: Iterable[str] | None = None,
    ignore: Iterable[str] | None = None,
    group: str | None = None,
    time: str | None = None,
    task: str | None = None,
    model: str | None = None,
    fine_tune: bool = False,
    weights: FilePath | None = None,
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
    options = TableOptions(label, features, ignore, group, time, task, encoding)
    with errors_naming_file(data), seeded(seed):
        samples = read(data, options, _network_options(model, weights, fine_tune))
        kind = default_kind(samples) if model is None else model
        check_kind(kind, samples)
        findings = findings_on_data(samples)
        training_rows, held_out_rows = hold_out(samples)
        training = samples[training_rows]
        held_out = samples[held_out_rows]
        all_samples = samples if refit else None
        del samples  # the two parts are copies, so this halves the memory

        encoder, ignored = learn_encoder(kind, training)
        scored_model = fit_predictor(kind, encoder, training, seed)
        if fine_tune:
            assert isinstance(scored_model, Predictor)
            scored_model = fine_tune_if_it_helps(scored_model, training, seed)
        final_model = scored_model
        if all_samples is not None:
            final_model, ignored = _refit(kind, scored_model, all_samples, seed)

    tuned_encoder = _fine_tuned_encoder(scored_model)
    if tuned_encoder is not None:
        training = with_features_of(tuned_encoder, training)
        held_out = with_features_of(tuned_encoder, held_out)
    elif fine_tune:
        findings.append(
            "Fine-tuning did not help on the training photos that were kept aside to judge it, so "
            "the network was left as it was. It usually takes more photos."
        )
    training.metadata.activations = None  # this deletes their temporary file

    outputs = scored_model.outputs(held_out.x)
    return Result(
        model=final_model,
        scored_model=scored_model,
        scores=scores_of(scored_model, outputs, held_out.y),
        kind=kind,
        ignored=training.metadata.ignored | ignored,
        findings=findings + findings_on_model(held_out, outputs),
        training=training,
        held_out=held_out,
        mistakes=worst_mistakes(held_out, outputs),
        outputs=outputs,
        seed=seed,
    )


def _network_options(
    model: str | None, weights: FilePath | None, fine_tune: bool
) -> NetworkOptions | None:
    """None if the user has chosen a model that has no pretrained network."""
    if model in (None, "pretrained"):
        return NetworkOptions(model == "pretrained", weights, fine_tune)
    if fine_tune or weights is not None:
        raise ValueError(
            f"--fine-tune and --weights are for the model pretrained, not {model}. Leave them out."
        )
    return None


def _refit(
    kind: str, scored_model: Predictor | RegressionPredictor, samples: Samples, seed: int
) -> tuple[Predictor | RegressionPredictor, dict[str, str]]:
    """A model like the scored one, fitted on all the samples, and the columns that it ignores."""
    encoder, ignored = learn_encoder(kind, samples)
    model = fit_predictor(kind, encoder, samples, seed)
    if isinstance(model, Predictor) and isinstance(scored_model, Predictor):
        model.positive = scored_model.positive  # the class that the plot's thresholds are for
        if _fine_tuned_encoder(scored_model) is not None:
            model = fine_tune_on_all(model, samples, scored_model, seed)
    return model, ignored


def _fine_tuned_encoder(model: Predictor | RegressionPredictor) -> PretrainedEncoder | None:
    if isinstance(model.encoder, PretrainedEncoder) and model.encoder.is_fine_tuned:
        return model.encoder
    return None
