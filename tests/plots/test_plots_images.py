"""Image grids, confusion matrices, mistakes and templates, judged by what they draw."""

import io
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix

import fruitnet as fn
from fruitnet import plots

pytestmark = pytest.mark.filterwarnings("error")

PICTURES = np.random.default_rng(0).integers(0, 256, (5, 6, 4, 3), np.uint8)
PICTURES[0, 0, 0] = 255


@pytest.fixture
def ax():
    return Figure().subplots()


def texts(items):
    return [item.get_text() for item in items]


def counts(ax):
    table = np.zeros(ax.images[0].get_array().shape, int)
    for text in ax.texts:
        table[text.get_position()[::-1]] = int(text.get_text())
    return table


def test_a_grid_runs_along_rows_on_one_brightness_scale(ax):
    assert plots.images(PICTURES, list("abcde"), columns=3, ax=ax) is ax
    np.testing.assert_allclose([image.get_array() for image in ax.images], PICTURES / 255)
    lefts, _, bottoms, tops = np.transpose([image.get_extent() for image in ax.images])
    assert lefts[0] == lefts[3] < lefts[1] < lefts[2] and tops[2] == 0 < bottoms[0] < tops[3]
    assert texts(ax.texts) == list("abcde")


@pytest.mark.parametrize("form", ["labels", "names", "scores", "one-hot"])
def test_confusion_counts_equal_scikit_learns(ax, form):
    rng = np.random.default_rng(0)
    true, scores = rng.integers(0, 4, 200), rng.normal(size=(200, 4))
    predicted, names = scores.argmax(1), np.array(list("wxyz"))
    given = {
        "labels": (true, predicted),
        "names": (names[true], names[predicted]),
        "scores": (names[true], scores),
        "one-hot": (fn.onehotbatch(true, range(4)), scores),
    }
    plots.confusion_matrix(*given[form], ax=ax)
    assert np.array_equal(counts(ax), confusion_matrix(true, predicted))
    assert (ax.get_ylabel(), ax.get_xlabel()) == ("true", "predicted")


def test_classes_give_the_order_and_keep_a_class_that_never_occurs(ax):
    plots.confusion_matrix(["a", "c"], ["c", "c"], classes=["c", "b", "a"], ax=ax)
    assert texts(ax.get_xticklabels()) == texts(ax.get_yticklabels()) == ["c", "b", "a"]
    assert counts(ax).tolist() == [[1, 0, 0], [0, 0, 0], [1, 0, 0]]


def test_the_most_confident_mistakes_come_first(ax):
    scores = [[9, 0], [1, 2], [0, 7], [3, 0], [0, 1]]
    plots.mistakes(PICTURES, [0, 0, 0, 1, 1], scores, classes=["cat", "dog"], count=2, ax=ax)
    assert texts(ax.texts) == ["cat\ntaken for dog", "dog\ntaken for cat"]
    shown = PICTURES[[2, 3]]
    np.testing.assert_allclose([image.get_array() for image in ax.images], shown / shown.max())


def test_a_perfect_model_has_no_mistakes_to_show(ax):
    assert texts(plots.mistakes(PICTURES, range(5), range(5), ax=ax).texts) == ["no mistakes"]


@pytest.mark.parametrize("kind", ["array", "Dense", "coef_", "components_"])
def test_templates_put_zero_in_the_middle_of_each_scale(ax, kind):
    weights = np.zeros((2, 16))
    weights[0, [1, 4]] = 4, -2
    given = {"array": weights, "Dense": fn.Dense(weights)}
    plots.templates(given.get(kind, SimpleNamespace(**{kind: weights})), ax=ax)
    found = [image.get_array() for image in ax.images]
    np.testing.assert_allclose(found, 0.5 + weights.reshape(2, 4, 4) / 8)


def test_templates_take_their_shape_and_names_from_the_estimator(ax):
    model = SimpleNamespace(coef_=np.ones((2, 72)), sample_shape_=(6, 4, 3), classes_=["p", "q"])
    plots.templates(model, ax=ax)
    assert ax.images[0].get_array().shape == (6, 4, 3) and texts(ax.texts) == ["p", "q"]


def test_names_are_drawn_as_plain_text():
    names, figure = [r"$\nonsense$", "$5 or $6"], Figure()
    first, second = figure.subplots(2)
    plots.confusion_matrix([0, 1], [1, 1], classes=names, ax=first)
    plots.mistakes(PICTURES[:2], [0, 1], [1, 1], classes=names, ax=second)
    figure.savefig(io.BytesIO())
    assert texts(first.get_xticklabels()) == names


@pytest.mark.parametrize(
    ("plot", "arguments", "message"),
    [
        (plots.images, (PICTURES[0],), r"picture\[None\]"),
        (plots.images, (np.zeros((401, 4, 4)),), "take a slice"),
        (plots.images, (PICTURES, ["one"]), "5 pictures but 1 captions"),
        (plots.confusion_matrix, ([0, 1], [0]), "shapes"),
        (plots.confusion_matrix, (["0", "1"], [0, 1]), "names and the other numbers"),
        (plots.confusion_matrix, ([0, 1], [0.2, 0.9]), "turn it into labels"),
        (plots.confusion_matrix, ([0, 1], [[np.nan, 0], [0, 1]]), "NaN"),
        (plots.confusion_matrix, (["a", "b"], np.eye(2, 3)), "label of each score"),
        (plots.mistakes, (PICTURES, [0, 1], [1, 1]), "5 pictures but 2 labels"),
        (plots.templates, (np.ones((2, 10)),), "pass shape="),
        (plots.templates, (np.ones((2, 10)), (4, 4)), "do not make"),
        (plots.templates, (fn.Chain(fn.Dense(4, 2)),), "a Dense layer"),
    ],
)
def test_bad_input_is_explained(ax, plot, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        plot(*arguments, ax=ax)
