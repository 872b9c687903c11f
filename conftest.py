"""A fixed seed, names for doctests, and the framework's tests with the engine off as well."""

import signal
from weakref import WeakKeyDictionary

import jax
import jax.numpy as jnp
import matplotlib
import numpy as np
import pytest

import fruitnet as fn
from fruitnet.engine.context import switched

matplotlib.use("Agg")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore Ctrl-C

collect_ignore = ["tests/pretrained/make_pytorch_cases.py"]  # a script, which needs PyTorch

FRAMEWORK = {"functions", "layers", "optimisers", "training", "storage"}
SLOW_WITHOUT_ENGINE = {"layers", "training", "storage"}  # each small operation compiles by itself


def pytest_generate_tests(metafunc):
    """The framework is the specification, so its tests must pass without the engine too."""
    test = metafunc.definition
    folder = test.path.parent.name
    if folder in FRAMEWORK and not test.get_closest_marker("needs_engine"):
        marks = [pytest.mark.slow] if folder in SLOW_WITHOUT_ENGINE else []
        metafunc.parametrize("engine", ["on", pytest.param("off", marks=marks)], indirect=True)


@pytest.fixture(autouse=True)
def engine(request, monkeypatch):
    setting = getattr(request, "param", "on")
    monkeypatch.setenv("FRUITNET_ENGINE", setting)  # for processes that the test starts
    monkeypatch.setattr("fruitnet.engine.loop._explained", WeakKeyDictionary())
    with switched(setting == "on"):
        yield setting


@pytest.fixture(autouse=True)
def seeded(doctest_namespace):
    doctest_namespace.update(fn=fn, np=np, jax=jax, jnp=jnp)
    fn.seed(0)
