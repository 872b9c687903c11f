"""Saying what is wrong with a call of `train` or `foreach`, or with a step, and what to do."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import jax
import numpy as np

from .._util.fields import fields
from .._util.signatures import signature_of
from ..engine.feeding import Feed, is_plain
from ..engine.items import on_device
from ..layers.base import Layer
from ..layers.inspection import Params

_DATA_FORMS = (
    "The data is a list of batches, each a tuple: [(x, y)], zip(xs, ys) or "
    "DataLoader((x, y), batchsize=32)."
)


def check_arguments(loss: Any, model: Any, data: Any, opt: Any, validation: Any) -> None:
    """Refuse the usual slips in a call of `train`."""
    if opt is None:
        raise TypeError(
            "train takes four arguments: train(loss, model, data, opt), with an optimiser such as "
            "Adam(). The retired train(L, data, opt) is now train(L, params(model), data, opt)."
        )
    swapped = isinstance(data, Layer) or (isinstance(loss, Layer) and inspect.isfunction(model))
    if swapped or not callable(loss):
        raise TypeError(
            "The loss function comes first, then the model: train(loss, model, data, opt)."
        )
    if isinstance(validation, int | float):
        raise TypeError("validation takes held-out data (x, y), which splitobs can set aside.")


def check_step(step: Any, data: Any) -> None:
    """Refuse the usual slips in a call of `foreach`."""
    if not callable(step):
        raise TypeError("The function comes first, then the data: foreach(step, data).")
    if callable(data) and not isinstance(data, Iterable):
        raise TypeError("The data is a function. Call it, to get its batches: data().")
    if isinstance(data, int):
        raise TypeError(f"The data is an iterable. To count steps, pass range({data}).")


def accepts(f: Callable[..., Any], *args: Any) -> bool:
    """Whether the arguments fit the function's parameters."""
    try:
        signature_of(f).bind(*args)
    except TypeError:
        return False
    return True


def call_step(step: Callable[..., Any], item: Any) -> Any:
    """Call a step on one item of the data, and explain if their forms do not fit."""
    parts = item if isinstance(item, tuple) else (item,)
    try:
        return step(*parts)
    except TypeError:
        if accepts(step, *parts):
            raise
    names = ", ".join(signature_of(step).parameters)
    raise TypeError(
        f"The step takes ({names}), but was given an item of {len(parts)} part(s). {_DATA_FORMS}"
    )


def call_loss(loss: Callable[..., Any], model: Any, batch: tuple[Any, ...]) -> Any:
    """Call the loss on one batch, and explain if their forms do not fit."""
    args = batch if isinstance(model, Params) else (model, *batch)
    try:
        return loss(*args)
    except TypeError:
        if accepts(loss, *args):
            raise
    given = "" if isinstance(model, Params) else "the model and "
    names = ", ".join(signature_of(loss).parameters)
    raise TypeError(
        f"The loss takes ({names}), but was given {given}an item of {len(batch)} part(s). "
        f"{_DATA_FORMS} Write loss(model, x, y) with train(loss, model, ...), "
        "or L(x, y) with train(L, params(model), ...)."
    )


def repeatable(data: Any, name: str) -> Any:
    """Data that can be read more than once."""
    if not isinstance(data, Iterator):
        return data
    if type(data) is zip and is_plain(data):
        return list(data)
    raise ValueError(
        f"The {name} is read once per epoch, but a {type(data).__name__} can be read only once. "
        "Keep it in list(...), or use a DataLoader."
    )


def empty_data() -> ValueError:
    return ValueError(
        "The data is empty, or it is an iterator that has already been used up, as a zip "
        "is after one pass. Keep it in list(...), or use a DataLoader."
    )


def unused_model() -> ValueError:
    return ValueError(
        "The loss does not use this model's parameters, so nothing would be trained. If you "
        "have rebuilt the model, recreate the loss, params(model) and the optimiser state too. "
        "Note that .item(), accuracy, argmax and rounding pass on no gradient."
    )


def failure(item: Any, items: Feed, step: int) -> Exception:
    """The error for a step that gave NaN or infinity: the cell to blame, or else divergence."""
    for part, field in enumerate(fields(on_device(item))):
        if not isinstance(field, jax.Array | float):
            continue
        bad = np.argwhere(~np.isfinite(field))
        if len(bad):
            value = np.asarray(field)[tuple(bad[0])]
            return ValueError(
                f"The data holds {value} at {_locate(items, bad[0].tolist())} "
                f"(array {part}; all count from 0), met at step {step}. Drop or fill that value."
            )
    return FloatingPointError(
        f"Training diverged at step {step}: the loss or its gradient is NaN or infinite. The "
        "model keeps its last finite weights. Lower the learning rate, or scale the inputs."
    )


def _locate(items: Feed, index: list[int]) -> str:
    """A cell of the last item in words: by its row in the data set, where that is known."""
    words = [f"item {items.taken - 1}"]
    rows = items.last_rows
    if rows is not None:
        words = [f"row {rows[index.pop(0)] if rows.ndim else rows}"]
    elif len(index) > 1:
        words.append(f"row {index.pop(0)}")
    if index:
        words.append(f"column {index[0]}" if len(index) == 1 else f"position {tuple(index)}")
    return ", ".join(words)
