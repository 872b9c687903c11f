"""Times the estimators against scikit-learn's: python benchmarks/classic.py [NAME ...]

    tables    every estimator on small, wide, odd and tall tables, worst ratio first
    start     a fresh process that imports one estimator, fits iris and applies it
    logistic, svm, gp, rbm, pca    MNIST as float32, against each of scikit-learn's solvers

Contenders get the same data and every core, and take turns. Cold is the first run in a process,
which for fruitnet may include compiling. Above 1, fruitnet is faster than the fastest peer.
"""

import argparse
import multiprocessing
import signal
import subprocess
import sys
import time
import warnings
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import cache, partial

import numpy as np
from sklearn import datasets, decomposition, linear_model, neighbors, neural_network, svm
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, minmax_scale

import fruitnet as fn
from fruitnet import classic
from fruitnet.classic.threads import single_threaded_blas

warnings.simplefilter("ignore", ConvergenceWarning)  # lbfgs stops at its 100 iterations


def race(runs, repeats=3, budget=10.0):
    """Each run's times, and its last result. One that is over `budget` seconds is not repeated."""
    times, results = {name: [] for name in runs}, {}
    for _ in range(repeats):
        for name, seen in times.items():
            if len(seen) < 1 + (name == "fruitnet") or min(seen) < budget:
                start = time.perf_counter()
                results[name] = runs[name]()
                seen.append(time.perf_counter() - start)
                time.sleep(min(seen[-1], 0.3))  # until its threads have stopped spinning
    return times, results


def ranked(races):
    """Print a row for each named race, worst first."""
    rows = []
    for title, times in races.items():
        ours = times.pop("fruitnet")
        peer = min(times, key=lambda name: min(times[name]))
        cold = min(seen[0] for seen in times.values()) / ours[0]
        rows.append((min(times[peer]) / min(ours), cold, 1000 * min(ours), title, peer))
    print(f"{'':36}{'ms':>9}{'warm':>8}{'cold':>8}  fastest peer")
    for warm, cold, ms, title, peer in sorted(rows):
        print(f"{title:36}{ms:9.2f}{warm:8.2f}{cold:8.2f}  {peer}")


# Tables


def made_up(count, width, classes, dtype):
    x, y = datasets.make_classification(
        count, width, n_informative=width // 2, n_classes=classes, class_sep=2, random_state=0
    )
    return x.astype(dtype), y


TABLES = {
    "iris": partial(datasets.load_iris, return_X_y=True),
    "cancer": partial(datasets.load_breast_cancer, return_X_y=True, as_frame=True),
    "digits": partial(datasets.load_digits, return_X_y=True),
    "wide": partial(made_up, 200, 5000, 3, np.float64),
    "odd": partial(made_up, 3331, 77, 7, np.float32),
    "tall": partial(made_up, 600_000, 20, 2, np.float64),
}


def rivals(count, width):
    """For each estimator: ours, then its peers. The settings are the defaults, or the same work."""
    logistic, mlp = linear_model.LogisticRegression, neural_network.MLPClassifier
    few = {"epochs": 2} if count > 10_000 else {}
    newton = [logistic(solver="newton-cholesky")] * (width < 1000)
    gp = GaussianProcessClassifier(25 * RBF(width**0.5), optimizer=None)
    return {
        "logistic": [classic.LogisticRegression(), logistic(), *newton],
        "svm": [classic.LinearSVM(), svm.LinearSVC(), linear_model.SGDClassifier()],
        "network": [classic.NeuralClassifier(**few), mlp(128, max_iter=few.get("epochs", 200))],
        "knn": [classic.KNNClassifier(), neighbors.KNeighborsClassifier()],
        "pca": [classic.PCA(min(width // 2, 20)), decomposition.PCA(min(width // 2, 20))],
        "rbm": [
            classic.RBM(64, persistent=True, epochs=few.get("epochs", 10)),
            neural_network.BernoulliRBM(64, batch_size=64, n_iter=few.get("epochs", 10)),
        ],
    } | ({"gp": [classic.GPClassifier(), gp]} if count < 1000 else {})


def uses(model, x, y):
    """What is commonly done with an estimator. Fitting comes first."""
    new, one = x[:5000], x[:1]
    methods = [name for name in ("predict", "predict_proba", "transform") if hasattr(model, name)]
    runs = {"fit": partial(model.fit, x, y)}
    runs |= {name: partial(getattr(model, name), new) for name in methods}
    runs["one row"] = partial(getattr(model, methods[0]), one)
    if x.size < 20_000 and hasattr(model, "predict"):
        runs["5 folds"] = partial(cross_val_score, make_pipeline(StandardScaler(), model), x, y)
    return runs


def tables(options):
    races = {}
    for table in options.tables or TABLES:
        raw, y = TABLES[table]()
        scaler = StandardScaler().set_output(transform="pandas" if table == "cancer" else "default")
        for name, (ours, *peers) in rivals(*raw.shape).items():
            if name not in (options.estimators or [name]):
                continue
            x = minmax_scale(raw) if name == "rbm" else scaler.fit_transform(raw)
            models = {"fruitnet": ours} | {repr(peer): peer for peer in peers}
            each = {key: uses(model, x, y) for key, model in models.items()}
            for use in each["fruitnet"]:
                runs = {key: its[use] for key, its in each.items() if use in its}
                if name == "logistic":  # NumPy's and SciPy's BLAS threads can slow each other down
                    for key in runs.keys() - {"fruitnet"}:
                        runs[f"{key}, one thread"] = single_threaded_blas()(runs[key])
                races[f"{name}, {table}, {use}"] = race(runs, 7, budget=0.05)[0]
    ranked(races)


STARTS = {
    "LogisticRegression()": "linear_model.LogisticRegression()",
    "LinearSVM()": "svm.LinearSVC()",
    "NeuralClassifier()": "neural_network.MLPClassifier(128)",
    "GPClassifier()": "gaussian_process.GaussianProcessClassifier(optimizer=None)",
    "KNNClassifier()": "neighbors.KNeighborsClassifier()",
    "PCA(2)": "decomposition.PCA(2)",
    "RBM(64)": "neural_network.BernoulliRBM(64)",
}


def start(options):
    def program(package, call):
        code = f"""from {package} import {call.split(".")[0]}
from sklearn.datasets import load_iris
x, y = load_iris(return_X_y=True)
model = {call}.fit(x / 8, y)
(getattr(model, "predict", None) or model.transform)(x / 8)"""
        return partial(subprocess.run, [sys.executable, "-Wignore", "-c", code], check=True)

    pairs = {
        ours: {"fruitnet": program("fruitnet", f"classic.{ours}"), peer: program("sklearn", peer)}
        for ours, peer in STARTS.items()
    }
    ranked({ours: race(runs, 2)[0] for ours, runs in pairs.items()})


# MNIST


@cache
def mnist(split="train"):
    digits = fn.datasets.mnist(split)
    return digits.x.reshape(len(digits.x), -1) / np.float32(255), digits.y


def fit(model):
    return model.fit(*mnist())


def accuracy(model):
    return model.score(*mnist("test"))


def logistic():
    """Logistic regression with C = 1 on 60,000 digits: time to fit, and test accuracy."""
    peers = {
        solver: linear_model.LogisticRegression(solver=solver)
        for solver in ("lbfgs", "newton-cg", "sag", "saga")
    }
    sgd = linear_model.SGDClassifier("log_loss", alpha=1 / 60_000, n_jobs=-1, random_state=0)
    ours = classic.LogisticRegression(1 / 60_000, random_state=0)
    return fit, accuracy, {"fruitnet": ours, **peers, "sgd": sgd}


def linear_svm(l2=1e-4):
    """A linear SVM with l2 = 1e-4 on 60,000 digits: time to fit, and test accuracy."""
    liblinear = partial(svm.LinearSVC, C=1 / (l2 * 60_000), random_state=0)
    contenders = {
        "fruitnet": classic.LinearSVM(l2, random_state=0),
        "sgd": linear_model.SGDClassifier(alpha=l2, n_jobs=-1, random_state=0),
        "primal": liblinear(dual=False),
        "dual": liblinear(loss="hinge"),
        "crammer-singer": liblinear(multi_class="crammer_singer"),
    }
    return fit, accuracy, contenders


def gp(amplitude=10.0, length_scale=7.0):
    """A GP with a fixed kernel: time to fit 2,000 digits and label 1,000; test accuracy."""

    def fit_and_label(model):
        model.fit(*(part[:2000] for part in mnist())).predict(mnist("test")[0][:1000])
        return model

    peer = partial(GaussianProcessClassifier, amplitude**2 * RBF(length_scale), optimizer=None)
    ours = classic.GPClassifier(amplitude=amplitude, length_scale=length_scale, random_state=0)
    contenders = {"fruitnet": ours, "one-job": peer(), "all-jobs": peer(n_jobs=-1)}
    return fit_and_label, accuracy, contenders


def rbm(epochs=3):
    """256 units, 3 epochs of persistent CD: time to fit; a logistic regression's test accuracy."""

    def accuracy_on_top(model):
        (x, y), (new, truth) = mnist(), mnist("test")
        top = classic.LogisticRegression(random_state=0).fit(model.transform(x), y)
        return top.score(model.transform(new), truth)

    peer = partial(neural_network.BernoulliRBM, 256, n_iter=epochs, random_state=0)
    contenders = {
        "fruitnet": classic.RBM(256, persistent=True, epochs=epochs, random_state=0),
        "batch-64": peer(batch_size=64),
        "batch-10": peer(learning_rate=0.05),
    }
    return fit, accuracy_on_top, contenders


def pca(count=50):
    """50 axes of 60,000 digits: time to fit and transform, and the share of variance kept."""
    contenders = {"fruitnet": classic.PCA(count)} | {
        solver: decomposition.PCA(count, svd_solver=solver, random_state=0)
        for solver in ("covariance_eigh", "randomized")
    }
    x = mnist()[0]
    return (
        lambda model: model.fit_transform(x),
        lambda z: z.var(axis=0, dtype=float).sum() / x.var(axis=0, dtype=float).sum(),
        contenders,
    )


SLOW = {"sag", "saga", "primal", "dual", "crammer-singer"}


def attempt(workload, name, limit):
    """One run of a slow peer, in a process that ends itself after `limit` seconds."""
    run, judge, contenders = workload()
    mnist()
    signal.alarm(limit)
    times, results = race({name: partial(run, contenders[name])}, 1)
    signal.alarm(0)
    return times[name], judge(results[name])


def compare(workload, options):
    run, judge, contenders = workload()
    names = [name for name in contenders if name in ("fruitnet", *(options.peers or [name]))]
    mnist(), mnist("test")
    times, results = race({n: partial(run, clone(contenders[n])) for n in names if n not in SLOW})
    quality = {name: judge(result) for name, result in results.items()}
    print(f"{workload.__doc__}\n{'':16} {'best, s':>8} {'cold, s':>8} {'quality':>8}")
    for name in names:
        try:
            if name in SLOW:
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                    job = pool.submit(attempt, workload, name, options.limit)
                    times[name], quality[name] = job.result()
            print(f"{name:16} {min(times[name]):8.2f} {times[name][0]:8.2f} {quality[name]:8.4f}")
        except BrokenExecutor:
            print(f"{name:16} more than {options.limit} s")
    ours = min(times.pop("fruitnet"))
    if times:
        print(f"{min(map(min, times.values())) / ours:.2f}× the fastest peer's speed")


def main():
    on_mnist = {"logistic": logistic, "svm": linear_svm, "gp": gp, "rbm": rbm, "pca": pca}
    jobs = {"tables": tables, "start": start}
    jobs |= {name: partial(compare, workload) for name, workload in on_mnist.items()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(jobs)}")
    parser.add_argument("--tables", nargs="*", choices=TABLES, help="only these")
    parser.add_argument("--estimators", nargs="*", choices=rivals(2, 2), help="only these")
    parser.add_argument("--peers", nargs="*", help="on MNIST, only these")
    parser.add_argument("--limit", type=int, default=15, help="seconds that a slow peer may take")
    options = parser.parse_args()
    if unknown := set(options.names) - set(jobs):
        parser.error(f"there is no benchmark {unknown.pop()!r}")
    for name in options.names or jobs:
        jobs[name](options)


if __name__ == "__main__":
    main()
