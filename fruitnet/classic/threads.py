"""Keeping BLAS's threads out of the way.

They spin for a while after each product, and so slow down whatever runs next: our own threads,
or those of the second BLAS that NumPy and SciPy each bring.
"""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from threadpoolctl import ThreadpoolController

_BLAS = ThreadpoolController().select(user_api="blas")
_BLAS_OWNER = threading.Lock()  # held by the thread that has changed the setting
_ROWS_FOR_THREADS = 1500  # roughly where a matrix's factorisation starts to gain from threads


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hold BLAS to one thread.

    The setting is process-wide, so of several threads at once only one changes and restores it.
    """
    if not _BLAS_OWNER.acquire(blocking=False):
        yield
        return
    try:
        with _BLAS.limit(limits=1):
            yield
    finally:
        _BLAS_OWNER.release()


def threads_for(rows: int) -> AbstractContextManager[None]:
    """The threads for factorising a square matrix of so many rows.

    A small one gains little from several, and on a busy machine can take fifty times as long.
    """
    if rows < _ROWS_FOR_THREADS:
        return single_threaded_blas()
    return nullcontext()
