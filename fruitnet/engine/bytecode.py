"""What a function's code mentions, and what it might do besides computing."""

import dis
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType

Chain = tuple[str, ...]  # the attributes that follow a variable: ("random", "rand") after `np`

_LOADS_GLOBAL = {"LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"}
_LOADS_CELL = {"LOAD_DEREF", "LOAD_FROM_DICT_OR_DEREF"}
_OBSTACLES = {
    "IMPORT_NAME": "has an import",
    "LOAD_BUILD_CLASS": "defines a class",
    # A handler could swallow JAX's refusal to give a value, and tracing would take the wrong way.
    "CHECK_EXC_MATCH": "catches errors",
    "CHECK_EG_MATCH": "catches errors",
}
# Attributes that lead from a harmless object to a file, or to what the engine has not followed.
_ESCAPES = {"tofile", "dump", "__globals__", "__builtins__", "__subclasses__", "gi_frame"}


@dataclass
class Mentions:
    """The summary of a function's code, with that of the functions nested in it."""

    globals: dict[str, dict[Chain, None]] = field(default_factory=dict)  # dicts, to keep order
    cells: dict[str, dict[Chain, None]] = field(default_factory=dict)
    names: set[str] = field(default_factory=set)  # every attribute, global and string
    sets_variables: bool = False  # by `global` or `nonlocal`
    sets_attributes: bool = False
    works_in_place: bool = False  # it has an operator such as +=, or sorts
    obstacle: str | None = None


@lru_cache(4096)
def mentions(code: CodeType) -> Mentions:
    """Read a function's code."""
    found = Mentions()
    _read(code, set(code.co_freevars), found)
    found.works_in_place |= "sort" in found.names
    if escapes := found.names & _ESCAPES:
        found.obstacle = f"uses .{min(escapes)}"
    return found


def _read(code: CodeType, outer_variables: set[str], found: Mentions) -> None:
    found.names.update(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            _read(constant, outer_variables, found)
        elif isinstance(constant, tuple):  # such as the attributes in a `match`
            found.names.update(part for part in constant if isinstance(part, str))

    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for position, step in enumerate(steps):
        operation, name = step.opname, step.argval
        if operation in _LOADS_GLOBAL:
            found.globals.setdefault(name, {})[_chain(steps, position)] = None
        elif operation in _LOADS_CELL:
            found.cells.setdefault(name, {})[_chain(steps, position)] = None
        elif operation in ("STORE_GLOBAL", "DELETE_GLOBAL"):
            found.globals.setdefault(name, {})
            found.sets_variables = True
        elif operation in ("STORE_DEREF", "DELETE_DEREF"):
            found.sets_variables |= name in outer_variables
        elif operation in ("STORE_ATTR", "DELETE_ATTR"):
            found.sets_attributes = True
        elif operation == "BINARY_OP":
            found.works_in_place |= step.argrepr.endswith("=")
        elif operation == "PUSH_EXC_INFO" and steps[position + 1].opname == "POP_TOP":
            found.obstacle = "catches errors"  # a bare `except:`
        elif operation.startswith("FORMAT_"):
            found.names.add("format")
        elif operation in _OBSTACLES:
            found.obstacle = _OBSTACLES[operation]


def _chain(steps: list[dis.Instruction], position: int) -> Chain:
    names = []
    while steps[position + 1].opname == "LOAD_ATTR":
        position += 1
        names.append(steps[position].argval)
    return tuple(names)
