"""Taking training steps: many at once where the loss allows it, and one at a time otherwise."""

import inspect
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NoReturn
from weakref import WeakSet

import jax
import numpy as np

from ..batching import fields
from ..layers.graph import Graph
from ..layers.inspection import Params, unwrap
from ..randomness import draw_seeds
from .feeding import Block, Feed, on_device
from .objective import Evaluation, Objective, evaluate
from .program import Program, prepare
from .updating import Optimiser, require_use

_CHUNK_SECONDS = 0.2  # how often Python gets a turn, for the progress bar and Ctrl-C

_explained: WeakSet[Any] = WeakSet()


class Stepper:
    """Trains a model as it is now. After the user's code has run, make a new one.

    Each step's loss is appended to `losses`, once the model and the optimiser hold its result.
    """

    def __init__(
        self, loss: Any, model: Any, opt: Any, losses: list[float], compile: bool = True
    ) -> None:
        graph = Graph(unwrap(model))
        self.optimiser = Optimiser(opt, graph)
        if not graph.parameters:
            raise ValueError(
                f"There is nothing to train in this {type(graph.root).__name__}. A model is a "
                "Chain, a Dense, or your own subclass of Layer with float arrays in attributes."
            )
        self.objective = Objective(graph, lambda item: call_loss(loss, model, item), loss)
        self.loss, self.losses, self.compile = loss, losses, compile
        self.programs: dict[Any, tuple[Program, Any, bool] | str] = {}

    def run(self, feed: Feed, most: int) -> Iterator[None]:
        """Take up to `most` steps, pausing every so often."""
        block = feed.take(most)
        while block:
            most -= block.count
            upcoming: list[Block | None] = []

            def read_on(most: int = most, upcoming: list[Any] = upcoming) -> None:
                if not upcoming:
                    upcoming.append(feed.take(most) if most else None)

            program = self._program(block)
            if isinstance(program, tuple):
                yield from self._run_compiled(block, *program, meanwhile=read_on)
            else:
                yield from self._run_singly(block, program)
            read_on()
            block = upcoming[0]

    def _program(self, block: Block) -> tuple[Program, Any, bool] | str | None:
        if block.stack is None or not self.compile:
            return None
        arrays, structure = jax.tree.flatten(block.stack)
        shape = structure, block.repeats, *((a.shape, a.dtype) for a in arrays)
        if shape not in self.programs:
            made = prepare(self.objective, self.optimiser, self.optimiser.read(), block)
            if not isinstance(made, str):
                self.programs[shape] = made[0], jax.device_put(made[1]), self.objective.is_random
            else:
                self.programs[shape] = made
        return self.programs[shape]

    def _run_compiled(
        self, block: Block, program: Program, constants: Any, is_random: bool, meanwhile: Any
    ) -> Iterator[None]:
        seeds = np.zeros((block.capacity, 2), np.uint32)
        if is_random:
            seeds[: block.count] = draw_seeds(block.count)
        start, most = 0, block.count
        while start < block.count:
            stop = min(block.count, start + most, start + int(_CHUNK_SECONDS / program.pace) + 1)
            began = time.perf_counter()
            wait = program.launch(constants, self.optimiser.read(), block.stack, seeds, start, stop)
            meanwhile()
            if result := wait():
                program.pace = (time.perf_counter() - began) / (stop - start)
                self.optimiser.write(result[0])
                self.losses += result[1].tolist()
                start = stop
                yield
            elif stop - start > 1:
                most = 1  # go again from the last good weights, to find the step that failed
            else:
                self._fail(block, start, seeds[start])

    def _run_singly(self, block: Block, obstacle: str | None) -> Iterator[None]:
        for i in range(block.count):
            result, stepped = self.step(block.item(i))
            if not stepped:
                self._fail(block, i, None)
            if self.compile and (reason := obstacle or result.obstacle):
                self._explain(reason)
                self.compile = not result.obstacle
            yield

    def step(self, item: Any) -> tuple[Evaluation, bool]:
        """One step, unless it would give values that are not finite."""
        batch, optimiser = on_device(item), self.optimiser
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

    def _explain(self, reason: str) -> None:
        function = getattr(self.loss, "__func__", self.loss)
        if inspect.isfunction(function):
            if function in _explained:
                return
            _explained.add(function)
        print(
            f"fruitnet: this loss trains step by step, which is slower, because {reason}.",
            file=sys.stderr,
        )

    def _fail(self, block: Block, i: int, seed: Any) -> NoReturn:
        """Say why a step gave NaN or infinity: bad data, a misused function, or divergence."""
        item, step = block.item(i), len(self.losses) + 1
        for part, field in enumerate(fields(on_device(item))):
            values = np.asarray(field) if isinstance(field, jax.Array | float) else np.zeros(0)
            if len(bad := np.argwhere(~np.isfinite(values))):
                raise ValueError(
                    f"The data holds {values[tuple(bad[0])]} at {_locate(block, i, bad[0])} (array "
                    f"{part}; all count from 0), met at step {step}. Drop or fill that value."
                )
        if seed is not None:
            self.objective.check(self.optimiser.read()[0], seed, on_device(item))
        raise FloatingPointError(
            f"Training diverged at step {step}: the loss or its gradient is NaN or infinite. The "
            "model keeps its last finite weights. Lower the learning rate, or scale the inputs."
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


def call_loss(loss: Callable[..., Any], model: Any, item: Any) -> Any:
    """Call the loss on one item of the data. A tuple is unpacked."""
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
