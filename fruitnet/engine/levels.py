"""Where code runs: at the top level, in the engine's trace, or in a transformation of JAX's."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

import jax
import jax.numpy as jnp
from jax.core import Tracer
from jax.extend.core import find_top_trace, get_opaque_trace_state

from .context import is_on, recording

# A level is how deep code lies in JAX's transformations: jit, grad, vmap, scan and the like.
current_level = get_opaque_trace_state
with jax.ensure_compile_time_eval():
    TOP_LEVEL = current_level()
    _NO_TRANSFORMATION = find_top_trace(())  # the same, in a form that is quicker to check


def may_compile() -> bool:
    """Inside any of JAX's transformations the engine stands aside, since JAX is in charge."""
    return is_on() and find_top_trace(()) is _NO_TRANSFORMATION


def is_direct() -> bool:
    """Whether the engine is tracing this code, with nothing but gradients in between."""
    current = recording.get()
    return current is not None and current_level() in current.levels


def is_compiled_by_user() -> bool:
    """Whether this code is being traced for a `jax.jit`, a `lax.scan` or the like."""
    if current_level() == TOP_LEVEL or is_direct():
        return False
    return isinstance(jnp.add(0, 0), Tracer)


def count_as_direct(outer_level: Any) -> None:
    """Tell the engine that the current level is a gradient's, which checks and draws can cross."""
    if current := recording.get():
        current.levels.append(current_level())
        if outer_level != current.levels[0]:
            current.nested_levels.append(current_level())


def is_first_order() -> bool:
    """Whether the engine is tracing this code, and at most one gradient will be taken of it."""
    current = recording.get()
    return current is not None and is_direct() and current_level() not in current.nested_levels


def jit[F: Callable[..., Any]](formula: F, **options: Any) -> F:
    """`jax.jit` for one of fruitnet's own formulas, but only while the engine is on."""
    compiled = jax.jit(formula, **options)

    @wraps(formula)
    def call(*args: Any, **keywords: Any) -> Any:
        return compiled(*args, **keywords) if is_on() else formula(*args, **keywords)

    return cast(F, call)
