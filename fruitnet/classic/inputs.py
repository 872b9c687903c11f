"""What every estimator accepts: tables or images as samples, and labels of any type."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array, column_or_1d

from .._util.checks import check_count

LARGEST = 1e150  # beyond this, a sum of squares can overflow float64


def check_schedule(estimator: Any) -> None:
    """Refuse a bad `epochs` or `batch_size`. None leaves the choice to the estimator."""
    for name in "epochs", "batch_size":
        if getattr(estimator, name) is not None:
            check_count(name, getattr(estimator, name))


def read_samples(x: Any) -> np.ndarray:
    """Check that `x` holds finite numbers, samples first. Its shape and dtype are kept.

    >>> read_samples([[1, 2], [3, None]])
    Traceback (most recent call last):
    ValueError: X has NaN at row 1, column 1. Fill in that value or drop the row.
    """
    array = x.to_numpy() if isinstance(x, pd.DataFrame) else x
    if type(array) is np.ndarray and array.dtype.kind in "buif" and array.ndim > 1 and array.size:
        x = array  # scikit-learn's checks would take longer than a small prediction
    else:
        x = check_array(x, allow_nd=True, ensure_all_finite=False, input_name="X")
    if x.dtype.kind not in "buif":
        x = np.where(pd.isna(x), np.nan, x.astype(np.float64))  # a missing date is no number
    if not x.size:
        raise ValueError(f"X has shape {x.shape}, so its samples have no features.")
    if x.dtype.kind == "f" and not _is_in_range(x):
        table = x.reshape(len(x), -1)
        row, column = np.argwhere(~(abs(table) <= np.float64(LARGEST)))[0]
        value = table[row, column]
        fix = f"Scale it to within {LARGEST:g}" if np.isfinite(value) else "Fill in that value"
        shown = "NaN" if np.isnan(value) else value
        raise ValueError(f"X has {shown} at row {row}, column {column}. {fix} or drop the row.")
    return x


def _is_in_range(x: np.ndarray) -> bool:
    if x.dtype == np.float32 and x.flags.c_contiguous and np.isfinite(np.vdot(x, x)):
        return True  # one pass settles it
    return max(-float(x.min()), float(x.max())) <= LARGEST


def learn_features(model: Any, x: Any) -> np.ndarray:
    """Check training samples, note their shape and column names on `model`, and flatten them."""
    names = x.columns.tolist() if isinstance(x, pd.DataFrame) else []
    if len(set(names)) < len(names):
        raise ValueError(f"X repeats a column name, in {names}. Give each column its own.")
    x = read_samples(x)
    model.sample_shape_, model.n_features_in_ = x.shape[1:], x[0].size
    vars(model).pop("feature_names_in_", None)
    if names and all(isinstance(name, str) for name in names):
        model.feature_names_in_ = np.array(names, object)
    return x.reshape(len(x), -1)


def match_features(model: Any, x: Any) -> np.ndarray:
    """Check new samples against those `model` learnt from, and flatten them.

    A data frame's columns are matched by name. Images may come flat or in their training shape.
    """
    owner = type(model).__name__
    names = getattr(model, "feature_names_in_", None)
    if isinstance(x, pd.DataFrame) and names is not None and x.columns.tolist() != names.tolist():
        if missing := [name for name in names if name not in x.columns]:
            raise ValueError(f"X lacks the columns {missing}, which {owner} was fitted on.")
        x = x[names]
    x = read_samples(x)
    got, wanted = ([n for n in shape if n > 1] for shape in (x.shape[1:], model.sample_shape_))
    shapes = f"Its samples have shape {x.shape[1:]}, and the training ones {model.sample_shape_}."
    if x[0].size != model.n_features_in_:
        raise ValueError(
            f"X has {x[0].size} features, but {owner} is expecting {model.n_features_in_} features"
            f" as input. {shapes} Samples go first; pass a single one as x[None]."
        )
    if len(got) > 1 and len(wanted) > 1 and got != wanted:
        raise ValueError(f"X has its axes in another order. {shapes} Transpose them to match.")
    return x.reshape(len(x), -1)


def encode_labels(y: Any, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The classes, sorted if they can be, and the class number of each of `count` labels.

    >>> classes, codes = encode_labels(["pear", 7, "pear"], 3)
    >>> classes.tolist(), codes.tolist()
    (['pear', 7], [0, 1, 0])
    """
    if y is None:
        raise ValueError("A classifier requires y to be passed, but the target y is None.")
    y = _exact_array(list(y)) if isinstance(y, list | tuple) else np.asarray(y)
    if y.ndim == 2 and y.shape[1] > 1:
        raise ValueError(f"y has shape {y.shape}. Pass labels: fn.onecold(y) undoes one-hot rows.")
    y = y if y.ndim == 1 else column_or_1d(y, warn=True)
    if len(y) != count:
        raise ValueError(f"X has {count} samples but y has {len(y)} labels. Give one label a row.")
    missing = ~np.isfinite(y) if y.dtype.kind == "f" else pd.isna(y)
    if missing.any():
        row = missing.argmax()
        raise ValueError(f"y has {y[row]} at row {row}, not a label. Label that row or drop it.")
    try:
        classes, codes = np.unique(y, return_inverse=True)
    except TypeError:
        codes, classes = pd.factorize(y)
    if y.dtype.kind == "f" and len(classes) > max(20, count / 2) and (classes % 1).any():
        raise ValueError("Unknown label type: continuous. y holds measurements; bin them first.")
    return classes, codes


def _exact_array(labels: list[Any]) -> np.ndarray:
    """Keep labels as objects where NumPy would change them, as it turns [1, "a"] into strings."""
    if not any(isinstance(label, tuple) for label in labels):
        array = np.asarray(labels)
        if array.ndim > 1 or array.dtype == object or array.tolist() == labels:
            return array
    return np.fromiter(labels, object)
