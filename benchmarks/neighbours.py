"""Times exact nearest-neighbour classification, fit plus predict, against its peers.

    python benchmarks/neighbours.py                      # every workload
    python benchmarks/neighbours.py mnist-l2-k1 --peers numpy faiss

Each contender gets the same arrays and every core, and its best of `--repeat` runs counts. A peer
marked * ran on a subset of the queries, with its search time scaled up to all of them.
"""

import argparse
import os
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial import KDTree
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier

import fruitnet as fn

Data = tuple[np.ndarray, np.ndarray, np.ndarray]
Predict = Callable[[np.ndarray], np.ndarray]
ORDERS = {"l2": 2, "l1": 1, "linf": np.inf}
K_CHOICES = [1, 3, 5, 8, 10, 12, 15, 20, 50, 100]


def images(name: str, scaled: Any = None, size: int | None = None, queries: Any = None) -> Data:
    train, test = (getattr(fn.datasets, name)(split) for split in ("train", "test"))
    x, q = (d.x.reshape(len(d.x), -1) for d in (train, test))
    if scaled:
        x, q = x / scaled(255), q / scaled(255)
    return x[:size], train.y[:size], q[:queries]


def noise(size: int, features: int, queries: int, dtype: Any = np.float32) -> Data:
    rng = np.random.default_rng(0)
    x, q = (rng.standard_normal((n, features), dtype) for n in (size, queries))
    return x, rng.integers(10, size=size), q


@dataclass
class Workload:
    data: Callable[[], Data]
    k: int = 1
    metric: str = "l2"
    subset: int | None = None  # how many queries the slow peers answer


mnist = partial(images, "mnist")
floats, doubles = partial(mnist, np.float32), partial(mnist, np.float64)
WORKLOADS = {
    "mnist-l2-k1": Workload(mnist),
    "mnist-l2-k10": Workload(mnist, 10),
    "mnist-floats-k1": Workload(floats),
    "mnist-floats-k10": Workload(floats, 10),
    "mnist-doubles-k1": Workload(doubles),
    "mnist-doubles-k10": Workload(doubles, 10),
    "mnist-l1": Workload(mnist, metric="l1", subset=256),
    "mnist-linf": Workload(mnist, metric="linf", subset=256),
    "fashion-k1": Workload(partial(images, "fashion_mnist")),
    "fashion-k10": Workload(partial(images, "fashion_mnist"), 10),
    "cifar-k1": Workload(partial(images, "cifar10"), subset=2048),
    "cifar-k10": Workload(partial(images, "cifar10"), 10, subset=2048),
    "noise-128-k1": Workload(partial(noise, 60_000, 128, 10_000)),
    "noise-128-k10": Workload(partial(noise, 60_000, 128, 10_000), 10),
    "million-3-k1": Workload(partial(noise, 1_000_000, 3, 100_000, np.float64)),
    "million-3-k10": Workload(partial(noise, 1_000_000, 3, 100_000, np.float64), 10),
    "million-3-million": Workload(partial(noise, 1_000_000, 3, 1_000_000, np.float64), 5),
    "noise-10": Workload(partial(noise, 200_000, 10, 10_000), 5),
    "noise-1000": Workload(partial(noise, 50_000, 1000, 4000), 5),
    "small-2": Workload(partial(noise, 3000, 2, 1000, np.float64), 5),
    "small-mnist": Workload(partial(mnist, size=5000, queries=500), 5),
    "one-query": Workload(partial(mnist, queries=1), 5),
}


def majority(labels: np.ndarray) -> np.ndarray:
    return (labels[:, :, None] == np.arange(10)).sum(axis=1).argmax(axis=1)


def fit_fruitnet(x: np.ndarray, y: np.ndarray, k: int, metric: str) -> Predict:
    return fn.classic.KNNClassifier(k, metric).fit(x, y).predict


def fit_sklearn(x: np.ndarray, y: np.ndarray, k: int, metric: str) -> Predict:
    """Bytes become float32 first, or scikit-learn misses its fast kernels."""
    dtype = np.result_type(x, np.float32)
    model = KNeighborsClassifier(k, p=ORDERS[metric], n_jobs=-1).fit(x.astype(dtype, copy=False), y)
    return lambda q: model.predict(q.astype(dtype, copy=False))


def fit_faiss(x: np.ndarray, y: np.ndarray, k: int, metric: str) -> Predict:
    import faiss

    kind = {"l2": faiss.METRIC_L2, "l1": faiss.METRIC_L1, "linf": faiss.METRIC_Linf}[metric]
    index = faiss.IndexFlat(x.shape[1], kind)
    index.add(x.astype(np.float32, copy=False))
    return lambda q: majority(y[index.search(q.astype(np.float32, copy=False), k)[1]])


def fit_numpy(x: np.ndarray, y: np.ndarray, k: int, metric: str) -> Predict:
    """The dot-product shortcut in float32, on blocks of queries: fast, and not exact."""
    x = x.astype(np.float32, copy=False)
    halves = np.vecdot(x, x) / 2

    def predict(q: np.ndarray) -> np.ndarray:
        size = min(len(q), 1024, 2**26 // len(x))
        rows, room = [], np.empty((size, len(x)), np.float32)
        for block in np.split(q.astype(np.float32, copy=False), range(size, len(q), size)):
            products = np.matmul(block, x.T, out=room[: len(block)])
            for scores in np.array_split(products, min(len(block), products.size // 2**17 + 1)):
                np.subtract(halves, scores, out=scores)  # a few rows at a time stay in the cache
                best = scores.argmin(axis=1)[:, None] if k == 1 else scores.argpartition(k, axis=1)
                rows.append(best[:, :k].copy())
        return majority(y[np.concatenate(rows)])

    return predict


def fit_scipy(x: np.ndarray, y: np.ndarray, k: int, metric: str) -> Predict:
    """Sliding midpoints build faster than the default medians, and search as fast."""
    tree = KDTree(x, balanced_tree=False, compact_nodes=False)
    return lambda q: majority(y[tree.query(q, range(1, k + 1), p=ORDERS[metric], workers=-1)[1]])


def fit_torch(x: np.ndarray, y: np.ndarray, k: int, metric: str) -> Predict:
    """`cdist` and `topk`, on a GPU if there is one. It runs only when `--peers` names it."""
    import torch

    device = "cuda" if torch.cuda.is_available() else "cpu"
    points = torch.tensor(x, device=device).float()

    def predict(q: np.ndarray) -> np.ndarray:
        blocks = torch.tensor(q, device=device).float().split(2**28 // len(x))
        gaps = (torch.cdist(block, points, ORDERS[metric]) for block in blocks)
        return majority(
            y[torch.cat([g.topk(k, largest=False).indices for g in gaps]).cpu().numpy()]
        )

    return predict


ON_CPU = {"sklearn": fit_sklearn, "faiss": fit_faiss, "numpy": fit_numpy, "scipy": fit_scipy}
PEERS = ON_CPU | {"torch": fit_torch}


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def run(fit: Any, work: Workload, data: Data, subset: int | None) -> tuple[float, np.ndarray]:
    x, y, q = data
    time.sleep(0.2)  # the previous contender's idle threads stop spinning
    fitting, predict = timed(fit, x, y, work.k, work.metric)
    searching, labels = timed(predict, q[:subset])
    return fitting + searching * len(q) / len(labels), labels


def peak_megabytes(function: Callable[[], Any]) -> float:
    """The most that Python and NumPy hold at once. The compiled kernels allocate nothing."""
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def check_exact(work: Workload, data: Data) -> None:
    """Compare some queries' neighbours with direct float64 subtraction."""
    x, y, q = data
    found = fn.classic.KNNClassifier(work.k, work.metric).fit(x, y).kneighbors(q)
    for i in range(0, len(q), len(q) // 4 + 1):
        gaps = (rows - q[i].astype(np.float64) for rows in np.array_split(x, 200))
        direct = np.concatenate([np.linalg.norm(g, ORDERS[work.metric], axis=1) for g in gaps])
        assert (found.indices[i] == np.argsort(direct, kind="stable")[: work.k]).all()


def compare(name: str, peers: list[str], repeat: int) -> None:
    work = WORKLOADS[name]
    data = x, _, q = work.data()
    first, labels = run(fit_fruitnet, work, data, None)
    ours = min(run(fit_fruitnet, work, data, None)[0] for _ in range(repeat))
    memory = peak_megabytes(lambda: run(fit_fruitnet, work, data, None)) - x.nbytes / 1e6
    check_exact(work, data)
    print(f"{name}: {len(x):,} points, {x.shape[1]} features, {len(q):,} queries, k={work.k}")
    print(f"  fruitnet {ours:9.4f} s   first call {first:.3f} s, {memory:.0f} MB beyond the data")
    times = []
    for peer in peers:
        if (peer == "numpy" and work.metric != "l2") or (peer == "scipy" and x.shape[1] > 16):
            continue
        subset = None if peer == "numpy" else work.subset
        if len(x) > 100_000 and peer in ("faiss", "numpy"):
            subset = 1024
        seconds, theirs = run(PEERS[peer], work, data, subset)
        for _ in range(repeat - 1 if seconds < min([6, *times]) * 1.5 else 0):
            seconds = min(seconds, run(PEERS[peer], work, data, subset)[0])
        times.append(seconds)
        mark, same = " *"[len(theirs) < len(q)], np.mean(theirs == labels[: len(theirs)])
        print(f"  {peer:8} {seconds:9.4f} s{mark}  same label for {same:.2%} (ties differ)")
    if times:
        print(f"  {min(times) / ours:.1f} times the fastest peer's speed")


def compare_selection(peers: list[str], repeat: int) -> None:
    x, y, _ = mnist(size=10_000)
    runs = [timed(fn.classic.find_best_k, x, y, K_CHOICES, 5) for _ in range(repeat + 1)]
    ours, result = min(seconds for seconds, _ in runs), runs[0][1]
    print(f"find-best-k: 10,000 digits, 5 folds\n  fruitnet {ours:9.4f} s   k={result.best_k}")
    if "sklearn" in peers:
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        grid = KNeighborsClassifier(), {"n_neighbors": K_CHOICES}
        times = []
        for jobs in 1, -1:  # the cores inside each search, or one search on each core
            search = GridSearchCV(*grid, cv=folds, refit=False, n_jobs=jobs)
            times.append(timed(search.fit, x.astype(np.float32), y)[0])
        print(f"  sklearn  {min(times):9.4f} s   k={search.best_params_['n_neighbors']}")
        print(f"  {min(times) / ours:.1f} times GridSearchCV's speed")


def main() -> None:
    names = [*WORKLOADS, "find-best-k"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=", ".join(names))
    parser.add_argument("--peers", nargs="*", default=list(ON_CPU), choices=PEERS)
    parser.add_argument("--repeat", type=int, default=2)
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(names):
        parser.error(f"no workload {', '.join(unknown)}; choose from {', '.join(names)}")
    print(f"{os.cpu_count()} cores")
    for name in options.workloads or names:
        if name in WORKLOADS:
            compare(name, options.peers, options.repeat)
        else:
            compare_selection(options.peers, options.repeat)


if __name__ == "__main__":
    main()
