"""How to run training steps fastest on XLA's CPU back end.

The options apply to one compiled function each; nothing is set for the whole process.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import jax
from jax.extend.core import get_opaque_trace_state, subjaxprs

_LONG_STEP = 16_000_000  # numbers computed by the forward pass

with jax.ensure_compile_time_eval():
    _TOP_LEVEL = get_opaque_trace_state()  # outside any jit, grad or vmap

_OPTIONS: dict[str, Any] = {
    "xla_cpu_prefer_vector_width": 512,
    # XLA's kernel library is the faster for matrix products, and the slower for small sums.
    "xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT",
}


def is_worth_a_loop(forward: Callable[..., Any], *args: Any) -> bool:
    """Long steps gain nothing from a compiled loop, and convolutions are far slower inside one."""
    records = [jax.make_jaxpr(forward)(*args).jaxpr]
    for record in records:  # the list grows as it is read
        records += subjaxprs(record)
    steps = [step for record in records for step in record.eqns]
    values = [*records[0].invars, *(value for step in steps for value in step.outvars)]
    short = sum(getattr(value.aval, "size", 0) for value in values) < _LONG_STEP
    convolves = any(step.primitive.name == "conv_general_dilated" for step in steps)
    return (short and not convolves) or jax.default_backend() != "cpu"


def tuned_jit(f: Callable[..., Any], out_shardings: Any = None) -> Callable[..., Any]:
    """`jax.jit(f)`, with the options that suit training steps wherever JAX allows options."""
    plain = jax.jit(f, out_shardings=out_shardings)
    if not _options_apply():
        return plain
    tuned = jax.jit(f, out_shardings=out_shardings, compiler_options=_OPTIONS)
    return lambda *args: (tuned if get_opaque_trace_state() == _TOP_LEVEL else plain)(*args)


@cache
def _options_apply() -> bool:
    try:
        jax.jit(lambda: None).lower().compile(_OPTIONS)
    except jax.errors.JaxRuntimeError:  # XLA renames options from time to time
        return False
    return jax.default_backend() == "cpu"
