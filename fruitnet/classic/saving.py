"""An estimator's saved form: its settings and what it has learnt, by their public names."""

from typing import Any

import numpy as np

from ..training.run import History

_FEATURES = ("sample_shape_", "n_features_in_", "feature_names_in_")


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
