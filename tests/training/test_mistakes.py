"""A beginner's slips, and other libraries' habits, end in a line that says what to do."""

import traceback

import numpy as np
import pytest
from support import LABELS, X, Y, loss, network

import fruitnet as fn


def train(f=loss, model=None, data=((X, Y),), **options):
    return fn.train(f, model or network(), data, fn.Adam(), **options)


def layer_in_a_class_body():
    class Net(fn.Layer):
        dense = fn.Dense(2, 3)


MISTAKES = {
    r"Dense\(n_in": lambda: fn.Linear,
    r"fn\.classic": lambda: fn.LogisticRegression,
    r"fn\.train": lambda: network().fit,
    "no need": lambda: fn.setup(fn.Adam(), network()).zero_grad,
    r"fn\.freeze": lambda: setattr(fn.Dense(2, 3), "trainable", False),
    r"\.weight": lambda: setattr(fn.Dense(2, 3), "W", X),
    "is eta": lambda: fn.Adam(lr=0.1),
    "goes to train": lambda: fn.Adam(fn.params(network())),
    "after the sizes": lambda: fn.Dense(2, 3, activation=fn.relu),
    "leave it out": lambda: fn.Dense(2, 3, None),
    "pad=1": lambda: fn.CrossCor((3, 3), 1, 2, padding=1),
    "stride=2 or pad=2": lambda: fn.MaxPool((2, 2), 2),
    "batchsize=32": lambda: fn.DataLoader((X, Y), batch_size=32),
    "as a tuple": lambda: fn.DataLoader([X, Y], 8),
    "one argument": lambda: fn.splitobs(X, Y, 0.8),
    "sorted": lambda: fn.onehotbatch(["a", "b"], {"a", "b"}),
    "> 0.5": lambda: fn.onecold(fn.Dense(2, 1, fn.σ)(X)),
    "regression": lambda: fn.accuracy(X[:, :1], X[:, 1:]),
    r"x\.T": lambda: network()(X.T),
    "in __init__, as": layer_in_a_class_body,
    "takes a function": lambda: fn.gradient(loss(network(), X, Y), network()),
    r"model\(x\)\.": lambda: fn.crossentropy(network(), Y),
    "epochs=…": lambda: fn.train(loss, network(), X, Y, fn.Adam()),
    "Batches come from the data": lambda: train(batch_size=8),
    "then the model": lambda: fn.train(loss, [(X, Y)], network(), fn.Adam()),
    "Call it": lambda: train(data=lambda: (yield X, Y)),
    "each a tuple": lambda: train(data=[[X[:, 0], LABELS]]),
    "splitobs": lambda: train(validation=0.2),
    r"EarlyStopping\(\.\.\.\)": lambda: train(callbacks=fn.EarlyStopping),
    "one argument, the run": lambda: train(callbacks=lambda: None),
    r"onehotbatch\(y, ": lambda: train(data=[(X, LABELS)]),
    r"y\.ravel": lambda: train(data=[(X, LABELS[:, None])]),
    "end the model with softmax": lambda: train(model=fn.Dense(2, 3, fn.σ)),
    "prediction comes first": lambda: train(lambda m, x, y: fn.crossentropy(y > 0, m(x))),
    r"2 \* y - 1": lambda: train(lambda m, x, y: fn.hinge_loss(m(x), y)),
    "no gradient": lambda: train(lambda m, x, y: fn.accuracy(m(x), y)),
    "return statement": lambda: train(model=fn.Chain(fn.Dense(2, 3), lambda x: None)),
    r"loadmodel\(model, path": lambda: fn.loadmodel("file", network()),
    "an estimator": lambda: fn.pipeline.train(X, LABELS),
    "channels last": lambda: fn.plots.images(np.zeros((2, 3, 8, 8))),
    "neighbours is k": lambda: fn.classic.KNNClassifier(n_neighbors=3),
    "penalty is l2": lambda: fn.classic.LogisticRegression(C=1),
    "Make it once": lambda: train(model=fn.Chain(fn.Dense(2, 3), lambda x: fn.Dense(3, 3)(x))),
}


@pytest.mark.parametrize("advice", MISTAKES)
def test_the_last_line_says_what_to_do(advice):
    with pytest.raises((TypeError, ValueError, AttributeError), match=advice) as caught:
        MISTAKES[advice]()
    assert "JAX" not in traceback.format_exception_only(caught.value)[-1]


def test_a_layer_of_one_s_own_may_use_any_name():
    class Mine(fn.Dense):
        @property
        def broken(self):
            return np.nothing

    layer = Mine(2, 3)
    layer.trainable = False
    assert layer.trainable is False
    with pytest.raises(AttributeError, match="nothing"):
        _ = layer.broken
