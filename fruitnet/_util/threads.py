"""Spreading short tasks over threads, in a way that Ctrl-C can always stop."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Thread
from typing import Any


class HelperThread(Thread):
    """A thread that `map_in_threads` has started, as opposed to one of the user's."""


def core_count() -> int:
    """How many cores this process may use."""
    return os.process_cpu_count() or 1


def map_in_threads[T, R](task: Callable[[T], R], items: Sequence[T], threads: int) -> list[R]:
    """`task` of each item. If several fail, the earliest item's error is raised.

    Python's executor will not do: Ctrl-C can leave its lock held, or its whole queue still to run.

    >>> map_in_threads(abs, [-1, 2], 2)
    [1, 2]
    """
    waiting = deque(range(len(items)))
    results: list[Any] = [None] * len(items)
    errors: dict[int, Exception] = {}

    def work() -> None:
        with suppress(IndexError):  # nothing is waiting any more
            while True:
                place = waiting.popleft()
                try:
                    results[place] = task(items[place])
                except Exception as error:
                    errors[place] = error
                    waiting.clear()

    helper_count = min(threads, len(items)) - 1
    others = [HelperThread(target=work, daemon=True) for _ in range(helper_count)]
    try:
        for thread in others:
            thread.start()
        work()
    finally:
        waiting.clear()
    for thread in others:
        thread.join()
    if errors:
        raise errors[min(errors)]
    return results
