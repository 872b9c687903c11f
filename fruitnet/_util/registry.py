"""The classes and functions that a saved file may name. Nothing else is ever built from a file."""

from collections.abc import Callable
from typing import Any, NamedTuple


def _state_of(thing: Any) -> Any:
    return thing.saved_state() if hasattr(type(thing), "saved_state") else vars(thing)


def _restore(blank: Any, state: Any) -> None:
    if hasattr(type(blank), "restore_state"):
        blank.restore_state(state)
    else:
        vars(blank).update(state)


class Entry(NamedTuple):
    """A class or a function under its name in files, and how an instance is taken apart."""

    name: str
    thing: Any
    state_of: Callable[[Any], Any]
    restore: Callable[[Any, Any], None]


_by_name: dict[str, Entry] = {}
_by_identity: dict[int, Entry] = {}

# Each loads a part of fruitnet, which then registers a given name if it has it.
PROVIDERS: list[Callable[[str], object]] = []


def savable[T](
    thing: T,
    name: str = "",
    *,
    state_of: Callable[[Any], Any] = _state_of,
    restore: Callable[[Any, Any], None] = _restore,
) -> T:
    """Let files name a class or a function.

    An instance is saved as its attributes, unless its class has the methods `saved_state()` and
    `restore_state(state)`. The second fills a blank object, on which `__init__` has not run. For
    another library's class, give the two as `state_of` and `restore`.
    """
    entry = Entry(name or thing.__name__, thing, state_of, restore)  # type: ignore[attr-defined]
    _by_name[entry.name] = entry
    _by_identity.setdefault(id(thing), entry)  # of several names, files get the first
    return thing


def entry_of(thing: Any) -> Entry | None:
    """The entry of this very class or function."""
    return _by_identity.get(id(thing))


def entry_named(name: str) -> Entry | None:
    """The entry for a name, even if the part of fruitnet that has it is not loaded yet."""
    for provide in PROVIDERS:
        if name not in _by_name:
            provide(name)
    return _by_name.get(name)
