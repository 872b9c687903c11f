"""The multilayer perceptron, whose last hidden layer also feeds three other recipes."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import optax
from jax import Array

from .. import plots
from ..functions.activations import gelu, leakyrelu
from ..functions.batching import DataLoader
from ..functions.labels import onehotbatch
from ..functions.losses import label_smoothing, logitcrossentropy
from ..layers import Chain, Dense, Dropout, flatten
from ..optimisers import Adam
from ..storage import load, save
from ..training import History, train
from ..vision import Augment, Blur, Elastic, Rotate, Shift, Zoom, augmented
from .experiment import Experiment, scaled, with_progress

_PUBLISHED_BATCHES = 1024  # in each epoch
_SMALLEST_BATCH = 128  # so that a small run's epoch is not 1,024 tiny batches


def mnist_nn(run: Experiment) -> float:
    """The network's own answers."""
    return run.evaluate(with_progress("predicting", _network(run), scaled(run.test.x)))


def features(run: Experiment) -> Callable[[np.ndarray], np.ndarray]:
    """A function from images to the outputs of the trained network's last hidden layer."""
    hidden = _network(run)[:-1]
    return lambda images: with_progress("features", lambda x: hidden(scaled(x)), images)


def load_network(path: str | Path, source: str) -> Chain:
    """A network that an earlier run saved. One from another `source` may have seen test rows."""
    network = load(path)
    trained_on = getattr(network, "trained_on", None)
    if trained_on is None:
        raise ValueError(f"{path} is not a network from a recipe; mnist-nn saves one")
    if trained_on != source:
        raise ValueError(
            f"{path} was trained on {trained_on}, but this run is on {source}; "
            "give the options that it was trained with, or leave --network out"
        )
    return network


def _network(run: Experiment) -> Chain:
    """The network to reuse, or else a newly trained one, which is saved."""
    if run.network is not None:
        return run.network
    print("Training the network")
    network, history = _train_published(run) if run.published else _train_tuned(run)
    vars(network)["trained_on"] = run.source  # a note that is saved with the network
    path = run.file("network.safetensors")
    save(network, path)
    print(f"Saved the network; reuse it with --network {path}")
    run.plot("loss", plots.history, history, size=(6, 4))
    return network


def _train_tuned(run: Experiment) -> tuple[Chain, History]:
    """A small network that never sees the same image twice."""
    network = Chain(
        flatten, Dense(784, 800, gelu), Dense(800, 400, gelu), Dense(400, 128, gelu), Dense(128, 10)
    )
    distort = Augment(Elastic(1.2, 5), Rotate(12), Zoom(0.87, 1.13, stretch=True), Shift(1.5))

    def loss(model: Chain, x: Array, y: Array) -> Array:
        return logitcrossentropy(model(distort(scaled(x))), y)

    targets = label_smoothing(onehotbatch(run.train.y, range(10)), 0.05)
    batches = DataLoader((run.train.x, targets), 256, shuffle=True, partial=False)
    epochs = run.epochs(110)
    rate = optax.cosine_onecycle_schedule(epochs * len(batches), 3e-3, pct_start=0.15)
    rule = optax.adamw(rate, weight_decay=0.05)
    return network, train(loss, network, batches, rule, epochs=epochs)


def _train_published(run: Experiment) -> tuple[Chain, History]:
    """A large network that trains on the images and four fixed, distorted copies."""
    network = Chain(
        flatten,
        Dense(784, 1337, leakyrelu),
        Dropout(0.05),
        Dense(1337, 911, leakyrelu),
        Dropout(0.1),
        Dense(911, 666, leakyrelu),
        Dense(666, 333, leakyrelu),
        Dense(333, 128, leakyrelu),
        Dense(128, 10),
    )

    def loss(model: Chain, x: Array, y: Array) -> Array:
        return logitcrossentropy(model(scaled(x)), y)

    distort = Augment(Rotate(-5, 7), Shift(1), Blur(0.5))
    x, y = augmented(run.train.x, run.train.y, distort, copies=4)
    size = max(math.ceil(len(x) / _PUBLISHED_BATCHES), _SMALLEST_BATCH)
    batches = DataLoader((x, onehotbatch(y, range(10))), size, shuffle=True)
    return network, train(loss, network, batches, Adam(5e-5), epochs=run.epochs(42))
