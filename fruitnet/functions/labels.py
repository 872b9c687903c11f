"""From labels to one-hot rows and back, and the share of labels a model gets right."""

from collections.abc import Iterable
from typing import Any

import jax.numpy as jnp
import numpy as np

from .._util.arrays import ArrayLike, concrete, numeric, refuse_masked
from .._util.classes import UNKNOWN, as_plain_values, class_numbers
from ..engine.checks import holds
from ..engine.levels import is_direct
from ..engine.numpy_inputs import as_jax

__all__ = ["accuracy", "onecold", "onehot", "onehotbatch"]

_NONE: Any = object()  # None itself may be a label


def onehot(x: Any, labels: Iterable[Any], default: Any = _NONE) -> np.ndarray:
    """A boolean vector that marks where `x` stands in `labels`.

    An unknown `x` counts as `default`, and is an error if there is none.

    >>> fn.onehot("banana", ["apple", "banana", "grape"])
    array([False,  True, False])
    """
    if not hasattr(x, "shape"):
        return _rows([x], _checked_classes(labels), default)[0]
    if x.shape:
        raise ValueError(f"onehot takes one label, but got shape {x.shape}. Use onehotbatch.")
    return onehotbatch(x, labels, default)


def onehotbatch(xs: ArrayLike, labels: Iterable[Any], default: Any = _NONE) -> Any:
    """`onehot` for each element of `xs`, on a new last axis. A string counts as its characters.

    >>> fn.onehotbatch([2, 0], range(3)).astype(int)
    array([[0, 0, 1],
           [1, 0, 0]])
    """
    classes = _checked_classes(labels)
    if xs is not None and concrete(xs) is None:
        return _compiled_rows(as_jax(xs), classes, default)
    refuse_masked(xs)
    if isinstance(xs, int | float):
        return onehot(xs, classes, default)
    cells = np.asarray(concrete(xs)) if hasattr(xs, "shape") else np.array(list(xs), object)
    if cells.dtype.kind in "iu" and all(type(c) is int for c in classes):  # the quick way
        hits = cells[..., None] == np.array(classes)
        if len(set(classes)) == len(classes) and np.count_nonzero(hits) == cells.size:
            return hits
    return _rows(cells.ravel(), classes, default).reshape(*cells.shape, len(classes))


def _compiled_rows(xs: Any, classes: list[Any], default: Any) -> Any:
    hits = xs[..., None] == np.array(classes)
    hits &= hits.cumsum(-1) == 1  # a class that is listed twice counts at its first place
    is_known = hits.any(-1, keepdims=True)
    if default is not _NONE:
        return jnp.where(is_known, hits, onehot(default, classes))
    if is_direct() and holds(is_known):
        return hits
    return jnp.where(is_known, hits, np.nan)  # inside a user's own jit, nothing can raise


def _checked_classes(labels: Any) -> list[Any]:
    if isinstance(labels, int):
        raise TypeError(f"labels lists the classes: pass range({labels}), not {labels}.")
    if isinstance(labels, set | frozenset) and any(isinstance(c, str) for c in labels):
        raise TypeError("A set of names has another order in every run. Pass sorted(labels).")
    return labels.tolist() if hasattr(labels, "tolist") else list(labels)


def _rows(labels: Any, classes: list[Any], default: Any) -> np.ndarray:
    numbers = class_numbers(labels, classes)
    if default is not _NONE:
        (default_number,) = class_numbers([default], classes)
        if default_number == UNKNOWN:
            raise ValueError(f"The default {default!r} is not one of the classes {classes}.")
        numbers[numbers == UNKNOWN] = default_number
    if UNKNOWN in numbers:
        stray = as_plain_values(labels)[numbers.argmin()]
        raise ValueError(
            f"The label {stray!r} is not one of the classes {classes}. "
            "List every label that occurs; note that range(n) counts from 0."
        )
    return numbers[:, None] == np.arange(len(classes))


def onecold(y: ArrayLike, labels: Iterable[Any] | None = None) -> Any:
    """The label with the highest score on the last axis; the first wins a tie.

    Without `labels`, the classes are numbered from 0.

    >>> fn.onecold([0.1, 0.7, 0.2], ["apple", "banana", "grape"])
    'banana'
    """
    if labels is None and np.ndim(y) > 1 and np.shape(y)[-1] == 1:
        raise ValueError(
            "onecold takes one score per class, and of a single one always picks class 0. For a "
            "sigmoid output, compare it: model(x) > 0.5."
        )
    if labels is None and concrete(y) is None:
        holds(~jnp.isnan(y))
        return y.argmax(-1)
    scores = numeric(concrete(y))
    if scores.ndim == 0:
        raise ValueError("onecold takes one score per class, but got a single number.")
    if np.isnan(scores).any():
        where = tuple(np.argwhere(np.isnan(scores))[0].tolist())
        raise ValueError(f"The score at {where} is NaN. Check the model's input for NaN.")
    classes = _checked_classes(range(scores.shape[-1]) if labels is None else labels)
    if len(classes) != scores.shape[-1]:
        raise ValueError(
            f"There are {len(classes)} labels, but {scores.shape[-1]} scores on the last axis "
            f"of shape {scores.shape}. Give one label per score, with samples in rows."
        )
    if scores.ndim == 1:
        return classes[scores.argmax()]
    table = np.fromiter(classes, object, len(classes))
    if len(set(map(type, classes))) == 1 and np.isscalar(classes[0]):
        table = np.array(classes)
    return table[scores.argmax(-1)]


def accuracy(prediction: ArrayLike, target: ArrayLike) -> float:
    """The share of samples classified correctly. Each side holds scores, one-hot rows or labels.

    A single score per sample is a binary prediction: it means class 1 above 0.5, or above 0 if
    the scores are not all probabilities.

    >>> fn.accuracy([[0.9, 0.1], [0.2, 0.8]], [0, 0])
    0.5
    """
    if concrete(prediction) is None and prediction is not None:
        return _compiled_accuracy(prediction, jnp.asarray(target))
    refuse_masked(prediction)
    refuse_masked(target)
    if concrete(target) is None and target is not None:
        return _compiled_accuracy(jnp.asarray(prediction), target)
    p, y = np.asarray(concrete(prediction)), np.asarray(concrete(target))
    if p.size == 0:
        raise ValueError("accuracy needs at least one sample.")
    if p.shape == y.shape:
        if p.ndim > 1 and p.shape[-1] > 1:
            p, y = onecold(p), onecold(y)
        elif p.dtype.kind == "f" and (p != p.round()).any():
            p = _binary_labels(p, y)
        elif _is_text(p) != _is_text(y):
            raise ValueError(
                "One side has class names and the other numbers. Use onecold(scores, classes)."
            )
        return float(np.mean(p == y))
    for scores, labels in (p, y), (y, p):
        if scores.shape[:-1] == labels.shape and scores.shape[-1] > 1:
            ends = [labels.min(), labels.max()] if labels.dtype.kind in "iu" else labels
            onehotbatch(ends, range(scores.shape[-1]))  # refuses a label that has no score
            return float(np.mean(onecold(scores) == labels))
    fix = f"Reshape the target with y.reshape{p.shape}." if p.size == y.size else ""
    raise ValueError(
        f"accuracy: the prediction has shape {p.shape}, the target {y.shape}. "
        + (fix or "Give one label or one row for each sample.")
    )


def _compiled_accuracy(p: Any, y: Any) -> Any:
    """The usual cases of `accuracy`, on arrays that have no values yet."""
    holds(~jnp.isnan(p))
    has_classes = p.ndim > 1 and p.shape[-1] > 1
    if has_classes and y.shape == p.shape:
        return jnp.mean(p.argmax(-1) == y.argmax(-1))
    if has_classes and y.shape == p.shape[:-1]:
        holds(jnp.isin(y, np.arange(p.shape[-1])))
        return jnp.mean(p.argmax(-1) == y)
    if p.shape != y.shape:
        raise ValueError(f"accuracy: the prediction has shape {p.shape}, the target {y.shape}.")
    if p.dtype.kind != "f":
        return jnp.mean(p == y)
    are_probabilities = ((p >= 0) & (p <= 1)).all()
    holds((y == 0) | (y == 1))
    holds(are_probabilities | (p != p.round()).any())  # or they are labels, and not scores
    if p.ndim == 1:
        holds(jnp.count_nonzero(y) != 1)  # or they may be one sample's scores
    return jnp.mean((p > jnp.where(are_probabilities, 0.5, 0)) == y)


def _is_text(labels: np.ndarray) -> bool:
    return isinstance(labels.flat[0], str)


def _binary_labels(scores: np.ndarray, target: np.ndarray) -> np.ndarray:
    if np.isin(scores, target).all():
        return scores  # labels that happen to have fractions
    if scores.ndim == 1 and len(scores) > 1 and np.count_nonzero(target) == 1:
        raise ValueError(
            "These could be one sample's scores or one score per sample. Index both sides with "
            "[None] for one sample, or with [:, None] for binary predictions."
        )
    if not np.isin(target, (0, 1)).all():
        raise ValueError(
            "With one score per sample, the targets must be 0 or 1. For several classes give one "
            "score per class, and for a regression use mse or mae."
        )
    threshold = 0.5 if ((scores >= 0) & (scores <= 1)).all() else 0
    return onecold(np.stack([np.full_like(scores, threshold), scores], -1))
