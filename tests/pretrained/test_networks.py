"""The published networks. The numbers are the publishers', from benchmarks/pretrained.py."""

import shutil

import numpy as np
import pytest
from PIL import Image
from support import close, published, run_python, weights

import fruitnet as fn
from fruitnet.pretrained import PrepareImages, dinov2, resnet18

# For each network and size: every 80th feature, and the length of them all.
PUBLISHERS = {
    ("resnet18", 224): ([0.0064, 0.0023, 0.0, 0.08, 1.2414, 0.0, 0.0], 6.8889),
    ("resnet18", 160): ([0.0483, 0.0, 0.0, 0.0711, 2.1046, 0.0, 0.0], 10.4237),
    ("dinov2", 224): ([-1.1735, 3.3597, -1.3582, 0.9709, 5.6869], 49.3148),
    ("dinov2", 168): ([-1.1463, 3.1822, -0.4707, 1.0173, 5.881], 49.1489),
}


def pattern(side):
    rows, columns, channels = np.indices((side, side, 3))
    image = np.sin(rows * columns / 300 + channels) * np.cos(rows / 9 - channels)
    return np.rint(127.5 + 127 * image).astype(np.uint8)[None]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "size"), PUBLISHERS)
def test_features_are_the_publishers(name, size):
    published(name)
    (features,) = getattr(fn.pretrained, name)(size=size)(pattern(size))
    some, length = PUBLISHERS[name, size]
    close(features[::80], some, 2e-4)
    close(np.linalg.norm(features), length, 1e-4)


@pytest.mark.slow
def test_dinov2_gives_its_patches_and_opens_in_a_fresh_process(tmp_path):
    published("dinov2")
    model = dinov2(size=28)
    tokens = dinov2(size=28, patches=True)(pattern(40))
    assert tokens.shape == (1, 5, 384)
    close(tokens[:, 0], model(pattern(40)), 1e-4)
    fn.save(model, tmp_path / "model")
    code = "import sys, fruitnet as fn; print(len(fn.load(sys.argv[1])))"
    assert run_python(code, tmp_path / "model").stdout == "17\n"


@pytest.mark.slow
def test_resnet18_is_sliced_frozen_trained_and_saved(tmp_path):
    shutil.copy(published("resnet18"), tmp_path / "any name.safetensors")
    scorer = resnet18(head=True, size=32, weights=tmp_path)
    images = np.concatenate([pattern(20), 255 - pattern(20)])
    assert scorer(images).shape == (2, 1000)
    model = fn.Chain(scorer[:-1], fn.Dense(512, 2))
    opt = fn.setup(fn.Adam(0.01), model)
    fn.freeze(opt[0])
    before = weights(model[0])
    data = [(images, np.eye(2))]
    losses = fn.train(
        lambda m, x, y: fn.logitcrossentropy(m(x), y), model, data, opt, epochs=20
    ).losses
    assert losses[-1] < losses[0] / 2 and (weights(model[0]) == before).all()
    fn.save(model, tmp_path / "model")
    close(fn.load(tmp_path / "model")(images), model(images))


@pytest.mark.parametrize("shape", [(20, 30), (90, 50)])
def test_images_are_resized_as_pillow_does_and_grey_becomes_colour(shape):
    grey = pattern(90)[0, : shape[0], : shape[1], 0]
    resized = np.asarray(Image.fromarray(grey).resize((40, 40), Image.Resampling.BICUBIC))
    right = (resized[..., None] / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    for images in grey[None], grey[None, ..., None], grey[None, ..., None].repeat(3, axis=3):
        close(PrepareImages(40)(images)[0], right, 0.03)


def test_what_a_network_cannot_take_is_refused(tmp_path):
    prepare = PrepareImages(14)
    with pytest.raises(TypeError, match="uint8"):
        prepare(pattern(8) / 255)
    with pytest.raises(ValueError, match=r"image\[None\]"):
        prepare(pattern(8)[0])
    with pytest.raises(ValueError, match="alpha"):
        prepare(np.zeros((1, 8, 8, 4), np.uint8))
    with pytest.raises(ValueError, match="multiple of 14"):
        dinov2(size=100)
    (tmp_path / "pytorch_model.bin").write_bytes(b"a pickle")
    with pytest.raises(FileNotFoundError, match="no safetensors file of timm"):
        resnet18(weights=tmp_path)
