"""Times the readers of tables, data sets and photos: python benchmarks/readers.py [NAME ...]

`photos` reads `$FRUITNET_DATA/cifar10/test` if it is there, and always folders of drawn JPEG files.
fruitnet checks the files that it reads, and its peers do not.
"""

import gzip
import os
import tempfile
from contextlib import chdir
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from ratios import Ratio, run_parts
from sklearn import datasets
from timing import take_turns

import fruitnet as fn

AREA = "Reading files"
DATA = Path(os.getenv("FRUITNET_DATA", "")).absolute()


def write_table(rows):
    """Ten numbers, a text column and three classes, with 1% of one column empty."""
    x, y = datasets.make_classification(rows, 10, n_informative=6, n_classes=3, random_state=0)
    table = pd.DataFrame(x.round(5)).add_prefix("x")
    table.loc[::100, "x0"] = np.nan
    table["town"] = np.random.default_rng(0).choice(["Oslo", "Lima", "Pune", "Kyiv"], rows)
    table.assign(target=y).to_csv(f"{rows}.csv", index=False)
    return f"{rows}.csv"


def compare(case, ours, peer_name, peer):
    return Ratio.of(AREA, case, take_turns({"fruitnet": ours, peer_name: peer}))


def in_scratch_folder(part):
    """Run the whole benchmark in an empty folder, which is removed afterwards."""
    os.environ["FRUITNET_DATA"] = str(DATA)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        part()


def tables():
    def to_arrays(path):
        table = pd.read_csv(path)
        return pd.factorize(table.pop("target"), sort=True), table.to_numpy()

    rng = np.random.default_rng(0)
    small, large = write_table(150), write_table(1_000_000)
    words = {
        f"of {n}": np.char.add("word ", rng.integers(n, size=200_000).astype(str))
        for n in (3, 50, 3000, 10**9)
    }
    others = {
        "1,000,000 rows of numbers": pd.read_csv(large).drop(columns="town"),
        "2,000 by 2,000": pd.DataFrame(rng.normal(size=(2000, 2000)).round(4)).add_prefix("x"),
        "200,000 rows of text": pd.DataFrame(words),
    }
    for name, table in others.items():
        table.assign(target=rng.integers(3, size=len(table))).to_csv(name, index=False)
    for path in small, large, *others:
        ours = partial(fn.datasets.read_table, path)
        peers = {"read_csv": partial(pd.read_csv, path), "to arrays": partial(to_arrays, path)}
        runs = take_turns({"fruitnet": ours, **peers})
        yield Ratio.of(AREA, f"read_table, {path}", runs)
        print(f"  read_csv and making the same arrays: {runs['to arrays'].best:.3g} s")


def named():
    def read_tables():
        return pd.concat(pd.read_csv(path, sep="\t") for path in files).to_numpy()

    def unpack():
        return [np.frombuffer(gzip.decompress(p.read_bytes()), np.uint8) for p in packed]

    files = fn.datasets.fruit_files()
    yield compare("fruit", fn.datasets.fruit, "pandas", read_tables)
    packed = list((DATA / "mnist").glob("train*.gz"))
    if packed:
        yield compare("mnist", fn.datasets.mnist, "gzip", unpack)


def photos():
    def loop(folder, size):
        pictures = map(Image.open, sorted(folder.glob("*/*.jpg")))
        return np.stack([np.asarray(p.resize((size, size)) if size else p) for p in pictures])

    for n, (name, size) in product(range(40), [("large", (2000, 1500)), ("small", (64, 64))]):
        noise = np.random.default_rng(n).integers(0, 256, (150, 200, 3), np.uint8)
        Path(f"{name}/{n % 2}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(noise).resize(size).save(f"{name}/{n % 2}/{n}.jpg")
    for folder, size in (Path("large"), 64), (Path("small"), None), (DATA / "cifar10/test", None):
        if folder.is_dir():
            ours = partial(fn.datasets.image_folder, folder, size=size)
            case = f"image_folder, {folder.name}"
            yield compare(case, ours, "Pillow", partial(loop, folder, size))


if __name__ == "__main__":
    in_scratch_folder(partial(run_parts, __doc__, [tables, named, photos]))
