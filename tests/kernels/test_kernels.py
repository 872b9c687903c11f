"""Each tuned kernel gives its formula's values and gradients, for shapes drawn at random."""

import jax
import numpy as np
import pytest
from support import close

import fruitnet as fn
from fruitnet.engine.context import switched


def dense(rng):
    n_in, n_out, rows = rng.choice([1, 3, 33, 70], 3).tolist()
    layer = fn.Dense(n_in, n_out, rng.choice([fn.tanh, fn.gelu]), bias=bool(rng.integers(2)))
    return layer, [(n_in,), (rows, n_in), (2, rows, n_in)][rng.integers(3)]


def convolution(rng):
    n_in, n_out, size = rng.choice([1, 2, 40]), rng.choice([1, 5, 40]), rng.integers(1, 4)
    options = {name: rng.integers(1, 3) for name in ("stride", "dilation", "pad")}
    return fn.Conv((size, 2), n_in, n_out, **options), (2, *rng.integers(5, 12, 2), n_in)


def loss(rng):
    shape = rng.choice([2, 5, 40], rng.integers(1, 4)).tolist()
    f, y = rng.choice([fn.crossentropy, fn.focal_loss, fn.kldivergence]), rng.random(shape)
    axis = int(rng.integers(-len(shape), len(shape)))
    return fn.Chain(lambda x: f(fn.softmax(x, axis), y, axis=axis)), shape


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("make", [dense, convolution, loss])
def test_a_kernel_equals_its_formula(make, seed):
    rng = np.random.default_rng(seed)
    layer, shape = make(rng)
    x, results = rng.normal(size=shape), []
    for on in True, False:
        with switched(on):
            results.append(fn.withgradient(lambda m, x: (m(x) ** 2).mean(), layer, x))
    for tuned, plain in zip(*map(jax.tree.leaves, results), strict=True):
        close(tuned, plain, 1e-4)
