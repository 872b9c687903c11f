"""How the inner loops are compiled, and how they are spread over the cores."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numba
from numba.core import cgutils

from ..._util.chunks import slices
from ..._util.lanes import intrinsic
from ..._util.machine_code import OPTIONS, THREADS, keep_on_disk, version_of
from ..._util.threads import map_in_threads

_OPTIONS: dict[str, Any] = OPTIONS | {"nogil": True, "no_cfunc_wrapper": True}
_VERSION = version_of(Path(__file__).parent)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and keep the machine code on disk if it can be."""
    compiled = numba.njit(**_OPTIONS)(function)
    keep_on_disk(compiled, function, _VERSION)
    return compiled


@intrinsic
def stack(typing: Any, kind: Any) -> Any:
    """Room for 64 numbers, until the calling kernel returns: enough for any walk by halves."""

    def emit(context: Any, builder: Any, *_: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(kind.instance_type), size=64)

    return numba.types.CPointer(kind.instance_type)(kind), emit


def shares(count: int, features: int) -> list[slice]:
    """Cut `count` queries, each of which may read so many features, into tasks.

    A task is over in a fraction of a second. Every core gets one, unless the work is trifling.
    """
    even = max(-(-count // THREADS), 2**25 // features)
    return slices(count, min(even, 2**31 // features, 2048))


def in_parallel[T, R](task: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Run short tasks on every core. Ctrl-C drops those not yet begun.

    >>> in_parallel(abs, [-1, 2])
    [1, 2]
    """
    return map_in_threads(task, items, THREADS)
