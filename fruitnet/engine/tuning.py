"""How to run compiled code fastest on XLA's CPU back end.

The options apply to one compiled function each; nothing is set for the whole process.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import jax

# A step that computes more numbers than this takes so long that a call for each costs nothing.
_LONG_STEP = 64_000_000

_KERNEL = "ffi_call"  # how a kernel in machine code appears in a jaxpr

_OPTIONS: dict[str, Any] = {
    "xla_cpu_prefer_vector_width": 512,
    # XLA's kernel library is the faster for matrix products, and the slower for small sums.
    "xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT",
}


def _has(equations: list[Any], primitive: str) -> bool:
    return any(equation.primitive.name == primitive for equation in equations)


def _numbers_computed(equations: list[Any]) -> int:
    results = (value for equation in equations for value in equation.outvars)
    return sum(getattr(value.aval, "size", 0) for value in results)


def is_on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def is_worth_a_loop(equations: list[Any]) -> bool:
    """Long steps gain nothing from a compiled loop, and XLA's convolutions are far slower in one.

    Kernels are so quick that taking fresh memory for each step would be felt. A loop reuses it.
    """
    if not is_on_cpu():
        return True
    if _has(equations, "conv_general_dilated"):
        return False
    if _has(equations, _KERNEL):
        return True
    return _numbers_computed(equations) < _LONG_STEP


def tuned_jit(f: Callable[..., Any], out_shardings: Any = None) -> Callable[..., Any]:
    """`jax.jit(f)` with the options that make it fastest."""
    known = dict(_known(tuple(_OPTIONS.items()))) if is_on_cpu() else None
    return jax.jit(f, out_shardings=out_shardings, compiler_options=known)


@cache
def _known(options: tuple[tuple[str, Any], ...]) -> tuple[tuple[str, Any], ...]:
    """Those of the options that this XLA has. It renames and drops some from time to time."""
    try:
        jax.jit(lambda: None).lower().compile(dict(options))
    except jax.errors.JaxRuntimeError:
        if len(options) == 1:
            return ()
        return tuple(option for option in options if _known((option,)))
    return options
