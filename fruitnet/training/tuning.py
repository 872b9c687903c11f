"""How to run training steps fastest on XLA's CPU back end.

The options apply to one compiled function each; nothing is set for the whole process.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import jax

_LONG_STEP = 16_000_000  # numbers computed by the forward pass

_OPTIONS: dict[str, Any] = {
    "xla_cpu_prefer_vector_width": 512,
    # XLA's kernel library is the faster for matrix products, and the slower for small sums.
    "xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT",
}


def is_worth_a_loop(operations: set[str], size: int) -> bool:
    """Long steps gain nothing from a compiled loop, and convolutions are far slower inside one."""
    short = size < _LONG_STEP and "conv_general_dilated" not in operations
    return short or jax.default_backend() != "cpu"


def tuned_jit(f: Callable[..., Any], out_shardings: Any) -> Callable[..., Any]:
    """`jax.jit(f)`, with the options that suit training steps."""
    options = _OPTIONS if _options_apply() else None
    return jax.jit(f, out_shardings=out_shardings, compiler_options=options)


@cache
def _options_apply() -> bool:
    try:
        jax.jit(lambda: None).lower().compile(_OPTIONS)
    except jax.errors.JaxRuntimeError:  # XLA renames options from time to time
        return False
    return jax.default_backend() == "cpu"
