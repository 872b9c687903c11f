"""Many steps of a loop as one compiled call."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from .checks import all_finite
from .computation import Computation, both
from .trace import Carried
from .tuning import is_on_cpu, is_worth_a_loop, tuned_jit

# A GPU reports to the host after each step of a loop, unless the loop's length is a constant.
_FIXED_STEPS = 32


class Plan(NamedTuple):
    """How a computation becomes a loop. Its first output is the vector of a step's numbers."""

    carried: tuple[Carried, ...]
    shapes: tuple[Any, ...]  # of an item's arrays
    repeats: bool
    capacity: int


class Program:
    """Runs the steps `start` to `stop` of a block, and gives the changed arrays and the numbers.

    The first number of a step is NaN if one of its checks failed.
    """

    def __init__(self, computation: Computation, plan: Plan, sharding: Any) -> None:
        self.computation = computation
        self.plan = plan
        self.seconds_a_step = 0.01  # a first guess, which makes the first chunk short
        self.is_fused = plan.capacity > 1 and is_worth_a_loop(computation.equations())
        compiled = partial(tuned_jit, out_shardings=sharding)
        carried_outputs = [output for _, output, _ in plan.carried]
        # Weights that are NaN stay so, and are checked once, after the last step.
        self._lasting = {
            which: carried_outputs.index(output)
            for which, output in enumerate(computation.finite)
            if output is not None and output in carried_outputs
        }
        self._is_on_cpu = is_on_cpu()
        if self.is_fused and self._is_on_cpu:
            self._run = compiled(self._loop)
        else:
            self._run = compiled(self._only_step if plan.capacity == 1 else self._step)
            self._run_several = compiled(self._several_steps)
            self._check = compiled(self._checked)

    def _step(self, fixed: Any, carry: list[Any], block: Any, i: Any, drawn_row: Any) -> Any:
        items, draws = block
        inputs = list(fixed)
        for (position, _, _), array in zip(self.plan.carried, carry, strict=True):
            inputs[position] = array
        if not self.plan.repeats:
            items = [_row(array, i) for array in items]
        item = list(map(_trimmed, items, self.plan.shapes, strict=True))
        drawn = [_row(array, drawn_row) for array in draws]
        outputs, held, weights = self.computation.evaluate(*inputs, *item, *drawn)
        if passing := [w for which, w in enumerate(weights) if which not in self._lasting]:
            held = both(held, all_finite(passing))
        carry = [
            outputs[output] if output is not None else inputs[source]
            for _, output, source in self.plan.carried
        ]
        return carry, outputs[0] if held is None else jnp.where(held, outputs[0], jnp.nan)

    def _checked(self, carry: list[Any], records: Any) -> Any:
        if not self._lasting:
            return records
        weights = [carry[position] for position in self._lasting.values()]
        return jnp.where(all_finite(weights), records, jnp.nan)

    def _only_step(self, fixed: Any, carry: list[Any], block: Any) -> Any:
        carry, record = self._step(fixed, carry, block, 0, 0)
        return carry, self._checked(carry, record)

    def _loop(self, fixed: Any, carry: list[Any], block: Any, span: Any) -> Any:
        start, stop = span

        def body(i: Any, so_far: Any) -> Any:
            carry, record = self._step(fixed, so_far[0], block, i, i - start)
            return carry, jax.lax.dynamic_update_index_in_dim(so_far[1], record, i, 0)

        record = self.computation.first_output
        records = jnp.zeros((self.plan.capacity, *record.shape), record.dtype)
        carry, records = jax.lax.fori_loop(start, stop, body, (carry, records))
        return carry, self._checked(carry, records)

    def _several_steps(self, fixed: Any, carry: Any, block: Any, i: Any, drawn_row: Any) -> Any:
        def body(carry: list[Any], ahead: Any) -> Any:
            return self._step(fixed, carry, block, i + ahead, drawn_row + ahead)

        return jax.lax.scan(body, carry, np.arange(_FIXED_STEPS, dtype=np.uint32))

    def launch(self, fixed: Any, carry: list[Any], block: Any, start: int, stop: int) -> Any:
        """Start the steps. Gives the carry, and a function that waits for the steps' numbers."""
        if self.is_fused and self._is_on_cpu:
            carry, table = self._run(fixed, carry, block, np.array([start, stop], np.uint32))
            return carry, lambda: np.asarray(table)[start:stop]
        if self.plan.capacity == 1:
            carry, record = self._run(fixed, carry, block)
            return carry, lambda: np.asarray(record)[None]
        records: list[Any] = []
        i = start
        while i < stop:
            takes_several = self.is_fused and stop - i >= _FIXED_STEPS
            run = self._run_several if takes_several else self._run
            carry, record = run(fixed, carry, block, np.uint32(i), np.uint32(i - start))
            if records and not self.is_fused:
                records[-1].block_until_ready()  # keep one long step queued, and no more
            records.append(record)
            i += _FIXED_STEPS if takes_several else 1
        records[-1] = self._check(carry, records[-1])
        return carry, lambda: np.vstack(jax.device_get(records))


def _row(array: Any, i: Any) -> Any:
    return jax.lax.dynamic_index_in_dim(array, i, keepdims=False)


def _trimmed(array: jax.Array, shape: Sequence[int]) -> jax.Array:
    """Without the samples that were added to divide it evenly among devices."""
    return array if array.shape == shape else array[: shape[0]]
