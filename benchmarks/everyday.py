"""Times everyday uses beside their fastest peer: python benchmarks/everyday.py [NAME ...]

Each case gives fruitnet's way and the peers' ways of doing one thing. Cold is the first run in this
process, after the imports.
"""

import itertools
import tempfile
import warnings
from functools import partial

import jax.numpy as jnp
import loops
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch
from ratios import Ratio, command_line, show
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.metrics import accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import label_binarize
from timing import python, take_turns
from torch import nn

import fruitnet as fn

rng = np.random.default_rng(0)
FOLDER = tempfile.TemporaryDirectory()


class Job:
    """Random data, and the same network in fruitnet and PyTorch."""

    def __init__(self, rows, *widths):
        self.x = rng.random((rows, widths[0]), np.float32)
        self.labels = rng.integers(widths[-1], size=rows)
        self.y = fn.onehotbatch(self.labels, range(widths[-1]))
        self.hidden, pairs = widths[1:-1], list(itertools.pairwise(widths))
        self.model = fn.Chain(*(fn.Dense(*p, fn.relu) for p in pairs[:-1]), fn.Dense(*pairs[-1]))
        self.net = nn.Sequential(*[m for p in pairs for m in (nn.Linear(*p), nn.ReLU())][:-1])
        self.opt = fn.setup(fn.Adam(), self.model)

    def pytorch(self, batches, rate=1e-3):
        opt = torch.optim.Adam(self.net.parameters(), rate, fused=True)
        x, labels = torch.from_numpy(self.x), torch.from_numpy(self.labels)
        for rows in batches:
            opt.zero_grad()
            nn.functional.cross_entropy(self.net(x[rows]), labels[rows]).backward()
            opt.step()

    def scikit_learn(self, size, epochs, **options):
        options |= {"batch_size": size, "max_iter": epochs, "n_iter_no_change": epochs}
        with warnings.catch_warnings(action="ignore"):
            return MLPClassifier(self.hidden, **options).fit(self.x, self.labels)

    def peers(self, size, epochs):
        """The peers' ways of running shuffled epochs."""

        def batches():
            return (b for _ in range(epochs) for b in torch.randperm(len(self.x)).split(size))

        return {
            "PyTorch": lambda: self.pytorch(batches()),
            "scikit-learn": lambda: self.scikit_learn(size, epochs),
        }


def loss(model, x, y):
    return fn.logitcrossentropy(model(x), y)


def epochs(job, size, count, data=None, **options):
    loader = fn.DataLoader(data or (job.x, job.y), size, shuffle=True)
    options |= {"epochs": count, "progress": False}
    return lambda: fn.train(loss, job.model, loader, job.opt, **options), job.peers(size, count)


def tiny_table():
    return epochs(Job(150, 4, 16, 3), 16, 200)


def tiny_table_with_early_stopping():
    job = Job(150, 4, 16, 3)
    stopping = {"validation": (job.x[:15], job.y[:15]), "callbacks": fn.EarlyStopping(999)}
    ours, _ = epochs(job, 16, 200, **stopping)
    return ours, {"scikit-learn": lambda: job.scikit_learn(16, 200, early_stopping=True)}


def odd_widths():
    return epochs(Job(9001, 131, 57, 33, 7), 77, 3)


def large_pandas_float64():
    job = Job(600_000, 20, 64, 5)
    return epochs(job, 256, 1, (pd.DataFrame(job.x, dtype=float), job.y))


class Gated(fn.Layer):
    def __init__(self):
        self.value, self.gate, self.out = fn.randn(20, 32), fn.randn(20, 32), fn.Dense(32, 5)

    def __call__(self, x):
        return self.out(jnp.dot(x, self.value) * fn.σ(jnp.dot(x, self.gate)))


def _gated(job):
    job.model = Gated()
    job.opt = fn.setup(fn.Adam(), job.model)
    job.net = nn.Sequential(nn.Linear(20, 64), nn.GLU(), nn.Linear(32, 5))
    return job


def own_layer():
    ours, peers = epochs(_gated(Job(20_000, 20, 64, 5)), 32, 1)
    return ours, {"PyTorch": peers["PyTorch"]}


def ragged_batches():
    job = Job(64, 20, 64, 5)
    sizes = rng.choice([17, 32, 45, 64], 500)
    data = [(job.x[:n], job.y[:n]) for n in sizes]
    peer = {"PyTorch": lambda: job.pytorch(map(slice, sizes))}
    return lambda: fn.train(loss, job.model, data, job.opt), peer


def short_calls():
    job = Job(160, 4, 16, 3)
    once, peers = epochs(job, 16, 1)[0], job.peers(16, 50)
    return lambda: [once() for _ in range(50)], peers


def rate_sweep():
    job, rates = Job(500, 4, 16, 3), np.geomspace(1e-4, 1e-1, 10)
    data = [(job.x, job.y)] * 200
    peer = {"PyTorch": lambda: [job.pytorch([slice(None)] * 200, rate) for rate in rates]}
    return lambda: [fn.train(loss, job.model, data, fn.Adam(rate)) for rate in rates], peer


def _by_steps(job, run):
    return lambda: run(job), {"PyTorch": lambda: job.pytorch([slice(None)] * 100)}


def _hand_written(job):
    for _ in range(100):
        (grad,) = fn.gradient(lambda m: loss(m, job.x, job.y), job.model)
        fn.update(job.opt, job.model, grad)


def hand_written_loop_small():
    return _by_steps(Job(2935, 2, 4, 3), _hand_written)


def hand_written_loop_fruit_batches():
    job = Job(3200, 2, 4, 3)
    batches = [slice(start, start + 32) for start in range(0, 3200, 32)]

    def ours():
        for rows in batches:
            x, y = job.x[rows], job.y[rows]
            (grad,) = fn.gradient(lambda m: loss(m, x, y), job.model)  # noqa: B023
            fn.update(job.opt, job.model, grad)

    return ours, {"PyTorch": lambda: job.pytorch(batches)}


def hand_written_loop_changing_number():
    job = Job(32, 2, 4, 3)

    def ours():
        for weight in rng.random(100).tolist():
            (grad,) = fn.gradient(lambda m: weight * loss(m, job.x, job.y), job.model)  # noqa: B023
            fn.update(job.opt, job.model, grad)

    return ours, {"PyTorch": lambda: job.pytorch([slice(None)] * 100)}


def hand_written_loop_mnist():
    return _by_steps(Job(256, 784, 256, 10), _hand_written)


def hand_written_loop_own_layer():
    return _by_steps(_gated(Job(32, 20, 64, 5)), _hand_written)


def generator_data():
    def run(job):
        fn.train(loss, job.model, ((job.x, job.y) for _ in range(100)), job.opt)

    return _by_steps(Job(64, 784, 128, 10), run)


def _predictions(job, inputs):
    def pytorch():
        with torch.inference_mode():
            return [job.net(torch.from_numpy(x)) for x in inputs]

    return lambda: [job.model(x).block_until_ready() for x in inputs], {"PyTorch": pytorch}


def predict_one_sample():
    job = Job(2000, 2, 4, 3)
    return _predictions(job, job.x)


def predict_one_sample_own_layer():
    job = _gated(Job(2000, 20, 64, 5))
    return _predictions(job, job.x)


def predict_large_batch():
    job = Job(100_000, 784, 128, 10)
    return _predictions(job, [job.x])


def one_hot_million():
    labels = rng.integers(10, size=1_000_000)
    return lambda: fn.onehotbatch(labels, range(10)), {
        "PyTorch": lambda: nn.functional.one_hot(torch.from_numpy(labels), 10),
        "scikit-learn": lambda: label_binarize(labels, classes=range(10)),
    }


def accuracy_million():
    job = Job(1_000_000, 10, 10)
    scores, labels = torch.from_numpy(job.x), torch.from_numpy(job.labels)
    return lambda: fn.accuracy(job.x, job.labels), {
        "PyTorch": lambda: (scores.argmax(1) == labels).float().mean().item(),
        "scikit-learn": lambda: accuracy_score(job.labels, job.x.argmax(1)),
    }


def split_million():
    job = Job(1_000_000, 10, 10)
    peer = {"scikit-learn": lambda: train_test_split(job.x, job.labels, stratify=job.labels)}
    return lambda: fn.splitobs((job.x, job.labels), 0.75), peer


def read_batches():
    job = Job(60_000, 784, 10)
    x, labels = torch.from_numpy(job.x), torch.from_numpy(job.labels)

    def pytorch():  # indexing by hand is far faster than its DataLoader
        return sum(len((x[rows], labels[rows])) for rows in torch.randperm(len(x)).split(32))

    return lambda: sum(map(len, fn.DataLoader((job.x, job.labels), 32, True))), {"PyTorch": pytorch}


def plot_boundaries():
    job = Job(3000, 2, 16, 3)
    fitted = job.scikit_learn(200, 5)

    def save(ax):
        ax.figure.savefig(f"{FOLDER.name}/plot.png")
        plt.close(ax.figure)

    def peer():
        options = {"grid_resolution": 300, "response_method": "predict"}
        ax = DecisionBoundaryDisplay.from_estimator(fitted, job.x, **options).ax_
        ax.legend(*ax.scatter(*job.x.T, c=job.labels).legend_elements())
        save(ax)

    return lambda: save(fn.plots.decision_boundaries(job.model, job.x, job.labels)), {
        "scikit-learn": peer
    }


def save_and_load():
    job, path = Job(1, 784, 1337, 911, 10), f"{FOLDER.name}/model"
    theirs = f"{path}.pt"
    peer = {"PyTorch": lambda: torch.save(job.net.state_dict(), theirs) or torch.load(theirs)}
    return lambda: fn.save(job.model, path) or fn.load(path), peer


def _process(code):
    return partial(python, "-c", code, FOLDER.name)


def import_and_build():
    return _process("import fruitnet as fn; fn.Dense(2, 3)"), {
        "PyTorch": _process("import torch; torch.nn.Linear(2, 3)"),
        "scikit-learn": _process("import sklearn.neural_network as s; s.MLPClassifier()"),
    }


START = """
import itertools, sys, warnings, numpy as np, fruitnet as fn
fruit = fn.datasets.fruit()
x, y = fruit.x, np.eye(3, dtype="f")[fruit.y]
"""
PLOT = """
fn.plots.decision_boundaries(model, x, fruit.y).figure.savefig(sys.argv[1] + "/plot.png")
"""
TRAIN = {
    "fruitnet": """
model = fn.Chain(fn.Dense(2, 4, fn.σ), fn.Dense(4, 3), fn.softmax)
data = itertools.repeat((x, y), 5000)
fn.train(lambda m, x, y: fn.crossentropy(m(x), y), model, data, fn.Descent())
""",
    "PyTorch": """
import torch
from torch import nn
net = nn.Sequential(nn.Linear(2, 4), nn.Sigmoid(), nn.Linear(4, 3))
opt, batch = torch.optim.SGD(net.parameters(), 0.1), (torch.tensor(x), torch.tensor(y))
for _ in range(5000):
    opt.zero_grad(); nn.functional.cross_entropy(net(batch[0]), batch[1]).backward(); opt.step()
model = lambda x: net(torch.tensor(x, dtype=torch.float32)).softmax(1).detach().numpy()
""",
    "scikit-learn": """
from sklearn.neural_network import MLPClassifier
warnings.simplefilter("ignore")
model = MLPClassifier(
    4, "logistic", solver="sgd", learning_rate_init=0.1, momentum=0, batch_size=len(x),
    shuffle=False, max_iter=5000, n_iter_no_change=5000,
).fit(x, fruit.y)
""",
    "hand-jitted": """
import jax
w = jax.device_put([np.random.randn(*s).astype("f") for s in [(2, 4), (4,), (4, 3), (3,)]])
scores = lambda w, x: jax.nn.sigmoid(x @ w[0] + w[1]) @ w[2] + w[3]
slope = jax.grad(lambda w: -(y * jax.nn.log_softmax(scores(w, x))).sum(1).mean())
step = jax.jit(lambda w: [a - 0.1 * g for a, g in zip(w, slope(w))])
for _ in range(5000):
    w = step(w)
model = jax.jit(lambda x: jax.nn.softmax(scores(w, x)))
""",
}


def fresh_process():
    """Import, train the fruit network for 5,000 steps and save the same plot."""
    ways = {name: _process(START + code + PLOT) for name, code in TRAIN.items()}
    return ways.pop("fruitnet"), ways


AREAS = {
    "Everyday training": [
        tiny_table,
        tiny_table_with_early_stopping,
        odd_widths,
        large_pandas_float64,
        own_layer,
        ragged_batches,
        short_calls,
        rate_sweep,
        generator_data,
    ],
    "Hand-written loops": [
        hand_written_loop_small,
        hand_written_loop_fruit_batches,
        hand_written_loop_changing_number,
        hand_written_loop_mnist,
        hand_written_loop_own_layer,
    ],
    "Examples": [
        loops.gan,
        loops.vae,
        loops.heat_equation,
        loops.ode,
        loops.denoiser,
        loops.brackets,
    ],
    "Predicting": [predict_one_sample, predict_one_sample_own_layer, predict_large_batch],
    "Labels, batches and saving": [
        one_hot_million,
        accuracy_million,
        split_million,
        read_batches,
        save_and_load,
    ],
    "Plots": [plot_boundaries],
    "Short scripts": [import_and_build, fresh_process],
}
CASES = {case.__name__: (area, case) for area, cases in AREAS.items() for case in cases}


def compare(name):
    area, case = CASES[name]
    ours, peers = case()
    return Ratio.of(area, name, take_turns({"fruitnet": ours, **peers}))


if __name__ == "__main__":
    plt.switch_backend("Agg")
    options = command_line(__doc__, CASES).parse_args()
    show(map(compare, options.names or CASES), options)
