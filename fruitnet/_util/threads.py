"""Spreading short tasks over threads, in a way that Ctrl-C can always stop."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Thread
from typing import Any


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

    others = [Thread(target=work, daemon=True) for _ in range(min(threads, len(items)) - 1)]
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
