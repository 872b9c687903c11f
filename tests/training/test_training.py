import _thread
import io
import itertools
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from support import LABELS, X, Y, close, loss, network, run_python, weights

import fruitnet as fn
from fruitnet._util.progress import Progress
from fruitnet._util.threads import HelperThread
from fruitnet.engine import feeding
from fruitnet.engine.randomness import seeded


def test_descent_against_backpropagation_in_float64():
    model = network()
    w1, b1, w2, b2 = expected = [np.asarray(a, float) for a in fn.trainables(model)]
    losses = []
    for x, y in zip(X, Y, strict=True):
        hidden = 1 / (1 + np.exp(-(w1 @ x + b1)))
        p = np.exp(w2 @ hidden + b2)
        p /= p.sum()
        losses.append(-np.log(p @ y))
        back = w2.T @ (p - y) * hidden * (1 - hidden)
        grads = np.outer(back, x), back, np.outer(p - y, hidden), p - y
        for array, grad in zip(expected, grads, strict=True):
            array -= 0.1 * grad
    close(fn.train(loss, model, zip(X, Y, strict=True), fn.Descent()).losses, losses)
    close(weights(model), weights(expected))


DATA = {
    "loader": lambda: fn.DataLoader((X, Y), 5, shuffle=True),
    "loader of float64 tables": lambda: fn.DataLoader((pd.DataFrame(X, dtype=float), Y), 11),
    "ragged list": lambda: [(X[:n], Y[:n]) for n in (4, 4, 7, 4, 7, 7)],
    "lists": lambda: [(X.tolist(), Y.tolist())] * 3,
    "JAX arrays": lambda: list(zip(*(jnp.reshape(a, (6, 4, -1)) for a in (X, Y)), strict=True)),
}


@pytest.mark.slow
@pytest.mark.parametrize("data", DATA)
def test_every_way_of_training_gives_the_same_weights(data, monkeypatch):
    monkeypatch.setattr(feeding, "MOST_STEPS", 3)

    def by_hand(model, opt, data):
        for _ in range(2):
            for x, y in data:
                fn.update(opt, model, fn.gradient(lambda m, x=x, y=y: loss(m, x, y), model)[0])

    ways = [
        lambda m, opt, d: fn.train(loss, m, d, opt, epochs=2, compile=False),
        lambda m, opt, d: fn.train(loss, m, d, opt, epochs=2),
        lambda m, opt, d: fn.train(loss, m, d, opt, epochs=2, callbacks=id, every=2),
        lambda m, opt, d: [fn.train(loss, m, d, opt) for _ in range(2)],
        lambda m, opt, d: [fn.train(loss, m, (b for b in d), opt) for _ in range(2)],
        lambda m, opt, d: [fn.trainstep(loss, m, b, opt) for _ in range(2) for b in d],
        lambda m, opt, d: fn.train(lambda x, y: loss(m, x, y), fn.params(m), d, opt, epochs=2),
        by_hand,
    ]
    results = []
    for way in ways:
        model = network(fn.BatchNorm(4), fn.Dropout(0.3))
        way(model, fn.setup(fn.Momentum(0.1), model), DATA[data]())
        results.append(weights(model))
        close(results[-1], results[0], 1e-4)


def test_long_steps_run_outside_the_compiled_loop():
    images, results = np.random.default_rng(0).normal(size=(24, 9, 9, 2)), []
    for compile in True, False:
        fn.seed(0)
        model = fn.Chain(fn.Conv((3, 3), 2, 32), fn.GlobalMeanPool(), fn.flatten, fn.Dense(32, 3))
        data = fn.DataLoader((images, Y), 6, shuffle=True)
        fn.train(lambda m, x, y: fn.mse(m(x), y), model, data, fn.Descent(), compile=compile)
        results.append(weights(model))
    close(*results)


@pytest.mark.slow
def test_one_shot_iterators():
    """Every epoch is a full pass, or training is refused."""
    model, opt = network(), fn.Descent()
    for xs in X, list(X), jnp.array(X):
        assert len(fn.train(loss, model, zip(xs, Y, strict=True), opt, epochs=5).losses) == 120
    by_label = zip(X, pd.Series(LABELS), strict=True)
    assert len(fn.train(lambda m, x, i: -m(x)[i], model, by_label, opt, epochs=2).losses) == 48
    for data in zip(X, Y, strict=True), itertools.repeat((X, Y), 24), iter([(X, Y)] * 24):
        assert len(fn.train(loss, model, data, opt).losses) == 24
        with pytest.raises(ValueError, match=r"used up.*list\(\.\.\.\).*DataLoader"):
            fn.train(loss, model, data, opt)
    before = weights(model)
    for data in ((x, y) for x, y in [(X, Y)]), zip((x for x in X), Y, strict=True):
        with pytest.raises(ValueError, match="only once"):
            fn.train(loss, model, data, opt, epochs=2)
    with pytest.raises(ValueError, match="empty"):
        fn.train(loss, model, [], opt)
    assert (weights(model) == before).all()


@pytest.mark.parametrize("compile", [True, False])
def test_leftovers_from_an_old_model(compile):
    """Never finish normally having trained nothing."""
    old, new, data = network(), network(), [(X, Y)]
    with pytest.raises(ValueError, match=r"another model.*setup"):
        fn.train(loss, new, data, fn.setup(fn.Adam(), old), compile=compile)
    with pytest.raises(ValueError, match=r"does not use.*recreate"):
        fn.train(lambda x, y: loss(new, x, y), fn.params(old), data, fn.Adam(), compile=compile)
    with pytest.raises(ValueError, match="does not use"):
        fn.train(lambda m, x, y: loss(old, x, y), new, data, fn.Adam(), compile=compile)
    with pytest.raises(ValueError, match="does not use"):
        fn.train(lambda m, x, y: fn.accuracy(m(x), y), new, data, fn.Adam(), compile=compile)
    with pytest.raises(ValueError, match="nothing to train"):
        fn.train(loss, lambda x: new(x), data, fn.Adam(), compile=compile)


@pytest.mark.needs_engine
def test_interrupting_leaves_a_completed_step():
    """Ctrl-C stops an endless run, and no array that the user holds is deleted."""
    model = fn.Scale([0.0], False)
    opt, held = fn.setup(fn.OptimiserChain(fn.AccumGrad(2), fn.Descent(1)), model), model.scale
    fn.train(lambda m, x: -m(x).sum(), model, [np.ones(1)] * 2, opt)
    threading.Timer(0.3, _thread.interrupt_main).start()
    runs = []
    with pytest.raises(KeyboardInterrupt):
        endless = itertools.repeat(np.ones(1))
        start = type("Start", (fn.Callback,), {"start": lambda _, run: runs.append(run)})()
        fn.train(lambda m, x: -m(x).sum(), model, endless, opt, callbacks=start)
    steps = 2 + runs[0].step
    assert steps > 2 and held == 0
    total = 2 * model.scale.item() + opt.scale.state[0][1].item()
    assert steps <= total <= steps + feeding.MOST_STEPS
    fn.train(lambda m, x: -m(x).sum(), model, [np.ones(1)] * 2, opt)
    assert 2 * model.scale.item() + opt.scale.state[0][1].item() == total + 2


def test_dropout_is_active_only_in_training():
    """A fresh mask for each step and layer, and none in prediction."""

    def losses(seed, model=None):
        fn.seed(seed)
        model = model or fn.Parallel(jnp.subtract, *[fn.Chain(fn.Scale(2), fn.Dropout(0.5))] * 2)
        return fn.train(lambda m, x: abs(m(x)).sum(), model, [X] * 9, fn.Descent(0)).losses

    assert losses(1) == losses(1) != losses(2)
    assert len(set(losses(1))) == 9 and min(losses(1)) > 0
    model = network(fn.Dropout(0.5))
    with pytest.raises(ZeroDivisionError):
        fn.train(lambda m, x: m(x).sum() + 1 / 0, model, [X], fn.Descent())
    close(model(X), network()(X))
    assert len(set(losses(1, fn.testmode(fn.Chain(fn.Scale(2), fn.Dropout(0.5)))))) == 1


def test_tied_weights_take_one_step_with_summed_gradients():
    """A layer used twice has one set of parameters."""
    dense = fn.Dense(2, 2)
    model, apart = (
        fn.Chain(dense, dense),
        fn.Chain(*(fn.Dense(np.array(dense.weight)) for _ in "ab")),
    )
    (grad,) = fn.gradient(lambda m: fn.mse(m(X), X), apart)
    expected = dense.weight - 0.1 * (grad[0].weight + grad[1].weight)
    fn.train(lambda m, x: fn.mse(m(x), x), model, [X], fn.Descent())
    assert sum(a.size for a in fn.trainables(model)) == 6 and model[0] is model[1]
    close(dense.weight, expected)


def test_untrained_arrays_keep_their_exact_values():
    model, twin = fn.Dense(2, 3), fn.Dense(2, 3)
    model.classes, twin.classes = np.array([1, 2**32 + 1, 2**32 + 2]), np.zeros(3, int)
    options = {"validation": (X, Y), "callbacks": fn.EarlyStopping()}
    fn.train(lambda m, x, y: fn.mse(m(x), y), model, [(X, Y)], fn.Descent(), **options)
    assert fn.loadmodel(twin, model).classes.tolist() == [1, 2**32 + 1, 2**32 + 2]


def test_validation_counts_each_sample_once():
    """A short last batch is neither dropped, padded nor overweighted."""
    wrong = (np.arange(10) >= 8).astype(float)[:, None]
    for validation in fn.DataLoader(wrong, 4), (wrong,), zip(wrong, strict=True):
        options = {"validation": validation, "epochs": 2}
        history = fn.train(lambda m, x: m(x).mean(), fn.Scale(1), [wrong], fn.Descent(0), **options)
        assert history.validation_losses == pytest.approx([0.2, 0.2])
    loader = fn.DataLoader(wrong, 4)
    assert fn.train(lambda m, x: m(x).mean(), fn.Scale(1), loader, fn.Descent(0)).losses == [
        0,
        0,
        1,
    ]


@pytest.mark.parametrize("compile", [True, False])
def test_bad_cells_and_divergence(compile):
    """The error gives the cell or the step, and the weights stay finite."""
    bad, model = X.copy(), network()
    bad[17, 1] = np.nan
    rows = zip(bad, Y, strict=True)
    for data in fn.DataLoader((bad, Y), 5, shuffle=True), [(bad, Y)], rows:
        with pytest.raises(ValueError, match=r"nan at .*(row|item) 17, column 1"):
            fn.train(loss, model, data, fn.Descent(), compile=compile)
    assert np.isfinite(weights(model)).all()

    def squares(m, x):
        return fn.mse(m(x), 0)

    model, twin = (fn.Dense([[1.0, 1.0]]) for _ in "ab")
    with pytest.raises(FloatingPointError, match="step 4"):
        fn.train(squares, model, [X] * 50, fn.Descent(1e6), compile=compile)
    fn.train(squares, twin, [X] * 3, fn.Descent(1e6))
    close(weights(model), weights(twin))


def test_trainstep_returns_the_loss_and_skips_nan():
    model = network()
    before, expected = weights(model), loss(model, X, Y)
    assert np.isnan(fn.trainstep(loss, model, (X * np.nan, Y), fn.Descent()))
    assert (weights(model) == before).all()
    value, scores = fn.trainstep(lambda m, x, y: (loss(m, x, y), m(x)), model, (X, Y), fn.Descent())
    close(value, expected)
    assert scores.shape == Y.shape and loss(model, X, Y) < expected


def test_callbacks_see_the_current_model_and_can_stop():
    model, seen = network(), []

    def note(run):
        seen.append((run.epoch, run.step, float(loss(run.model, X, Y))))
        if run.step == 8:
            run.stop()

    history = fn.train(loss, model, [(X, Y)] * 3, fn.Descent(), epochs=9, callbacks=note, every=2)
    assert [s[:2] for s in seen] == [(0, 2), (1, 4), (1, 6), (2, 8)]
    close([s[2] for s in seen[:3]], history.losses[2::2])
    assert len(history.losses) == 8 and history.epoch_ends == [3, 6]


def test_early_stopping_keeps_the_best_weights():
    model, x = fn.Dense([[0.0]], False), np.ones((1, 1))

    def squares(m, x, y):
        return fn.mse(m(x), y)

    options = {"epochs": 99, "validation": (x, x), "callbacks": [fn.EarlyStopping(patience=3)]}
    history = fn.train(squares, model, [(x, 3 * x)], fn.Descent(0.05), **options)
    best = np.argmin(history.validation_losses)
    assert 0 < best == len(history.losses) - 4
    close(squares(model, x, x), history.validation_losses[best])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: fn.train(loss, [(X, Y)], fn.Descent()), r"retired.*params\(model\), data, opt"),
        (lambda m: fn.train(m, loss, [(X, Y)], fn.Descent()), "loss function comes first"),
        (lambda m: fn.train(loss, m, (X, Y), fn.Descent()), r"\[\(x, y\)\]"),
        (lambda m: fn.train(lambda x, y: 0, m, [(X, Y)], fn.Descent()), r"params\(model\)"),
        (lambda m: fn.train(lambda m, x: m(x), m, [X], fn.Descent()), r"\.mean\(\)"),
        (lambda m: fn.train(lambda m, x: None, m, [X], fn.Descent()), "return"),
        (lambda m: fn.train(lambda m, x: np.log(m(x)).sum(), m, [X], fn.Descent()), "jax.numpy"),
        (lambda m: fn.train(loss, m, [(X, Y)], fn.Descent), "brackets"),
        (lambda m: fn.train(lambda m, x: f"{m(x).sum():.1f}", m, [X], fn.Descent()), "item"),
        (lambda m: fn.train(loss, m, [(X, Y)], fn.Descent(), epochs=1e3), "whole number"),
        (lambda m: fn.DataLoader(X, Y), r"\(\(x, y\), batchsize"),
    ],
)
def test_mistakes_say_what_to_do(call, message):
    """An old spelling gets its replacement, and other slips get their fix."""
    with pytest.raises((TypeError, ValueError), match=message):
        call(network())


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_on_a_terminal_and_only_for_long_work(terminal, monkeypatch):
    screen = type("Screen", (io.StringIO,), {"isatty": lambda _: terminal})()
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setattr(Progress, "delay", 1e9)
    fn.train(loss, network(), [(X, Y)] * 3, fn.Descent())
    assert not screen.getvalue()
    monkeypatch.setattr(Progress, "delay", 0)
    fn.train(loss, network(), [(X, Y)] * 3, fn.Descent(), callbacks=lambda _: time.sleep(0))
    assert ("3/3" in screen.getvalue()) == terminal


def test_progress_shows_in_a_users_thread_but_not_in_a_helper(monkeypatch):
    screen = type("Screen", (io.StringIO,), {"isatty": lambda _: True})()
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setattr(Progress, "delay", 0)

    def work(label):
        with Progress(label, 1) as bar:
            bar.show(1)

    for kind, label in (threading.Thread, "user"), (HelperThread, "helper"):
        thread = kind(target=work, args=[label])
        thread.start()
        thread.join()
    assert "user" in screen.getvalue()
    assert "helper" not in screen.getvalue()


@pytest.mark.needs_engine
def test_seeded_training_in_threads():
    def fit(_):
        with seeded(3):
            model = fn.Chain(fn.Dense(2, 3), fn.Dropout(0.2), fn.softmax)
            data = fn.DataLoader((X, Y), 6, shuffle=True)
            return [fn.train(loss, model, data, fn.Adam()).losses for _ in range(20)]

    stdout = sys.stdout
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(fit, range(3))) == [fit(0)] * 3
    assert sys.stdout is stdout


@pytest.mark.needs_engine
def test_memory_stays_flat_over_many_steps():
    model, opt = network(), fn.Descent()
    fn.train(loss, model, zip(X, Y, strict=True), opt)
    data = zip(itertools.repeat(X[0], 200_000), itertools.repeat(Y[0]), strict=False)
    tracemalloc.start()
    history = fn.train(loss, model, data, opt)
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(history.losses) == 200_000 and peak - kept < 3e6 and kept < 200_000 * 40


@pytest.mark.needs_engine
def test_importing_is_harmless():
    """No device is started, no precision changed, no GPU memory reserved."""
    code = """
import os, sys
os.environ.pop("XLA_PYTHON_CLIENT_PREALLOCATE", None)
import fruitnet as fn
assert "jax" not in sys.modules and os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] == "false"
from fruitnet import *
import jax
assert not {"pandas", "matplotlib", "sklearn", "rich"} & set(sys.modules)
fn.classic, fn.vision
assert not jax.config.jax_enable_x64 and jax.config.jax_default_matmul_precision is None
jax.config.update("jax_num_cpu_devices", 2)  # this raises once a device has started
"""
    run_python(code)
    chosen = "import fruitnet, os; print(os.environ['XLA_PYTHON_CLIENT_PREALLOCATE'])"
    assert run_python(chosen, XLA_PYTHON_CLIENT_PREALLOCATE="true").stdout == "true\n"
