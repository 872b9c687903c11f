"""Gradients, the training loop and its callbacks."""

from typing import TYPE_CHECKING

from .._util.lazy import load_on_first_use

if TYPE_CHECKING:
    from .callbacks import Callback, EarlyStopping
    from .devices import cpu, gpu
    from .gradients import gradient, hessian, jacobian, withgradient
    from .loop import train, trainstep
    from .run import History, Run
    from .updating import update

__all__ = [
    "Callback", "EarlyStopping", "History", "Run", "cpu", "gpu", "gradient", "hessian", "jacobian",
    "train", "trainstep", "update", "withgradient",
]  # fmt: skip

load_on_first_use(globals())
