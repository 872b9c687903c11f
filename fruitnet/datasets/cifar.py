"""CIFAR-10, from the official binary archive or from a folder of pictures."""

import gzip
import tarfile
from pathlib import Path, PurePosixPath

import numpy as np

from .._util.checks import check_choice
from .dataset import SPLITS, Dataset
from .files import Source, reading
from .images import image_folder

ARCHIVE = "cifar-10-binary.tar.gz"
UNPACKED = "cifar-10-batches-bin"  # the folder that the archive holds
CIFAR = Source(
    "cifar10",
    ["https://www.cs.toronto.edu/~kriz/"],
    {ARCHIVE: "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"},
)
BATCHES = {"train": [f"data_batch_{n}.bin" for n in range(1, 6)], "test": ["test_batch.bin"]}
CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
SIDE = 32  # pixels
CHANNELS = 3
RECORD = 1 + CHANNELS * SIDE * SIDE  # bytes: a label, then the red, green and blue planes


def cifar10(split: str = "train") -> Dataset:
    """Photographs as uint8 (N, 32, 32, 3): 50,000 to train on and 10,000 to test.

    The folder `cifar10` holds the official binary archive, packed or unpacked, or pictures in
    `train/CLASS/` and `test/CLASS/`. Pictures come sorted by class; the archive is shuffled.
    """
    check_choice("split", split, SPLITS)
    names = BATCHES[split]
    path = CIFAR.find(UNPACKED, names[0], ARCHIVE, split)
    if path is None:
        path = CIFAR.download(ARCHIVE)
    if path.name == split:
        return image_folder(path, classes=CLASSES, size=SIDE, channels=CHANNELS)
    if path.name == ARCHIVE:
        batches = _read_archive(path, names)
    else:
        folder = path if path.is_dir() else path.parent
        batches = [_read_batch(folder / name) for name in names]

    records = np.concatenate(batches)
    labels = records[:, 0].astype(int)
    channels_first = records[:, 1:].reshape(-1, CHANNELS, SIDE, SIDE)
    images = np.ascontiguousarray(np.moveaxis(channels_first, 1, -1))
    return Dataset(images, labels, list(CLASSES))


def _read_archive(path: Path, names: list[str]) -> list[np.ndarray]:
    batches = {}
    with reading(path), gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r:") as tar:
        for member in tar:
            name = PurePosixPath(member.name).name
            if name not in names:
                continue
            file = tar.extractfile(member)
            if file is not None:
                batches[name] = _records(file.read())
        stream.read()  # gzip checks its checksum only at the very end
        missing = [name for name in names if name not in batches]
        if missing:
            raise ValueError(f"it lacks {', '.join(missing)}")
    return [batches[name] for name in names]


def _read_batch(path: Path) -> np.ndarray:
    with reading(path):
        return _records(path.read_bytes())


def _records(content: bytes) -> np.ndarray:
    """A batch's bytes, with a row for each picture."""
    if not content or len(content) % RECORD != 0:
        raise ValueError(f"{len(content):,} bytes are not a whole number of pictures")
    records = np.frombuffer(content, np.uint8).reshape(-1, RECORD)
    largest_label = records[:, 0].max()
    if largest_label >= len(CLASSES):
        raise ValueError(f"it has the label {largest_label}, where labels run from 0 to 9")
    return records
