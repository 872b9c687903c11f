"""Saying what went wrong in a step, and what to do about it."""

import inspect
import sys
from collections.abc import Callable
from typing import Any
from weakref import WeakSet

import jax
import numpy as np

from ..batching import fields
from ..layers.inspection import Params
from .feeding import Block, on_device

_explained: WeakSet[Any] = WeakSet()


def call_loss(loss: Callable[..., Any], model: Any, item: Any) -> Any:
    """Call the loss on one item of the data, and explain if their forms do not fit."""
    parts = item if isinstance(item, tuple) else (item,)
    args = parts if isinstance(model, Params) else (model, *parts)
    try:
        return loss(*args)
    except TypeError:
        try:
            inspect.signature(loss).bind(*args)
        except TypeError:
            given = "" if isinstance(model, Params) else "the model and "
            raise TypeError(
                f"The loss takes {inspect.signature(loss)}, but was given {given}an item of "
                f"{len(parts)} part(s). Write loss(model, x, y) with train(loss, model, ...), "
                "or L(x, y) with train(L, params(model), ...). The data is a list of "
                "batches, such as [(x, y)], zip(xs, ys) or DataLoader((x, y), batchsize=32)."
            ) from None
        raise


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
