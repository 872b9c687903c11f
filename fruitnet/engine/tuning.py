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


# XLA's older code generator compiles twice as fast, and its code is up to a half slower. That goes
# unnoticed while all arrays are this small, since the call or the loop itself then costs more.
_SMALL_IN_A_CALL = 4096
_SMALL_IN_A_LOOP = 64
_OLDER_GENERATOR: dict[str, Any] = {"xla_cpu_use_fusion_emitters": False}

# Where kernels in machine code do a step's heavy work, XLA is left with many small operations.
# Compiling those simply takes a second and 200 MB less. But the older generator then updates the
# weights one number at a time, which goes unnoticed only if the kernels compute many more.
_BETWEEN_KERNELS = _OLDER_GENERATOR | {"xla_backend_optimization_level": 1}
_LEAST_FOR_EACH_UPDATED = 4


def _sizes(equations: list[Any]) -> list[int]:
    values = (value for equation in equations for value in (*equation.invars, *equation.outvars))
    return [getattr(value.aval, "size", 0) for value in values]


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


def tuned_jit(
    f: Callable[..., Any],
    equations: list[Any],
    is_loop: bool = False,
    updated: int = 0,
    out_shardings: Any = None,
) -> Callable[..., Any]:
    """`jax.jit(f)` with the options that suit the equations which it computes.

    `updated` counts the numbers that a step of training replaces.
    """
    options = dict(_OPTIONS)
    small = _SMALL_IN_A_LOOP if is_loop else _SMALL_IN_A_CALL
    kernels = [equation for equation in equations if equation.primitive.name == _KERNEL]
    if updated and _numbers_computed(kernels) >= _LEAST_FOR_EACH_UPDATED * updated:
        options |= _BETWEEN_KERNELS
    elif max(_sizes(equations), default=0) <= small:
        options |= _OLDER_GENERATOR
    known = dict(_known(tuple(options.items()))) if is_on_cpu() else None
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
