"""A user's own data: reading it, training on it from the command line, and how that scales.

    python benchmarks/tables.py read|photos|cold|accuracy|scale [ROWS ...]

Times are the best of a few interleaved runs. `photos` reads `$FRUITNET_DATA/cifar10/test` if it is
there, and always a folder of large drawn JPEG files.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from sklearn import datasets
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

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


def write_table(rows):
    """Ten numbers, a text column and three classes, with 1% of one column empty."""
    x, y = datasets.make_classification(rows, 10, n_informative=6, n_classes=3, random_state=0)
    table = pd.DataFrame(x.round(5)).add_prefix("x")
    table.loc[::100, "x0"] = np.nan
    table["town"] = np.random.default_rng(0).choice(["Oslo", "Lima", "Pune", "Kyiv"], rows)
    table.assign(target=y).to_csv(f"{rows}.csv", index=False)
    return f"{rows}.csv"


def race(title, ours, peer, repeats=3):
    times = np.zeros((repeats, 2))
    for repeat, side in np.ndindex(times.shape):
        start = time.perf_counter()
        (ours, peer)[side]()
        times[repeat, side] = time.perf_counter() - start
    a, b = times.min(axis=0)
    print(f"{title}: fruitnet {a:.2f} s, peer {b:.2f} s, ratio {a / b:.2f}", flush=True)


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


def read(rows=(1_000_000,)):
    for path in map(write_table, rows):
        race(f"{path}, read_csv", partial(fn.datasets.read_table, path), partial(pd.read_csv, path))


def photos():
    def loop(folder, side):
        files = sorted(folder.glob("*/*.jpg"))
        return np.stack(
            [np.asarray(Image.open(f).convert("RGB").resize((side, side))) for f in files]
        )

    for n in range(40):
        noise = np.random.default_rng(n).integers(0, 256, (150, 200, 3), np.uint8)
        Path(f"large/{n % 2}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(noise).resize((2000, 1500)).save(f"large/{n % 2}/{n}.jpg")
    for folder, side in (
        (Path("large"), 64),
        (Path(os.getenv("FRUITNET_DATA", ""), "cifar10/test"), 32),
    ):
        if folder.is_dir():
            ours = partial(fn.datasets.image_folder, folder, size=side, channels=3)
            race(f"{folder.name}, a Pillow loop", ours, partial(loop, folder, side))


def cold():
    print(f"--help: {min(command('--help')[0] for _ in range(3)):.2f} s")
    for name in "iris", "digits":
        getattr(datasets, f"load_{name}")(as_frame=True).frame.to_csv(path := "t.csv", index=False)
        ours = partial(command, "train", path, "--out", "m")
        race(f"train {name}", ours, partial(python, "-c", PEER, path), 2)
    ours = partial(command, "predict", "m", path, "--out", "p.csv")
    race("predict digits", ours, partial(python, "-c", PEER_PREDICT, path), 2)


def accuracy():
    warnings.simplefilter("ignore")
    for name in "iris", "wine", "breast_cancer", "digits":
        getattr(datasets, f"load_{name}")(as_frame=True).frame.to_csv("t.csv", index=False)
        scores = []
        for seed in range(10):
            ours = fn.pipeline.train("t.csv", seed=seed)
            peer = make_pipeline(StandardScaler(), MLPClassifier(random_state=seed))
            peer.fit(ours.training.x, ours.training.y)
            scores.append((ours.scores.accuracy, peer.score(ours.held_out.x, ours.held_out.y)))
        print("{}: fruitnet {:.1%}, MLPClassifier {:.1%}".format(name, *np.mean(scores, axis=0)))


def scale(rows=(100_000, 1_000_000)):
    """The peer runs up to 100,000 rows only."""
    for count in rows:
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
    parts = {part.__name__: part for part in (read, photos, cold, accuracy, scale)}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    if "FRUITNET_DATA" in os.environ:
        os.environ["FRUITNET_DATA"] = os.path.abspath(os.environ["FRUITNET_DATA"])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        parts[sys.argv[1]](*[list(map(int, sys.argv[2:]))] if sys.argv[2:] else [])
