"""A user's loss as a pure function of the weights, and its gradient."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero

from .._util.advice import drop_jax_note
from .._util.arrays import firm, known
from ..engine.tuning import tuned_jit
from ..functions.modes import TrainingPass, fresh_seed, istraining, random_key
from ..layers.graph import Graph, is_float
from .effects import Printed, Watch, no_printing
from .tracing import Trace, cached, run_traced, sketch, trace

NO_SEED = np.zeros(2, np.uint32)


class Objective:
    """`call(batch)`, evaluated with other arrays in the live model.

    Because the model itself holds them, it makes no difference whether the loss takes the model
    as an argument or finds it in a global. `code` is where side effects are looked for.
    """

    def __init__(self, graph: Graph, call: Callable[[Any], Any], code: Any) -> None:
        self.graph, self.call, self.code = graph, call, code
        self.is_random = False

    def __call__(self, weights: list[Any], seed: Any, batch: Any) -> tuple[Any, Any]:
        """The loss, then any extra outputs and the arrays that the model replaced, by position."""
        with self.graph.holding(weights), TrainingPass(seed) as current:
            value = self.call(batch)
            changed = {i: a for i, a in enumerate(self.graph.read()) if a is not weights[i]}
        self.is_random = current.keys_used > 0
        loss, extras = (value[0], value[1:]) if isinstance(value, tuple) else (value, None)
        return _scalar(loss), (extras, changed)

    def trace(self, weights: list[Any], batch: Any, *, bound: bool, once: bool) -> Trace | str:
        """A record that can stand in for the loss, or else the reason why none can.

        A `bound` record has the batch built in. One that is used `once` serves a single step, which
        was the moment for its side effects. Any other serves many, and so the loss must have none.
        """
        watch = Watch(self.code, self.graph.root)
        if watch.may_advance_iterator:
            return "it takes values from an iterator"
        f, args = (partial(self, batch=batch), ()) if bound else (self, (batch,))
        try:
            with no_printing():
                record = self._record(watch, f, weights, *args)
                if watch.kept_placeholder():
                    reason = "it keeps a value"
                elif once:
                    return record
                elif watch.drew_random_numbers():
                    reason = "it draws random numbers from NumPy or Python (see fn.random_key)"
                elif watch.changed_something():
                    reason = "it changes a variable"
                elif record.recurs(lambda: self._record(watch, f, weights, *args)):
                    return record
                else:
                    reason = "it computes something different at each call"
        except Printed:
            reason = "it prints"
        except Exception:  # a real error will come again from plain Python, with real values
            reason = "it needs actual values, for a branch, .item() or NumPy"
        watch.undo()
        return reason

    def _record(self, watch: Watch, f: Any, weights: list[Any], *args: Any) -> Trace:
        """A sketch, unless one of this loss and such a model has been spoilt before."""
        source: Any = getattr(self.code, "__code__", type(self.code))
        spoilt = cached((source, *(weight.shape for weight in weights)), list[bool])
        if not spoilt:
            try:
                return sketch(f, weights, NO_SEED, *args)
            except Exception:
                spoilt.append(True)
                watch.undo()
        with watch.no_catching():
            return trace(f, weights, NO_SEED, *args)

    def check(self, weights: list[Any], seed: Any, batch: Any) -> None:
        """Run as plain Python, where a check that compiled code answered with NaN can raise."""
        watch = Watch(self.code)
        self(weights, seed, batch)
        watch.undo()


def _scalar(loss: Any) -> Any:
    if not isinstance(loss, jax.Array | np.ndarray | np.generic | int | float):
        fix = "Is its return statement missing?" if loss is None else ""
        raise TypeError(f"The loss must return a number, not a {type(loss).__name__}. {fix}")
    dtype = np.dtype(getattr(loss, "dtype", type(loss)))
    if np.shape(loss) or dtype.kind == "c":
        raise ValueError(
            f"The loss must be one real number, but it is {dtype} with shape "
            f"{np.shape(loss)}. Reduce it with .mean() or .sum()."
        )
    return loss if is_float(dtype) else jnp.float32(loss)


def differentiate(f: Callable[..., Any], weights: list[Any], wanted: Sequence[int]) -> Any:
    """For `loss, aux = f(weights)`: the loss, aux, and gradients by position among `wanted`.

    An array that the loss does not depend on gets no entry, which is not the same as zero.
    """
    used: list[int] = []

    @jax.custom_vjp
    def noting_use(chosen: dict[int, Any]) -> dict[int, Any]:
        return chosen

    def backward(_: None, grads: dict[int, Any]) -> tuple[Any]:
        used.extend(i for i, g in grads.items() if not isinstance(g, SymbolicZero))
        return ({i: g if i in used else None for i, g in grads.items()},)

    noting_use.defvjp(
        lambda chosen: ({i: x.value for i, x in chosen.items()}, None), backward, True
    )

    def of_chosen(chosen: dict[int, Any]) -> Any:
        chosen = noting_use(chosen)
        return f([chosen.get(i, weight) for i, weight in enumerate(weights)])

    (loss, aux), grads = jax.value_and_grad(of_chosen, has_aux=True)(
        {i: weights[i] for i in wanted}
    )
    return loss, aux, {i: grads[i] for i in used}


@dataclass
class Evaluation:
    """One evaluation of a loss. `changed` holds arrays the model replaced, such as statistics."""

    loss: Any
    extras: tuple[Any, ...] | None
    changed: dict[int, Any]
    grads: dict[int, Any]
    seed: Any
    obstacle: str | None  # why it ran as plain Python

    @property
    def value(self) -> Any:
        return self.loss if self.extras is None else (self.loss, *self.extras)

    @property
    def is_finite(self) -> bool:
        return (loss := known(self.loss)) is None or bool(np.isfinite(loss))


def evaluate(
    objective: Objective, batch: Any, wanted: tuple[int, ...], compile: bool
) -> Evaluation:
    """The loss and its gradient on one batch: compiled if possible, and else in plain Python."""
    weights = [firm(array) for array in objective.graph.read()]
    seed: Any = jax.random.bits(random_key(), (2,), np.uint32) if istraining() else None
    record = objective.trace(weights, batch, bound=True, once=True) if compile else "compile=False"
    if isinstance(record, Trace):
        if seed is None:
            seed = fresh_seed() if objective.is_random else NO_SEED
        loss, (extras, changed), grads = _compiled(record, wanted)(record.captured, weights, seed)
    else:
        loss, (extras, changed), grads = _plain(objective, weights, seed, batch, wanted)
    obstacle = record if isinstance(record, str) else None
    result = Evaluation(loss, extras, changed, grads, seed, obstacle)
    if not obstacle and not result.is_finite:
        objective.check(weights, seed, batch)
    return result


def _compiled(record: Trace, wanted: tuple[int, ...]) -> Callable[..., Any]:
    forward = record.function

    def both(captured: Any, weights: list[Any], seed: Any) -> Any:
        return differentiate(lambda w: forward(captured, w, seed), weights, wanted)

    if record.custom:  # only the gradient's own trace shows what custom rules do
        return partial(run_traced, both)
    return cached(("gradient", record.key, wanted), lambda: tuned_jit(both))


def _plain(objective: Objective, weights: list[Any], seed: Any, batch: Any, wanted: Any) -> Any:
    watch = Watch(objective.code, objective.graph.root)
    try:
        return differentiate(lambda w: objective(w, seed, batch), weights, wanted)
    except Exception as error:
        drop_jax_note(error)
        lost = jax.errors.ConcretizationTypeError | jax.errors.TracerArrayConversionError
        if not isinstance(error, lost) and "Tracer.__format__" not in str(error):
            raise
        raise TypeError(
            "The loss gives a value that depends on the weights to float(), a format or NumPy, "
            "which cannot follow gradients. Compute with jax.numpy; to log a number, use .item()."
        ) from error
    finally:
        watch.unwrap_kept_values()
