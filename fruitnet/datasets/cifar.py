"""CIFAR-10, from the official binary archive or from a folder of pictures."""

import gzip
import tarfile
from pathlib import Path, PurePosixPath

import numpy as np

from .dataset import Dataset, check_split
from .files import Source, reading
from .images import image_folder

ARCHIVE = "cifar-10-binary.tar.gz"
CIFAR = Source(
    "cifar10",
    ["https://www.cs.toronto.edu/~kriz/"],
    {ARCHIVE: "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"},
)
BATCHES = {"train": [f"data_batch_{n}.bin" for n in range(1, 6)], "test": ["test_batch.bin"]}
CLASSES = "airplane,automobile,bird,cat,deer,dog,frog,horse,ship,truck"
RECORD = 1 + 3 * 32 * 32  # a label, then the red, green and blue planes


def cifar10(split: str = "train") -> Dataset:
    """Photographs as uint8 (N, 32, 32, 3): 50,000 to train on and 10,000 to test.

    The folder `cifar10` holds the official binary archive, packed or unpacked, or pictures in
    `train/CLASS/` and `test/CLASS/`. Pictures come sorted by class; the archive is shuffled.
    """
    check_split(split)
    names, classes = BATCHES[split], CLASSES.split(",")
    path = CIFAR.find("cifar-10-batches-bin", names[0], ARCHIVE, split) or CIFAR.download(ARCHIVE)
    if path.name == split:
        return image_folder(path, classes=classes, size=32, channels=3)
    if path.name == ARCHIVE:
        batches = _read_archive(path, names)
    else:
        batches = [_read_batch((path if path.is_dir() else path.parent) / name) for name in names]
    records = np.concatenate(batches)
    images = records[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
    return Dataset(np.ascontiguousarray(images), records[:, 0].astype(int), classes)


def _read_archive(path: Path, names: list[str]) -> list[np.ndarray]:
    batches = {}
    with reading(path), gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r:") as tar:
        for member in tar:
            name = PurePosixPath(member.name).name
            if name in names and (file := tar.extractfile(member)):
                batches[name] = _records(file.read())
        stream.read()  # gzip checks its checksum only at the very end
        if missing := [name for name in names if name not in batches]:
            raise ValueError(f"it lacks {', '.join(missing)}")
    return [batches[name] for name in names]


def _read_batch(path: Path) -> np.ndarray:
    with reading(path):
        return _records(path.read_bytes())


def _records(content: bytes) -> np.ndarray:
    if not content or len(content) % RECORD:
        raise ValueError(f"{len(content):,} bytes are not a whole number of pictures")
    records = np.frombuffer(content, np.uint8).reshape(-1, RECORD)
    if records[:, 0].max() > 9:
        raise ValueError(f"it has the label {records[:, 0].max()}, where labels run from 0 to 9")
    return records
