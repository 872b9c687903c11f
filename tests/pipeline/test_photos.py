"""The default model for photos. Mostly, a tiny network stands in for the published ones."""

import io
import socket
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.base import clone
from support import close, published, run_python, weights

import fruitnet as fn
from fruitnet.engine.randomness import seeded
from fruitnet.pipeline import compare, evaluate, train
from fruitnet.pipeline.inputs import NetworkOptions
from fruitnet.pipeline.photos import Photos
from fruitnet.pipeline.pretrained import choosing, encoder, fine_tuning
from fruitnet.pretrained import WeightsUnavailable

COLOURS = {"apple": (200, 40, 40), "banana": (220, 210, 60), "grape": (90, 40, 160)}


def album(folder, count=10, noise=20):
    random = np.random.default_rng(count)
    for name, colour in COLOURS.items():
        (folder / name).mkdir(parents=True)
        for n in range(count):
            shade = colour + random.normal(0, noise, 3)
            pixels = shade + random.normal(0, 10, (20 + n % 3, 30, 3))
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / name / f"{n}.png")
    return folder


def tiny(size, weights):
    with seeded(0):
        return fn.Chain(
            fn.pretrained.PrepareImages(size), fn.Conv((3, 3), 3, 8, fn.relu),
            fn.Conv((1, 1), 8, 8, fn.tanh), fn.BatchNorm(8), fn.Conv((1, 1), 8, 12),
            fn.GlobalMeanPool(), fn.flatten,
        )  # fmt: skip


def unavailable(size, weights):
    raise WeightsUnavailable("The weights could not be downloaded.")


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setattr(fn.pretrained, "dinov2", tiny)
    monkeypatch.setattr(choosing, "TIERS", [choosing.Tier("dinov2", 14, np.inf)])
    monkeypatch.setattr(encoder, "_BATCH_PIXELS_ON_CPU", 8 * 14**2)


def test_the_default_is_saved_whole_and_takes_photos_in_any_form(stand_in, tmp_path, monkeypatch):
    result = train(album(tmp_path / "train"))
    assert result.kind == "pretrained" and "Network: dinov2 at 14 x 14 pixels" in repr(result)
    fn.save(result.model, tmp_path / "model")
    monkeypatch.setattr(fn.pretrained, "dinov2", unavailable)
    model = fn.load(tmp_path / "model")
    test = album(tmp_path / "test", 3)
    assert evaluate(model, test).accuracy == 1
    written = pd.read_csv(io.StringIO(model.to_csv(test)))
    assert written.prediction.tolist() == [name for name in COLOURS for _ in range(3)]
    file = test / "grape" / "0.png"
    pixels = np.asarray(Image.open(file))[None]
    close(model.predict_proba(pixels), model.predict_proba(file), 0.01)
    close(model.predict_proba(file)[0], model.predict_proba(test)[6])
    with pytest.raises(TypeError, match="uint8"):
        model.predict(pixels / 255)
    with pytest.raises(ValueError, match="For images in an array, use predict"):
        model.to_csv(pixels)
    assert clone(model).fit([file, test / "apple" / "0.png"], ["g", "a"]).predict(file) == ["g"]


def test_copies_stay_together_and_mistakes_name_their_files(stand_in, tmp_path):
    folder = album(tmp_path, noise=150)
    for n in range(10):
        (folder / "apple" / f"{n}.png").copy(folder / "apple" / f"{n} again.png")
    result = train(folder)
    assert "10 of the 40 photos repeat another" in result.findings[0]
    names = [{file.replace(" again", "") for file in part.photos.files}
             for part in (result.training, result.held_out)]  # fmt: skip
    assert names[0].isdisjoint(names[1])
    folder = folder.rename(tmp_path.with_name(f"{tmp_path.name} moved"))
    captions = [text.get_text().split("\n") for text in result.figures()["mistakes"].axes[0].texts]
    assert captions
    for true, mistaken, file in captions:
        assert file.startswith(true)
        assert mistaken == f"taken for {result.model.predict(folder / file)[0]}"


@pytest.mark.parametrize("count", [2, 3])
def test_the_fewest_photos_are_enough(stand_in, tmp_path, count):
    result = train(album(tmp_path, count), fine_tune=True)
    close(result.outputs.sum(axis=1), np.ones(len(result.held_out)))


def test_probabilities_are_calibrated(stand_in, tmp_path):
    model = train(album(tmp_path / "train", 80, noise=90)).model
    found = model.predict_proba(album(tmp_path / "test", 150, noise=90))
    is_right = found.argmax(axis=1) == np.arange(3).repeat(150)
    assert 0.5 < is_right.mean() < 0.9
    assert abs(found.max(axis=1).mean() - is_right.mean()) < 0.07


def test_compare_reads_each_photo_once(stand_in, tmp_path, monkeypatch):
    seen = []
    pixel_chunks = encoder.PretrainedEncoder.pixel_chunks

    def watched(self, photos):
        seen.append(photos)
        return pixel_chunks(self, photos)

    monkeypatch.setattr(encoder.PretrainedEncoder, "pixel_chunks", watched)
    trials = compare(album(tmp_path), models=["pretrained"])
    assert trials[0].model == "pretrained" and trials[0].accuracy > 0.9
    assert list(map(len, seen)) == [30]


def test_a_whole_stack_of_images_is_not_copied():
    stack = np.arange(3, dtype=np.uint8).reshape(3, 1, 1, 1)
    photos = Photos.of(stack)
    assert np.shares_memory(photos.pixels(16), stack)
    assert photos[::-1].pixels(16).ravel().tolist() == [2, 1, 0]


def test_memory_does_not_grow_with_the_pixels(stand_in, tmp_path, monkeypatch):
    monkeypatch.setattr(choosing, "TIERS", [choosing.Tier("dinov2", 64, np.inf)])
    model = train(album(tmp_path / "few", 3)).model
    many = album(tmp_path / "many", 300)
    tracemalloc.start()
    model.predict(many)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 900 * 64 * 64 * 3 / 3


@pytest.mark.slow
def test_fine_tuning_trains_the_last_blocks_alone(stand_in, tmp_path, monkeypatch):
    monkeypatch.setattr(fine_tuning, "_LEARNING_RATE", 0.01)
    losses = iter([0, 1])  # after and before
    monkeypatch.setattr(fine_tuning, "calibrated_log_loss", lambda *_: next(losses))
    result = train(album(tmp_path, 40, noise=60), fine_tune=True, refit=True)
    assert len(result.model.estimator.history_.losses) == 3 * (120 // 16)  # it took every photo
    assert (
        weights(fine_tuning.undo_fine_tuning(result.model.encoder).network)
        == weights(tiny(14, None))
    ).all()
    network, original = result.model.encoder.network, tiny(14, None)
    assert "fine-tuned" in repr(result) and "learning" in result.figures()
    assert (weights(network[:2]) == weights(original[:2])).all()
    assert (network[3].mean == 0).all() and network[3].active is None
    assert (network[2].weight != original[2].weight).any()
    close(result.scored_model.predict_proba(result.held_out.photos.files), result.outputs, 1e-4)


@pytest.mark.slow
def test_fine_tuning_that_does_harm_is_undone(stand_in, tmp_path, monkeypatch):
    monkeypatch.setattr(fine_tuning, "_LEARNING_RATE", 100.0)
    result = train(album(tmp_path, 40), fine_tune=True)
    assert "Fine-tuning did not help" in repr(result)
    assert (weights(result.model.encoder.network) == weights(tiny(14, None))).all()


def test_without_the_weights_asking_for_them_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(fn.pretrained, "dinov2", unavailable)
    folder = album(tmp_path, 4)
    for asked in {"model": "pretrained"}, {"fine_tune": True}:
        with pytest.raises(WeightsUnavailable):
            train(folder, **asked)
    with pytest.raises(WeightsUnavailable):
        compare(folder, models=["pretrained"])


@pytest.mark.slow
def test_having_no_connection_costs_one_line(tmp_path):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        done = run_python(
            "from fruitnet.cli import main; main()",
            *["train", album(tmp_path / "photos", 4), "--out", tmp_path / "model"],
            HF_ENDPOINT=f"http://127.0.0.1:{unanswered.getsockname()[1]}",
            HF_HUB_CACHE=str(tmp_path / "empty"),
            HF_HUB_ETAG_TIMEOUT="10",
        )
    (line,) = done.stderr.splitlines()
    assert "Training a cnn instead" in line and "Trained cnn" in done.stdout


def test_options_that_need_a_network_are_refused_elsewhere(tmp_path):
    with pytest.raises(ValueError, match="needs photos"):
        train({"a": range(20), "label": [0, 1] * 10}, fine_tune=True)
    with pytest.raises(ValueError, match="for the model pretrained, not knn"):
        train(album(tmp_path / "photos", 2), model="knn", fine_tune=True)
    with pytest.raises(FileNotFoundError, match="no safetensors file of facebook/dinov2-small"):
        train(tmp_path / "photos", weights=tmp_path)


def test_more_photos_get_a_quicker_network_and_digits_get_none():
    chosen = [choosing.choose_tier(count)[:2] for count in (200, 4000, 50_000, 10**5)]
    assert chosen == [("dinov2", 168), ("dinov2", 140), ("resnet18", 96), ("resnet18", 64)]
    with pytest.raises(ValueError, match="above the limit"):
        choosing.choose_tier(10**6)
    digits = Photos.of(fn.datasets.mnist(sample=True).x)
    assert choosing.choose_encoder(digits, NetworkOptions(), "") is None


@pytest.mark.slow
def test_a_folder_of_weights_decides_the_network(tmp_path):
    folder = published("resnet18").parent
    result = train(album(tmp_path, 4), weights=folder)
    assert "Network: resnet18 at 224" in repr(result) and result.scores.accuracy == 1
