"""Keeping BLAS's threads out of the way.

They spin for a while after each product, and so slow down whatever runs next: our own threads,
or those of the second BLAS that NumPy and SciPy each bring.
"""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from threadpoolctl import ThreadpoolController

_BLAS, _BLAS_OWNER = ThreadpoolController().select(user_api="blas"), threading.Lock()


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
    """Small square matrices gain little from threads, and on a busy machine lose fifty-fold."""
    return single_threaded_blas() if rows < 1500 else nullcontext()
