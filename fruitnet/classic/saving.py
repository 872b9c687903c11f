"""An estimator's saved form: its settings and what it has learnt, by their public names."""

import math
import numbers
from typing import Any

import numpy as np

from ..training.run import History

#: The attributes that fitting sets. For an array of numbers, the names of its axes; axes of one
#: name have one length, and "features" is `n_features_in_`. For anything else, None.
Learnt = dict[str, tuple[str, ...] | None]

_FEATURES = ("sample_shape_", "n_features_in_", "feature_names_in_")
_HISTORY = ("losses", "epoch_ends", "validation_losses", "validation_steps")


def state_of(estimator: Any, learnt: Learnt) -> dict[str, Any]:
    """The settings, and the attributes in `learnt` if `estimator` has been fitted."""
    own = vars(estimator)
    state = {"settings": estimator.get_params(deep=False)}
    if all(name in own for name in learnt):
        state |= {name: own[name] for name in (*_FEATURES, *learnt) if name in own}
    if "history_" in state:
        state["history_"] = {name: np.array(getattr(own["history_"], name)) for name in _HISTORY}
    if output := own.get("_sklearn_output_config"):
        state["output"] = output["transform"]
    return state


def restore(estimator: Any, state: dict[str, Any], learnt: Learnt) -> None:
    """Fill a blank estimator from `state_of`. Parts that do not fit together are a ValueError."""
    estimator.__init__(**state["settings"])
    if "output" in state:
        estimator.set_output(transform=state["output"])
    if state.keys().isdisjoint(learnt):
        return
    missing = [name for name in ("n_features_in_", *learnt) if name not in state]
    if missing:
        raise ValueError(f"its {type(estimator).__name__} lacks {', '.join(missing)}")
    vars(estimator).update({name: state[name] for name in (*_FEATURES, *learnt) if name in state})
    _check_features(estimator)
    _check_arrays(estimator, learnt)
    if "history_" in learnt:
        estimator.history_ = _history(state["history_"])


def _check_features(estimator: Any) -> None:
    count = estimator.n_features_in_
    shape = getattr(estimator, "sample_shape_", (count,))
    are_sizes = all(
        isinstance(size, numbers.Integral) and int(size) > 0 for size in (count, *shape)
    )
    if not are_sizes or not isinstance(shape, tuple) or not shape or math.prod(shape) != count:
        raise ValueError(f"samples of shape {shape} do not have {count} features")
    if hasattr(estimator, "feature_names_in_"):
        names = estimator.feature_names_in_
        if not isinstance(names, np.ndarray) or names.shape != (count,):
            raise ValueError(f"feature_names_in_ does not name {count} features")


def _check_arrays(estimator: Any, learnt: Learnt) -> None:
    lengths = {"features": estimator.n_features_in_}
    if "classes_" in learnt:
        classes = estimator.classes_
        if not isinstance(classes, np.ndarray) or classes.ndim != 1 or len(classes) < 2:
            raise ValueError("classes_ is not an array of two or more labels")
        lengths["classes"] = len(classes)
    for name, axes in learnt.items():
        if axes is None:
            continue
        array = getattr(estimator, name)
        for axis, length in zip(axes, getattr(array, "shape", ()), strict=False):
            lengths.setdefault(axis, length)
        check_shape(name, array, tuple(lengths.get(axis, axis) for axis in axes))


def check_shape(name: str, array: Any, shape: tuple[Any, ...]) -> None:
    """Refuse a saved attribute that is not an array of numbers of this shape."""
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "buif":
        raise ValueError(f"{name} is not an array of numbers")
    if array.shape != shape:
        raise ValueError(f"{name} has shape {array.shape}, where {shape} is needed")


def _history(arrays: dict[str, np.ndarray]) -> History:
    """Files before version 4 have only the first two arrays."""
    names = [name for name in _HISTORY if name in arrays or name in _HISTORY[:2]]
    for name in names:  # an empty array of many rows would become a huge list
        check_shape(name, arrays[name], (np.size(arrays[name]),))
    return History(**{name: arrays[name].tolist() for name in names})
