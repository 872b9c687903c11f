"""Trading digits for speed."""

from typing import Any

from .base import set_everywhere


def bfloat16(model: Any, on: bool = True) -> Any:
    """Round the inputs of each `Dense` and convolution product to bfloat16, and return the model.

    Weights, sums, gradients and optimiser state stay float32. Products keep about three digits,
    and wide `Dense` layers run faster on processors that have bfloat16 instructions.

    >>> model = fn.bfloat16(fn.Dense(2, 3))
    >>> model([1, 2]).dtype
    dtype('float32')
    """
    set_everywhere(model, "bfloat16", on)
    return model
