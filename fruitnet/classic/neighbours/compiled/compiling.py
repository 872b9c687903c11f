"""How the loops are compiled, and how they are spread over the cores."""

import math
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numba
from numba.extending import overload

from ...._util.chunks import slices
from ...._util.machine_code import OPTIONS, THREADS, keep_on_disk, version_of
from ...._util.threads import map_in_threads

# The size of a task, in features that it may read. All three are rough choices.
_LEAST_WORK = 2**25  # less does not repay starting a thread
_MOST_WORK = 2**31  # a fraction of a second, so that Ctrl-C never waits long
_MOST_QUERIES = 2048

_ENTRY_OPTIONS: dict[str, Any] = OPTIONS | {"nogil": True, "no_cfunc_wrapper": True}
_INLINE_OPTIONS: Any = OPTIONS | {"forceinline": True, "no_cfunc_wrapper": True}


def _source_version() -> int:
    """A number that changes with this folder, and with the two files whose code it borrows."""
    folder = Path(__file__).parent
    borrowed = (folder.parent / name for name in ("brute_force.py", "tree.py"))
    return zlib.crc32(b"".join(path.read_bytes() for path in borrowed), version_of(folder))


_VERSION = _source_version()


def entry_point(function: Callable[..., None]) -> Callable[..., None]:
    """Compile a function that Python calls, and keep the machine code on disk if it can be."""
    compiled = numba.njit(**_ENTRY_OPTIONS)(function)
    keep_on_disk(compiled, function, _VERSION)
    return compiled


def chosen_by_types(choose: Callable[..., Callable[..., object]]) -> Callable[..., Any]:
    """Make a function for compiled code, whose body depends on the types of its arguments.

    While numba compiles a call, it passes those types to `choose`, which returns the body. So a
    job never waits for the code of other metrics and dtypes to compile, as it would with an `if`.
    """
    overload(choose, jit_options=_INLINE_OPTIONS, strict=False)(choose)
    return choose


def query_tasks(query_count: int, features_per_query: int) -> list[slice]:
    """Cut the queries into short tasks. Every core gets one, unless there is very little work."""
    even_share = math.ceil(query_count / THREADS)
    size = max(even_share, _LEAST_WORK // features_per_query)
    size = min(size, _MOST_WORK // features_per_query, _MOST_QUERIES)
    return slices(query_count, max(size, 1))


def in_parallel[T, R](task: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Run short tasks on every core. Ctrl-C drops those not yet begun.

    >>> in_parallel(abs, [-1, 2])
    [1, 2]
    """
    return map_in_threads(task, items, THREADS)
