"""Times the estimators against scikit-learn's: python benchmarks/classic.py [NAME ...]

    iris, cancer, digits, wide, odd, tall    every estimator and its uses, on that table
    start     a fresh process that imports one estimator, fits iris and applies it
    logistic, svm, gp, rbm, pca    MNIST as float32, against each of scikit-learn's solvers

Contenders get the same data and every core. Cold is the first run in a process, which for fruitnet
may include compiling; for `start` it is the first after installing.
"""

import multiprocessing
import signal
import warnings
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import cache, partial

import numpy as np
from ratios import Ratio, command_line, show
from sklearn import datasets, decomposition, linear_model, neighbors, neural_network, svm
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF
from sklearn.metrics import accuracy_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, minmax_scale
from threadpoolctl import ThreadpoolController
from timing import Runs, just_installed, python, take_turns, timed

import fruitnet as fn
from fruitnet import classic

warnings.simplefilter("ignore", ConvergenceWarning)  # lbfgs stops at its 100 iterations
one_blas_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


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
    newton = [logistic(solver="newton-cholesky")] if width < 1000 else []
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


def on_table(table, options):
    raw, y = TABLES[table]()
    scaler = StandardScaler().set_output(transform="pandas" if table == "cancer" else "default")
    for name, (ours, *peers) in rivals(*raw.shape).items():
        if options.estimators and name not in options.estimators:
            continue
        x = minmax_scale(raw) if name == "rbm" else scaler.fit_transform(raw)
        peers_uses = {repr(peer): uses(peer, x, y) for peer in peers}
        for use, our_way in uses(ours, x, y).items():
            ways = {peer: its[use] for peer, its in peers_uses.items() if use in its}
            if name == "logistic":  # NumPy's and SciPy's BLAS threads can slow each other down
                ways |= {f"{peer}, one thread": one_blas_thread(way) for peer, way in ways.items()}
            runs = take_turns({"fruitnet": our_way, **ways}, turns=7, long_run=0.05, pause=0.03)
            area = "Estimators, fitting" if use in ("fit", "5 folds") else "Estimators, predicting"
            yield Ratio.of(area, f"{name}, {table}, {use}", runs)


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
        return partial(python, "-c", code)

    for ours, peer in STARTS.items():
        ways = {"fruitnet": program("fruitnet", f"classic.{ours}"), peer: program("sklearn", peer)}
        with just_installed():
            runs = take_turns(ways, turns=2)
        yield Ratio.of("Short scripts", f"{ours} on iris", runs)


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
    """A GP with a fixed kernel: time to fit 2,000 digits and label 1,000; their accuracy."""
    new, truth = (part[:1000] for part in mnist("test"))

    def fit_and_label(model):
        return model.fit(*(part[:2000] for part in mnist())).predict(new)

    peer = partial(GaussianProcessClassifier, amplitude**2 * RBF(length_scale), optimizer=None)
    ours = classic.GPClassifier(amplitude=amplitude, length_scale=length_scale, random_state=0)
    contenders = {"fruitnet": ours, "one-job": peer(), "all-jobs": peer(n_jobs=-1)}
    return fit_and_label, partial(accuracy_score, truth), contenders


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
    fitting = timed(run, contenders[name])
    signal.alarm(0)
    return fitting.seconds, judge(fitting.result)


def on_mnist(workload, options):
    run, judge, contenders = workload()
    if options.peers:
        chosen = {"fruitnet", *options.peers}
        contenders = {name: contenders[name] for name in contenders if name in chosen}
    mnist()
    mnist("test")
    quick = [name for name in contenders if name not in SLOW]
    runs = take_turns({name: partial(run, clone(contenders[name])) for name in quick}, turns=3)
    quality = {name: judge(each.result) for name, each in runs.items()}
    for name in SLOW & contenders.keys():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            job = pool.submit(attempt, workload, name, options.limit)
            try:
                seconds, quality[name] = job.result()
            except BrokenExecutor:
                continue
        runs[name] = Runs([seconds])
    if len(runs) > 1:
        yield Ratio.of("Estimators, fitting", f"{workload.__name__}, MNIST", runs)
    print(f"  {workload.__doc__}")
    for name in contenders:
        if name in runs:
            print(f"  {name:16} {runs[name].best:8.2f} s {quality[name]:8.4f}")
        else:
            print(f"  {name:16} more than {options.limit} s")


def main():
    workloads = {"logistic": logistic, "svm": linear_svm, "gp": gp, "rbm": rbm, "pca": pca}
    jobs = {name: partial(on_table, name) for name in TABLES}
    jobs["start"] = start
    jobs |= {name: partial(on_mnist, workload) for name, workload in workloads.items()}
    parser = command_line(__doc__, jobs)
    parser.add_argument("--estimators", nargs="+", choices=rivals(2, 2), help="only these")
    parser.add_argument("--peers", nargs="+", help="on MNIST, only these")
    parser.add_argument("--limit", type=int, default=15, help="seconds that a slow peer may take")
    options = parser.parse_args()
    show((ratio for name in options.names or jobs for ratio in jobs[name](options)), options)


if __name__ == "__main__":
    main()
