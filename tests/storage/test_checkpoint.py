"""A run that is resumed equals one that was never broken, and is no other run."""

import itertools
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import optax
import pytest
from support import X, Y, close, loss, network, python, run_python, weights

import fruitnet as fn

FILES = Path(__file__).parent.parent / "files"


def script(path, make_rule, every, fail_at=None):
    """A run with everything that a checkpoint has to restore."""
    model = network(fn.BatchNorm(4), fn.Dropout(0.3))
    opt = fn.setup(make_rule(0.05), model)

    def meddle(run):
        if run.step == fail_at:
            raise KeyboardInterrupt
        if run.step <= 5 and make_rule is fn.Adam:
            fn.adjust(opt, 0.02)
            fn.freeze(opt[0].bias)

    callbacks = [fn.Checkpoint(path), meddle, fn.EarlyStopping(99)]
    data = fn.DataLoader((X, Y), 5, shuffle=True, rng=3 if every else None)
    options = {"epochs": 4, "validation": (X, Y[::-1]), "callbacks": callbacks, "every": every}
    return fn.train(loss, model, data, opt, **options), weights(model)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make_rule", "every", "failures"),
    [(fn.Adam, None, [10, 20]), (fn.Adam, 1, [3, 4, 6, 7, 14]), (optax.adam, 3, [9, 18])],
)
def test_a_resumed_run_equals_an_unbroken_one(make_rule, every, failures, tmp_path):
    history, expected = script(tmp_path / "unbroken", make_rule, every)
    for step in failures:
        with pytest.raises(KeyboardInterrupt):
            script(tmp_path / "broken", make_rule, every, step)
    for _ in range(2):
        resumed, got = script(tmp_path / "broken", make_rule, every)
        assert resumed == history and (got == expected).all()


@pytest.mark.slow
@pytest.mark.needs_engine
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGKILL")
def test_a_killed_process_resumes(tmp_path, monkeypatch):
    code = """
import sys, fruitnet as fn
from support import *
model = network(fn.Dropout(0.3))
data, callbacks = fn.DataLoader((X, Y), 4, shuffle=True), [fn.Checkpoint(sys.argv[1])]
callbacks.append(lambda run: print(run.step, flush=True))
fn.train(loss, model, data, fn.Adam(), epochs=60, callbacks=callbacks, every=4)
"""
    monkeypatch.setattr("sys.argv", ["", str(tmp_path / "unbroken")])
    exec(code, {})
    with subprocess.Popen(**python(code, tmp_path / "killed"), stdout=subprocess.PIPE) as process:
        next(line for line in process.stdout if int(line) > 20)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert "resuming" in run_python(code, tmp_path / "killed").stderr
    assert sorted(os.listdir(tmp_path)) == ["killed", "unbroken"]
    assert (weights(fn.load(tmp_path / "killed")) == weights(fn.load(tmp_path / "unbroken"))).all()


def test_a_checkpoint_clears_only_its_own_unfinished_files(tmp_path, monkeypatch):
    with monkeypatch.context() as killed:
        killed.setattr(Path, "replace", lambda *_: None)
        killed.setattr("shutil.rmtree", lambda *_, **__: None)
        fn.save(network(), tmp_path / "other")
        (other,) = tmp_path.iterdir()
        fn.save(network(), tmp_path / "run")
    assert len(list(tmp_path.iterdir())) == 2
    fn.train(loss, network(), [(X, Y)], fn.Adam(), callbacks=fn.Checkpoint(tmp_path / "run"))
    assert set(tmp_path.iterdir()) == {other, tmp_path / "run"}


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_checkpoint_of_each_format_still_resumes(version, tmp_path):
    (tmp_path / "old").write_bytes((FILES / f"checkpoint-{version}.safetensors").read_bytes())
    history, expected = script(tmp_path / "new", fn.Adam, 1)
    resumed, got = script(tmp_path / "old", fn.Adam, 1)
    close(resumed.losses[:7], history.losses[:7], 1e-3)
    assert len(resumed.losses) == 20
    close(got, expected, 1e-2)


def noisy_script(path, epochs):
    """A run with optax, and generators in a closure, in the loader and in a callback."""
    model, noise, other = network(), np.random.default_rng(1), np.random.default_rng(2)

    def noisy(m, x, y):
        return loss(m, x + noise.normal(size=x.shape), y)

    data = fn.DataLoader((X, Y), 12, shuffle=True, rng=3)
    callbacks = [fn.Checkpoint(path), lambda run: other.random()]
    fn.train(noisy, model, data, optax.adam(0.1), epochs=epochs, callbacks=callbacks)
    return [*weights(model), other.random()]


def test_a_checkpoint_of_format_1_finds_its_generators(tmp_path):
    (tmp_path / "old").write_bytes((FILES / "checkpoint-generators-1.safetensors").read_bytes())
    close(noisy_script(tmp_path / "old", 4), noisy_script(tmp_path / "new", 4), 1e-4)


def test_a_checkpoint_never_takes_over_another_file(tmp_path):
    def run(model, rule, path):
        fn.train(loss, model, [(X, Y)], rule, callbacks=fn.Checkpoint(tmp_path / path))

    (tmp_path / "notes").write_text("mine")
    with pytest.raises(FileExistsError, match="not a file that fruitnet saved"):
        run(network(), fn.Adam(), "notes")
    fn.save(network(), tmp_path / "model")
    with pytest.raises(ValueError, match="no checkpoint"):
        run(network(), fn.Adam(), "model")
    run(network(), fn.Adam(), "run")
    for model, rule in (network(fn.Dense(4, 4)), fn.Adam()), (network(), fn.NAdam()):
        with pytest.raises(ValueError, match="another run"):
            run(model, rule, "run")


def test_settings_that_a_callback_changes_are_resumed(tmp_path):
    def calm(run):
        if run.epoch == 2:
            fn.testmode(run.model)
            run.model[0].act = fn.tanh

    def go(model, name, epochs):
        callbacks = [calm, fn.Checkpoint(tmp_path / name)]
        fn.train(loss, model, [(X, Y)], fn.Descent(), epochs=epochs, callbacks=callbacks)
        return weights(model)

    def fresh():
        return network(fn.Dropout(0.5))

    expected = go(fresh(), "unbroken", 6)
    in_a_notebook = fresh()
    go(in_a_notebook, "broken", 3)
    go(in_a_notebook, "broken", 4)
    go(fresh(), "broken", 5)
    assert (go(fresh(), "broken", 6) == expected).all()


class Gate(fn.Layer):
    def __init__(self, act):
        self.act = act

    def __call__(self, x):
        return self.act(x)


def train_on(path, data=None, middle=(), act=fn.σ, loss=loss, eta=0.1, **options):
    model = fn.Chain(fn.Dense(2, 4, act), *middle, fn.Dense(4, 3), fn.softmax)
    data = [(X, Y)] if data is None else data() if callable(data) else data
    return fn.train(loss, model, data, fn.Descent(eta), callbacks=fn.Checkpoint(path), **options)


def loader(y=Y, size=12):
    return fn.DataLoader((X, y), size)


ONE_LABEL_OFF = np.vstack([np.roll(Y[0], 1), Y[1:]])
OTHER_RUNS = {
    "act is σ; here it is relu": ("act", fn.σ, fn.relu),
    "act is tanh; here it is sin": ("middle", [Gate(jnp.tanh)], [Gate(jnp.sin)]),
    "is relu; here it is tanh": ("middle", [fn.relu], [fn.tanh]),
    "is 0.1; here it is 0.2": ("act", *(partial(fn.leakyrelu, a=a) for a in (0.1, 0.2))),
    "p is 0.1; here it is 0.5": ("middle", [fn.Dropout(0.1)], [fn.Dropout(0.5)]),
    "a Scale; here it is a LayerNorm": ("middle", [fn.Scale(4)], [fn.LayerNorm(4)]),
    "crossentropy}; here it is {mse": ("loss", loss, lambda m, x, y: fn.mse(m(x), y)),
    "part 1 of the data has other": ("data", [(X, Y)], [(X * 1.01, Y)]),
    "part 2 of the data has other": ("data", loader(), loader(y=ONE_LABEL_OFF)),
    "part 1 of the data": ("data", lambda: zip(X, Y, strict=True), lambda: zip(-X, Y, strict=True)),
    "part 2 of the data": ("data", *(partial(itertools.repeat, (X, y), 2) for y in (Y, Y[::-1]))),
    "batch size of the data is 12; here it is 24": ("data", loader(), loader(size=24)),
    "items in the data is 1; here it is 2": ("data", [(X, Y)], [(X, Y)] * 2),
    "part 1 of the validation data": ("validation", (X, Y), (-X, Y)),
    "eta is 0.1; here it is 0.2": ("eta", 0.1, 0.2),
}  # fmt: skip


@pytest.mark.needs_engine
@pytest.mark.parametrize("difference", OTHER_RUNS)
def test_a_checkpoint_of_another_run_names_the_difference(difference, tmp_path, capsys):
    option, first, second = OTHER_RUNS[difference]
    train_on(tmp_path / "run", **{option: first})
    content = (tmp_path / "run").read_bytes()
    with pytest.raises(ValueError, match=f"belongs to another run.*({difference})"):
        train_on(tmp_path / "run", **{option: second})
    train_on(tmp_path / "run", **{option: first})
    assert "no step is taken" in capsys.readouterr().err
    assert (tmp_path / "run").read_bytes() == content


def test_a_step_s_own_data_and_numbers_belong_to_the_run(tmp_path):
    def go(table, penalty, epochs):
        def step(row):
            return penalty * jnp.asarray(table)[row].sum()

        saver = fn.Checkpoint(tmp_path / "run")
        return fn.foreach(step, np.arange(1), epochs=epochs, callbacks=saver).losses

    go(X, 1.0, 1)
    with pytest.raises(ValueError, match="table has other values"):
        go(-X, 1.0, 2)
    with pytest.raises(ValueError, match=r"penalty is 1\.0; here it is 2\.0"):
        go(X, 2.0, 1)
    close(go(X, 2.0, 2), [X[0].sum(), 2 * X[0].sum()])


def test_a_model_that_the_loss_only_consults_belongs_to_the_run(tmp_path):
    def distil(teacher):
        train_on(tmp_path / "run", loss=lambda m, x, _: fn.mse(m(x), teacher(x)))

    distil(network())
    distil(network())
    with pytest.raises(ValueError, match=r"teacher.*weight has other values"):
        distil(network(seed=1))


def test_a_run_may_go_on_at_another_rate_and_with_other_last_digits(tmp_path):
    train_on(tmp_path / "run")
    history = train_on(tmp_path / "run", [(np.nextafter(X, 9), Y)], eta=0.0, epochs=3)
    assert history.losses[0] != history.losses[1] == history.losses[2]


class Record:
    __slots__ = ("note", "total")

    def __init__(self, total):
        self.total = total


def test_a_step_s_new_object_may_have_an_unset_slot(tmp_path):
    def go(epochs):
        records = [Record(0)]

        def step(number):
            records[0] = Record(records[0].total + number)

        fn.foreach(step, [1, 2], epochs=epochs, callbacks=fn.Checkpoint(tmp_path / "run"))
        return records[0]

    go(1)
    resumed = go(2)
    assert resumed.total == 6
    assert not hasattr(resumed, "note")


def test_memory_that_could_not_be_loaded_fails_at_once(tmp_path):
    callbacks = [lambda run: run.memory.update(best=Gate(fn.relu)), fn.Checkpoint(tmp_path / "run")]
    with pytest.raises(TypeError, match="holds your own Gate"):
        fn.foreach(lambda _: None, [0], callbacks=callbacks)
