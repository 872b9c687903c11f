"""Tuned CPU forms of the framework's formulas. Each gives its formula's numbers, up to rounding."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

import jax

from ..engine.context import is_on, recording


def tuned[F: Callable[..., Any]](kernel: Callable[..., Any], *settings: str) -> Callable[[F], F]:
    """Let `kernel` stand in for a formula while the engine is on.

    `settings` names the arguments that are neither arrays nor numbers to compute with.
    """
    compiled = jax.jit(kernel, static_argnames=settings)

    def choosing(formula: F) -> F:
        @wraps(formula)
        def call(*args: Any, **keywords: Any) -> Any:
            return compiled(*args, **keywords) if is_on() else formula(*args, **keywords)

        return cast(F, call)

    return choosing


def shortcut[F: Callable[..., Any]](attempt: Callable[..., Any]) -> Callable[[F], F]:
    """Let one of `shortcuts` stand in for a formula, unless it answers None."""

    def choosing(formula: F) -> F:
        @wraps(formula)
        def call(*args: Any, **keywords: Any) -> Any:
            result = attempt(*args, **keywords) if recording.get() else None
            return formula(*args, **keywords) if result is None else result

        return cast(F, call)

    return choosing
