"""Scoring several kinds of model on the same splits."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from .._util.threads import core_count, map_in_threads
from .evaluation import scores_of
from .fitting import fit_predictor, learn_encoder, preprocessing_of
from .predictor import Encoder
from .references import ROWS_FOR_THREADS, thread_limit
from .samples import Samples
from .scores import RegressionScores, Scores
from .splits import Split
from .table_encoder import TableEncoder

BASELINE = "baseline"


class CrossValidation:
    """Some splits of the samples. Each learns its preprocessing from its own training rows."""

    def __init__(self, samples: Samples, splits: list[Split], seed: int) -> None:
        self.samples = samples
        self.splits = splits
        self.seed = seed
        self._encoders: dict[str, list[Encoder]] = {}  # for each preprocessing, one for each split

    def prepare(self, kind: str) -> None:
        """Learn each split's preprocessing for this kind of model, if that is still to do."""
        if kind != BASELINE:
            self._encoders_for(kind)

    def scores(self, kind: str) -> list[Scores | RegressionScores]:
        """For each split, the held-out scores of a model that is fitted on the other rows."""
        score = partial(self._fold_scores, kind)
        with thread_limit(kind, self.samples):
            first = score(0)  # by itself, since it compiles the code that the others then run
            others = map_in_threads(score, range(1, len(self.splits)), self._threads(kind))
        return [first, *others]

    def _threads(self, kind: str) -> int:
        """The networks of a small table keep only one core busy, so several folds train at once."""
        is_small_table = not self.samples.are_photos and len(self.samples) < ROWS_FOR_THREADS
        if kind == "mlp" and is_small_table:
            return core_count()
        return 1

    def _fold_scores(self, kind: str, fold: int) -> Scores | RegressionScores:
        training_rows, held_out_rows = self.splits[fold]
        training = self.samples[training_rows]
        held_out = self.samples[held_out_rows]
        if kind == BASELINE:
            return _baseline_scores(training, held_out)
        encoder = self._encoders_for(kind)[fold]
        model = fit_predictor(kind, encoder, training, self.seed)
        return scores_of(model, model.outputs(held_out.x), held_out.y)

    def _encoders_for(self, kind: str) -> list[Encoder]:
        preprocessing = preprocessing_of(kind, self.samples)
        if preprocessing not in self._encoders:
            encoders = []
            for training_rows, _ in self.splits:
                encoder, _ignored = learn_encoder(kind, self.samples[training_rows])
                encoders.append(encoder)
            if kind == "mlp" and not self.samples.are_photos:
                encoders = _pad_to_one_width(encoders)
            self._encoders[preprocessing] = encoders
        return self._encoders[preprocessing]


def _baseline_scores(training: Samples, held_out: Samples) -> Scores | RegressionScores:
    """The scores of always answering the mean label, or each class's share as its probability."""
    if training.is_regression:
        return RegressionScores.of(held_out.y, np.full(len(held_out), training.y.mean()))
    probabilities = np.tile(training.class_shares, (len(held_out), 1))
    return Scores.of_probabilities(held_out.y, probabilities, held_out.classes)


def _pad_to_one_width(encoders: list[Encoder]) -> list[Encoder]:
    """Encoders that all give the same number of features, so that JAX compiles a network once.

    A rare category is missing from some folds, and so has no feature there. A column of zeros takes
    its place.
    """
    table_encoders = [encoder for encoder in encoders if isinstance(encoder, TableEncoder)]
    width = max(len(encoder.sources) for encoder in table_encoders)
    return [_PaddedEncoder(**vars(encoder), width=width) for encoder in table_encoders]


@dataclass(eq=False)
class _PaddedEncoder(TableEncoder):
    width: int = 0

    def __call__(self, table: pd.DataFrame) -> np.ndarray:
        encoded = super().__call__(table)
        padding = self.width - encoded.shape[1]
        return np.pad(encoded, ((0, 0), (0, padding)))
