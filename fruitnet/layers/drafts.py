"""Private drafts of layers' attributes.

To take a gradient, JAX's stand-ins for the weights are put into the model, so that the loss finds
them by whatever way it reaches it. They go into a draft, which only the current thread sees. Other
threads can go on using the model meanwhile.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from types import MappingProxyType
from typing import Any

from .._util.arrays import is_array
from .._util.fields import tuple_like
from ..engine.known import SearchedForArrays

_NO_DRAFTS: Any = MappingProxyType({})
_drafts: ContextVar[dict[int, dict[str, Any]]] = ContextVar("drafts", default=_NO_DRAFTS)
_ABSENT = object()


class Node(SearchedForArrays):
    """An object whose attributes can be drafted. `Layer` is the public face of this."""

    def __getattribute__(self, name: str) -> Any:
        draft = _drafts.get().get(id(self))
        if draft is not None:
            if name == "__dict__":
                return draft
            if name in draft:
                return draft[name]
        return object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        has_setter = hasattr(type(getattr(type(self), name, None)), "__set__")
        if has_setter or id(self) not in _drafts.get():
            object.__setattr__(self, name, value)
        else:
            vars(self)[name] = value

    def __delattr__(self, name: str) -> None:
        _drafts.get().get(id(self), {}).pop(name, None)
        object.__delattr__(self, name)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)


@contextmanager
def drafted(nodes: Iterable[Node]) -> Iterator[None]:
    """Within this, the thread works on drafts. What it has changed is published at the end."""
    copies = _Copies()
    token = _drafts.set(_drafts.get() | {id(node): copies.of(vars(node)) for node in nodes})
    try:
        yield
    finally:
        _drafts.reset(token)
        copies.publish()


class _Copies:
    """Copies of a layer's attributes, and of those lists and dicts in them that hold arrays."""

    def __init__(self) -> None:
        self._made: dict[
            int, tuple[Any, Any, Any]
        ] = {}  # the original, its copy, and that at first

    def of(self, container: Any) -> Any:
        if isinstance(container, tuple):
            return tuple_like(container, map(self._if_needed, container))
        if id(container) not in self._made:
            draft = copy(container)
            for key in draft if isinstance(draft, dict) else range(len(draft)):
                draft[key] = self._if_needed(draft[key])
            self._made[id(container)] = container, draft, copy(draft)
        return self._made[id(container)][1]

    def _if_needed(self, value: Any) -> Any:
        return self.of(value) if _contains_array(value) else value

    def publish(self) -> None:
        originals = {id(draft): original for original, draft, _ in self._made.values()}

        def public(value: Any) -> Any:
            if isinstance(value, tuple) and _contains_array(value):
                return tuple_like(value, map(public, value))
            return originals.get(id(value), value)

        for original, draft, first in self._made.values():
            if isinstance(draft, dict):
                for key in first.keys() - draft.keys():
                    original.pop(key, None)
                for key, value in draft.items():
                    if not _is_same(value, first.get(key, _ABSENT)):
                        original[key] = public(value)
            elif not _is_same(tuple(draft), tuple(first)):
                original[:] = map(public, draft)


def _contains_array(value: Any) -> bool:
    if not isinstance(value, list | tuple | dict):
        return False
    parts = value.values() if isinstance(value, dict) else value
    return any(is_array(part) or _contains_array(part) for part in parts)


def _is_same(a: Any, b: Any) -> bool:
    if isinstance(a, tuple) and type(a) is type(b) and a is not b:
        return len(a) == len(b) and all(map(_is_same, a, b, strict=True))
    return a is b
