"""Many training steps as one compiled call."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..engine.feeding import Block
from ..engine.tuning import is_worth_a_loop, tuned_jit
from .devices import Devices
from .objective import NO_SEED, Objective, differentiate
from .tracing import cached, trace
from .updating import Carry, Optimiser, all_finite, require_use

Step = Callable[[Any, Carry, Any, Any], tuple[Carry, Any]]


class Program:
    """Runs the steps `start` to `stop` of a block. `pace` is the seconds that a step last took."""

    def __init__(
        self, step: Step, block: Block, watched: tuple[int, ...], looped: bool, sharding: Any
    ) -> None:
        example, repeats = block.example, block.repeats  # not the block, whose data must not stay

        def step_at(constants: Any, carry: Carry, stack: Any, seeds: Any, i: Any) -> Any:
            row = partial(jax.lax.dynamic_index_in_dim, index=i, keepdims=False)
            batch = jax.tree.map(_trimmed, stack if repeats else jax.tree.map(row, stack), example)
            return step(constants, carry, row(seeds), batch)

        def loop(constants: Any, carry: Carry, stack: Any, seeds: Any, span: Any) -> Any:
            def body(i: Any, so_far: Any) -> Any:
                carry, loss = step_at(constants, so_far[0], stack, seeds, i)
                return carry, jax.lax.dynamic_update_index_in_dim(so_far[1], loss, i, 0)

            start = carry, jnp.zeros(len(seeds), jnp.float32)
            return jax.lax.fori_loop(span[0], span[1], body, start)

        def flagged(weights: list[Any], losses: Any) -> Any:
            return jnp.where(all_finite(weights, watched), losses, jnp.nan)

        def checked(*args: Any) -> Any:
            carry, losses = (loop if looped else step_at)(*args)
            return carry, flagged(carry[0], losses)

        one_call = looped or block.capacity == 1
        self._run, self._looped = tuned_jit(checked if one_call else step_at, sharding), looped
        self._flag = None if one_call else tuned_jit(flagged, sharding)
        self.pace = 0.01

    def launch(
        self, constants: Any, carry: Carry, stack: Any, seeds: Any, start: int, stop: int
    ) -> tuple[Carry, Any]:
        """Start the steps. Gives the carry, and losses that are NaN if a weight is not finite."""
        if self._looped:
            return self._run(constants, carry, stack, seeds, np.array([start, stop], np.uint32))
        losses: list[Any] = [0.0] * start
        for i in range(start, stop):
            carry, loss = self._run(constants, carry, stack, seeds, np.uint32(i))
            if i > start:
                losses[-1].block_until_ready()  # keep one step queued, and no more
            losses.append(loss)
        if self._flag:
            losses[-1] = self._flag(carry[0], loss)
        return carry, losses


def _trimmed(array: jax.Array, example: Any) -> jax.Array:
    """Without the samples that were added to divide it evenly among devices."""
    return array if array.shape == example.shape else array[: example.shape[0]]


def prepare(
    objective: Objective, optimiser: Optimiser, block: Block, devices: Devices | None
) -> tuple[Program, Any] | str:
    """The program for blocks like this one, with its constants; or why there can be none."""
    carry = optimiser.read()
    record = objective.trace(carry[0], block.example, bound=False, once=block.is_alone)
    if isinstance(record, str):
        return record
    step: Step = partial(_step, record.function, optimiser.apply, optimiser.wanted)
    constants: Any = record.captured, optimiser.rules
    key: Any = record.key, optimiser.plan
    if record.custom or optimiser.shared:  # code that the loss's own trace does not show
        key, constants, step, _ = trace(partial(step, constants), carry, NO_SEED, block.example)
    many, sharding = block.capacity > 1, devices and devices.everywhere

    def program() -> Program:
        args = record.captured, carry[0], NO_SEED, block.example
        looped = many and is_worth_a_loop(record.function, *args)
        return Program(step, block, optimiser.wanted, looped, sharding)

    made = cached((key, optimiser.wanted, block.repeats, many, sharding), program)
    return made, devices.spread(constants) if devices else _upload_large(constants)


def _upload_large(constants: Any) -> Any:
    """Large captured arrays go to the device once. Small ones travel faster with each call."""
    return jax.tree.map(
        lambda a: jax.device_put(a) if getattr(a, "size", 1) > 1000 else a, constants
    )


def _step(
    forward: Any, apply: Any, wanted: Any, constants: Any, carry: Carry, seed: Any, batch: Any
) -> tuple[Carry, Any]:
    (captured, rules), (weights, states) = constants, carry

    def loss_at(weights: list[Any]) -> Any:
        return forward(captured, weights, seed, batch)

    loss, (_, changed), grads = differentiate(loss_at, weights, wanted)
    require_use(grads, wanted)
    weights = [jnp.asarray(changed.get(i, w), w.dtype) for i, w in enumerate(weights)]
    carry = apply(rules, (weights, states), grads, value=loss, loss_at=lambda w: loss_at(w)[0])
    return carry, loss.astype(jnp.float32)
