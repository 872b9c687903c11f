"""A network in training. `script.py` writes out what this does, so change the two together."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

import fruitnet as fn

from ..engine.randomness import seeded
from .points import GRID, Points
from .settings import Design, Method
from .sources import Source

# A healthy run's loss hardly rises above a blind guess's, and its weights stay near 10.
_ALARMING_RISE = 2
_ALARMING_WEIGHT = 1000

type Examples = tuple[np.ndarray, np.ndarray]  # inputs, and their one-hot targets


@dataclass
class Stage:
    """Some epochs in a row with the same settings."""

    method: Method
    epochs: int = 0


class Score(NamedTuple):
    loss: float
    accuracy: float


class Snapshot(NamedTuple):
    """The network at one moment."""

    training: Score
    held_out: Score
    responses: list[np.ndarray]  # (GRID, GRID, neurons) for the inputs, then for each layer
    weights: list[np.ndarray]  # (outputs, inputs) for each layer
    biases: list[np.ndarray]


class Experiment:
    """One run, from fresh weights: its model, its `stages` so far and its latest `snapshot`."""

    def __init__(self, source: Source, design: Design, method: Method) -> None:
        if not design.inputs:
            raise ValueError("The network needs an input. Choose at least one.")
        self.design = design
        self.rng = np.random.default_rng(design.seed)
        with seeded(design.seed):  # as fn.seed, but a notebook's own numbers are left alone
            self.points = Points(source, design.noise, self.rng)
            self.model = _network(self.sizes, design.activation)
        points = self.points
        inputs = points.inputs(points.x, design.inputs)
        targets = np.asarray(fn.onehotbatch(points.labels, range(len(points.classes))))
        self.training = (inputs[points.training_rows], targets[points.training_rows])
        self.held_out = (inputs[points.held_out_rows], targets[points.held_out_rows])
        self._grid = jnp.asarray(points.inputs(points.grid(), design.inputs))

        self.stages: list[Stage] = []
        self.epoch = 0
        self.has_overflowed = False
        self.curve: list[tuple[int, float, float]] = []  # epoch, training and held-out loss
        # For each loss by its name, its first value, or a blind guess's if that is worse.
        self._usual_losses: dict[str, float] = {}
        self.choose(method)

    @property
    def sizes(self) -> list[int]:
        """How many inputs there are, and how many neurons in each layer."""
        return [len(self.design.inputs), *self.design.hidden, len(self.points.classes)]

    def choose(self, method: Method) -> None:
        """Train in this way from now on."""
        batch_size = min(method.batch_size, len(self.points.training_rows))
        self.method = replace(method, batch_size=batch_size)
        if self.epoch == 0:
            self.curve.clear()
        self._measure()

    def advance(self, epochs: int = 1) -> None:
        """Train for some epochs. Once the numbers have overflowed, this does nothing."""
        if self.has_overflowed:
            return
        if not self.stages or self.stages[-1].method != self.method:
            self._begin_stage()
        loss = partial(_loss, getattr(fn, self.method.loss))
        batches = fn.DataLoader(self.training, self.method.batch_size, shuffle=True, rng=self.rng)
        try:
            fn.train(loss, self.model, batches, self.opt, epochs=epochs, progress=False)
        except FloatingPointError:
            self.has_overflowed = True
        self.stages[-1].epochs += epochs
        self.epoch += epochs
        self._measure()

    @property
    def is_diverging(self) -> bool:
        """Whether the loss or the weights have grown as they do when the rate is too high."""
        largest = max(np.abs(weight).max() for weight in self.snapshot.weights)
        usual_loss = self._usual_losses[self.method.loss]
        has_risen = self.snapshot.training.loss > _ALARMING_RISE * usual_loss
        return bool(has_risen or largest > _ALARMING_WEIGHT)

    def _begin_stage(self) -> None:
        method = self.method
        if not self.stages or not method.shares_state_with(self.stages[-1].method):
            rule = getattr(fn, method.optimiser)(method.rate)
            if method.decay:
                rule = fn.OptimiserChain(fn.WeightDecay(method.decay), rule)
            self.opt = fn.setup(rule, self.model)
        else:
            fn.adjust(self.opt, method.rate)
        self.stages.append(Stage(method))

    def _measure(self) -> None:
        loss_function = getattr(fn, self.method.loss)
        parts = [self.training, self.held_out]
        scores, responses = _evaluate(loss_function, self.model, parts, self._grid)
        training, held_out = (Score(*score) for score in np.asarray(scores).tolist())
        layers = self.model.layers[:-1]  # all but softmax
        self.snapshot = Snapshot(
            training,
            held_out,
            [np.asarray(response).reshape(GRID, GRID, -1) for response in responses],
            [np.asarray(layer.weight) for layer in layers],
            [np.asarray(layer.bias) for layer in layers],
        )
        if self.method.loss not in self._usual_losses:
            _, targets = self.training
            guesses = np.full(targets.shape, 1 / len(self.points.classes))
            blind_loss = float(loss_function(guesses, targets))
            self._usual_losses[self.method.loss] = max(training.loss, blind_loss)
        self.curve.append((self.epoch, training.loss, held_out.loss))


def _network(sizes: list[int], activation: str) -> fn.Chain:
    *hidden, last = pairwise(sizes)
    layers = [fn.Dense(inputs, outputs, getattr(fn, activation)) for inputs, outputs in hidden]
    return fn.Chain(*layers, fn.Dense(*last), fn.softmax)


def _loss(
    loss_function: Callable[..., jax.Array], model: fn.Chain, x: jax.Array, y: jax.Array
) -> jax.Array:
    return loss_function(model(x), y)


@partial(jax.jit, static_argnames="loss_function")
def _evaluate(
    loss_function: Callable[..., jax.Array], model: fn.Chain, parts: list[Examples], grid: jax.Array
) -> tuple[jax.Array, list[jax.Array]]:
    """Each part's loss and accuracy, and each layer's response on the grid, in one call."""
    scores = []
    for x, y in parts:
        probabilities = model(x)
        scores.append([loss_function(probabilities, y), fn.accuracy(probabilities, y)])
    responses = [grid]
    for layer in model.layers:
        responses.append(layer(responses[-1]))
    del responses[-2]  # the output neurons are pictured after softmax
    return jnp.array(scores), responses
