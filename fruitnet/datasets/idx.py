"""MNIST and Fashion-MNIST, which share their file names and the IDX format."""

import gzip
from pathlib import Path

import numpy as np

from .._util.resources import shipped
from .dataset import Dataset, check_split
from .files import Source, check_content, reading

FILES = {
    "train": ("train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz"),
    "test": ("t10k-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte.gz"),
}


def _by_file(*hashes: str) -> dict[str, str]:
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
CLOTHES = "T-shirt/top,Trouser,Pullover,Dress,Coat,Sandal,Shirt,Sneaker,Bag,Ankle boot"


def mnist(split: str = "train", sample: bool = False) -> Dataset:
    """Handwritten digits as uint8 (N, 28, 28, 1): 60,000 to train on and 10,000 to test.

    `sample=True` gives the first 10,000 and 1,000, which ship with fruitnet.

    >>> mnist("test", sample=True)
    Dataset(x: uint8 (1000, 28, 28, 1), classes: 0, 1, 2, 3, 4, 5, 6, 7, 8, 9)
    """
    check_split(split)
    if sample:
        images, labels = (_read(shipped("data") / "mnist-sample" / f) for f in FILES[split])
    else:
        images, labels = (_load(MNIST, file) for file in FILES[split])
    return Dataset(images[..., None], labels.astype(int), list("0123456789"))


def fashion_mnist(split: str = "train") -> Dataset:
    """Pictures of clothes as uint8 (N, 28, 28, 1): 60,000 to train on and 10,000 to test."""
    check_split(split)
    images, labels = (_load(FASHION, file) for file in FILES[split])
    return Dataset(images[..., None], labels.astype(int), CLOTHES.split(","))


def _load(source: Source, file: str) -> np.ndarray:
    return _read(source.fetch(file, file.removesuffix(".gz")), CONTENTS[source.name][file])


def _read(path: Path, sha256: str | None = None) -> np.ndarray:
    """An IDX file: three bytes of type, the number of axes, each axis's length, then the values."""
    with reading(path):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        check_content(content, sha256)
        shape = np.frombuffer(content, ">u4", count=content[3], offset=4)
        return np.frombuffer(content, np.uint8, offset=4 + shape.nbytes).reshape(shape).copy()
