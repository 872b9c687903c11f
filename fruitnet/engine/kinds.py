"""The kinds of object that the engine knows: how to look inside each, and how to copy it."""

import builtins
import operator
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import islice
from types import (
    CellType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import jax
import numpy as np

from .._util.arrays import is_array
from .known import (
    Identity,
    Ignored,
    Unknown,
    constant_key,
    is_constant,
    is_off_limits,
    is_readable,
    is_trusted,
    module_of,
)

MISSING: Any = object()  # what an empty cell, an unset slot or an absent name holds

LONGEST_CONTAINER = 1000  # items; checking more before every step would cost more than it saves
_TAIL = 16  # items at the end of a longer one, where a function may have kept a value

_JITTED = type(jax.jit(abs))


def _nothing(thing: Any) -> tuple[()]:
    return ()


NO_FORM = _nothing


@dataclass(eq=False, frozen=True)
class Kind:
    """How to deal with one kind of object. An object with `put` can change."""

    name: str
    form: Callable[[Any], Any] = NO_FORM  # all that a trace depends on, but the type and children
    keys: Callable[[Any], Iterable[Any]] = _nothing  # of the children that are always followed
    read: Callable[[Any, Any], Any] = getattr
    put: Callable[[Any, Any, Any], None] | None = None
    is_copied: bool = True  # if not, the traced function sees the user's own, and all within it


def _attribute(thing: Any, name: str) -> Any:
    if name == "__dict__":
        return thing.__dict__
    try:
        return object.__getattribute__(thing, name)
    except AttributeError:
        return MISSING


def dict_reader(cls: type) -> Callable[[Any], dict[str, Any]]:
    """The quickest way to the `__dict__` of this class's instances, past any code of its own."""
    return next(vars(base)["__dict__"] for base in cls.__mro__ if "__dict__" in vars(base)).__get__


def _variable(namespace: dict[str, Any], name: str) -> Any:
    value = namespace.get(name, MISSING)
    if value is MISSING:
        return vars(builtins).get(name, MISSING)
    return value


def _contents(cell: CellType, _: str) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # not assigned yet
        return MISSING


def _member(cls: type, key: str | int) -> Any:
    """One of a class's own attributes; or, for a number, that one of its bases."""
    return cls.__bases__[key] if isinstance(key, int) else vars(cls)[key]


def _positions(items: Any) -> range:
    return range(len(items))


def _tail(items: Any) -> Iterable[Any]:
    if isinstance(items, dict):
        return list(islice(reversed(items), _TAIL))
    return range(len(items) - _TAIL, len(items))


def _wrapped(wrapper: Any) -> list[str]:
    names = ("__wrapped__", "fget", "fset", "fdel", "func")
    return [name for name in names if getattr(wrapper, name, None) is not None]


_get, _set = operator.getitem, operator.setitem

CONSTANT = Kind("constant", constant_key, is_copied=False)
IGNORED = Kind("ignored", is_copied=False)
UNKNOWN = Kind("unknown", Identity, is_copied=False)
TOO_LONG = Kind("too long", Identity, _tail, _get, _set, is_copied=False)

JAX_ARRAY = Kind("JAX array", operator.attrgetter("aval"))
NUMPY_ARRAY = Kind("NumPy array", operator.attrgetter("shape", "dtype"))
FLOAT = Kind("float")

TUPLE = Kind("tuple", len, _positions, _get)
NAMED_TUPLE = Kind(
    "named tuple",
    len,
    lambda items: [*_positions(items), "__class__"],
    lambda items, key: type(items) if key == "__class__" else items[key],
)
LIST = Kind("list", len, _positions, _get, _set)
DEQUE = Kind("deque", lambda items: (len(items), items.maxlen), _positions, _get, _set)
DICT = Kind("dict", tuple, list, _get, _set)
SET = Kind("set", tuple, put=_set)

FUNCTION = Kind(
    "function",
    operator.attrgetter("__code__"),
    lambda _: ("__closure__", "__defaults__", "__kwdefaults__"),
    put=setattr,
)
CELL = Kind("cell", keys=lambda _: ["cell_contents"], read=_contents, put=setattr)
NAMESPACE = Kind("globals", read=_variable, put=_set)
METHOD = Kind("method", keys=lambda _: ("__func__", "__self__"))
PARTIAL = Kind("partial", keys=lambda _: ("func", "args", "keywords"))
MODULE = Kind(
    "module",
    operator.attrgetter("__name__"),
    read=lambda module, name: getattr(module, name, MISSING),
    put=setattr,
)

INSTANCE = Kind("instance", read=_attribute, put=object.__setattr__)
ATTRIBUTES = Kind("attributes", tuple, read=_get, put=_set)  # the `__dict__` of another object
CLASS = Kind(
    "class",
    lambda cls: (cls, len(vars(cls))),
    lambda cls: _positions(cls.__bases__),
    _member,
    setattr,
    is_copied=False,
)
WRAPPER = Kind("wrapper", Identity, _wrapped, is_copied=False)  # such as a jit or a property

ARRAYS = (JAX_ARRAY, NUMPY_ARRAY, FLOAT)

_CONTAINERS: dict[type, Kind] = {
    tuple: TUPLE,
    list: LIST,
    deque: DEQUE,
    dict: DICT,
    OrderedDict: DICT,
    Counter: DICT,
    defaultdict: DICT,
    set: SET,
}
_OTHERS = {
    CellType: CELL,
    MethodType: METHOD,
    partial: PARTIAL,
    jax.tree_util.Partial: WRAPPER,
    _JITTED: WRAPPER,
    property: WRAPPER,
    cached_property: WRAPPER,
    staticmethod: WRAPPER,
    classmethod: WRAPPER,
}


def kind_of(thing: Any) -> Kind:
    """The kind of any object. Whatever is not positively recognised is `UNKNOWN`."""
    cls = type(thing)
    if is_constant(thing):
        return CONSTANT
    if cls is FunctionType:
        module = module_of(thing)
        only_computes = is_trusted(module) and not is_off_limits(module, thing.__name__)
        return FUNCTION if only_computes or is_readable(module) else UNKNOWN
    if cls in _CONTAINERS:
        return _container_kind(thing)
    if cls in _OTHERS:
        return _OTHERS[cls]
    if cls is np.ndarray or cls is np.memmap:
        return NUMPY_ARRAY if is_array(thing) and thing.dtype.names is None else UNKNOWN
    if issubclass(cls, np.number | np.bool_):
        return NUMPY_ARRAY
    if issubclass(cls, type):
        return CLASS if is_readable(module_of(thing)) and is_constant(cls) else UNKNOWN
    if issubclass(cls, ModuleType):
        return MODULE
    if issubclass(cls, tuple):
        has_more = cls.__dictoffset__ and (vars(thing) or not is_trusted(module_of(cls)))
        return NAMED_TUPLE if hasattr(cls, "_fields") and not has_more else UNKNOWN
    if isinstance(thing, jax.Array):
        return JAX_ARRAY
    return _instance_kind(cls)


def _container_kind(items: Any) -> Kind:
    kind = _CONTAINERS[type(items)]
    if len(items) > LONGEST_CONTAINER:
        return UNKNOWN if kind in (SET, TUPLE) else TOO_LONG
    if kind in (DICT, SET) and not all(map(is_constant, items)):
        return UNKNOWN
    return kind if is_constant(getattr(items, "default_factory", None)) else UNKNOWN


def _instance_kind(cls: type) -> Kind:
    if issubclass(cls, Ignored):
        return IGNORED
    module = module_of(cls)
    # Python's and NumPy's own classes, and JAX's mutable references, hold more than they show.
    is_library = is_trusted(module) and module.partition(".")[0] not in _OPAQUE_PACKAGES
    is_namespace = cls is SimpleNamespace or (module, cls.__name__) == ("argparse", "Namespace")
    if not (is_library or is_namespace or is_readable(module)):
        return UNKNOWN
    if issubclass(cls, Unknown) or hasattr(cls, "__del__") or cls.__name__ in ("Ref", "ArrayRef"):
        return UNKNOWN
    try:
        blank(cls)
    except TypeError:  # part of it is written in C
        return UNKNOWN
    return INSTANCE


_OPAQUE_PACKAGES = {"builtins", "numpy", "itertools", "functools", "collections", "typing"}


def blank(cls: type) -> Any:
    """An instance without attributes, made without running any of the class's code."""
    if issubclass(cls, SimpleNamespace):
        return SimpleNamespace.__new__(cls)
    return object.__new__(cls)


def empty_like(items: Any) -> Any:
    """An empty list, dict or other container of the same type and settings."""
    if isinstance(items, deque):
        return deque(maxlen=items.maxlen)
    if isinstance(items, defaultdict):
        return defaultdict(items.default_factory)
    return type(items)()


@cache
def _slots_of(cls: type) -> tuple[str, ...]:
    members = vars(cls).items()
    return tuple(
        name
        for name, member in members
        if isinstance(member, MemberDescriptorType) and not name.startswith("__")
    )


def slots(cls: type) -> list[str]:
    """The attributes that instances keep outside their `__dict__`."""
    return [name for base in cls.__mro__ if "__slots__" in vars(base) for name in _slots_of(base)]
