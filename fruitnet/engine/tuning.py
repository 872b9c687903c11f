"""How to run compiled code fastest on XLA's CPU back end.

The options apply to one compiled function each; nothing is set for the whole process.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import jax

# A step that computes more numbers than this takes so long that a call for each costs nothing.
_LONG_STEP = 64_000_000

_OPTIONS: dict[str, Any] = {
    "xla_cpu_prefer_vector_width": 512,
    # XLA's kernel library is the faster for matrix products, and the slower for small sums.
    "xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT",
}


# XLA's older code generator compiles twice as fast, and its code is up to a half slower. That goes
# unnoticed while all arrays are this small, since the call or the loop itself then costs more.
_SMALL_IN_A_CALL = 4096
_SMALL_IN_A_LOOP = 64
_SMALL_OPTIONS = _OPTIONS | {"xla_cpu_use_fusion_emitters": False}


def _sizes(equations: list[Any]) -> list[int]:
    values = (value for equation in equations for value in (*equation.invars, *equation.outvars))
    return [getattr(value.aval, "size", 0) for value in values]


def is_worth_a_loop(equations: list[Any]) -> bool:
    """Long steps gain nothing from a compiled loop, and convolutions are far slower inside one."""
    if jax.default_backend() != "cpu":
        return True
    if any(equation.primitive.name == "conv_general_dilated" for equation in equations):
        return False
    results = (value for equation in equations for value in equation.outvars)
    return sum(getattr(value.aval, "size", 0) for value in results) < _LONG_STEP


def tuned_jit(
    f: Callable[..., Any], equations: list[Any], is_loop: bool = False, out_shardings: Any = None
) -> Callable[..., Any]:
    """`jax.jit(f)` with the options that suit the equations which it computes."""
    is_small = max(_sizes(equations), default=0) <= (
        _SMALL_IN_A_LOOP if is_loop else _SMALL_IN_A_CALL
    )
    options = _options(is_small) or _options(False)
    return jax.jit(f, out_shardings=out_shardings, compiler_options=options)


@cache
def _options(is_small: bool) -> dict[str, Any] | None:
    if jax.default_backend() != "cpu":
        return None
    options = _SMALL_OPTIONS if is_small else _OPTIONS
    try:
        jax.jit(lambda: None).lower().compile(options)
    except jax.errors.JaxRuntimeError:  # XLA renames options from time to time
        return None
    return options
