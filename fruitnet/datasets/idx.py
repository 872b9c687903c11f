"""MNIST and Fashion-MNIST, which share their file names and the IDX format."""

import gzip
from pathlib import Path

import numpy as np

from .._util.checks import check_choice
from .._util.resources import shipped
from .dataset import SPLITS, Dataset
from .files import Source, check_content, reading

FILES = {
    "train": ("train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz"),
    "test": ("t10k-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte.gz"),
}


def _by_file(*hashes: str) -> dict[str, str]:
    """Four hashes under their files' names, in the order of `FILES`."""
    return dict(zip(FILES["train"] + FILES["test"], hashes, strict=True))


MNIST = Source(
    "mnist",
    [
        "https://ossci-datasets.s3.amazonaws.com/mnist/",
        "https://storage.googleapis.com/cvdf-datasets/mnist/",
    ],
    _by_file(
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
        "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
        "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
        "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
    ),
)
FASHION = Source(
    "fashion-mnist",
    [
        "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/",
        "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
    ],
    _by_file(
        "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
        "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
        "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
        "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
    ),
)
# Local copies are often compressed afresh, so a file on disk is checked by its unpacked content.
CONTENTS = {
    "mnist": _by_file(
        "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
        "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
        "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
        "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
    ),
    "fashion-mnist": _by_file(
        "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
        "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
        "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
        "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
    ),
}
DIGITS = ("0", "1", "2", "3", "4", "5", "6", "7", "8", "9")
CLOTHES = (
    "T-shirt/top", "Trouser", "Pullover", "Dress", "Coat",
    "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot",
)  # fmt: skip
_MAGIC_BYTES = 4  # an IDX file starts with two zeros, the values' type and the number of axes


def mnist(split: str = "train", sample: bool = False) -> Dataset:
    """Handwritten digits as uint8 (N, 28, 28, 1): 60,000 to train on and 10,000 to test.

    `sample=True` gives the first 10,000 and 1,000, which ship with fruitnet.

    >>> mnist("test", sample=True)
    Dataset(x: uint8 (1000, 28, 28, 1), classes: 0, 1, 2, 3, 4, 5, 6, 7, 8, 9)
    """
    check_choice("split", split, SPLITS)
    if sample:
        folder = shipped("data") / "mnist-sample"
        images, labels = [_read(folder / file) for file in FILES[split]]
    else:
        images, labels = [_load(MNIST, file) for file in FILES[split]]
    return Dataset(images[..., np.newaxis], labels.astype(int), list(DIGITS))


def fashion_mnist(split: str = "train") -> Dataset:
    """Pictures of clothes as uint8 (N, 28, 28, 1): 60,000 to train on and 10,000 to test."""
    check_choice("split", split, SPLITS)
    images, labels = [_load(FASHION, file) for file in FILES[split]]
    return Dataset(images[..., np.newaxis], labels.astype(int), list(CLOTHES))


def _load(source: Source, file: str) -> np.ndarray:
    path = source.fetch(file, file.removesuffix(".gz"))
    return _read(path, CONTENTS[source.name][file])


def _read(path: Path, sha256: str | None = None) -> np.ndarray:
    """An IDX file: a magic number, each axis's length as a big-endian uint32, then the values."""
    with reading(path):
        content = path.read_bytes()
        if path.suffix == ".gz":
            content = gzip.decompress(content)
        check_content(content, sha256)
        axes = content[_MAGIC_BYTES - 1]
        shape = np.frombuffer(content, ">u4", count=axes, offset=_MAGIC_BYTES)
        values = np.frombuffer(content, np.uint8, offset=_MAGIC_BYTES + shape.nbytes)
        return values.reshape(shape).copy()  # a view of bytes would be read-only
