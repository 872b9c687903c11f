"""Moving models and arrays between the CPU and a GPU."""

import sys
from functools import cache
from typing import Any

import jax

from .._util.arrays import asarray
from ..engine.context import needs_python
from ..layers.graph import Graph
from ..layers.pytrees import mirror


def gpu(model: Any) -> Any:
    """A copy of a model, or of some arrays, on the first GPU; without a GPU, the model itself.

    You seldom need it, since everything is on the GPU already when JAX sees one.
    """
    return _moved(model, device) if (device := _first_gpu()) else model


def cpu(model: Any) -> Any:
    """A copy of a model, or of some arrays, in main memory. It then computes on the CPU.

    >>> fn.cpu(fn.Dense(2, 3)).weight.device.platform
    'cpu'
    """
    return _moved(model, jax.local_devices(backend="cpu")[0])


@cache
def _first_gpu() -> Any:
    if jax.default_backend() != "cpu":
        return jax.local_devices()[0]
    print("fruitnet: JAX sees no GPU, so everything stays on the CPU.", file=sys.stderr)
    return None


def _moved(model: Any, device: Any) -> Any:
    needs_python("it moves arrays between devices")
    graph = Graph(model)
    return mirror(graph, [jax.device_put(asarray(a), device) for a in graph.arrays])
