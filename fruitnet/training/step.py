"""One step of training: the loss's gradient on a batch, then an update."""

from collections.abc import Callable
from typing import Any

from ..engine.calls import call
from ..engine.checks import is_finite
from ..engine.context import compiling
from ..engine.items import on_device
from ..functions.modes import TrainingPass
from ..layers.drafts import drafted
from ..layers.graph import Graph
from ..layers.inspection import unwrap
from ..optimisers.memory import state_for
from ..optimisers.transformations import LossAt
from .diagnosis import call_loss, unused_model
from .gradients import loss_in, value_and_gradient
from .updating import move_weights

Loss = Callable[..., Any]


class TrainingStep:
    """The step that `train` takes for each item of the data."""

    def __init__(self, loss: Loss, model: Any, opt: Any) -> None:
        self.loss = loss
        self.model = model
        self.opt = opt
        self.state = state_for(opt, model)

    def __call__(self, *batch: Any) -> Any:
        """Train on one batch, and return its loss. If that is not finite, nothing changes."""
        loss, model = self.loss, self.model

        def batch_loss(_: Any) -> Any:
            return call_loss(loss, model, batch)

        value, (grad,) = value_and_gradient(batch_loss, unwrap(model))
        if is_finite(loss_in(value)):
            loss_at = _at_other_weights(batch_loss, model)
            if not move_weights(model, self.state, grad, loss_in(value), loss_at):
                raise unused_model()
        return value


def _at_other_weights(batch_loss: Loss, model: Any) -> LossAt:
    """The loss as a function of the weights, which optax's line searches try out."""
    training = TrainingPass()

    def loss_at(weights: dict[int, Any]) -> Any:
        graph = Graph(unwrap(model))
        with drafted(graph.layers), training.entered(for_gradient=False):
            try:
                for position, weight in weights.items():
                    graph.write(position, weight)
                return loss_in(batch_loss(model))
            finally:
                graph.write_all(graph.arrays)

    return loss_at


def trainstep(loss: Loss, model: Any, batch: Any, opt: Any, *, compile: bool = True) -> Any:
    """One step of `train`. Returns the loss from before it, with any extra outputs.

    A loss that is NaN or infinite is returned too, and its step is skipped.

    >>> model = fn.Dense([[1.0]], False)
    >>> float(fn.trainstep(lambda m, x: m(x).sum(), model, [3], fn.Descent()))
    3.0
    """
    parts = on_device(batch if isinstance(batch, tuple) else (batch,))
    with compiling(compile):
        return call(_take, loss, TrainingStep(loss, model, opt), *parts)


def _take(loss: Loss, step: TrainingStep, *batch: Any) -> Any:
    return step(*batch)
