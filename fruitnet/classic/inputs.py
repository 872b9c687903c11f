"""What every estimator accepts: tables or images as samples, and labels of any type.

scikit-learn converts the samples and keeps the feature names. This file adds what it lacks:
columns are put in order by name, images are flattened, and an error names the row at fault.
"""

import math
from collections.abc import Callable, Hashable
from typing import TypeGuard

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, column_or_1d, get_tags
from sklearn.utils.validation import validate_data

from .._util.checks import check_count
from .._util.classes import find_classes

#: Samples as a user gives them, which may also be another library's data frame.
type MatrixLike = ArrayLike | pd.DataFrame | sparse.sparray | sparse.spmatrix
#: Checked samples, one row each.
type Matrix = np.ndarray | sparse.csr_array
#: A function that checks a user's samples, as `read_samples` and `read_cells` do.
type Reader = Callable[[MatrixLike], Matrix | pd.DataFrame]

LARGEST = 1e150  # beyond this, a sum of squares can overflow float64
NUMBER_KINDS = "buif"  # NumPy's codes for booleans, unsigned and signed integers, and floats
_FEW_CLASSES = 20  # a rough choice; up to so many different fractions may well be labels


def check_schedule(estimator: BaseEstimator) -> None:
    """Refuse a bad `epochs` or `batch_size`. None leaves the choice to the estimator."""
    for name in "epochs", "batch_size":
        value = getattr(estimator, name)
        if value is not None:
            check_count(name, value)


def learn_features(model: BaseEstimator, x: MatrixLike, read: Reader | None = None) -> Matrix:
    """Check training samples, note their shape and column names on `model`, and flatten them.

    `read` takes the place of `read_samples`, for a model that takes more than numbers.
    """
    _check_names(model, x, reset=True)
    samples = _read_for(model, x, read)
    model.sample_shape_ = samples.shape[1:]
    model.n_features_in_ = math.prod(model.sample_shape_)
    return _flat(samples)


def match_features(model: BaseEstimator, x: MatrixLike, read: Reader | None = None) -> Matrix:
    """Check new samples against those `model` learnt from, and flatten them.

    A data frame's columns are matched by name. Images may come flat or in their training shape.
    """
    has_columns = _is_frame(x)
    knows_names = hasattr(model, "feature_names_in_")
    if has_columns and knows_names:
        x = _training_columns(model, x)
    elif has_columns or knows_names:
        _check_names(model, x, reset=False)
    samples = _read_for(model, x, read)
    if samples.shape[1:] != model.sample_shape_:
        _check_other_shape(model, samples.shape[1:])
    return _flat(samples)


def _read_for(model: BaseEstimator, x: MatrixLike, read: Reader | None) -> Matrix:
    if read is not None:
        return read(x)
    accept_sparse = sparse.issparse(x) and get_tags(model).input_tags.sparse
    return read_samples(x, accept_sparse)


def _flat(samples: Matrix) -> Matrix:
    return samples if samples.ndim == 2 else samples.reshape(len(samples), -1)


def _check_names(model: BaseEstimator, x: MatrixLike, reset: bool) -> None:
    """Have scikit-learn record the feature names, or compare them with those it recorded."""
    named = _header(x) if _is_frame(x) else x
    # Without `ensure_2d` it does not count the features, which it would get wrong for images.
    validate_data(model, named, reset=reset, skip_check_array=True, ensure_2d=False)


def _is_frame(x: object) -> TypeGuard[pd.DataFrame]:
    """Whether `x` is a data frame, such as one of pandas or polars."""
    return hasattr(type(x), "columns") and hasattr(type(x), "to_numpy")


def _header(frame: pd.DataFrame) -> pd.DataFrame:
    """An empty pandas frame with the same column names, or with none unless they are all text.

    scikit-learn refuses a mixture of text and numbers, and overlooks names that are NumPy strings.
    """
    names = list(frame.columns)
    if len(set(names)) < len(names):
        raise ValueError(f"X repeats a column name, in {names}. Give each column its own.")
    if not all(isinstance(name, str) for name in names):
        return pd.DataFrame()
    return pd.DataFrame(np.empty((0, len(names))), columns=[str(name) for name in names])


def _training_columns(model: BaseEstimator, frame: pd.DataFrame) -> pd.DataFrame:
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


def _check_other_shape(model: BaseEstimator, shape: tuple[int, ...]) -> None:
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


def read_samples(x: MatrixLike, accept_sparse: bool = False) -> Matrix:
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


def read_cells(x: MatrixLike) -> pd.DataFrame | np.ndarray:
    """Samples that may hold text, dates and gaps. Their cells are checked when they are used."""
    if _is_frame(x):
        from ..tables.frames import frame_cells  # only the estimators for tables need this reader

        return frame_cells(x)
    if isinstance(x, list | tuple):
        x = np.array(x, object)  # or numbers beside text would become text
    cells = check_array(x, dtype=None, allow_nd=True, ensure_all_finite=False, input_name="X")
    return _with_nan_where_masked(cells, x)


def _with_nan_where_masked(array: np.ndarray, original: MatrixLike) -> np.ndarray:
    """`check_array` drops the mask of a masked array, and keeps the values that lay under it."""
    if isinstance(original, np.ma.MaskedArray) and np.ma.is_masked(original):
        return np.where(original.mask, np.nan, array)
    return array


def _read_sparse(x: MatrixLike) -> sparse.csr_array:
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


def _as_numbers(x: MatrixLike) -> np.ndarray:
    """`x` as an array of numbers, with NaN for any that is missing."""
    values = x.to_numpy() if _is_frame(x) else x
    # `check_array` would pass such an array too, but takes longer than a small prediction.
    if type(values) is np.ndarray and _is_table_of_numbers(values):
        return values
    array = check_array(x, allow_nd=True, ensure_all_finite=False, input_name="X")
    if array.dtype.kind not in NUMBER_KINDS:
        # A missing date or duration would convert to a huge negative number.
        array = np.where(pd.isna(array), np.nan, array.astype(np.float64))
    return _with_nan_where_masked(array, x)


def _is_table_of_numbers(array: np.ndarray) -> bool:
    return array.dtype.kind in NUMBER_KINDS and array.ndim > 1 and array.size > 0


def _is_in_range(x: np.ndarray) -> bool:
    """Whether no value is NaN or beyond `LARGEST`. It makes no array as large as `x`."""
    if x.dtype.kind != "f":
        return True
    if x.dtype == np.float32 and x.flags.c_contiguous and np.isfinite(np.vdot(x, x)):
        return True  # the sum of squares takes one pass, and no finite float32 is too large
    return float(x.min()) >= -LARGEST and float(x.max()) <= LARGEST


def _out_of_range(x: np.ndarray) -> np.ndarray:
    return np.isnan(x) | (abs(x) > np.float64(LARGEST))


def _bad_value(value: float, row: int, column: int) -> ValueError:
    shown = "NaN" if np.isnan(value) else value
    fix = f"Scale it to within {LARGEST:g}" if np.isfinite(value) else "Fill in that value"
    return ValueError(f"X has {shown} at row {row}, column {column}. {fix} or drop the row.")


def encode_labels(y: ArrayLike | None, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The classes, sorted if they can be, and the class number of each of `count` labels.

    >>> classes, class_numbers = encode_labels(["pear", 7, "pear"], 3)
    >>> classes.tolist(), class_numbers.tolist()
    (['pear', 7], [0, 1, 0])
    """
    labels = _read_labels(y, count)
    classes, class_numbers = find_classes(labels)
    has_fractions = labels.dtype.kind == "f" and (classes % 1 != 0).any()
    are_mostly_distinct = len(classes) > max(_FEW_CLASSES, count / 2)
    if has_fractions and are_mostly_distinct:
        raise ValueError("Unknown label type: continuous. y holds measurements; bin them first.")
    return classes, class_numbers


def _read_labels(y: ArrayLike | None, count: int) -> np.ndarray:
    """Check that `y` has a label for each of `count` samples, and return them as a vector."""
    if y is None:
        raise ValueError("A classifier requires y to be passed, but the target y is None.")
    labels = _exact_array(list(y)) if isinstance(y, list | tuple) else np.asarray(y)
    if labels.ndim == 2 and labels.shape[1] > 1:
        raise ValueError(
            f"y has shape {labels.shape}. Pass labels: fn.onecold(y) undoes one-hot rows."
        )
    if labels.ndim != 1:
        labels = column_or_1d(labels, warn=True)
    if len(labels) != count:
        raise ValueError(
            f"X has {count} samples but y has {len(labels)} labels. Give one label a row."
        )
    is_missing = ~np.isfinite(labels) if labels.dtype.kind == "f" else pd.isna(labels)
    if is_missing.any():
        row = is_missing.argmax()
        raise ValueError(
            f"y has {labels[row]} at row {row}, not a label. Label that row or drop it."
        )
    return labels


def _exact_array(labels: list[Hashable]) -> np.ndarray:
    """Keep labels as objects where NumPy would change them, as it turns [1, "a"] into strings."""
    if any(isinstance(label, tuple) for label in labels):  # NumPy would make a row of each
        return np.fromiter(labels, object)
    array = np.asarray(labels)
    was_converted = array.ndim == 1 and array.dtype != object and array.tolist() != labels
    return np.fromiter(labels, object) if was_converted else array
