"""An estimator's saved form: its settings and what it has learnt, by their public names.

The parts of scikit-learn that go around an estimator are saved in the same form, so that a file
does not depend on that library's version.
"""

from functools import partial
from typing import Any

import numpy as np
from sklearn.feature_selection import VarianceThreshold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from ..storage.registry import ADAPTERS, savable
from ..training.run import History

_FEATURES = ("sample_shape_", "n_features_in_", "feature_names_in_")
_SCIKIT_LEARN = {
    StandardScaler: ("mean_", "var_", "scale_", "n_samples_seen_"),
    MinMaxScaler: ("min_", "scale_", "data_min_", "data_max_", "data_range_", "n_samples_seen_"),
    VarianceThreshold: ("variances_",),
}


def state_of(estimator: Any, learnt: tuple[str, ...]) -> dict[str, Any]:
    """The settings, and those of the attributes in `learnt` that `estimator` has."""
    own = vars(estimator)
    state = {name: own[name] for name in (*_FEATURES, *learnt) if name in own}
    if "history_" in state:
        history = vars(state["history_"])
        state["history_"] = {name: np.array(history[name]) for name in ("losses", "epoch_ends")}
    if output := own.get("_sklearn_output_config"):
        state["output"] = output["transform"]
    return {"settings": estimator.get_params(deep=False), **state}


def restore(estimator: Any, state: dict[str, Any], learnt: tuple[str, ...]) -> None:
    """Fill a blank estimator from `state_of`."""
    estimator.__init__(**state["settings"])
    vars(estimator).update({name: state[name] for name in (*_FEATURES, *learnt) if name in state})
    if "history_" in state:
        estimator.history_ = History(**{k: v.tolist() for k, v in state["history_"].items()})
    if "output" in state:
        estimator.set_output(transform=state["output"])


for _cls, _learnt in _SCIKIT_LEARN.items():
    ADAPTERS[savable(_cls)] = partial(state_of, learnt=_learnt), partial(restore, learnt=_learnt)

# Only the steps: `memory` names a folder of pickles, which no file may choose.
ADAPTERS[savable(Pipeline)] = (
    lambda pipeline: {"steps": pipeline.steps},
    lambda pipeline, state: pipeline.__init__(state["steps"]),
)
