"""A step's own objects, such as a replay buffer of named tuples, in a form fit for a file."""

import sys
from enum import Enum
from typing import Any

import jax
import numpy as np

from .._util.registry import entry_of
from ..engine import kinds
from ..engine.reach import Node, Snapshot
from .parts import instance_attributes

type Packed = list  # a tag that says what a value is, such as "tuple", and then its content

_PLAIN = (int, float, str, type(None), np.ndarray, np.generic, jax.Array)
_SAVED_BY_VALUE = (*kinds.ARRAYS, kinds.TUPLE, kinds.NAMED_TUPLE)
_FRAMEWORK = ("fruitnet.layers.", "fruitnet.optimisers.")
MISMATCH = "The step's variables differ."


class CannotPack(TypeError):
    """A value has no form that a file could hold."""


class Packer:
    """Turns values into tagged lists, which a file can hold, and back.

    An object that the snapshot had is saved as its path in the snapshot. A new one is rebuilt from
    its attributes, without running any code, and only if the step could reach its class.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._nodes = {path_to(node): node for node in snapshot.nodes}
        self._paths = {
            id(node.thing): path
            for path, node in self._nodes.items()
            if node.kind not in _SAVED_BY_VALUE
        }
        self._classes: dict[str, type] = {}
        for node in snapshot.nodes:
            cls = node.thing if isinstance(node.thing, type) else type(node.thing)
            self._classes[_name_of(cls)] = cls
        self.reset()

    def reset(self) -> None:
        """Forget the new objects of the last checkpoint."""
        # New objects are numbered, so that one that is held twice is saved and rebuilt once.
        self._number_by_id: dict[int, int] = {}
        self._rebuilt: dict[int, object] = {}

    def node_at(self, path: str) -> Node:
        """The snapshot's node at a path from `path_to`."""
        if path not in self._nodes:
            raise ValueError(MISMATCH)
        return self._nodes[path]

    def pack(self, value: object) -> Packed:
        """The value as a tagged list. It raises `CannotPack` if there is no way."""
        if isinstance(value, Enum):
            return ["member", self._class_name(value), value.name]
        is_builtin_function = entry_of(value) is not None and not isinstance(value, type)
        if isinstance(value, _PLAIN) or is_builtin_function:
            return ["plain", value]
        if id(value) in self._paths:
            return ["original", self._paths[id(value)]]
        if isinstance(value, tuple):
            return ["tuple", self._class_name(value), [self.pack(part) for part in value]]
        if type(value) is list:
            return ["list", [self.pack(part) for part in value]]
        if type(value) is set:
            return ["set", [self.pack(part) for part in value]]
        if type(value) is dict:
            return ["dict", [self.pack(pair) for pair in value.items()]]
        if kinds.kind_of(value) is not kinds.INSTANCE:
            raise CannotPack
        if id(value) in self._number_by_id:
            return ["same", self._number_by_id[id(value)]]
        number = len(self._number_by_id)
        self._number_by_id[id(value)] = number
        return ["object", self._class_name(value), number, self.pack(instance_attributes(value))]

    def unpack(self, packed: Packed) -> Any:
        """The reverse of `pack`."""
        match packed:
            case ["plain", value]:
                return value
            case ["member", class_name, member]:
                return self._class(class_name)[member]
            case ["original", path]:
                return self.node_at(path).thing
            case ["tuple", class_name, parts]:
                return tuple.__new__(self._class(class_name), map(self.unpack, parts))
            case ["list", parts]:
                return list(map(self.unpack, parts))
            case ["set", parts]:
                return set(map(self.unpack, parts))
            case ["dict", pairs]:
                return dict(map(self.unpack, pairs))
            case ["same", number] if number in self._rebuilt:
                return self._rebuilt[number]
            case ["object", class_name, number, attributes]:
                instance = kinds.blank(self._class(class_name))
                self._rebuilt[number] = instance  # before it is filled, since its parts may hold it
                for name, value in self.unpack(attributes).items():
                    object.__setattr__(instance, name, value)
                return instance
        raise ValueError(MISMATCH)

    def _class_name(self, value: object) -> str:
        """The name of a value's class, if `unpack` will be able to find that class."""
        name = _name_of(type(value))
        if self._find_class(name) is None:
            raise CannotPack
        return name

    def _class(self, name: str) -> Any:
        cls = self._find_class(name)
        if cls is None:
            raise ValueError(MISMATCH)
        return cls

    def _find_class(self, name: str) -> type | None:
        """A class that the step can reach, a kind of tuple, or a layer or rule of fruitnet's.

        The name may come from a file, so no module is imported to find it.
        """
        if name in self._classes:
            return self._classes[name]
        module_name, _, class_name = name.partition(":")
        module = sys.modules.get(module_name)
        cls = getattr(module, "__dict__", {}).get(class_name)
        if not isinstance(cls, type):
            return None
        if issubclass(cls, tuple) or module_name.startswith(_FRAMEWORK):
            return cls
        return None


def _name_of(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


def path_to(node: Node) -> str:
    """The keys that lead to a node, which are the same each time a script is run."""
    if node.parent is None:
        return ""
    return f"{path_to(node.parent)}/{node.key!r}"
