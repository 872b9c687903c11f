"""A user's own data: reading it, training on it from the command line, and how that scales.

    python benchmarks/tables.py read|named|photos|cold|real|scale [ROWS or TABLE ...]

Times are the best of a few interleaved runs. `photos` reads `$FRUITNET_DATA/cifar10/test` if it is
there, and always folders of drawn JPEG files. `real` reads `$FRUITNET_DATA/tables`, which is
described in table_models.py. A ratio above 1 means that fruitnet is faster.
"""

import compileall
import gzip
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import table_models
from PIL import Image
from sklearn import datasets

import fruitnet as fn

# What a scikit-learn user would write for the same model file, report and three plots.
PEER = """
import sys, joblib, pandas as pd, matplotlib
matplotlib.use("Agg")
import matplotlib.pyplot as plt
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.metrics import ConfusionMatrixDisplay, classification_report
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
import numpy as np

x = pd.read_csv(sys.argv[1])
y = x.pop("target")
x, x_test, y, y_test = train_test_split(x, y, test_size=0.2, stratify=y, random_state=0)
numbers = make_column_selector(dtype_include="number")
encoder = make_column_transformer(
    (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
    remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
)
model = make_pipeline(encoder, MLPClassifier(random_state=0)).fit(x, y)
predicted = model.predict(x_test)
print(classification_report(y_test, predicted, digits=3))
joblib.dump(model, "peer.joblib")
ConfusionMatrixDisplay.from_predictions(y_test, predicted).figure_.savefig("1.png", dpi=120)
plt.figure(); plt.plot(model[-1].loss_curve_); plt.savefig("2.png", dpi=120)
pca = PCA(2)
points = pca.fit_transform(encoder.transform(x[:2000]))
across, up = np.meshgrid(*(np.linspace(p.min(), p.max(), 250) for p in points.T))
regions = model[-1].predict(pca.inverse_transform(np.c_[across.ravel(), up.ravel()]))
plt.figure(); plt.contourf(across, up, regions.reshape(up.shape), alpha=0.3)
plt.scatter(*points.T, c=y[:2000]); plt.savefig("3.png", dpi=120)
"""
PEER_PREDICT = """
import sys, joblib, pandas as pd
model, x = joblib.load("peer.joblib"), pd.read_csv(sys.argv[1])
table = pd.DataFrame(model.predict_proba(x))
table.insert(0, "prediction", model.classes_[table.to_numpy().argmax(1)])
table.to_csv("peer.csv", index=False, float_format="%.7g")
"""
PEER_EVALUATE = """
import sys, joblib, pandas as pd
from sklearn.metrics import classification_report
model, x = joblib.load("peer.joblib"), pd.read_csv(sys.argv[1])
print(classification_report(x.pop("target"), model.predict(x), digits=3))
"""
PEER_COMPARE = """
import sys, pandas as pd
from sklearn import dummy, gaussian_process, linear_model, neighbors, neural_network, svm
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

x = pd.read_csv(sys.argv[1])
y = x.pop("target")
models = [
    neural_network.MLPClassifier(), linear_model.LogisticRegression(), svm.LinearSVC(),
    neighbors.KNeighborsClassifier(), dummy.DummyClassifier(),
] + [gaussian_process.GaussianProcessClassifier()] * (len(y) * y.nunique() <= 3000)
for model in models:
    print(cross_val_score(make_pipeline(StandardScaler(), model), x, y).mean())
"""
# The same with CatBoost, for a table whose label is last.
PEER_CATBOOST = """
import sys, catboost, pandas as pd, matplotlib
matplotlib.use("Agg")
import matplotlib.pyplot as plt
from sklearn import metrics
from sklearn.model_selection import train_test_split

x = pd.read_csv(sys.argv[1])
y = x.pop("target")
text = [name for name in x if x[name].dtype.kind not in "biuf"]
x[text] = x[text].fillna("missing")
x, x_test, y, y_test = train_test_split(x, y, test_size=0.2, random_state=0)
make = getattr(catboost, sys.argv[2])
model = make(cat_features=text, verbose=False, allow_writing_files=False).fit(x, y)
predicted = model.predict(x_test).ravel()
model.save_model("peer.cbm")
if sys.argv[2] == "CatBoostRegressor":
    print(metrics.root_mean_squared_error(y_test, predicted))
    plt.scatter(y_test[:2000], predicted[:2000])
else:
    print(metrics.classification_report(y_test, predicted))
    metrics.ConfusionMatrixDisplay.from_predictions(y_test, predicted)
plt.savefig("1.png", dpi=120)
plt.figure(); plt.plot(*model.get_evals_result()["learn"].values()); plt.savefig("2.png", dpi=120)
plt.figure(); plt.barh(x.columns, model.feature_importances_); plt.savefig("3.png", dpi=120)
"""


def write_table(rows):
    """Ten numbers, a text column and three classes, with 1% of one column empty."""
    x, y = datasets.make_classification(rows, 10, n_informative=6, n_classes=3, random_state=0)
    table = pd.DataFrame(x.round(5)).add_prefix("x")
    table.loc[::100, "x0"] = np.nan
    table["town"] = np.random.default_rng(0).choice(["Oslo", "Lima", "Pune", "Kyiv"], rows)
    table.assign(target=y).to_csv(f"{rows}.csv", index=False)
    return f"{rows}.csv"


def race(title, ours, peers, repeats=3):
    """Print our best time, and the ratio of each peer's to it."""
    ways = [ours, *peers.values()]
    times = np.zeros((repeats, len(ways)))
    for repeat, side in np.ndindex(times.shape):
        start = time.perf_counter()
        ways[side]()
        times[repeat, side] = time.perf_counter() - start
    own, *others = times.min(axis=0)
    ratios = (f"{name} {t:.3g} s, {t / own:.2f}" for name, t in zip(peers, others, strict=True))
    print(f"{title}: fruitnet {own:.3g} s", *ratios, sep="; ", flush=True)


def python(*arguments):
    """Run a fresh interpreter; give its seconds, its peak memory in MB and its output."""
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-W", "ignore", *arguments], stdout=subprocess.PIPE, text=True
    ) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - start, usage.ru_maxrss / 1024, output


command = partial(python, "-m", "fruitnet")


def read(*rows):
    def to_arrays(path):
        table = pd.read_csv(path)
        return pd.factorize(table.pop("target"), sort=True), table.to_numpy()

    paths, random = list(map(write_table, rows or (150, 1_000_000))), np.random.default_rng(0)
    words = {
        f"of {n}": np.char.add("word ", random.integers(n, size=200_000).astype(str))
        for n in (3, 50, 3000, 10**9)
    }
    others = {
        "numbers only": pd.read_csv(paths[-1]).drop(columns="town"),
        "2,000 by 2,000": pd.DataFrame(random.normal(size=(2000, 2000)).round(4)).add_prefix("x"),
        "200,000 rows of text": pd.DataFrame(words),
    }
    for name, table in others.items():
        table.assign(target=random.integers(3, size=len(table))).to_csv(name, index=False)
    for path in *paths, *others:
        peers = {"to arrays": partial(to_arrays, path), "bare read_csv": partial(pd.read_csv, path)}
        race(path, partial(fn.datasets.read_table, path), peers, 5)


def named():
    def tables():
        return pd.concat(pd.read_csv(path, sep="\t") for path in files).to_numpy()

    def unpack():
        return [np.frombuffer(gzip.decompress(p.read_bytes()), np.uint8) for p in packed]

    files = fn.datasets.fruit_files()
    race("fruit", fn.datasets.fruit, {"read_csv": tables})
    if packed := list(Path(os.getenv("FRUITNET_DATA", ""), "mnist").glob("train*.gz")):
        race("mnist", fn.datasets.mnist, {"gzip": unpack})


def photos():
    def loop(folder, size):
        pictures = map(Image.open, sorted(folder.glob("*/*.jpg")))
        return np.stack([np.asarray(p.resize((size, size)) if size else p) for p in pictures])

    for n, (name, size) in product(range(40), [("large", (2000, 1500)), ("small", (64, 64))]):
        noise = np.random.default_rng(n).integers(0, 256, (150, 200, 3), np.uint8)
        Path(f"{name}/{n % 2}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(noise).resize(size).save(f"{name}/{n % 2}/{n}.jpg")
    cifar = Path(os.getenv("FRUITNET_DATA", ""), "cifar10/test")
    for folder, size in (Path("large"), 64), (Path("small"), None), (cifar, None):
        if folder.is_dir():
            ours = partial(fn.datasets.image_folder, folder, size=size)
            race(folder.name, ours, {"a Pillow loop": partial(loop, folder, size)})


def cold(*names):
    compileall.compile_dir(Path(fn.__file__).parent, quiet=2)  # as pip does when it installs
    print(f"--help: {min(command('--help')[0] for _ in range(3)):.2f} s")
    for name in names or ("iris", "digits"):
        getattr(datasets, f"load_{name}")(as_frame=True).frame.to_csv("t.csv", index=False)
        for line, peer in {
            "train t.csv --out m": PEER,
            "predict m t.csv --out p.csv": PEER_PREDICT,
            "evaluate m t.csv": PEER_EVALUATE,
            "compare t.csv": PEER_COMPARE,
        }.items():
            peers = {"scikit-learn": partial(python, "-c", peer, "t.csv")}
            race(f"{line.split()[0]} {name}", partial(command, *line.split()), peers, 2)


def real(*names):
    compileall.compile_dir(Path(fn.__file__).parent, quiet=2)
    usual = "penguins", "housing", "german", "phoneme", "mammography", "adult-test", "diamonds"
    for name in names or usual:
        x, y = table_models.read(Path(os.environ["FRUITNET_DATA"], "tables"), name)
        x.add_prefix("x").assign(target=y).to_csv("t.csv", index=False)
        kind = "Regressor" if table_models.TABLES[name].is_regression else "Classifier"
        peers = {"CatBoost": partial(python, "-c", PEER_CATBOOST, "t.csv", f"CatBoost{kind}")}
        race(f"{name}, {len(x):,} rows", partial(command, "train", "t.csv", "--out", "m"), peers, 2)


def scale(*rows):
    """The peer runs up to 100,000 rows only."""
    for count in rows or (100_000, 1_000_000):
        with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from its parent's
            path = pool.submit(write_table, count).result()
        runs = {
            "train": command("train", path, "--out", "m"),
            "predict": command("predict", "m", path, "--out", "p.csv"),
        }
        runs |= {"peer": python("-c", PEER, path)} if count <= 100_000 else {}
        for name, (seconds, memory, output) in runs.items():
            score = [line.split()[1] for line in output.splitlines() if "ccuracy" in line]
            print(f"{count:,} rows, {name}: {seconds:.1f} s, {memory:,.0f} MB", *score, flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (read, named, photos, cold, real, scale)}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    if "FRUITNET_DATA" in os.environ:
        os.environ["FRUITNET_DATA"] = os.path.abspath(os.environ["FRUITNET_DATA"])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        parts[sys.argv[1]](*[int(a) if a.isdigit() else a for a in sys.argv[2:]])
