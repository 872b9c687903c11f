"""`lengths=` reaches the layers inside a container, or is refused."""

import operator

import jax.numpy as jnp
import numpy as np
import pytest
from support import close

import fruitnet as fn

TOKENS = [[1, 2, 3, 4], [4], [2, 2]]
LENGTHS = [4, 1, 2]
X = np.ones((3, 4, 2))


def mean_over_time(y, lengths=None):
    return y.mean(-2) if lengths is None else y.sum(-2) / jnp.asarray(lengths)[:, None]


def test_a_padded_batch_through_nested_containers_equals_one_at_a_time():
    model = fn.Chain(
        fn.Embedding(5, 2),
        fn.SkipConnection(fn.Chain(fn.Dense(2, 2), fn.GRU(2, 2)), operator.add),
        fn.Chain(fn.MultiHeadAttention(2, nheads=1), operator.itemgetter(0)),
        fn.Parallel(fn.vcat, fn.tanh, fn.Bidirectional(fn.RNN(2, 1), fn.RNN(2, 1))),
        fn.LSTM(4, 3),
        mean_over_time,
        fn.Dense(3, 2),
    )
    together = model(fn.batch_sequence(TOKENS), lengths=LENGTHS)
    close(together[2], model(TOKENS[2]))


class Wrapper(fn.Layer):
    def __init__(self):
        self.inner = fn.GRU(2, 2)

    def __call__(self, x):
        return self.inner(x)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fn.Chain(fn.Dense(2, 2)), "No layer of this Chain takes lengths"),
        (lambda: fn.SkipConnection(fn.tanh, operator.add), "No layer of this SkipConnection"),
        (lambda: fn.Chain(Wrapper()), "The GRU inside Wrapper would read the padding"),
        (lambda: fn.Chain(fn.GRU(2, 2), fn.Chain(Wrapper())), "The GRU inside Wrapper"),
        (lambda: fn.Chain(fn.Maxout(fn.GRU(2, 2)), fn.GRU(2, 2)), "The GRU inside Maxout"),
        (lambda: fn.Chain(fn.Upsample(2), fn.GRU(2, 2)), r"gets one of shape \(3, 8, 2\)"),
    ],
)
def test_lengths_are_never_lost(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()(X, lengths=LENGTHS)


def test_an_annotation_may_name_what_only_a_type_checker_imports():
    def mean(y: Missing, lengths: Missing = None):  # noqa: F821
        return mean_over_time(y, lengths)

    close(fn.Chain(mean)(X, lengths=LENGTHS), mean_over_time(X, LENGTHS))
    with pytest.raises(TypeError, match="lengths"):
        fn.train(mean, fn.Dense(2, 2), [(X, X, X)], fn.Descent())
