"""A table that forgets an object once nothing else uses it, even a dict, a list or a tuple."""

import gc
import sys
import weakref
from collections.abc import Iterator
from typing import Any

_OLDEST_GENERATION = 2  # of Python's collector; `gc.collect()` reaches it


class WeakTable[V]:
    """Values by the identity of their keys. A copy or a pickle of it takes the keys along."""

    def __init__(self) -> None:
        self._entries: dict[int, tuple[Any, V]] = {}

    def get(self, key: Any) -> V | None:
        entry = self._entries.get(id(key))
        return entry[1] if entry else None

    def set(self, key: Any, value: V) -> None:
        identity = id(key)
        owner = weakref.ref(self)  # or each key would keep the whole table alive

        def forget(_: Any) -> None:
            if (table := owner()) is not None:
                table._entries.pop(identity, None)

        try:
            reference: Any = weakref.ref(key, forget)
        except TypeError:
            reference = _ContainerReference.to(key, forget)
        self._entries[identity] = reference, value

    def items(self) -> Iterator[tuple[Any, V]]:
        for reference, value in list(self._entries.values()):
            yield reference(), value

    def __getstate__(self) -> dict[str, Any]:
        return {"items": list(self.items())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._entries = {}
        for key, value in state["items"]:
            self.set(key, value)


class _ContainerReference:
    """Python has no weak references to its own containers. This one holds its target, and lets
    go when the count of references shows that nobody else does."""

    def __init__(self, target: Any) -> None:
        self.target = target
        self.callbacks: list[Any] = []

    @classmethod
    def to(cls, target: Any, callback: Any) -> _ContainerReference:
        """All tables share one reference to a target, or they would keep it alive together."""
        if _on_collection not in gc.callbacks:
            gc.callbacks.append(_on_collection)
        _release_unused()
        reference = _references.setdefault(id(target), cls(target))
        reference.callbacks.append(callback)
        return reference

    def __call__(self) -> Any:
        return self.target

    def holders(self) -> int:
        return sys.getrefcount(self.target)


_references: weakref.WeakValueDictionary[int, _ContainerReference] = weakref.WeakValueDictionary()


def _release_unused() -> None:
    alone = _ContainerReference([]).holders()
    for reference in list(_references.values()):
        if reference.holders() <= alone:
            _references.pop(id(reference.target), None)
            for callback in reference.callbacks:
                callback(reference)


def _on_collection(phase: str, details: dict[str, int]) -> None:
    if details["generation"] == _OLDEST_GENERATION:
        _release_unused()
