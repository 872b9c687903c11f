"""Small models, data and references that several test files share."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import jax
import numpy as np
import pytest

import fruitnet as fn

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared folder is absent")

_rng = np.random.default_rng(0)
X = _rng.normal(size=(24, 2)).astype(np.float32)
LABELS = (X[:, 0] > 0).astype(int) + (X[:, 1] > 0)
Y = np.eye(3, dtype=np.float32)[LABELS]


def network(*middle, seed=0):
    fn.seed(seed)
    return fn.Chain(fn.Dense(2, 4, fn.σ), *middle, fn.Dense(4, 3), fn.softmax)


def loss(model, x, y):
    return fn.crossentropy(model(x), y)


def published(name):
    """The file of a pretrained network's weights. The test is skipped if it cannot be had."""
    from fruitnet.pretrained import downloads

    try:
        return downloads.weights_file(getattr(downloads, name.upper()), None)
    except downloads.WeightsUnavailable as error:
        pytest.skip(str(error))


def gan_step():
    """A step that trains two models with noise, and those models."""
    fn.seed(0)
    maker = fn.Chain(fn.Dense(3, 4, fn.tanh), fn.Dense(4, 2))
    critic = fn.Chain(fn.Dense(2, 4, fn.tanh), fn.BatchNorm(4), fn.Dense(4, 1))
    maker_opt, critic_opt = fn.setup(fn.Momentum(), maker), fn.setup(fn.Momentum(), critic)
    bce = fn.logitbinarycrossentropy

    def step(real):
        noise = fn.randn(len(real), 3)
        fake = maker(noise)
        d, (grad,) = fn.withgradient(lambda c: bce(c(real), 1) + bce(c(fake), 0), critic)
        fn.update(critic_opt, critic, grad)
        g, (grad,) = fn.withgradient(lambda m: bce(critic(m(noise)), 1), maker)
        fn.update(maker_opt, maker, grad)
        return {"maker": g, "critic": d}

    return step, maker, critic


def weights(model):
    return np.concatenate([np.ravel(array) for array in jax.tree.leaves(model)])


def close(a, b, tolerance=1e-5):
    assert np.shape(a) == np.shape(b)
    np.testing.assert_allclose(a, b, rtol=tolerance, atol=tolerance)


def finite_differences(f, x, step=1e-6):
    """The gradient of `f` at the float64 array `x`."""
    nudges = np.eye(x.size).reshape(-1, *x.shape) * step
    return np.reshape([(f(x + d) - f(x - d)) / (2 * step) for d in nudges], x.shape)


@contextmanager
def compilations():
    """Yields a list that gains an entry for each compilation."""
    seen = []

    def listen(event, *_, **__):
        if event.endswith("backend_compile_duration"):
            seen.append(event)

    jax.monitoring.register_event_duration_secs_listener(listen)
    try:
        yield seen
    finally:
        jax.monitoring.unregister_event_duration_listener(listen)


def python(code, *args, **env):
    """The command and environment for running `code` in a new process that can import this file."""
    path = os.pathsep.join([str(ROOT), str(ROOT / "tests")])
    return {
        "args": [sys.executable, "-c", code, *map(str, args)],
        "env": os.environ | {"PYTHONPATH": path} | env,
        "text": True,
    }


def run_python(code, *args, **env):
    done = subprocess.run(**python(code, *args, **env), capture_output=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done
