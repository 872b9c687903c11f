"""Keeping BLAS's threads out of the way."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController

_BLAS, _BLAS_OWNER = ThreadpoolController().select(user_api="blas"), threading.Lock()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Stop BLAS's threads from spinning beside ours, which costs a search a quarter of its speed.

    The setting is process-wide, so of several searches at once only one changes and restores it.
    """
    if not _BLAS_OWNER.acquire(blocking=False):
        yield
        return
    try:
        with _BLAS.limit(limits=1):
            yield
    finally:
        _BLAS_OWNER.release()
