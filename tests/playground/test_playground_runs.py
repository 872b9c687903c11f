"""Training, and the scripts that repeat it. No widgets are involved."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import compilations, run_python, weights

import fruitnet as fn
from fruitnet.sandbox.experiment import Experiment
from fruitnet.sandbox.neuron import LANDSCAPE, REACH, Neuron
from fruitnet.sandbox.points import GRID, INPUTS
from fruitnet.sandbox.script import network_script, neuron_script
from fruitnet.sandbox.settings import ACTIVATIONS, LOSSES, OPTIMISERS, Design, Method
from fruitnet.sandbox.sources import BUILT_IN, OwnTable, built_in, from_dataset

SMALL = Design(hidden=(3,))


def assert_script_repeats(experiment, **names):
    exec(network_script(experiment), names)
    np.testing.assert_array_equal(weights(names["model"]), weights(experiment.model))
    for part in "training", "held_out":
        loss = names["loss"](names["model"], *names[part])
        assert loss == pytest.approx(getattr(experiment.snapshot, part).loss, rel=1e-5)


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_script_repeats_a_run_on_each_data_set(name):
    experiment = Experiment(built_in(name), replace(SMALL, seed=7), Method())
    assert_script_repeats(experiment)
    for epochs in 1, 3, 1:
        experiment.advance(epochs)
    assert "epochs=5)" in network_script(experiment)
    assert_script_repeats(experiment)


def test_the_script_repeats_changes_made_midway():
    experiment = Experiment(built_in("moons"), replace(SMALL, inputs=tuple(INPUTS)), Method())
    changes = [
        {},
        {"rate": 0.1},
        {"batch_size": 512},
        {"loss": "mse"},
        {"optimiser": "Momentum"},
        {"decay": 0.01},
        {"rate": 0.3},
    ]
    for change in changes:
        experiment.choose(replace(experiment.method, **change))
        experiment.advance(2)
        fn.randn(3)  # as a notebook might, between two frames
    experiment.choose(replace(experiment.method, loss="mae", rate=1))  # and never trained with
    assert len(experiment.stages) == len(changes)
    assert_script_repeats(experiment)


def test_a_change_that_is_undone_before_training_leaves_no_trace():
    experiment = Experiment(built_in("moons"), SMALL, Method())
    experiment.advance()
    experiment.choose(Method(optimiser="Descent"))
    experiment.choose(Method())
    experiment.advance()
    assert [stage.epochs for stage in experiment.stages] == [2]
    assert_script_repeats(experiment)


@pytest.mark.slow
@pytest.mark.parametrize(("index", "activation"), list(enumerate(ACTIVATIONS)))
def test_every_choice_learns(index, activation):
    loss = LOSSES[index % len(LOSSES)]
    optimiser = OPTIMISERS[index % len(OPTIMISERS)]
    design = replace(SMALL, activation=activation)
    experiment = Experiment(built_in("moons"), design, Method(loss, optimiser, rate=0.03))
    before = experiment.snapshot.training.loss
    experiment.advance(50)
    assert experiment.snapshot.training.loss < 0.9 * before
    assert not experiment.is_diverging
    assert_script_repeats(experiment)


@pytest.mark.slow
def test_the_first_network_learns_the_spirals():
    experiment = Experiment(built_in("spirals"), Design(), Method())
    experiment.advance(300)
    assert experiment.snapshot.held_out.accuracy > 0.9


def test_no_hidden_layer_learns_xor_only_from_the_product():
    accuracy = {}
    for inputs in ("a", "b"), ("ab",):
        experiment = Experiment(built_in("xor"), Design(0, inputs, hidden=()), Method(rate=0.1))
        experiment.advance(30)
        accuracy[inputs] = experiment.snapshot.held_out.accuracy
    assert accuracy["a", "b"] < 0.75
    assert accuracy["ab",] > 0.9


def test_later_frames_compile_nothing_even_at_a_new_rate():
    experiment = Experiment(built_in("moons"), SMALL, Method())
    experiment.advance()
    experiment.advance()
    with compilations() as seen:
        experiment.advance()
        experiment.choose(Method(rate=0.1))
        experiment.advance()
    assert not seen


def test_the_users_random_numbers_are_left_alone():
    fn.seed(3)
    expected = fn.randn(4)
    fn.seed(3)
    Experiment(built_in("moons"), SMALL, Method()).advance()
    np.testing.assert_array_equal(fn.randn(4), expected)


def test_the_pictures_are_the_models_own_answers():
    experiment = Experiment(built_in("moons"), SMALL, Method())
    experiment.advance()
    points = experiment.points
    grid = points.grid().reshape(GRID, GRID, 2)
    np.testing.assert_allclose(grid[0, -1], [points.high[0], points.low[1]], atol=0.02)
    corner = points.inputs(grid[0, -1:])
    _, hidden, output = (response[0, -1:] for response in experiment.snapshot.responses)
    np.testing.assert_allclose(hidden, experiment.model[0](corner), atol=1e-5)
    np.testing.assert_allclose(output, experiment.model(corner), atol=1e-5)


def test_an_overflow_ends_the_run_as_it_ends_the_script():
    method = Method(optimiser="Descent", rate=100, decay=0.1)
    experiment = Experiment(built_in("moons"), SMALL, method)
    for _ in range(20):
        experiment.advance()
    assert experiment.has_overflowed
    assert experiment.epoch < 20
    names = {}
    with pytest.raises(FloatingPointError):
        exec(network_script(experiment), names)
    np.testing.assert_array_equal(weights(names["model"]), weights(experiment.model))


def test_a_rate_that_is_far_too_high_is_noticed_without_an_overflow():
    experiment = Experiment(built_in("spirals"), SMALL, Method(rate=100))
    experiment.advance(5)
    assert experiment.is_diverging
    assert not experiment.has_overflowed


def test_a_new_loss_on_a_trained_network_raises_no_false_alarm():
    experiment = Experiment(built_in("rings"), replace(SMALL, inputs=("a²", "b²")), Method())
    experiment.advance(30)
    experiment.choose(Method(loss="mse", decay=0.1))
    before = experiment.snapshot.training.loss
    experiment.advance(5)
    assert experiment.snapshot.training.loss > 2 * before
    assert not experiment.is_diverging


def test_odd_names_stay_text_in_the_script(tmp_path):
    rng = np.random.default_rng(0)
    names = ['it\'s "x"', "'); 1 / 0 #", "{kind}\\"]
    frame = pd.DataFrame(dict(zip(names[:2], rng.normal(size=(2, 6000)), strict=True)))
    frame[names[2]] = rng.choice(["p", "q"], len(frame))
    frame.iloc[3, 0] = np.nan
    path = tmp_path / "o'dd.csv"
    frame.to_csv(path, index=False)
    for table in path, frame:
        source = OwnTable(table).source(*names)
        assert "empty cell: 1." in source.note
        assert "5,000 of the 5,999" in source.note
        experiment = Experiment(source, SMALL, Method())
        experiment.advance()
        assert_script_repeats(experiment, given=frame)


def test_the_script_repeats_a_run_on_a_dataset():
    data = fn.datasets.toy("rings")
    experiment = Experiment(from_dataset(data), SMALL, Method())
    experiment.advance()
    assert_script_repeats(experiment, given=data)


def test_one_neuron_its_landscape_and_its_script_agree():
    neuron = Neuron(Experiment(built_in("fruit"), SMALL, Method()).points, wanted=1)
    cell = 2 * REACH / LANDSCAPE
    neuron.set(-REACH + 40.5 * cell, -REACH + 10.5 * cell, 0.5)
    loss = neuron.score().loss
    assert neuron.landscape()[10, 40] == pytest.approx(loss, rel=1e-4)
    names = {}
    exec(neuron_script(neuron, SMALL), names)
    assert fn.mse(names["neuron"](names["inputs"]), names["targets"]) == pytest.approx(loss)
    neuron.go_downhill()
    assert neuron.score().loss < loss


def test_training_and_scripts_import_no_widgets():
    code = "import sys, fruitnet.sandbox.script; print('bokeh' in sys.modules)"
    assert run_python(code).stdout.strip() == "False"
