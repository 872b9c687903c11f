"""Pretrained networks beside their publishers' own code, and the default model for photos.

    python benchmarks/pretrained.py agreement|features|20|200|fine-tuned ...

The last three train on so many CIFAR-10 photos a class, from `$FRUITNET_DATA/cifar10/train`, and
score the saved model on the first 100 of each class in `test`. `fine-tuned` has 200 a class.
"""

import json
import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from ratios import Ratio, command_line, show
from timing import Timed, children, python, serve, take_turns, timed

MEAN = np.float32([0.485, 0.456, 0.406])
DEVIATION = np.float32([0.229, 0.224, 0.225])
SIZES = {"resnet18": (224, 160), "dinov2": (224, 168, 518)}
TESTED = 100  # photos a class


def pattern(side, count=1):
    """Images with detail at every scale. tests/pretrained keeps some of the peers' features."""
    rows, columns, channels = np.indices((side, side, 3))
    images = [
        np.sin(rows * columns / (300 + 100 * n) + channels) * np.cos(rows / 9 - channels)
        for n in range(count)
    ]
    return np.rint(127.5 + 127 * np.array(images)).astype(np.uint8)


def ours(name, side):
    import fruitnet as fn

    model = getattr(fn.pretrained, name)(size=side)
    return lambda images: np.asarray(model(images))


def publishers(name, side):
    import torch

    if name == "resnet18":
        import timm

        model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0)
    else:
        import transformers

        transformers.logging.disable_progress_bar()
        model = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
    model = model.eval().to(memory_format=torch.channels_last)

    @torch.inference_mode()
    def features(images):
        scaled = (images / np.float32(255) - MEAN) / DEVIATION
        output = model(torch.from_numpy(scaled).permute(0, 3, 1, 2))
        return getattr(output, "pooler_output", output).numpy()

    return features


def agreement():
    print(
        "The largest difference, as a share of the largest feature; then every 80th of the peer's"
    )
    for name, sides in SIZES.items():
        for side in sides:
            images = pattern(side)
            right = publishers(name, side)(images)
            difference = abs(ours(name, side)(images) - right).max() / abs(right).max()
            some = [round(float(value), 4) for value in right[0, ::80]]
            print(f"{name:9} {side}  {difference:.1e}  {some}, length {np.linalg.norm(right):.4f}")


def feature_runs(library, name, side, count):
    """In a child process. The first run includes importing, loading and compiling."""
    images = pattern(int(side), int(count))
    make = {"fruitnet": ours, "PyTorch": publishers}[library]
    loading = timed(make, name, int(side))
    model = loading.result
    yield Timed(loading.seconds + timed(model, images).seconds)
    while True:
        yield Timed(timed(model, images).seconds)


def features():
    for name, sides in SIZES.items():
        for side, count in (sides[0], 1), (sides[0], 8), (sides[1], 16):
            child = [sys.executable, __file__, "child"]
            job = [name, str(side), str(count)]
            commands = {library: [*child, library, *job] for library in ("fruitnet", "PyTorch")}
            with children(commands) as contenders:
                runs = take_turns(contenders, turns=5)
            yield Ratio.of("Pretrained networks", f"{name}, {count} of {side} pixels", runs)


def copy_some(split, count, folder):
    for source in (Path(os.environ["FRUITNET_DATA"]) / "cifar10" / split).iterdir():
        (folder / split / source.name).mkdir(parents=True)
        for file in sorted(source.iterdir())[:count]:
            shutil.copy(file, folder / split / source.name)
    return folder / split


def fruitnet(*arguments):
    output, _ = python("-m", "fruitnet", *arguments, "--json")
    return json.loads(output)


def command(count, *options):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        photos = copy_some("train", count, folder)
        seconds = timed(fruitnet, "train", photos, "--out", folder / "model", *options).seconds
        scores = fruitnet("evaluate", folder / "model", copy_some("test", TESTED, folder))
    print(
        f"{count} a class {' '.join(options)}: {seconds:.0f} s, "
        f"accuracy {scores['accuracy']:.1%}, log loss {scores['log_loss']:.3f}"
    )


PARTS = {
    "agreement": agreement,
    "20": partial(command, 20),
    "200": partial(command, 200),
    "fine-tuned": partial(command, 200, "--fine-tune"),
}


def main():
    names = ["features", *PARTS]
    options = command_line(__doc__, names).parse_args()
    for name in options.names or names:
        if name == "features":
            show(features(), options)
        else:
            PARTS[name]()


if __name__ == "__main__":
    if sys.argv[1:2] == ["child"]:
        serve(feature_runs(*sys.argv[2:]))
    else:
        main()
