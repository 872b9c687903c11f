"""Whose code the engine trusts to do nothing but compute, whose it reads, and whose is unknown."""

import enum
import sys
import types
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, cast

import numpy as np

__all__ = ["pure"]


# Modules, with their submodules, of which every part only computes.
_COMPUTING = frozenset({
    "jax", "jaxlib", "ml_dtypes", "optax", "chex", "equinox", "flax", "diffrax", "lineax",
    "optimistix", "distrax", "jaxtyping", "einops",
    "math", "cmath", "operator", "_operator", "itertools", "functools", "_functools",
    "collections", "dataclasses", "copy", "typing", "numbers", "abc", "enum", "types",
})  # fmt: skip

# Modules that also have other parts. A function may use them by a dotted name, such as `np.exp`.
_MOSTLY_COMPUTING = frozenset({
    "builtins", "numpy",
    "fruitnet._util", "fruitnet.engine", "fruitnet.kernels", "fruitnet.functions",
    "fruitnet.layers", "fruitnet.optimisers", "fruitnet.training", "fruitnet.storage.restoring",
    "fruitnet.storage.states", "fruitnet.pretrained",
})  # fmt: skip
_OTHER_SUBMODULES = frozenset({"numpy.random", "numpy.testing", "numpy.ctypeslib", "numpy.f2py"})
_OTHER_FUNCTIONS = {
    "builtins": {
        "print", "input", "open", "exec", "eval", "compile", "globals", "locals", "breakpoint",
        "id", "hash", "memoryview", "__import__",
    },
    "numpy": {
        "load", "loadtxt", "genfromtxt", "fromfile", "fromregex", "memmap", "open_memmap", "save",
        "savez", "savez_compressed", "savetxt", "datetime64", "seterr", "seterrcall", "errstate",
        "setbufsize", "set_printoptions", "info", "show_config", "show_runtime",
    },
}  # fmt: skip

_SIMPLE = frozenset({
    int, bool, str, bytes, type(None), type(...), type(NotImplemented), range, object,
})  # fmt: skip
# Immutable values of other libraries' types, by the type's name, which moves less than its module.
_VALUE_TYPES = frozenset({
    "PyTreeDef", "Device", "ShapeDtypeStruct", "PartitionSpec", "Mesh", "NamedSharding",
    "SingleDeviceSharding",
})  # fmt: skip
_HEAP_TYPE = 1 << 9  # the flag of a class that was made at run time
_DESCRIPTORS = (
    types.MemberDescriptorType,
    types.GetSetDescriptorType,
    types.MethodDescriptorType,
    types.WrapperDescriptorType,
)


class Unknown:
    """The base of fruitnet's own objects that change while a loop runs, such as its history."""


class Ignored:
    """The base of fruitnet's own bookkeeping, which no traced code reads or changes."""


class SearchedForArrays:
    """The base of objects in which fruitnet looks for arrays and functions, and reads no other
    data, such as a data frame, unless the user's code mentions it."""


class FloatsAreInputs:
    """The base of objects whose floats compiled code takes as data, so a new one costs nothing."""


def pure[F: Callable[..., Any]](f: F) -> F:
    """`f`, with your word that it has no side effects, and draws on nothing that changes unseen.

    A loss, step or layer that reaches a logger, a data frame or another library runs as plain
    Python, because fruitnet cannot tell what that does. Through `pure` it is compiled all the same.
    Arrays, models and numbers that `f` reads are still followed.

    >>> import statistics
    >>> loss = fn.pure(lambda w: w * statistics.median([1, 2, 9]))
    >>> float(fn.gradient(loss, 1.0)[0])
    2.0
    """
    if not callable(f):
        raise TypeError(f"pure takes a function, not a {type(f).__name__}.")

    @wraps(f, updated=())
    def vouched_for(*args: Any, **keywords: Any) -> Any:
        return f(*args, **keywords)

    return cast(F, vouched_for)


PURE_CODE = pure(abs).__code__


def _lies_in(module: str, packages: frozenset[str]) -> bool:
    parts = module.split(".")
    return any(".".join(parts[:length]) in packages for length in range(1, len(parts) + 1))


@cache
def is_trusted(module: str) -> bool:
    """Whether a module's functions and classes compute and nothing else, short of a few names."""
    return _lies_in(module, _COMPUTING | _MOSTLY_COMPUTING) and not _lies_in(
        module, _OTHER_SUBMODULES
    )


@cache
def is_readable(module: str) -> bool:
    """Whether a module is the user's, or built on fruitnet, so that the engine reads its code."""
    package = module.partition(".")[0]
    if is_trusted(module):
        return False
    if package == "fruitnet":
        return True
    loaded = sys.modules.get(module)
    file = getattr(loaded, "__file__", None) or getattr(sys.modules.get(package), "__file__", "")
    if module == "__main__" or (
        package not in sys.stdlib_module_names and "-packages" not in (file or "")
    ):
        return True
    return any(map(_comes_from_fruitnet, getattr(loaded, "__dict__", {}).values()))


def _comes_from_fruitnet(thing: Any) -> bool:
    is_named = isinstance(thing, types.ModuleType | types.FunctionType | type)
    return is_named and module_of(thing).partition(".")[0] == "fruitnet"


def module_of(thing: Any) -> str:
    """Where a module, class or function was written. `functools.wraps` does not mislead this."""
    if isinstance(thing, types.ModuleType):
        return thing.__name__
    if isinstance(thing, types.FunctionType):
        name = str(thing.__globals__.get("__name__", "__main__"))
        # A doctest, or code given to `exec`, may bear the name of a module that it is no part of.
        is_apart = getattr(sys.modules.get(name), "__dict__", None) is not thing.__globals__
        return "__main__" if is_apart and is_trusted(name) else name
    module = str(getattr(thing, "__module__", None))
    if isinstance(thing, type) and _was_made_for_user(thing, module):
        return "__main__"
    return module


def _was_made_for_user(cls: type, module: str) -> bool:
    """A class from `exec` or `make_dataclass` claims to be from one of Python's own modules."""
    is_from_python = cls.__flags__ & _HEAP_TYPE and module in sys.stdlib_module_names
    return bool(is_from_python) and getattr(sys.modules.get(module), cls.__name__, None) is not cls


def is_constant(thing: Any) -> bool:
    """Whether `thing` never changes, and can do nothing but compute."""
    kind = type(thing)
    if kind in _SIMPLE or kind is float or kind is complex:
        return True
    if kind is tuple or kind is frozenset:
        return all(map(is_constant, thing))
    if kind is slice:
        return is_constant((thing.start, thing.stop, thing.step))
    if issubclass(kind, types.ModuleType):
        return _lies_in(thing.__name__, _COMPUTING)
    if issubclass(kind, (np.dtype, np.ufunc, np.str_, *_DESCRIPTORS)):
        return True
    if issubclass(kind, enum.Enum):
        return is_constant(thing.value) and not any(map(_has_own_code, kind.__mro__))
    if kind.__name__ in _VALUE_TYPES or kind.__name__ == "_tuplegetter":
        return is_trusted(kind.__module__) or kind.__module__ == "_collections"
    return callable(thing) and _is_library_routine(thing)


def _has_own_code(cls: type) -> bool:
    """Whether an enumeration's class has methods or properties that the user wrote."""
    if is_trusted(cls.__module__):
        return False
    for member in vars(cls).values():
        function = getattr(member, "fget", None) or getattr(member, "__func__", member)
        if isinstance(function, types.FunctionType) and not is_trusted(module_of(function)):
            return True
    return False


def _is_library_routine(thing: Any) -> bool:
    """Whether a function or class is a trusted library's own, and not made from a user's."""
    kind = type(thing)
    if kind is types.BuiltinFunctionType:
        owner = thing.__self__
        if owner is not None and not isinstance(owner, types.ModuleType):
            return is_constant(owner)  # a method: `"".join` is harmless, and `log.append` is not
    elif kind is not types.FunctionType and not issubclass(kind, type):
        if not is_trusted(kind.__module__):
            return False
        if kind.__module__ == "typing":
            return True
    is_class = issubclass(kind, type)
    module = module_of(thing) if is_class else str(getattr(thing, "__module__", None))
    name = getattr(thing, "__name__", "")
    if not is_trusted(module) or is_off_limits(module, name):
        return False
    if kind is types.BuiltinFunctionType or is_class:
        return True
    if getattr(sys.modules.get(module), name, None) is thing:
        return True
    return kind is types.FunctionType and is_trusted(module_of(thing)) and not thing.__closure__


def is_off_limits(module: str, name: str) -> bool:
    """Whether this is one of the few functions of a trusted module that do more than compute."""
    return name in _OTHER_FUNCTIONS.get(module.partition(".")[0], ())


class Identity:
    """Wraps anything so that it is hashed and compared by identity."""

    __slots__ = ("thing",)

    def __init__(self, thing: Any) -> None:
        self.thing = thing

    def __hash__(self) -> int:
        return id(self.thing)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Identity) and self.thing is other.thing


def constant_key(constant: Any) -> Any:
    """A key that is equal only for constants that act alike, which 1 and 1.0 do not."""
    kind = type(constant)
    if kind is tuple:
        return tuple(map(constant_key, constant))
    if kind in (float, complex, slice):
        return kind, repr(constant)  # which tells 0.0 from −0.0, and equates NaN with itself
    if kind in _SIMPLE or kind is frozenset or kind.__name__ in _VALUE_TYPES:
        return kind, constant
    if kind is types.FunctionType and not constant.__closure__:
        return constant.__code__, constant_key(constant.__defaults__)
    return Identity(constant)
