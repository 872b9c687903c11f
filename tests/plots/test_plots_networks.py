"""Diagrams of networks and pictures of their neurons, judged by what they draw."""

import io

import numpy as np
import pytest
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

import fruitnet as fn
from fruitnet import plots

pytestmark = pytest.mark.filterwarnings("error")

X = np.array([[-1.0, -2.0], [1.0, 2.0], [1.0, -2.0]])


@pytest.fixture
def ax():
    return Figure().subplots()


def texts(ax):
    return [text.get_text() for text in ax.texts]


def weights(ax):
    return [each for each in ax.collections if isinstance(each, LineCollection)]


def test_a_line_shows_the_sign_and_size_of_its_weight(ax):
    layer = fn.Dense([[2, -1], [0.5, -4]], [3, -0.25], fn.σ)
    assert plots.network(layer, inputs=["a", "$b$"], outputs=["c", "d"], ax=ax) is ax
    (lines,) = weights(ax)
    assert [red > blue for red, _, blue, _ in lines.get_colors()] == [True, False, True, False]
    assert np.argsort(lines.get_linewidths()).tolist() == [2, 1, 0, 3]
    assert lines.get_segments()[1].tolist() == [[0, -0.5], [1, 0.5]]  # second input, first neuron
    assert texts(ax)[:6] == ["2", "−1", "0.5", "−4", "bias\n3", "bias\n−0.25"]
    assert texts(ax)[6:] == ["a", "$b$", "c", "d", "2 inputs", "2 neurons\nσ"]


def test_a_wide_layer_is_shortened_and_says_how_wide_it_is(ax):
    hidden = fn.Chain(fn.flatten, fn.Dense(784, 100), fn.relu, fn.Dropout(0.5))
    plots.network(fn.Chain(hidden, fn.Dense(100, 10), fn.softmax), ax=ax)
    assert [len(lines.get_segments()) for lines in weights(ax)] == [14 * 14, 14 * 10]
    assert texts(ax) == ["⋮", "784 inputs", "⋮", "100 neurons\nrelu", "10 neurons\nsoftmax"]


def test_zero_weights_and_no_bias_can_be_drawn(ax):
    plots.network(fn.Dense([[0.0]], False), ax=ax)
    assert texts(ax) == ["0", "1 input", "1 neuron\n"]
    ax.figure.savefig(io.BytesIO(), dpi=20)


def test_a_picture_is_the_neurons_output_with_the_second_feature_upwards(ax):
    first = fn.Dense([[1, 0], [0, 1], [0, 0]], [0, 0, -1])
    assert plots.neurons(fn.Chain(first, fn.relu, fn.Dense(3, 2)), X, [0, 1, 1], ax=ax) is ax
    across, up, dead = (image.get_array() for image in ax.images)
    np.testing.assert_allclose(across[7], np.maximum(np.linspace(-1.12, 1.12, 60), 0), atol=1e-5)
    np.testing.assert_allclose(up, 2 * across.T, atol=1e-5)
    assert not dead.any() and ax.images[1].origin == "lower"
    assert texts(ax) == ["layer 1", "0 to 1.12", "0 to 2.24", "always 0"]
    left, right, bottom, top = ax.images[0].get_extent()
    shown = ax.transData.transform(
        [ax.collections[0].get_offsets()[0], (left, bottom), (right, top)]
    )
    np.testing.assert_allclose((shown[0] - shown[1]) / (shown[2] - shown[1]), 0.06 / 1.12)


@pytest.mark.parametrize(("layer", "count"), [(None, 32 + 3), (2, 3), (3, 2)])
def test_the_hidden_layers_are_shown_unless_one_is_chosen(layer, count, ax):
    model = fn.Chain(fn.Dense(2, 40, fn.tanh), fn.Dense(40, 3, fn.tanh), fn.Dense(3, 2))
    plots.neurons(model, X, layer=layer, ax=ax)
    assert len(ax.images) == count
    assert ("layer 1, the first 32 of 40 neurons" in texts(ax)) == (layer is None)


@pytest.mark.parametrize("y", [[0, 1, 1], ["a", "b", "b"], [[1, 0], [0, 1], [0, 1]]])
def test_points_have_their_classes_colours_on_a_single_layer(y, ax):
    plots.neurons(fn.Dense(np.zeros((2, 2))), X, y, names=["p", "q"], ax=ax)
    assert texts(ax) == ["layer 1", "p: always 0", "q: always 0"]
    assert [len(dots.get_offsets()) for dots in ax.collections] == [2, 4]
    assert tuple(ax.collections[1].get_facecolor()[0, :3]) == plots.class_colour(1)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plots.network(np.ones((2, 2))), "Chain of them, not a ndarray"),
        (lambda: plots.network(fn.Chain(fn.Conv((3, 3), 1, 2))), "has a Conv"),
        (lambda: plots.network(fn.Chain(fn.relu)), "has no Dense layer"),
        (lambda: plots.network(fn.Chain(fn.Dense(2, 3), fn.Dense(4, 1))), "takes 4 inputs, but"),
        (lambda: plots.network(fn.Dense([[np.nan]])), "not finite"),
        (lambda: plots.network(fn.Dense(2, 1), inputs="ab"), "a list of 2 names"),
        (lambda: plots.network(fn.Dense(2, 1), outputs=["a", "b"]), "a list of 1 name"),
        (lambda: plots.neurons(fn.Dense(3, 1), X), "the model takes 3"),
        (lambda: plots.neurons(fn.Chain(fn.relu, fn.Dense(2, 1)), X), "starts with relu"),
        (lambda: plots.neurons(fn.Dense(2, 1), X.T), "transpose it"),
        (lambda: plots.neurons(fn.Dense(2, 1), X, [0, 1]), "x has 3 rows"),
        (lambda: plots.neurons(fn.Dense(2, 1), X, layer=2), "there is no layer 2"),
        (lambda: plots.neurons(fn.Dense(2, 1), X, layer=0), "layer must"),
    ],
)
def test_what_cannot_be_drawn_is_refused(draw, message):
    with pytest.raises((TypeError, ValueError), match=message):
        draw()


def test_neurons_colours_labels_that_cannot_be_sorted(ax):
    labels = np.array(["pear", 7, "pear"], object)
    plots.neurons(fn.Dense(2, 1), [[0, 0], [1, 0], [0, 1]], labels, ax=ax)
    assert [len(dots.get_offsets()) for dots in ax.collections] == [2, 1]
