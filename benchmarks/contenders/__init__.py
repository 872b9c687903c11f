"""Each library's way of training a workload, as a practised user would write it.

A contender takes the workload and its arrays, and returns a function that trains a fresh model from
the starting weights. That function returns another, which the workload's `loss` calls for scores.
It is also the one whose predictions are timed. For the DCGAN it returns a `TrainedGAN`.
"""

from functools import partial
from importlib import import_module

from workloads.classifiers import Classifier
from workloads.deep import DeepNetwork
from workloads.gan import DCGAN
from workloads.text import GPT, Recurrent

from . import classifiers

# fruitnet loads these on first use, and PyTorch's optimisers load its compiler.
_FRUITNET = ["fruitnet.layers", "fruitnet.optimisers", "fruitnet.training"]
_PYTORCH = ["torch", "torch._dynamo"]
IMPORTS = {
    "fruitnet": _FRUITNET,
    "fruitnet bfloat16": _FRUITNET,
    "hand-jitted": ["jax", "optax"],
    "PyTorch": _PYTORCH,
    "PyTorch compiled": _PYTORCH,
    "Keras": ["keras"],
    "Equinox": ["equinox", "optax"],
    "scikit-learn": ["sklearn.neural_network"],
}
NAMES = list(IMPORTS)
FAMILIES = {DeepNetwork: "deep", DCGAN: "gan", GPT: "text", Recurrent: "text"}


def import_library(contender):
    for module in IMPORTS[contender]:
        import_module(module)


def contenders_for(job):
    """The contenders that can train this workload, by name."""
    if isinstance(job, Classifier):
        return classifiers.contenders(job)
    family = FAMILIES[type(job)]
    found = {
        "fruitnet": partial(_trainer, f"{family}_fruitnet"),
        "hand-jitted": partial(_trainer, f"{family}_jax"),
        "PyTorch": partial(_trainer, f"{family}_pytorch"),
    }
    if not isinstance(job, Recurrent):  # torch.compile leaves nn.LSTM and nn.GRU as they are
        found["PyTorch compiled"] = partial(found["PyTorch"], compiled=True)
    if isinstance(job, DeepNetwork):
        found["Keras"] = partial(_trainer, "deep_keras")
    return found


def predictors_for(job):
    """The names of the contenders whose predictions are timed."""
    if isinstance(job, DCGAN):  # the hand-jitted one keeps no running statistics to predict with
        return ["fruitnet", "PyTorch"]
    return ["fruitnet", "hand-jitted", "PyTorch"]


def _trainer(module, job, *arrays, **options):
    """The import comes this late so that a process holds one library only."""
    return import_module(f".{module}", __name__).trainer(job, *arrays, **options)
