"""The list of recipes, and running one."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from .._util.checks import check_choice
from ..engine.randomness import seeded
from .cifar import cifar10
from .experiment import Experiment, load
from .network import load_network, mnist_nn
from .on_features import mnist_gp, mnist_knn, mnist_logreg, mnist_rbm
from .on_pixels import mnist_knn_without_nn, mnist_vptree

METRICS = ("l2", "l1", "linf")  # the first is the default


@dataclass(frozen=True)
class Recipe:
    """A function from an experiment to its error rate, and the options that it takes."""

    run: Callable[[Experiment], float]
    title: str
    published: Mapping[str, float] = field(default_factory=dict)  # test error, by metric
    options: tuple[str, ...] = ("validation", "published", "network")
    datasets: tuple[str, ...] = ("mnist", "fashion-mnist")  # the first is the default


RECIPES = {
    "mnist-nn": Recipe(mnist_nn, "A multilayer perceptron", {"l2": 0.0104}),
    "mnist-knn": Recipe(mnist_knn, "Nearest neighbours on its last hidden layer", {"l2": 0.0113}),
    "mnist-logreg": Recipe(mnist_logreg, "Logistic regression on the same", {"l2": 0.0101}),
    "mnist-gp": Recipe(mnist_gp, "A Gaussian process on the same", {"l2": 0.0159}),
    "mnist-knn-without-nn": Recipe(
        mnist_knn_without_nn,
        "Nearest neighbours with no network",
        {"l2": 0.0206},
        options=("validation", "published"),
    ),
    "mnist-rbm": Recipe(
        mnist_rbm, "An RBM, then logistic regression", {"l2": 0.0183}, options=("validation",)
    ),
    "mnist-vptree": Recipe(
        mnist_vptree,
        "The nearest neighbour on raw pixels, by a vantage-point tree",
        {"l2": 0.0309, "l1": 0.0369, "linf": 0.2038},
        options=("validation", "published", "metric"),  # its only settings are the published ones
    ),
    "cifar10": Recipe(
        cifar10, "Four classifiers on pixels, and on HOG and hue", options=(), datasets=("cifar10",)
    ),
}


class Result(NamedTuple):
    """An error rate, and the published one if this run can be compared with it."""

    error: float
    published: float | None
    seconds: float


def reproduce(
    name: str,
    *,
    seed: int = 0,
    dataset: str | None = None,
    published: bool = False,
    metric: str | None = None,
    network: str | Path | None = None,
    validation: bool = False,
    small: bool = False,
    out: str | Path = "fruitnet-results",
) -> Result:
    """Run a recipe from raw data, write its plots to `out`, and print and return its error.

    Args:
        name: One of `RECIPES`.
        seed: Fixes the run's random numbers. Those that follow `fn.seed` are left as they were.
        dataset: "fashion-mnist" in place of MNIST.
        published: Use the original settings, not the tuned ones.
        metric: "l2", "l1" or "linf", for "mnist-vptree".
        network: The file of a network that an earlier run saved, to skip training it again.
        validation: Hold out a sixth of the training images, and score those. For tuning.
        small: A quick trial on 2,000 training and 500 test images. For MNIST, it works offline.

    >>> result = reproduce("mnist-vptree", small=True, out=getfixture("tmp_path"))
    mnist-vptree: learning from 2,000 images of mnist...
    >>> result.error < 0.15
    True
    """
    start = time.perf_counter()
    check_choice("the recipe", name, RECIPES)
    recipe = RECIPES[name]
    _check_options(name, validation=validation, published=published, metric=metric, network=network)
    if dataset is None:
        dataset = recipe.datasets[0]
    check_choice("--dataset", dataset, recipe.datasets)
    distance = METRICS[0] if metric is None else metric
    check_choice("--metric", distance, METRICS)

    switches = {"published": published, "validation": validation, "small": small}
    flags = [flag for flag, is_on in switches.items() if is_on]
    source = dataset + "".join(f" --{flag}" for flag in flags)
    trained = None if network is None else load_network(network, source)
    train, test = load(dataset, small, validation)
    Path(out).mkdir(parents=True, exist_ok=True)
    stem = Path(out, _file_stem(name, dataset, metric, flags, seed))
    experiment = Experiment(train, test, source, published, small, distance, trained, stem)
    experiment.check_files()

    print(f"{name}: learning from {len(train):,} images of {dataset}")
    with seeded(seed):
        error = recipe.run(experiment)
    is_comparable = dataset == "mnist" and not small and not validation
    published_error = recipe.published[distance] if is_comparable else None
    result = Result(error, published_error, seconds=time.perf_counter() - start)
    print(_summary(result, "Validation" if validation else "Test", len(test)))
    return result


def _check_options(name: str, **options: object) -> None:
    """Refuse any option that is given to a recipe which does not take it."""
    for option, value in options.items():
        if value and option not in RECIPES[name].options:
            takers = [other for other, recipe in RECIPES.items() if option in recipe.options]
            raise ValueError(f"{name} does not take --{option}; it is for {', '.join(takers)}")


def _file_stem(name: str, dataset: str, metric: str | None, flags: list[str], seed: int) -> str:
    """How a run's files are named, so that runs with different options keep their own.

    >>> _file_stem("mnist-vptree", "mnist", "l1", ["small"], seed=0)
    'mnist-vptree-l1-small-seed0'
    """
    words = [name]
    if dataset != RECIPES[name].datasets[0]:
        words.append(dataset)
    if metric is not None:
        words.append(metric)
    return "-".join([*words, *flags, f"seed{seed}"])


def _summary(result: Result, split: str, images: int) -> str:
    wrong = round(result.error * images)
    parts = [f"{split} error {result.error:.2%} ({wrong:,} of {images:,})"]
    if result.published is not None:
        parts.append(f"published {result.published:.2%}")
    parts.append(f"took {result.seconds:,.0f} s")
    return "; ".join(parts)
