"""Saying what went wrong in a step, and what to do about it."""

import inspect
import sys
from collections.abc import Callable, Iterable
from typing import Any
from weakref import WeakSet

import jax
import numpy as np

from ..engine.feeding import Block, on_device
from ..functions.batching import fields
from ..layers.base import Layer
from ..layers.inspection import Params

_explained: WeakSet[Any] = WeakSet()


def check_arguments(
    loss: Any, model: Any, data: Any, opt: Any, validation: Any, callbacks: list[Any]
) -> None:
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
    if callable(data) and not isinstance(data, Iterable):
        raise TypeError("The data is a function. Call it, to get its batches: data().")
    if isinstance(validation, int | float):
        raise TypeError("validation takes held-out data (x, y), which splitobs can set aside.")
    for callback in callbacks:
        if isinstance(callback, type):
            raise TypeError(f"The callback needs brackets: {callback.__name__}(...).")
        if inspect.isfunction(callback) and not _accepts(callback, None):
            raise TypeError("A callback takes one argument, the run: lambda run: print(run.step).")


def _accepts(f: Callable[..., Any], *args: Any) -> bool:
    try:
        inspect.signature(f).bind(*args)
    except TypeError:
        return False
    return True


def call_loss(loss: Callable[..., Any], model: Any, item: Any) -> Any:
    """Call the loss on one item of the data, and explain if their forms do not fit."""
    parts = item if isinstance(item, tuple) else (item,)
    args = parts if isinstance(model, Params) else (model, *parts)
    try:
        return loss(*args)
    except TypeError:
        if _accepts(loss, *args):
            raise
    given = "" if isinstance(model, Params) else "the model and "
    names = ", ".join(inspect.signature(loss).parameters)
    raise TypeError(
        f"The loss takes ({names}), but was given {given}an item of {len(parts)} part(s). "
        "The data is a list of batches, each a tuple: [(x, y)], zip(xs, ys) or "
        "DataLoader((x, y), batchsize=32). Write loss(model, x, y) with train(loss, model, ...), "
        "or L(x, y) with train(L, params(model), ...)."
    )


def explain_slowness(loss: Any, reason: str) -> None:
    """Say why a loss cannot run in the compiled loop, once for each function."""
    function = getattr(loss, "__func__", loss)
    if inspect.isfunction(function):
        if function in _explained:
            return
        _explained.add(function)
    line = f"fruitnet: this loss trains step by step, which is slower, because {reason}."
    print(line, file=sys.stderr)


def check_cells(block: Block, i: int, step: int) -> None:
    """Raise if an item of the block holds NaN or infinity."""
    for part, field in enumerate(fields(on_device(block.item(i)))):
        values = np.asarray(field) if isinstance(field, jax.Array | float) else np.zeros(0)
        if len(bad := np.argwhere(~np.isfinite(values))):
            raise ValueError(
                f"The data holds {values[tuple(bad[0])]} at {_locate(block, i, bad[0])} (array "
                f"{part}; all count from 0), met at step {step}. Drop or fill that value."
            )


def _locate(block: Block, i: int, cell: np.ndarray) -> str:
    """A cell of a block's item in words: by its row in the data set, where that is known."""
    index, words = cell.tolist(), [f"item {block.first + i}"]
    if block.rows is not None:
        rows = block.rows[i]
        words = [f"row {rows[index.pop(0)] if rows.ndim else rows}"]
    elif len(index) > 1:
        words.append(f"row {index.pop(0)}")
    if index:
        words.append(f"column {index[0]}" if len(index) == 1 else f"position {tuple(index)}")
    return ", ".join(words)


def divergence(step: int) -> FloatingPointError:
    """The error for a step that fails although its data is sound."""
    return FloatingPointError(
        f"Training diverged at step {step}: the loss or its gradient is NaN or infinite. The "
        "model keeps its last finite weights. Lower the learning rate, or scale the inputs."
    )
