"""The engine's one cache: traces by what they reach, and compiled code by what it computes."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

SIZE = 1024  # entries; a compiled step takes about three

_entries: OrderedDict[Hashable, Any] = OrderedDict()


def get(key: Hashable) -> Any:
    """What was put under an equal key, or None. Only recently used keys are kept."""
    try:
        _entries.move_to_end(key)
        return _entries[key]
    except KeyError:
        return None


def put[T](key: Hashable, value: T) -> T:
    _entries[key] = value
    if len(_entries) > SIZE:
        _entries.popitem(last=False)
    return value


def get_or_make[T](key: Hashable, make: Callable[[], T]) -> T:
    value = get(key)
    return put(key, make()) if value is None else value
