"""Running a function once, compiled if that cannot change what it does."""

import sys
from collections.abc import Callable
from contextvars import ContextVar
from types import FunctionType
from typing import Any

import jax
import numpy as np

from . import cache
from .levels import may_compile
from .lookup import Refusal, Site, jax_settings
from .randomness import generator, rewind, state_of
from .trace import Trace

_PLAIN_CALLS_UNTOLD = 20  # a function that is called less often than this is not worth a message

is_in_loop: ContextVar[bool] = ContextVar("a loop tells of its own slowness", default=False)
_latest: dict[type, tuple[Callable[..., Any], Any]] = {}  # a shortcut for each class of subject


def call_again(*roots: Any) -> Any:
    """`call(*roots)`, if it is just like the last one and gives one array. Otherwise None.

    To predict one sample takes 20 µs, so each further Python call on the way would be felt.
    """
    latest = _latest.get(type(roots[1]))
    if latest and may_compile() and latest[1] == jax_settings():
        return latest[0](roots)
    return None


def call[R](f: Callable[..., R], subject: Any, *args: Any) -> R:
    """`f(subject, *args)`: the same result and the same changes to arrays, only sooner."""
    if not may_compile():
        return f(subject, *args)
    code = subject.__code__ if type(subject) is FunctionType else type(subject)
    site = cache.get_or_make((f, id(code)), Site)
    found = site.find((f, subject, *args))
    if isinstance(found, Refusal):
        result = f(subject, *args)
        found.after_running()
        if found.watch:
            _compile_ahead(site, (f, subject, *args))
        _count_plain_call(site, subject, found)
        return result
    trace, things = found
    if trace.shortcut:
        _latest[type(subject)] = trace.shortcut, jax_settings()
    arguments = trace.arguments(things)
    outputs = None if arguments is None else _run(trace, arguments)
    if outputs is None:
        return f(subject, *args)  # which raises, if a check has failed
    return trace.outcome.apply(things, outputs)


def _run(trace: Trace, arguments: list[Any]) -> list[Any] | None:
    """The trace's outputs. None means that a check failed, and that nothing has happened."""
    before = None
    if trace.draws:
        before = state_of(generator)
        arguments += [draw.take() for draw in trace.draws]
    outputs, held = trace.computation.run(*arguments)
    if held is None:
        if trace.borrows_memory:
            jax.block_until_ready(outputs)  # the caller is then free to change its arrays
    elif not np.asarray(held):
        if before:
            rewind(generator, before)  # plain Python must meet the same random numbers
        return None
    return outputs


def _compile_ahead(site: Site, roots: tuple[Any, ...]) -> None:
    """After a watched call, get ready for the next, so that only the first of a shape is slow."""
    found = site.find(roots)
    if isinstance(found, Refusal):
        return
    trace, things = found
    if arguments := trace.arguments(things):
        blanks = [np.zeros(draw.shape, draw.dtype) for draw in trace.draws]
        jax.block_until_ready(trace.computation.run(*arguments, *blanks))


def _count_plain_call(site: Site, subject: Any, refusal: Refusal) -> None:
    if is_in_loop.get():
        return
    site.plain_calls += 1
    if site.plain_calls == _PLAIN_CALLS_UNTOLD:
        explain_slowness(subject, refusal.reason)


def explain_slowness(subject: Any, reason: str) -> None:
    """Say in one line why a function or a model is not compiled."""
    is_routine = hasattr(type(subject), "__get__") or hasattr(type(subject), "__self__")
    name = getattr(subject, "__name__", "<lambda>") if is_routine else type(subject).__name__
    name = "this function" if name == "<lambda>" else name
    line = f"fruitnet: {name} runs as plain Python, which is slower, because {reason}."
    print(line, file=sys.stderr)
