"""What a child process of training.py times. Each generator yields runs without end."""

import resource
from functools import partial

import numpy as np
from contenders import contenders_for, import_library
from contenders.products import PRODUCTS
from timing import Timed, repeatedly, timed

PRODUCT_SIDE = 3072  # large enough to hide the overheads; not a power of two, which caches dislike


def training_runs(job, contender):
    """The first run includes importing the library and preparing the data."""
    arrays = job.arrays()
    weights = job.weights()
    importing = timed(import_library, contender).seconds
    preparing = timed(contenders_for(job)[contender], job, *arrays)
    train = preparing.result
    starting = importing + preparing.seconds
    while True:
        training = timed(train, weights)
        details = {
            "importing": importing,
            "rows": len(arrays[0]),
            "loss": job.loss(training.result, *arrays),
            "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        }
        yield Timed(starting + training.seconds, details)
        starting = 0


def prediction_runs(job, contender):
    """A model is trained once, and then takes NumPy arrays and gives them back.

    Runs on one sample and on a batch alternate. The first of each is a single call.
    """
    arrays = job.arrays()
    train = contenders_for(job)[contender](job, *arrays)
    model = train(job.weights())
    details = {"loss": job.loss(model, *arrays)}
    predict, inputs = job.prediction(model, *arrays)

    def predicted(x):
        return np.asarray(predict(x))

    calls = [partial(predicted, inputs[:1]), partial(predicted, inputs[: job.batch])]
    for call in calls:
        yield Timed(timed(call).seconds, details)
    while True:
        for call in calls:
            yield Timed(repeatedly(call).seconds, details)


def product_runs(library):
    matrix = np.random.default_rng(0).standard_normal((PRODUCT_SIDE, PRODUCT_SIDE), np.float32)
    square = PRODUCTS[library](matrix)
    while True:
        yield repeatedly(square)
