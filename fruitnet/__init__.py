"""fruitnet: Julia's Flux for Python, on JAX.

Flux's names are all here, at the top level. Each loads on first use, so importing is instant.
"""

import os
from typing import TYPE_CHECKING

from ._util import registry as _registry
from ._util.lazy import load_on_first_use

# JAX otherwise reserves 75% of a GPU at its first use, and locks out anyone who shares the card.
if not {"XLA_PYTHON_CLIENT_MEM_FRACTION", "XLA_CLIENT_MEM_FRACTION"} & os.environ.keys():
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

if TYPE_CHECKING:
    # isort: off
    from .engine.randomness import *
    from .engine.known import *
    from .functions.modes import *
    from .functions.activations import *
    from .functions.losses import *
    from .functions.alignment import *
    from .functions.initialisers import *
    from .functions.labels import *
    from .functions.batching import *
    from .functions.padding import *
    from .functions.observations import *
    from .functions.splitting import *
    from .layers import *
    from .optimisers import *
    from .training import *
    from .storage import *
    from . import datasets as datasets
    from . import plots as plots
    from . import vision as vision
    from . import pretrained as pretrained
    from . import classic as classic
    from . import pipeline as pipeline
    from . import recipes as recipes
    from . import course as course
    from .sandbox import playground as playground

load_on_first_use(globals())


# A saved file may name a class from a part that nothing has loaded yet.
def _load_estimator(name: str) -> None:
    from . import classic

    getattr(classic, name, None)


def _load_vision(name: str) -> None:
    from . import vision  # noqa: F401


def _load_pretrained(name: str) -> None:
    from .pretrained import transformer  # noqa: F401


def _load_pipeline(name: str) -> None:
    from .classic import adapters  # noqa: F401
    from .pipeline import predictor  # noqa: F401
    from .pipeline.pretrained import encoder  # noqa: F401


_registry.PROVIDERS += [_load_estimator, _load_vision, _load_pretrained, _load_pipeline]
