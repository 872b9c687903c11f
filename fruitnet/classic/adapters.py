"""Saving the parts of scikit-learn that go around an estimator. `fn.save` imports this file.

They take the same form as our own estimators, so a file does not depend on that library's version.
"""

from functools import partial

from sklearn.feature_selection import VarianceThreshold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from .._util.registry import savable
from .saving import Learnt, State, check_shape, restore, state_of

_PER_FEATURE = ("features",)
_MOMENTS = ("mean_", "var_", "scale_")  # each is None if the settings have no need of it
_STANDARD: Learnt = dict.fromkeys([*_MOMENTS, "n_samples_seen_"])
_MIN_MAX: Learnt = {
    "min_": _PER_FEATURE,
    "scale_": _PER_FEATURE,
    "data_min_": _PER_FEATURE,
    "data_max_": _PER_FEATURE,
    "data_range_": _PER_FEATURE,
    "n_samples_seen_": None,
}
_THRESHOLD: Learnt = {"variances_": _PER_FEATURE}


def _restore_standard(scaler: StandardScaler, state: State) -> None:
    restore(scaler, state, _STANDARD)
    for name in _MOMENTS:
        moment = getattr(scaler, name, None)
        if moment is not None:
            check_shape(name, moment, (scaler.n_features_in_,))


def _state_of_pipeline(pipeline: Pipeline) -> State:
    """Only the steps are saved. `memory` names a folder of pickles, which no file may choose."""
    return {"steps": pipeline.steps}


def _restore_pipeline(pipeline: Pipeline, state: State) -> None:
    pipeline.__init__(state["steps"])


savable(StandardScaler, state_of=partial(state_of, learnt=_STANDARD), restore=_restore_standard)
savable(
    MinMaxScaler,
    state_of=partial(state_of, learnt=_MIN_MAX),
    restore=partial(restore, learnt=_MIN_MAX),
)
savable(
    VarianceThreshold,
    state_of=partial(state_of, learnt=_THRESHOLD),
    restore=partial(restore, learnt=_THRESHOLD),
)
savable(Pipeline, state_of=_state_of_pipeline, restore=_restore_pipeline)
