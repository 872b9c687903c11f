"""Calling a numba kernel from compiled JAX code, on all of XLA's threads.

This is a handler for XLA's foreign function interface, whose structures are laid out in
`xla/ffi/api/c_api.h`. XLA keeps that layout as long as its major version is 0. No Python runs while
a kernel does, so a call costs about a microsecond.
"""

import ctypes
import math
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax import Array
from llvmlite import binding
from numba import types
from numba.core.ccallback import CFunc

from ..._util.machine_code import OPTIONS, THREADS, inline, keep_on_disk, version_of
from ...engine.context import needs_python
from .pointers import (
    FLOATS,
    INTEGERS,
    WORDS,
    add_atomically,
    address,
    at,
    call_address,
    integers,
    symbol,
    words,
)

_VERSION = version_of(Path(__file__).parent)
_MOST_NUMBERS = 2**31  # in an array, since sizes and offsets have 32 bits
_MOST_SUMS = 1 << 24  # floats, 64 MB
_TARGET = "fruitnet_kernel"
_API_VERSION = 3 << 32  # 0.3, as two 32-bit numbers

# Where things lie in XLA's structures, counted in words.
_FRAME_EXTENSION, _FRAME_API, _FRAME_CONTEXT = 1, 2, 3
_FRAME_INPUT_COUNT, _FRAME_INPUTS, _FRAME_OUTPUT_COUNT, _FRAME_OUTPUTS = 7, 9, 12, 14
_EXTENSION_TYPE, _EXTENSION_METADATA = 1, 3
_METADATA_VERSION = 3
_BUFFER_DATA, _BUFFER_RANK, _BUFFER_SHAPE = 3, 4, 5
_API_DESTROY_ERROR, _API_SCHEDULE = 8, 17
_ASKS_FOR_METADATA = 1

# A job is a block of words that its threads share. Its last part has an address for each array.
_KERNEL, _SIZES, _TASKS, _TASKS_TAKEN, _TASKS_DONE, _THREADS_COME, _HOLDERS = range(7)
_REQUEST = 7  # five words for a request to XLA
_ARRAYS = 12

# Machine code from the disk can hold no address, so it finds them by name, in this table.
_addresses = np.zeros(1 << 12, np.int64)
_names: dict[int, str] = {}
_HELPER_SLOT = 0
binding.add_symbol("fruitnet_addresses", _addresses.ctypes.data)
_address_table = symbol("fruitnet_addresses")
_malloc: Any = types.ExternalFunction("malloc", types.int64(types.int64))
_free: Any = types.ExternalFunction("free", types.void(types.int64))
_madvise: Any = types.ExternalFunction(
    "madvise", types.int32(types.int64, types.int64, types.int32)
)

_HUGE_PAGE = 2 << 20  # bytes
_MADV_HUGEPAGE = 14  # a hint, which changes no memory's content; NumPy gives it too


class Kernel:
    """A function `f(task, thread, arrays, sizes)` that does one task of many.

    `arrays` points to the inputs and then the outputs, and `sizes` to whole numbers. `thread` is
    below `THREADS`, and picks a part of any scratch space. No result may depend on it.
    """

    def __init__(self, function: Callable[..., int]) -> None:
        self._function = function
        self._slot = 1 + zlib.crc32(function.__name__.encode()) % (len(_addresses) - 1)
        if _names.setdefault(self._slot, function.__name__) != function.__name__:
            raise ValueError(f"{function.__name__} would take another kernel's slot. Rename it.")

    def __call__(
        self,
        tasks: int,
        sizes: Sequence[int],
        inputs: Sequence[Any],
        outputs: Sequence[tuple[int, ...]],
    ) -> Sequence[Array]:
        """Arrays of float32 with the shapes in `outputs`."""
        if max(map(math.prod, [*map(np.shape, inputs), *outputs])) >= _MOST_NUMBERS:
            needs_python("one of its arrays has over two billion numbers")
        is_registered()
        signature = types.int64(types.int64, types.int64, types.CPointer(FLOATS), INTEGERS)
        _addresses[self._slot] = _compiled(self._function, signature).address
        threads = min(THREADS, tasks)
        header = np.array([self._slot, tasks, threads, *sizes], np.int32)
        shapes = [jax.ShapeDtypeStruct(shape, np.float32) for shape in outputs]
        return jax.ffi.ffi_call(_TARGET, shapes)(header, *inputs)


def shares_of(tasks: int, sums: int) -> int:
    """Into how many shares to deal some tasks, if each share adds up so many `sums` of its own.

    A share always has the same tasks, so the order of additions never varies.
    """
    return min(THREADS, tasks, max(_MOST_SUMS // sums, 2))


@cache
def _compiled(function: Callable[..., Any], signature: Any) -> Any:
    compiled: Any = CFunc(function, (signature.args, signature.return_type), {}, OPTIONS)
    keep_on_disk(compiled, function, _VERSION)
    # Before it reads its cache, numba gets ready to compile, which imports SciPy and takes half a
    # second. Kernels call nothing of that, and compiling gets ready by itself.
    with suppress(AttributeError):
        compiled._cache.load_overload = compiled._cache._load_overload
    compiled.compile()
    return compiled


@cache
def is_registered() -> bool:
    """Hand the handler to XLA, and say whether it accepted."""
    _addresses[_HELPER_SLOT] = _compiled(_help, types.void(WORDS)).address
    handler = _compiled(_handle, types.int64(WORDS))
    pointer = ctypes.cast(handler.address, ctypes.c_void_p)
    try:
        jax.ffi.register_ffi_target(_TARGET, jax.ffi.pycapsule(pointer), platform="cpu")
    except jax.errors.JaxRuntimeError:  # its interface has changed
        return False
    return True


def _handle(frame: Any) -> int:
    """What XLA calls. It returns 0, for no error."""
    extension = words(frame[_FRAME_EXTENSION])
    if address(extension) and integers(at(extension, _EXTENSION_TYPE))[0] == _ASKS_FOR_METADATA:
        words(extension[_EXTENSION_METADATA])[_METADATA_VERSION] = _API_VERSION
        return 0
    header = integers(_data(frame[_FRAME_INPUTS], 0))
    slot, tasks, threads = header[0], header[1], header[2]
    job = _new_job(frame, words(_address_table())[slot], at(header, 3), tasks)
    for _ in range(threads - 1):
        _ask_for_help(frame, job)
    _work(job)
    # Only tasks that have begun are awaited, so a helper that comes late holds nothing up.
    while add_atomically(at(job, _TASKS_DONE), 0) < tasks:
        pass
    _release(job)
    return 0


@inline
def _data(buffers: int, position: int) -> int:
    return words(words(buffers)[position])[_BUFFER_DATA]


@inline
def _new_job(frame: Any, kernel: int, sizes: Any, tasks: int) -> Any:
    inputs = frame[_FRAME_INPUT_COUNT] - 1  # the first is the header
    outputs = frame[_FRAME_OUTPUT_COUNT]
    job = words(_malloc(8 * (_ARRAYS + inputs + outputs)))
    job[_KERNEL] = kernel
    job[_SIZES] = address(sizes)
    job[_TASKS] = tasks
    job[_TASKS_TAKEN] = job[_TASKS_DONE] = job[_THREADS_COME] = 0
    job[_HOLDERS] = 1
    for i in range(inputs):
        job[_ARRAYS + i] = _data(frame[_FRAME_INPUTS], 1 + i)
    for i in range(outputs):
        job[_ARRAYS + inputs + i] = _data(frame[_FRAME_OUTPUTS], i)
        _ask_for_huge_pages(words(words(frame[_FRAME_OUTPUTS])[i]))
    return job


@inline
def _ask_for_huge_pages(buffer: Any) -> None:
    """XLA takes fresh memory for each call, and small pages can cost as much time as the work."""
    size = 4  # bytes in a float
    for axis in range(buffer[_BUFFER_RANK]):
        size *= words(buffer[_BUFFER_SHAPE])[axis]
    if size >= _HUGE_PAGE // 2:
        start = buffer[_BUFFER_DATA] // _HUGE_PAGE * _HUGE_PAGE
        pages = (buffer[_BUFFER_DATA] + size - 1 - start) // _HUGE_PAGE + 1
        _madvise(start, pages * _HUGE_PAGE, _MADV_HUGEPAGE)


@inline
def _ask_for_help(frame: Any, job: Any) -> None:
    """Have one of XLA's threads call `_help(job)`. Without a pool, the caller works alone."""
    api = words(frame[_FRAME_API])
    request = at(job, _REQUEST)
    request[0] = 8 * 5  # each structure starts with its size, and an empty extension
    request[1] = 0
    request[2] = frame[_FRAME_CONTEXT]
    request[3] = words(_address_table())[_HELPER_SLOT]
    request[4] = address(job)
    add_atomically(at(job, _HOLDERS), 1)
    error = call_address(api[_API_SCHEDULE], (address(request),))
    if error:
        request[0] = 8 * 3
        request[2] = error
        call_address(api[_API_DESTROY_ERROR], (address(request),))
        _release(job)


def _help(job: Any) -> None:
    _work(job)
    _release(job)


@inline
def _work(job: Any) -> None:
    thread = add_atomically(at(job, _THREADS_COME), 1)
    while True:
        task = add_atomically(at(job, _TASKS_TAKEN), 1)
        if task >= job[_TASKS]:
            return
        call_address(job[_KERNEL], (task, thread, address(at(job, _ARRAYS)), job[_SIZES]))
        add_atomically(at(job, _TASKS_DONE), 1)


@inline
def _release(job: Any) -> None:
    """The last thread to let go of a job frees it."""
    if add_atomically(at(job, _HOLDERS), -1) == 1:
        _free(address(job))
