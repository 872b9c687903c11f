"""Every recipe at a small size, offline, and the choices that `fruitnet reproduce` offers."""

import re
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from scipy.spatial.distance import cdist

import fruitnet as fn
from fruitnet.cli import main
from fruitnet.recipes import RECIPES, experiment, reproduce
from fruitnet.recipes.deformation import deformed_distances

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A small run of the network: its result, and the file that the other recipes reuse."""
    out = tmp_path_factory.mktemp("network")
    return reproduce(
        "mnist-nn", small=True, out=out
    ), out / "mnist-nn-small-seed0-network.safetensors"


def command(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(["reproduce", *map(str, arguments)])
    return stop.value.code


def plots_in(folder):
    found = {path.stem.split("seed0-")[1]: Image.open(path) for path in Path(folder).glob("*.png")}
    assert all(np.std(picture.convert("L")) > 0 for picture in found.values())
    return set(found)


def test_the_network_learns_and_its_file_gives_the_reported_error(trained):
    result, path = trained
    test = experiment.load("mnist", small=True, validation=False)[1]
    assert result.error < 0.16 and result.published is None
    assert 1 - fn.accuracy(fn.load(path)(test.x / 255), test.y) == pytest.approx(result.error)
    assert plots_in(path.parent) == {"loss", "confusion", "mistakes"}


@pytest.mark.parametrize("name", ["mnist-knn", "mnist-logreg", "mnist-gp"])
def test_feature_recipes_reuse_the_network(name, trained, tmp_path):
    assert reproduce(name, small=True, network=trained[1], out=tmp_path).error < 0.15
    assert plots_in(tmp_path) == {"confusion", "mistakes"}  # no loss curve: nothing was trained


def test_the_published_network_and_its_feature_recipes(tmp_path):
    options = {"small": True, "published": True, "out": tmp_path}
    assert reproduce("mnist-knn", **options).error < 0.11  # trains the network that it needs
    (path,) = tmp_path.glob("*.safetensors")
    assert sum(array.size for array in fn.trainables(fn.load(path))) == 3_142_008
    for name, most in ("mnist-nn", 0.09), ("mnist-logreg", 0.08), ("mnist-gp", 0.17):
        assert reproduce(name, network=path, **options).error < most


def test_deformation_beats_the_published_neighbours(tmp_path):
    tuned, published = (
        reproduce("mnist-knn-without-nn", small=True, published=flag, out=tmp_path).error
        for flag in (False, True)
    )
    assert tuned < 0.03 and tuned < published < 0.09


def test_the_deformed_distance_equals_a_search_pixel_by_pixel():
    images = np.random.default_rng(0).random((4, 5, 6))

    def patches(image):
        framed = np.pad(image, 5)
        gradients = np.stack([ndimage.sobel(framed, axis) for axis in (0, 1)])
        return lambda row, column: gradients[:, row + 4 : row + 7, column + 4 : column + 7]

    def distance(ours, theirs):
        return sum(
            min(
                ((ours(r, c) - theirs(r + i - 2, c + j - 2)) ** 2).sum()
                for i, j in np.ndindex(5, 5)
            )
            for r, c in np.ndindex(5, 6)
        )

    expected = [distance(patches(images[0]), patches(image)) for image in images]
    np.testing.assert_allclose(deformed_distances(images[:1], images[None])[0], expected, 1e-5)


def test_the_rbm_learns_and_a_seed_fixes_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(experiment, "SMALL_IMAGES", {"train": 500, "test": 200})
    monkeypatch.setattr(experiment.Experiment, "plot", plot := Mock())

    def filters(seed):
        assert reproduce("mnist-rbm", small=True, seed=seed, out=tmp_path).error < 0.26
        name, _, weights = plot.call_args_list[-3].args
        assert name == "filters"
        return weights.tolist()

    assert filters(0) == filters(0) != filters(1)
    following = fn.randn(3)
    fn.seed(0)
    assert np.array_equal(following, fn.randn(3))


@pytest.mark.parametrize(("metric", "peer"), [("l1", "cityblock"), ("linf", "chebyshev")])
def test_the_tree_reports_the_error_of_a_plain_search(metric, peer, tmp_path, capsys):
    train, test = experiment.load("mnist", small=True, validation=False)
    nearest = cdist(test.x.reshape(-1, 784), train.x.reshape(-1, 784), peer).argmin(axis=1)
    wrong = np.sum(train.y[nearest] != test.y)
    assert command("mnist-vptree", "--small", "--metric", metric, "--out", tmp_path) == 0
    assert f"Test error {wrong / 500:.2%} ({wrong} of 500)" in capsys.readouterr().out
    assert plots_in(tmp_path) == {"neighbours", "confusion", "mistakes"}


def test_the_published_figure_is_shown_for_mnist_alone(tmp_path, monkeypatch, capsys):
    def stand_in(count):
        return lambda split: fn.datasets.mnist(split, sample=True)[:count]

    monkeypatch.setitem(experiment.LOADERS, "mnist", stand_in(200))
    monkeypatch.setitem(experiment.LOADERS, "fashion-mnist", stand_in(100))
    assert reproduce("mnist-vptree", metric="l1", out=tmp_path).published == 0.0369
    assert re.search(r"of 200\); published 3.69%", capsys.readouterr().out)
    assert command("mnist-vptree", "--dataset", "fashion-mnist", "--out", tmp_path) == 0
    assert "of 100); took" in capsys.readouterr().out


def test_validation_rows_are_split_off_before_anything_else(tmp_path, monkeypatch):
    """With random labels, distorted copies of held-out rows would give them away."""
    digits = fn.datasets.mnist(sample=True)[:600]
    random = fn.datasets.Dataset(
        digits.x, np.random.default_rng(0).permutation(digits.y), digits.classes
    )
    monkeypatch.setitem(experiment.LOADERS, "mnist", {"train": random}.__getitem__)  # no test split
    result = reproduce("mnist-knn-without-nn", published=True, validation=True, out=tmp_path)
    assert result.error > 0.75 and result.published is None


def test_cifar10_prints_its_table(tmp_path, monkeypatch, capsys):
    rng = np.random.default_rng(0)
    colours = rng.integers(30, 220, (10, 3))
    (folder := tmp_path / "cifar10").mkdir()
    for name in [*(f"data_batch_{n}" for n in range(1, 6)), "test_batch"]:
        labels = np.arange(60) % 10
        pixels = colours[labels].repeat(1024, axis=1) + rng.integers(-30, 30, (60, 3072))
        np.c_[labels, pixels].astype(np.uint8).tofile(folder / f"{name}.bin")
    monkeypatch.setenv("FRUITNET_DATA", str(tmp_path))
    assert reproduce("cifar10", small=True, out=tmp_path).error < 0.1
    rows = re.findall(r"^(pixels|HOG and hue) .* ([\d.]+)%$", capsys.readouterr().out, re.M)
    assert [name for name, _ in rows] == ["pixels"] * 4 + ["HOG and hue"] * 4
    assert min(float(accuracy) for _, accuracy in rows) > 25
    assert plots_in(tmp_path) == {"svm-templates", "softmax-templates", "confusion", "mistakes"}


def test_with_no_name_the_command_lists_the_recipes(capsys):
    assert command() == 0
    assert re.findall(r"^(\S+)  ", capsys.readouterr().out, re.M) == list(RECIPES)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mnist"], "must be one of 'mnist-nn'"),
        (["mnist-nn", "--metric", "l1"], "it is for mnist-vptree"),
        (["mnist-rbm", "--published"], "does not take --published"),
        (["mnist-vptree", "--metric", "l3"], "one of 'l2', 'l1', 'linf'"),
        (["cifar10", "--dataset", "mnist"], "must be one of 'cifar10'"),
        (["mnist-nn", "--seed", "-1"], "--seed"),
        (["mnist-knn", "--network", "missing.safetensors"], "missing.safetensors"),
    ],
)
def test_a_bad_choice_is_refused_before_any_work(arguments, message, tmp_path, capsys):
    assert command(*arguments, "--out", tmp_path / "results") != 0
    assert message in capsys.readouterr().err and not (tmp_path / "results").exists()


@pytest.mark.parametrize("ending", ["network.safetensors", "mistakes.png"])
def test_a_user_s_file_in_the_way_is_refused_before_any_work(ending, tmp_path):
    mine = tmp_path / f"mnist-nn-small-seed0-{ending}"
    mine.write_text("my notes")
    with pytest.raises(FileExistsError, match=ending):
        reproduce("mnist-nn", small=True, out=tmp_path)
    assert list(tmp_path.iterdir()) == [mine] and mine.read_text() == "my notes"


def test_a_network_from_other_rows_is_refused(trained, tmp_path):
    with pytest.raises(
        ValueError, match="trained on mnist --small, but this run is on mnist --val"
    ):
        reproduce("mnist-knn", small=True, validation=True, network=trained[1], out=tmp_path)
    fn.save(fn.Dense(784, 10), tmp_path / "other")
    with pytest.raises(ValueError, match="not a network from a recipe"):
        reproduce("mnist-knn", small=True, network=tmp_path / "other", out=tmp_path)
