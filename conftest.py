"""Names that every doctest may use, and a fixed seed for every test."""

import signal

import jax
import jax.numpy as jnp
import matplotlib
import numpy as np
import pytest

import fruitnet as fn

matplotlib.use("Agg")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore Ctrl-C


@pytest.fixture(autouse=True)
def seeded(doctest_namespace):
    doctest_namespace.update(fn=fn, np=np, jax=jax, jnp=jnp)
    fn.seed(0)
