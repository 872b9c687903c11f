"""Times exact nearest-neighbour classification, fit plus predict, against its peers.

    python benchmarks/neighbours.py                      # every workload
    python benchmarks/neighbours.py mnist-l2-k1 --peers numpy faiss

Each contender gets the same arrays and every core. A peer marked * ran on a subset of the queries,
with its search time scaled up to all of them. Cold is the first run at that size in this process.
"""

import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from ratios import Ratio, command_line, show
from scipy.spatial import KDTree
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from timing import Timed, take_turns, timed

import fruitnet as fn

Data = tuple[np.ndarray, np.ndarray, np.ndarray]
Predict = Callable[[np.ndarray], np.ndarray]
AREA = "Nearest neighbours"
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


def run(fit: Any, work: Workload, data: Data, subset: int | None = None) -> Timed:
    x, y, q = data
    fitting = timed(fit, x, y, work.k, work.metric)
    searching = timed(fitting.result, q[:subset])
    labels = searching.result
    return Timed(fitting.seconds + searching.seconds * len(q) / len(labels), labels)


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


def peers_for(work: Workload, data: Data, names: list[str]) -> dict[str, Callable[[], Timed]]:
    x, _, _ = data
    peers = {}
    for name in names:
        if name == "numpy" and work.metric != "l2":
            continue
        if name == "scipy" and x.shape[1] > 16:  # a k-d tree prunes nothing there
            continue
        subset = None if name == "numpy" else work.subset
        if len(x) > 100_000 and name in ("faiss", "numpy"):
            subset = 1024
        peers[name + "*" if subset else name] = partial(run, PEERS[name], work, data, subset)
    return peers


def compare(name: str, options: Any) -> Iterator[Ratio]:
    work = WORKLOADS[name]
    data = work.data()
    x, _, q = data
    ours = partial(run, fit_fruitnet, work, data)
    runs = take_turns({"fruitnet": ours, **peers_for(work, data, options.peers)}, turns=3)
    check_exact(work, data)
    yield Ratio.of(AREA, name, runs)
    memory = peak_megabytes(ours) - x.nbytes / 1e6
    print(f"  {len(x):,} points, {x.shape[1]} features, {len(q):,} queries, k={work.k}")
    print(f"  {memory:.0f} MB beyond the data")
    labels = runs["fruitnet"].result
    for contender, each in runs.items():
        theirs = each.result
        same = np.mean(theirs == labels[: len(theirs)])
        print(f"  {contender:9} {each.best:9.4f} s  same label for {same:.2%} (ties differ)")


def compare_selection(name: str, options: Any) -> Iterator[Ratio]:
    """10,000 digits and five folds."""
    x, y, _ = mnist(size=10_000)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    ways = {"fruitnet": partial(fn.classic.find_best_k, x, y, K_CHOICES, 5)}
    for jobs in 1, -1:  # the cores inside each search, or one search on each core
        grid = {"n_neighbors": K_CHOICES}
        search = GridSearchCV(KNeighborsClassifier(), grid, cv=folds, refit=False, n_jobs=jobs)
        ways[f"GridSearchCV(n_jobs={jobs})"] = partial(search.fit, x.astype(np.float32), y)
    yield Ratio.of(AREA, name, take_turns(ways, turns=2))


def main() -> None:
    jobs = dict.fromkeys(WORKLOADS, compare) | {"find-best-k": compare_selection}
    parser = command_line(__doc__, jobs)
    parser.add_argument("--peers", nargs="+", default=list(ON_CPU), choices=PEERS)
    options = parser.parse_args()
    show((ratio for name in options.names or jobs for ratio in jobs[name](name, options)), options)


if __name__ == "__main__":
    main()
