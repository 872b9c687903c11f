"""Times the estimators against scikit-learn's on MNIST: python benchmarks/classic.py [NAME ...]

Each contender gets the same float32 pixels and every core. Cold is its first run, which for
fruitnet includes compiling. A run under ten seconds is repeated, and its best time counts. The
ratio is to the fastest peer; above 1, fruitnet is faster.
"""

import argparse
import time
import warnings
from functools import partial

import numpy as np
from sklearn import decomposition, gaussian_process, linear_model, neural_network, svm
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process.kernels import RBF

import fruitnet as fn
from fruitnet import classic

train, test = (fn.datasets.mnist(split) for split in ("train", "test"))
X, X_TEST = (d.x.reshape(len(d.x), -1) / np.float32(255) for d in (train, test))


def fit(model):
    return model.fit(X, train.y)


def accuracy(model):
    return model.score(X_TEST, test.y)


def logistic():
    """Logistic regression with C = 1 on 60,000 digits: time to fit, and test accuracy."""
    peers = {
        solver: linear_model.LogisticRegression(solver=solver)
        for solver in ("lbfgs", "newton-cg", "sag", "saga")
    }
    sgd = linear_model.SGDClassifier("log_loss", alpha=1 / len(X), n_jobs=-1, random_state=0)
    ours = classic.LogisticRegression(1 / len(X), random_state=0)
    return fit, accuracy, {"fruitnet": ours, **peers, "sgd": sgd}


def linear_svm(l2=1e-4):
    """A linear SVM with l2 = 1e-4 on 60,000 digits: time to fit, and test accuracy."""
    liblinear = partial(svm.LinearSVC, C=1 / (l2 * len(X)), random_state=0)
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
        model.fit(X[:2000], train.y[:2000]).predict(X_TEST[:1000])
        return model

    kernel = amplitude**2 * RBF(length_scale)
    peer = partial(gaussian_process.GaussianProcessClassifier, kernel, optimizer=None)
    ours = classic.GPClassifier(amplitude=amplitude, length_scale=length_scale, random_state=0)
    contenders = {"fruitnet": ours, "one-job": peer(), "all-jobs": peer(n_jobs=-1)}
    return fit_and_label, accuracy, contenders


def rbm(epochs=3):
    """256 units, 3 epochs of persistent CD: time to fit; a logistic regression's test accuracy."""

    def accuracy_on_top(model):
        top = classic.LogisticRegression(random_state=0).fit(model.transform(X), train.y)
        return top.score(model.transform(X_TEST), test.y)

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
    total = X.var(axis=0, dtype=float).sum()
    return (
        lambda model: model.fit_transform(X),
        lambda z: z.var(axis=0, dtype=float).sum() / total,
        contenders,
    )


WORKLOADS = {"logistic": logistic, "svm": linear_svm, "gp": gp, "rbm": rbm, "pca": pca}


def compare(workload, peers, repeats):
    """Print one workload's table. The contenders take turns, so that drift hits all alike."""
    run, judge, contenders = workload()
    times = {name: [] for name in contenders if name == "fruitnet" or not peers or name in peers}
    results = {}
    for _ in range(repeats):
        for name, seen in times.items():
            if not seen or min(seen) < 10:
                time.sleep(0.3)  # until the last contender's threads have stopped spinning
                start = time.perf_counter()
                results[name] = run(contenders[name])
                seen.append(time.perf_counter() - start)
    print(f"\n{workload.__doc__}\n{'':16} {'best, s':>8} {'cold, s':>8} {'quality':>8}")
    for name, seen in times.items():
        print(f"{name:16} {min(seen):8.2f} {seen[0]:8.2f} {judge(results[name]):8.4f}", flush=True)
    ours = min(times.pop("fruitnet"))
    if times:
        fastest = min(times, key=lambda name: min(times[name]))
        print(f"Fastest peer: {fastest}, {min(times[fastest]) / ours:.2f}×")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"any of {', '.join(WORKLOADS)}")
    parser.add_argument("--peers", nargs="*", help="only these; some others take minutes")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    if unknown := set(args.workloads) - set(WORKLOADS):
        parser.error(f"there is no workload {unknown.pop()!r}")
    warnings.simplefilter("ignore", ConvergenceWarning)  # lbfgs stops at its 100 iterations
    for name in args.workloads or WORKLOADS:
        compare(WORKLOADS[name], args.peers, args.repeats)


if __name__ == "__main__":
    main()
