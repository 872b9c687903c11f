"""`train`: `foreach` over a step that takes a gradient and updates the model."""

from collections.abc import Iterable
from typing import Any

from .._util.advice import advised
from ..engine.devices import DeviceChoice
from .callbacks import Callbacks, as_list
from .diagnosis import check_arguments
from .loop import foreach
from .run import History
from .step import Loss, TrainingStep
from .validation import Validation


@advised
def train(
    loss: Loss,
    model: Any,
    data: Iterable[Any],
    opt: Any = None,
    *,
    epochs: int = 1,
    validation: Any = None,
    callbacks: Callbacks = (),
    every: int | None = None,
    devices: DeviceChoice = None,
    progress: bool = True,
    compile: bool = True,
) -> History:
    """Train `model` in place, with one step for each item of `data`, and return the history.

    `loss(model, *item)` gives the number to minimise, or that and a dict of other numbers to
    record. With `params(model)` in place of the model, the call is `loss(*item)`. `opt` is a state
    from `setup`, a bare rule, which keeps its state for this model, or any optax transformation.

    After each epoch, or every `every` steps, the loss on `validation` is recorded. That is one
    batch `(x, y)` or an iterable of them. The other options are those of `foreach`.

    >>> x, y = np.array([[0.0], [1.0]]), np.array([[1.0], [3.0]])
    >>> model = fn.Dense(1, 1)
    >>> def loss(model, x, y):
    ...     return fn.mse(model(x), y)
    >>> fn.train(loss, model, [(x, y)], fn.Descent(), epochs=500)
    History(500 steps, last loss ...)
    >>> round(model([2]).item(), 2)
    5.0
    """
    check_arguments(loss, model, data, opt, validation)
    callbacks = as_list(callbacks)
    if validation is not None:
        callbacks = [Validation(loss, model, validation), *callbacks]
    return foreach(
        TrainingStep(loss, model, opt),
        data,
        epochs=epochs,
        callbacks=callbacks,
        every=every,
        devices=devices,
        progress=progress,
        compile=compile,
    )
