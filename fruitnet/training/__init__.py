"""Gradients, the training loop and its callbacks."""

from typing import TYPE_CHECKING

from .._util.lazy import load_on_first_use

if TYPE_CHECKING:
    from .callbacks import Callback, EarlyStopping
    from .gradients import gradient, withgradient
    from .loop import foreach
    from .matrices import hessian, jacobian
    from .moving import cpu, gpu
    from .run import History, Run
    from .step import trainstep
    from .training import train
    from .updating import update

__all__ = [
    "Callback", "EarlyStopping", "History", "Run", "cpu", "foreach", "gpu", "gradient", "hessian",
    "jacobian", "train", "trainstep", "update", "withgradient",
]  # fmt: skip

load_on_first_use(globals())
