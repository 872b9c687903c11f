"""Taking training steps: many at once where the loss allows it, and one at a time otherwise."""

import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import jax
import numpy as np

from ..engine.feeding import Block, Feed, on_device
from ..engine.randomness import draw_seeds
from ..layers.graph import Graph
from ..layers.inspection import unwrap
from .devices import Devices
from .diagnosis import call_loss, check_cells, divergence, explain_slowness
from .objective import Evaluation, Objective, evaluate
from .program import Program, prepare
from .updating import Carry, Optimiser, require_use

_CHUNK_SECONDS = 0.2  # how often Python gets a turn, for the progress bar and Ctrl-C
_CHUNK_STEPS = 64  # the same across hosts, which must all stop at the same steps


class Stepper:
    """Trains a model as it is now. After the user's code has run, call `refresh`.

    Each step's loss is appended to `losses`, once the model and the optimiser hold its result.
    """

    def __init__(
        self,
        loss: Any,
        model: Any,
        opt: Any,
        losses: list[float],
        compile: bool,
        devices: Devices | None = None,
    ) -> None:
        self.loss, self.model, self.opt = loss, model, opt
        self.losses, self.compile, self.devices = losses, compile, devices
        self.obstacles: dict[Any, str] = {}  # why blocks of some shape cannot be compiled
        self.refresh()

    def refresh(self) -> None:
        """Look afresh at the model, the optimiser and the loss."""
        graph = Graph(unwrap(self.model))
        self.optimiser = Optimiser(self.opt, graph)
        if not graph.parameters:
            raise ValueError(
                f"There is nothing to train in this {type(graph.root).__name__}. A model is a "
                "Chain, a Dense, or your own subclass of Layer with float arrays in attributes."
            )
        self.objective = Objective(graph, partial(call_loss, self.loss, self.model), self.loss)
        self.programs: dict[Any, tuple[Program, Any, bool]] = {}
        self.spread: Carry | None = None  # the weights and state on all the devices

    def run(self, feed: Feed, most: int) -> Iterator[None]:
        """Take up to `most` steps, pausing every so often."""
        block = feed.take(most)
        while block:
            most -= block.count
            upcoming = cache(partial(feed.take, most) if most else lambda: None)
            if feed.runs_user_code:
                self.refresh()
            program = self._program(block)
            if isinstance(program, tuple):
                meanwhile = (lambda: None) if feed.runs_user_code else upcoming
                yield from self._run_compiled(block, *program, meanwhile)
            else:
                yield from self._run_singly(block, program)
            block = upcoming()

    def _program(self, block: Block) -> tuple[Program, Any, bool] | str | None:
        if block.stack is None or not self.compile:
            return None
        arrays, structure = jax.tree.flatten(block.example)
        shape = structure, block.repeats, block.capacity > 1, *arrays
        if shape not in self.programs and shape not in self.obstacles:
            made = prepare(self.objective, self.optimiser, block, self.devices)
            if isinstance(made, str):
                self.obstacles[shape] = made
            else:
                self.programs[shape] = *made, self.objective.is_random
        return self.programs.get(shape) or self.obstacles[shape]

    def _run_compiled(
        self,
        block: Block,
        program: Program,
        constants: Any,
        is_random: bool,
        meanwhile: Callable[[], Any],
    ) -> Iterator[None]:
        seeds = np.zeros((block.capacity, 2), np.uint32)
        if is_random:
            seeds[: block.count] = draw_seeds(block.count)
        start, most = 0, block.count
        while start < block.count:
            stop = min(block.count, start + min(most, self._chunk(program)))
            began = time.perf_counter()
            carry, pending = program.launch(
                constants, self._read(), block.stack, seeds, start, stop
            )
            meanwhile()  # the next block is read while the device works
            if np.isfinite(losses := np.asarray(pending)[start:stop]).all():
                program.pace = (time.perf_counter() - began) / (stop - start)
                self._write(carry)
                self.losses += losses.tolist()
                start = stop
                yield
            elif stop - start > 1:
                most = 1  # go again from the last good weights, to find the step that failed
            else:
                check_cells(block, start, len(self.losses) + 1)
                weights = self.optimiser.read()[0]
                self.objective.check(weights, seeds[start], on_device(block.item(start)))
                raise divergence(len(self.losses) + 1)

    def _chunk(self, program: Program) -> int:
        if self.devices and self.devices.spans_hosts:
            return _CHUNK_STEPS
        return int(_CHUNK_SECONDS / program.pace) + 1

    def _read(self) -> Carry:
        if self.devices is None:
            return self.optimiser.read()
        return self.spread or self.devices.spread(self.optimiser.read())

    def _write(self, carry: Carry) -> None:
        if self.devices:
            self.spread, carry = carry, self.devices.collect(carry)
        self.optimiser.write(carry)

    def _run_singly(self, block: Block, obstacle: str | None) -> Iterator[None]:
        for i in range(block.count):
            result, stepped = self.step(block.item(i))
            if not stepped:
                check_cells(block, i, len(self.losses) + 1)
                raise divergence(len(self.losses) + 1)
            reason = obstacle or result.obstacle
            if self.devices and self.devices.spans_hosts:
                raise ValueError(
                    "Several hosts can share only compiled steps, and this loss cannot be "
                    f"compiled: {reason or 'its data is not arrays of numbers'}."
                )
            if self.compile and reason:
                explain_slowness(self.loss, reason)
                self.compile = not result.obstacle
            yield

    def step(self, item: Any) -> tuple[Evaluation, bool]:
        """One step on one device, unless it would give values that are not finite."""
        batch, optimiser, self.spread = on_device(item), self.optimiser, None
        result = evaluate(self.objective, batch, optimiser.wanted, self.compile)
        require_use(result.grads, optimiser.wanted)
        if not result.is_finite:
            return result, False
        weights, states = optimiser.read()
        carry, finite = optimiser.step(
            ([result.changed.get(i, weight) for i, weight in enumerate(weights)], states),
            result.grads,
            value=result.loss,
            loss_at=lambda weights: self.objective(weights, result.seed, batch)[0],
        )
        if finite:
            optimiser.write(carry)
            self.losses.append(float(result.loss))
        return result, finite
