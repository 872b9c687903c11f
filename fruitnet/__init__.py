"""fruitnet: Julia's Flux for Python, on JAX.

Flux's names are all here, at the top level. Each loads on first use, so importing is instant.
"""

import os
from typing import TYPE_CHECKING

from ._util.lazy import load_on_first_use

# JAX otherwise reserves 75% of a GPU at its first use, and locks out anyone who shares the card.
if not {"XLA_PYTHON_CLIENT_MEM_FRACTION", "XLA_CLIENT_MEM_FRACTION"} & os.environ.keys():
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

if TYPE_CHECKING:
    # isort: off
    from .engine.randomness import *
    from .functions.modes import *
    from .functions.activations import *
    from .functions.losses import *
    from .functions.initialisers import *
    from .functions.labels import *
    from .functions.batching import *
    from .functions.splitting import *
    from .layers import *
    from .optimisers import *
    from .training import *
    from .storage import *
    from . import datasets as datasets
    from . import plots as plots
    from . import vision as vision
    from . import classic as classic
    from . import pipeline as pipeline
    from . import recipes as recipes
    from . import course as course

load_on_first_use(globals())
