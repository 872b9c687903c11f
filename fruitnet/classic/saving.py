"""An estimator's saved form: its settings and what it has learnt, by their public names."""

import math
import numbers
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from ..training.run import History
from .inputs import NUMBER_KINDS

#: The attributes that fitting sets. For an array of numbers, the names of its axes; axes of one
#: name have one length, and "features" is `n_features_in_`. For anything else, None.
Learnt = dict[str, tuple[str, ...] | None]
#: What is saved of an estimator, by name. Read from a file, the values may be anything.
type State = dict[str, Any]

_FEATURE_ATTRIBUTES = ("sample_shape_", "n_features_in_", "feature_names_in_")
_TRAINING_HISTORY = ("losses", "epoch_ends")
_VALIDATION_HISTORY = ("validation_losses", "validation_steps")  # in files from version 4 on


def state_of(estimator: BaseEstimator, learnt: Learnt) -> State:
    """The settings, and the attributes in `learnt` if `estimator` has been fitted."""
    attributes = vars(estimator)
    state = {"settings": estimator.get_params(deep=False)}
    is_fitted = all(name in attributes for name in learnt)
    if is_fitted:
        state |= _fitted_attributes(attributes, learnt)
    if "history_" in state:
        state["history_"] = _history_as_arrays(attributes["history_"])
    output_config = attributes.get("_sklearn_output_config")  # what `set_output` chose
    if output_config:
        state["output"] = output_config["transform"]
    return state


def restore(estimator: BaseEstimator, state: State, learnt: Learnt) -> None:
    """Fill a blank estimator from `state_of`. Parts that do not fit together are a ValueError."""
    estimator.__init__(**state["settings"])
    if "output" in state:
        estimator.set_output(transform=state["output"])
    was_fitted = any(name in state for name in learnt)
    if not was_fitted:
        return
    missing = [name for name in ("n_features_in_", *learnt) if name not in state]
    if missing:
        raise ValueError(f"its {type(estimator).__name__} lacks {', '.join(missing)}")
    vars(estimator).update(_fitted_attributes(state, learnt))
    _check_features(estimator)
    _check_arrays(estimator, learnt)
    if "history_" in learnt:
        estimator.history_ = _history_from_arrays(state["history_"])


def _fitted_attributes(source: State, learnt: Learnt) -> State:
    return {name: source[name] for name in (*_FEATURE_ATTRIBUTES, *learnt) if name in source}


def _check_features(estimator: BaseEstimator) -> None:
    count = estimator.n_features_in_
    shape = getattr(estimator, "sample_shape_", (count,))
    is_shape = isinstance(shape, tuple) and len(shape) > 0 and all(map(_is_size, shape))
    if not (is_shape and _is_size(count) and math.prod(shape) == count):
        raise ValueError(f"samples of shape {shape} do not have {count} features")
    if hasattr(estimator, "feature_names_in_"):
        names = estimator.feature_names_in_
        if not isinstance(names, np.ndarray) or names.shape != (count,):
            raise ValueError(f"feature_names_in_ does not name {count} features")


def _is_size(value: object) -> bool:
    return isinstance(value, numbers.Integral) and int(value) > 0


def _check_arrays(estimator: BaseEstimator, learnt: Learnt) -> None:
    """Check that axes of one name have one length. The first array with an axis sets its length."""
    axis_lengths = {"features": estimator.n_features_in_}
    if "classes_" in learnt:
        classes = estimator.classes_
        if not isinstance(classes, np.ndarray) or classes.ndim != 1 or len(classes) < 2:
            raise ValueError("classes_ is not an array of two or more labels")
        axis_lengths["classes"] = len(classes)
    for name, axes in learnt.items():
        if axes is None:
            continue
        array = getattr(estimator, name)
        shape = getattr(array, "shape", ())
        for axis, length in zip(axes, shape, strict=False):
            axis_lengths.setdefault(axis, length)
        # If the array has too few axes, the error shows the name of one whose length is unknown.
        needed_shape = tuple(axis_lengths.get(axis, axis) for axis in axes)
        check_shape(name, array, needed_shape)


def check_shape(name: str, array: object, shape: tuple[int | str, ...]) -> None:
    """Refuse a saved attribute that is not an array of numbers of this shape."""
    if not isinstance(array, np.ndarray) or array.dtype.kind not in NUMBER_KINDS:
        raise ValueError(f"{name} is not an array of numbers")
    if array.shape != shape:
        raise ValueError(f"{name} has shape {array.shape}, where {shape} is needed")


def _history_as_arrays(history: History) -> dict[str, np.ndarray]:
    names = (*_TRAINING_HISTORY, *_VALIDATION_HISTORY)
    return {name: np.array(getattr(history, name)) for name in names}


def _history_from_arrays(arrays: dict[str, np.ndarray]) -> History:
    validation_names = [name for name in _VALIDATION_HISTORY if name in arrays]
    lists = {}
    for name in (*_TRAINING_HISTORY, *validation_names):
        array = arrays[name]
        # It must be flat, since an empty array of many rows would become a huge list.
        check_shape(name, array, (np.size(array),))
        lists[name] = array.tolist()
    return History(**lists)
