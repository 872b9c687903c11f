"""What every estimator accepts: tables or images as samples, and labels of any type.

scikit-learn converts the samples and keeps the feature names. This layer adds what it lacks:
columns are put in order by name, images are flattened, and an error names the row at fault.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array, column_or_1d, get_tags
from sklearn.utils.validation import validate_data

from .._util.checks import check_count
from ..tables.sheets import frame_cells

#: Checked samples, one row each.
type Table = np.ndarray | sparse.csr_array
type Reader = Callable[[Any], Any]

LARGEST = 1e150  # beyond this, a sum of squares can overflow float64
_NUMBERS = "buif"  # NumPy's codes for booleans, unsigned and signed integers, and floats


def check_schedule(estimator: Any) -> None:
    """Refuse a bad `epochs` or `batch_size`. None leaves the choice to the estimator."""
    for name in "epochs", "batch_size":
        if getattr(estimator, name) is not None:
            check_count(name, getattr(estimator, name))


def learn_features(model: Any, x: Any, read: Reader | None = None) -> Table:
    """Check training samples, note their shape and column names on `model`, and flatten them.

    `read` takes the place of `read_samples`, for a model that takes more than numbers.
    """
    _check_names(model, x, reset=True)
    samples = read(x) if read else read_samples(x, _takes_sparse(model, x))
    model.sample_shape_ = samples.shape[1:]
    model.n_features_in_ = math.prod(model.sample_shape_)
    return _flat(samples)


def match_features(model: Any, x: Any, read: Reader | None = None) -> Table:
    """Check new samples against those `model` learnt from, and flatten them.

    A data frame's columns are matched by name. Images may come flat or in their training shape.
    """
    has_columns = _is_frame(x)
    knows_names = hasattr(model, "feature_names_in_")
    if has_columns and knows_names:
        x = _training_columns(model, x)
    elif has_columns or knows_names:
        _check_names(model, x, reset=False)
    samples = read(x) if read else read_samples(x, _takes_sparse(model, x))
    if samples.shape[1:] != model.sample_shape_:
        _check_other_shape(model, samples.shape[1:])
    return _flat(samples)


def _flat(samples: Any) -> Any:
    return samples if samples.ndim == 2 else samples.reshape(len(samples), -1)


def _check_names(model: Any, x: Any, reset: bool) -> None:
    """Have scikit-learn record the feature names, or compare them with those it recorded."""
    named = _header(x) if _is_frame(x) else x
    # Without `ensure_2d` it does not count the features, which it would get wrong for images.
    validate_data(model, named, reset=reset, skip_check_array=True, ensure_2d=False)


def _takes_sparse(model: Any, x: Any) -> bool:
    return sparse.issparse(x) and get_tags(model).input_tags.sparse


def _is_frame(x: Any) -> bool:
    """Whether `x` is a data frame, such as one of pandas or polars."""
    return hasattr(type(x), "columns") and hasattr(type(x), "to_numpy")


def _header(frame: Any) -> pd.DataFrame:
    """An empty pandas frame with the same column names, or with none unless they are all text.

    scikit-learn refuses a mixture of text and numbers, and overlooks names that are NumPy strings.
    """
    names = list(frame.columns)
    if len(set(names)) < len(names):
        raise ValueError(f"X repeats a column name, in {names}. Give each column its own.")
    if not all(isinstance(name, str) for name in names):
        return pd.DataFrame()
    return pd.DataFrame(np.empty((0, len(names))), columns=[str(name) for name in names])


def _training_columns(model: Any, frame: Any) -> Any:
    """The columns that `model` was fitted on, in their order then. scikit-learn would refuse."""
    wanted = model.feature_names_in_.tolist()
    given = list(frame.columns)
    if given == wanted:
        return frame
    present = set(given)
    missing = [name for name in wanted if name not in present]
    if missing:
        owner = type(model).__name__
        raise ValueError(f"X lacks the columns {missing}, which {owner} was fitted on.")
    return frame[wanted]


def _check_other_shape(model: Any, shape: tuple[int, ...]) -> None:
    """Samples may differ from the training ones by being flat, or by axes of length 1."""
    shapes = f"Its samples have shape {shape}, and the training ones {model.sample_shape_}."
    if math.prod(shape) != model.n_features_in_:
        raise ValueError(
            f"X has {math.prod(shape)} features, but {type(model).__name__} is expecting "
            f"{model.n_features_in_} features as input. {shapes} Samples go first; pass a single "
            "one as x[None]."
        )
    given_axes = [length for length in shape if length > 1]
    training_axes = [length for length in model.sample_shape_ if length > 1]
    if len(given_axes) > 1 and len(training_axes) > 1 and given_axes != training_axes:
        raise ValueError(f"X has its axes in another order. {shapes} Transpose them to match.")


def read_samples(x: Any, accept_sparse: bool = False) -> Table:
    """Check that `x` holds finite numbers, samples first. A dense one keeps its shape and dtype.

    >>> read_samples([[1, 2], [3, None]])
    Traceback (most recent call last):
    ValueError: X has NaN at row 1, column 1. Fill in that value or drop the row.
    """
    if accept_sparse and sparse.issparse(x):
        return _read_sparse(x)
    samples = _as_numbers(x)
    if not samples.size:
        raise ValueError(f"X has shape {samples.shape}, so its samples have no features.")
    if not _is_in_range(samples):
        table = samples.reshape(len(samples), -1)
        row, column = np.argwhere(_out_of_range(table))[0]
        raise _bad_value(table[row, column], row, column)
    return samples


def read_cells(x: Any) -> pd.DataFrame | np.ndarray:
    """Samples that may hold text, dates and gaps. Their cells are checked when they are used."""
    if _is_frame(x):
        return frame_cells(x)
    if isinstance(x, list | tuple):
        x = np.array(x, object)  # or numbers beside text would become text
    cells = check_array(x, dtype=None, allow_nd=True, ensure_all_finite=False, input_name="X")
    return np.where(x.mask, np.nan, cells) if np.ma.is_masked(x) else cells


def _read_sparse(x: Any) -> sparse.csr_array:
    """A matrix of any sparse format as rows of float64, with at most one entry in each cell."""
    checked = check_array(x, accept_sparse="csr", ensure_all_finite=False, input_name="X")
    table = sparse.csr_array(checked)
    if not table.has_canonical_format:
        table = table.copy()  # it may share its arrays with the user's matrix
        table.sum_duplicates()
    table = table.astype(np.float64, copy=False)
    if table.nnz and not _is_in_range(table.data):
        entry = _out_of_range(table.data).argmax()
        row = table.tocoo().row[entry]
        raise _bad_value(table.data[entry], row, table.indices[entry])
    return table


def _as_numbers(x: Any) -> np.ndarray:
    """`x` as an array of numbers, with NaN for any that is missing."""
    array = x.to_numpy() if _is_frame(x) else x
    is_numeric = type(array) is np.ndarray and array.dtype.kind in _NUMBERS
    if is_numeric and array.ndim > 1 and array.size:
        return array  # `check_array` would return it too, but takes longer than a small prediction
    array = check_array(x, allow_nd=True, ensure_all_finite=False, input_name="X")
    if array.dtype.kind not in _NUMBERS:
        array = np.where(pd.isna(array), np.nan, array.astype(np.float64))  # as for a missing date
    if np.ma.is_masked(x):  # `check_array` keeps the values under the mask
        array = np.where(x.mask, np.nan, array)
    return array


def _is_in_range(x: np.ndarray) -> bool:
    if x.dtype.kind != "f":
        return True
    if x.dtype == np.float32 and x.flags.c_contiguous and np.isfinite(np.vdot(x, x)):
        return True  # one pass settles it
    return max(-float(x.min()), float(x.max())) <= LARGEST


def _out_of_range(x: np.ndarray) -> np.ndarray:
    return np.isnan(x) | (abs(x) > np.float64(LARGEST))


def _bad_value(value: float, row: int, column: int) -> ValueError:
    shown = "NaN" if np.isnan(value) else value
    fix = f"Scale it to within {LARGEST:g}" if np.isfinite(value) else "Fill in that value"
    return ValueError(f"X has {shown} at row {row}, column {column}. {fix} or drop the row.")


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
