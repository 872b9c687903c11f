"""Finding out whether a learner's function leaves its work to a library.

This reads the function's bytecode, since code typed at a prompt may have no source to read.
"""

import dis
import functools
import inspect
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType

_LIBRARIES = {"fruitnet", "jax", "jaxlib", "numpy", "optax", "scipy", "sklearn"}


def library_of(function: object) -> str | None:
    """The library that offers this very function, if one does."""
    module = getattr(function, "__module__", None)
    if not isinstance(module, str):
        return None
    library, _, _ = module.partition(".")
    is_offered = hasattr(sys.modules.get(module), getattr(function, "__name__", ""))
    return library if library in _LIBRARIES and is_offered else None


def library_names_used(function: object) -> set[str]:
    """The names of what a function may use of libraries, itself or through the learner's others.

    >>> library_names_used(lambda x: np.exp(x).sum()) == {"exp", "sum"}
    True
    """
    names = set()
    seen = set()
    own_classes: set[type] = set()
    waiting = [function]
    while waiting:
        value = waiting.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        if library_of(value) is not None:
            names.add(getattr(value, "__name__", ""))  # its own, even if imported by another
        elif isinstance(value, functools.partial):
            waiting.append(value.func)
        elif inspect.ismethod(value):
            own_classes.add(type(value.__self__))
            waiting.append(value.__func__)
        elif inspect.isfunction(value):
            own_classes |= _classes_mentioned(value)
            attributes, reached = _scan(value, own_classes)
            names |= attributes
            waiting += reached
    return names


def _scan(function: FunctionType, classes: set[type]) -> tuple[set[str], list[object]]:
    """The attributes that may be a library's, and the globals and own methods that it mentions."""
    codes = list(_with_inner_codes(function.__code__))
    inner_methods = _inner_methods(codes)
    operations = {each.opname for code in codes for each in dis.get_instructions(code)}
    imports = "IMPORT_NAME" in operations
    attributes = set()
    reached: list[object] = []
    for code in codes:
        loaded: object = None  # what the instruction before has loaded, if that is known
        for instruction in dis.get_instructions(code):
            name = instruction.argval
            owner = loaded
            loaded = None
            if instruction.opname == "LOAD_GLOBAL":
                loaded = function.__globals__.get(name)
                reached.append(loaded)
            elif instruction.opname == "IMPORT_FROM":
                attributes.add(name)
            elif instruction.opname == "LOAD_ATTR" and inspect.ismodule(owner):
                attributes.add(name)
                loaded = vars(owner).get(name)
            elif instruction.opname == "LOAD_ATTR":
                # The owner is unknown. It is taken for the learner's own object if one has such a
                # method, unless it could be a module that the function has imported.
                methods = _own_methods(function, classes, name)
                reached += methods
                if imports or not (methods or name in inner_methods):
                    attributes.add(name)
    return attributes, reached


def _with_inner_codes(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of every function and class defined inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner_codes(constant)


def _inner_methods(codes: list[CodeType]) -> set[str]:
    """The names of the methods of any classes among these codes."""
    class_bodies = [code for code in codes if not code.co_flags & inspect.CO_NEWLOCALS]
    constants = [constant for body in class_bodies for constant in body.co_consts]
    return {constant.co_name for constant in constants if isinstance(constant, CodeType)}


def _classes_mentioned(function: FunctionType) -> set[type]:
    """The classes that a function names, and those of the global objects that it names."""
    names = {name for code in _with_inner_codes(function.__code__) for name in code.co_names}
    values = [function.__globals__.get(name) for name in names]
    return {value if inspect.isclass(value) else type(value) for value in values}


def _own_methods(function: FunctionType, classes: set[type], name: str) -> list[FunctionType]:
    """The classes' methods of this name that were written in the same script as `function`."""
    methods = []
    for value in classes:
        method = vars(value).get(name)
        if isinstance(method, staticmethod | classmethod):
            method = method.__func__
        if inspect.isfunction(method) and method.__globals__ is function.__globals__:
            methods.append(method)
    return methods
