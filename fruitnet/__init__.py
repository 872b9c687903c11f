"""fruitnet: Julia's Flux for Python, on JAX.

Flux's names are all here, at the top level. Each loads on first use, so importing is instant.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# JAX otherwise reserves 75% of a GPU at its first use, and locks out anyone who shares the card.
if not {"XLA_PYTHON_CLIENT_MEM_FRACTION", "XLA_CLIENT_MEM_FRACTION"} & os.environ.keys():
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

_SUBPACKAGES = ("datasets", "plots", "vision", "classic", "pipeline", "recipes", "course")
_FLAT = (
    "randomness",
    "modes",
    "nonlinearities",
    "losses",
    "initialisers",
    "labels",
    "batching",
    "splitting",
    "layers",
    "optimisers",
    "training",
    "storage",
)

if TYPE_CHECKING:
    from . import classic as classic
    from . import course as course
    from . import datasets as datasets
    from . import pipeline as pipeline
    from . import plots as plots
    from . import recipes as recipes
    from . import vision as vision
    from .batching import *
    from .initialisers import *
    from .labels import *
    from .layers import *
    from .losses import *
    from .modes import *
    from .nonlinearities import *
    from .optimisers import *
    from .randomness import *
    from .splitting import *
    from .storage import *
    from .training import *
else:

    def __getattr__(name: str) -> Any:
        if name in _SUBPACKAGES:
            return import_module(f".{name}", __name__)
        if name == "__all__":
            return [n for part in _FLAT for n in import_module(f".{part}", __name__).__all__]
        for part in () if name.startswith("_") else _FLAT:
            module = import_module(f".{part}", __name__)
            if name in module.__all__:
                return globals().setdefault(name, getattr(module, name))
        raise AttributeError(f"module 'fruitnet' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), *_SUBPACKAGES]
