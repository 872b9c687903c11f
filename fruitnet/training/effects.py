"""Noticing, and undoing, what a loss does besides computing.

Compiled code repeats a function's arithmetic and nothing else. Before tracing a loss, `Watch`
notes the state of all that it can reach: random generators, globals, closures, lists and
attributes. Whatever differs afterwards was a side effect.
"""

import random
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache, lru_cache, partial
from itertools import islice
from types import CellType, CodeType, FrameType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import jax
import numpy as np

from .._util.arrays import has_placeholder, known
from ..engine.randomness import generator, rewind, state_of
from ..layers.graph import Node

_INERT = (int, float, str, type(None), np.ndarray, jax.Array)
_MOST_OBJECTS, _MOST_ITEMS = 5000, 200  # the search stays cheap beside a loss's large data


class Watch:
    """The state, at this moment, of everything that code can reach from `roots`."""

    def __init__(self, *roots: Any) -> None:
        self.generators: list[Any] = [generator, np.random, random]
        self._places: list[_Names | _Tail | _Cell] = []
        self._arrays: list[tuple[np.ndarray, np.ndarray]] = []  # small ones, each with a copy
        self._may_catch = False
        self._names: set[str] = set()
        self._found_iterator = False
        self._own = {"__main__", _package(roots[0])} - {"fruitnet", "functools", "jax", "jaxlib"}
        queue, seen = list(roots), {id(generator)}
        for thing in islice(queue, _MOST_OBJECTS):  # the queue grows as it is read
            if id(thing) not in seen:
                seen.add(id(thing))
                queue += [part for part in self._inside(thing) if not isinstance(part, _INERT)]
        self._before = [place.read() for place in self._places]
        self._states = [state_of(source) for source in self.generators]

    def _inside(self, thing: Any) -> Iterable[Any]:
        if isinstance(thing, FunctionType):
            if self._is_library(thing):
                return [*(thing.__closure__ or ())] if "<locals>" in thing.__qualname__ else []
            names = _names_in(thing.__code__)
            self._names |= names
            self._may_catch |= _handles_errors(thing.__code__)
            defaults = (*(thing.__defaults__ or ()), *(thing.__kwdefaults__ or {}).values())
            named = self._note(_Names(thing.__globals__, names))
            return [*named, *(thing.__closure__ or ()), *defaults, vars(thing)]
        if isinstance(thing, CellType):
            return self._note(_Cell(thing))
        if isinstance(thing, tuple):
            return thing[:_MOST_ITEMS]
        if isinstance(thing, list | deque):
            return self._note(_Tail(thing))
        if isinstance(thing, dict):
            return self._note(_Names(thing)) if len(thing) < _MOST_OBJECTS else ()
        if isinstance(thing, ModuleType):
            mine = not self._is_library(thing)
            return self._note(_Names(vars(thing), frozenset(self._names))) if mine else ()
        if isinstance(thing, np.random.Generator | np.random.RandomState | random.Random):
            self.generators += [] if isinstance(thing, random.SystemRandom) else [thing]
            return ()
        if isinstance(thing, partial):
            return [thing.func, thing.args, thing.keywords]
        if isinstance(thing, type):
            own = [cls for cls in thing.__mro__ if not self._is_library(cls)]
            return [v for cls in own for k, v in vars(cls).items() if k != "__init__"]
        if isinstance(thing, Node | SimpleNamespace) or not self._is_library(type(thing)):
            return [getattr(thing, "__dict__", None), type(thing)]
        self._found_iterator |= isinstance(thing, Iterator)
        if callable(thing) or isinstance(thing, staticmethod | classmethod):  # such as a method
            return [getattr(thing, name, None) for name in ("__self__", "__func__")]
        return ()

    def _is_library(self, thing: Any) -> bool:
        return (package := _package(thing)) not in self._own and _is_installed(package)

    def _note(self, place: "_Names | _Tail | _Cell") -> Iterable[Any]:
        self._places.append(place)
        values = list(islice(place.read().values(), _MOST_ITEMS))
        if not isinstance(place, _Tail):  # a list of arrays is data, and a named one may count
            small = (v for v in values if isinstance(v, np.ndarray) and v.size <= _MOST_ITEMS)
            self._arrays += [(array, array.copy()) for array in small]
        return values

    @property
    def may_advance_iterator(self) -> bool:
        """Whether the code seems to call `next`, which can be neither seen nor undone."""
        return self._found_iterator and "next" in self._names

    def drew_random_numbers(self) -> bool:
        """Whether any generator has moved."""
        pairs = zip(self.generators, self._states, strict=True)
        return not all(_same(state_of(source), state) for source, state in pairs)

    def changes(self) -> Iterator[tuple[Any, dict[Any, Any], dict[Any, Any]]]:
        """Each place that changed, with what it held before and what it holds now."""
        for place, before in zip(self._places, self._before, strict=True):
            now = place.read()
            if len(now) != len(before) or any(before.get(k, self) is not now[k] for k in now):
                yield place, before, now

    def changed_something(self) -> bool:
        """Whether any variable, container or small NumPy array has changed."""
        return any(self.changes()) or not all(_same(*pair) for pair in self._arrays)

    @contextmanager
    def no_catching(self) -> Iterator[None]:
        """If the code catches JAX's refusal to give a value, raise that anyway at the end."""
        refusals: list[Exception] = []

        def listen(frame: FrameType, event: str, details: Any) -> Any:
            if event == "exception" and issubclass(details[0], jax.errors.JAXTypeError):
                refusals.append(TypeError("A placeholder has no value."))
            return None if self._is_library(frame) else listen

        listens = self._may_catch and sys.gettrace() is None  # a debugger keeps its place
        try:
            if listens:
                sys.settrace(listen)
            yield
        finally:
            if listens:
                sys.settrace(None)
        if refusals:
            raise refusals[0]

    def kept_placeholder(self) -> bool:
        """Whether a traced value was stored somewhere."""
        return any(has_placeholder(v) for _, _, now in self.changes() for v in now.values())

    def undo(self) -> None:
        """Put everything back."""
        for place, before, _ in list(self.changes()):
            place.write(before)
        for array, copy in self._arrays:
            if not _same(array, copy):
                array[...] = copy
        for source, state in zip(self.generators, self._states, strict=True):
            rewind(source, state)

    def unwrap_kept_values(self) -> None:
        """Values stored while differentiating are still wrapped by JAX. Make them plain arrays."""
        for place, before, now in list(self.changes()):
            new = (k for k, v in now.items() if before.get(k) is not v and has_placeholder(v))
            place.write(now | {k: jax.tree.map(_unwrapped, now[k]) for k in new})


def _unwrapped(x: Any) -> Any:
    return x if (value := known(x)) is None else value


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, dict):
        return all(_same(a[key], b[key]) for key in a)
    return a.tobytes() == b.tobytes() if isinstance(a, np.ndarray) else a == b


@cache
def _is_installed(package: str) -> bool:
    """Whether a package is Python's, fruitnet or an installed library, and so not the user's."""
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    return package in sys.stdlib_module_names or package == "fruitnet" or "-packages" in file


def _package(thing: Any) -> str:
    module = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", "")
    if isinstance(thing, FrameType):
        module = thing.f_globals.get("__name__")
    return str(module).partition(".")[0]


@lru_cache(1024)
def _names_in(code: CodeType) -> frozenset[str]:
    inner = (_names_in(const) for const in code.co_consts if isinstance(const, CodeType))
    return frozenset(code.co_names).union(*inner)


@lru_cache(1024)
def _handles_errors(code: CodeType) -> bool:
    inner = (const for const in code.co_consts if isinstance(const, CodeType))
    return bool(code.co_exceptiontable) or any(map(_handles_errors, inner))


class _Names:
    """A dict, or only some of its names."""

    def __init__(self, table: dict[Any, Any], names: frozenset[str] | None = None) -> None:
        self.table, self.names = table, names

    def read(self) -> dict[Any, Any]:
        if self.names is None:
            return dict(self.table)
        return {name: self.table[name] for name in sorted(self.names & self.table.keys())}

    def write(self, content: dict[Any, Any]) -> None:
        for key in self.read().keys() - content.keys():
            del self.table[key]
        for key, value in content.items():  # `update` would add, in a Counter
            self.table[key] = value


class _Tail:
    """The end of a list, where it grows."""

    def __init__(self, items: Any) -> None:
        self.items, self.start = items, max(0, len(items) - _MOST_ITEMS)

    def read(self) -> dict[Any, Any]:
        return {i: self.items[i] for i in range(self.start, len(self.items))}

    def write(self, content: dict[Any, Any]) -> None:
        while len(self.items) > self.start:
            self.items.pop()
        self.items.extend(content.values())


class _Cell:
    """A variable of an enclosing function."""

    def __init__(self, cell: CellType) -> None:
        self.cell = cell

    def read(self) -> dict[Any, Any]:
        try:
            return {0: self.cell.cell_contents}
        except ValueError:  # not assigned yet
            return {}

    def write(self, content: dict[Any, Any]) -> None:
        if content:
            self.cell.cell_contents = content[0]
        else:
            del self.cell.cell_contents


class Printed(BaseException):
    """Ends a trace at its first `print`, before a placeholder is shown."""


class _Tripwire:
    def __init__(self) -> None:
        self.stream, self.thread = sys.stdout, threading.get_ident()

    def write(self, text: str) -> int:
        if threading.get_ident() == self.thread:
            raise Printed
        return self.stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


_stdout_lock = threading.RLock()  # or two threads could leave each other's tripwire in place


@contextmanager
def no_printing() -> Iterator[None]:
    """Within this, printing from the current thread raises `Printed`."""
    with _stdout_lock, redirect_stdout(_Tripwire()):
        yield
