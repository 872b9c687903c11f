"""Everything that a function can reach, at one moment: its arguments, closures, globals and more.

Of the user's own objects, classes and modules, only those attributes are followed that some
reachable code mentions. So a trainer's logger is out of reach of a step that never names it.
"""

import dataclasses
import inspect
import operator
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath
from types import FunctionType
from typing import Any

import jax

from .._util.arrays import is_array
from . import kinds
from .bytecode import Chain, Mentions, mentions
from .kinds import Kind, kind_of
from .known import PURE_CODE, FloatsAreInputs, SearchedForArrays, is_readable, is_trusted, module_of

MOST_NODES = 50_000  # a model of a thousand arrays, with its optimiser, has about 15,000

# Code that mentions one of these can read attributes that it does not name.
_REFLECTION = frozenset({
    "getattr", "hasattr", "setattr", "delattr", "vars", "dir", "__dict__", "__getattribute__",
    "attrgetter", "methodcaller", "deepcopy", "asdict", "astuple", "format_map",
})  # fmt: skip
# Code that mentions one of these can get from an object to its class, and make another.
_TO_CLASS = frozenset({"type", "__class__", "replace"})
_CONSTRUCTORS = frozenset({"__init__", "__new__", "__post_init__"})
_NEVER_RUN = frozenset({
    "__init_subclass__", "__class_getitem__", "__annotate__",
    "__annotate_func__", "_abc_impl",
})  # fmt: skip
_DISK_METHODS = frozenset(dir(Path)) - frozenset(dir(PurePath))
_TO_TEXT = frozenset({"str", "repr", "ascii", "format"})
_VARIABLE_HOLDERS = (kinds.NAMESPACE, kinds.CELL, kinds.MODULE)
_UNSHARED_KINDS = (kinds.CONSTANT, kinds.FLOAT, kinds.TUPLE, kinds.NAMED_TUPLE, kinds.METHOD)


@dataclass(eq=False, slots=True)
class Node:
    """One reachable object. `parent` and `key` give the way by which it was first found."""

    thing: Any
    kind: Kind
    form: Hashable
    number: int
    parent: Node | None
    key: Any
    children: dict[Any, Node] = field(default_factory=dict)
    globals: list[Node] = field(default_factory=list)  # for a function, those that it uses
    code: Mentions | None = None  # for a function of the user's
    problem: str | None = None  # why the engine cannot rely on it

    @property
    def has_identity(self) -> bool:
        """Whether it matters that two ways lead to this very object."""
        return self.kind not in _UNSHARED_KINDS

    @property
    def name(self) -> str:
        """The object as the user's code would write it, such as `config.rates[0]`."""
        if self.kind is kinds.CLASS:
            return self.thing.__name__
        name = self.parent.name_of(self.key) if self.parent else ""
        is_users = self.kind is kinds.INSTANCE and not is_trusted(module_of(type(self.thing)))
        return name or (type(self.thing).__name__ if is_users else "")

    def name_of(self, key: Any) -> str:
        """The name of one of this object's children."""
        if self.kind is kinds.NAMESPACE:
            return key
        if self.kind is kinds.CELL:
            return _variable_name(self)
        if self.kind in (kinds.ATTRIBUTES, kinds.INSTANCE, kinds.MODULE, kinds.CLASS):
            return self.name if key == "__dict__" else f"{self.name}.{key}".removeprefix(".")
        if self.key == "__defaults__" and self.parent:
            code = self.parent.thing.__code__
            return code.co_varnames[code.co_argcount - len(self.thing) + key]
        is_container = isinstance(self.thing, list | tuple | dict)
        return f"{self.name}[{key!r}]" if is_container and self.name else self.name


def is_used_by(nodes: set[Node], holder: Node, key: Any) -> bool:
    """Whether a place lies among `nodes`. A global does if one of their functions names it."""
    if holder.kind is not kinds.NAMESPACE:
        return holder in nodes
    functions = (node for node in nodes if node.code and key in node.code.globals)
    return any(function.children["__globals__"] is holder for function in functions)


class Snapshot:
    """The objects that can be reached from `roots`, as `nodes`, with the roots' tuple first.

    In a copy that has been traced, `stand_ins` gives the node that each tracer stands for, and
    `namespaces` the copy of each module's globals. The floats at the node numbers in `varying`
    are taken as inputs, and not as constants. With `follow_all`, no attribute is left out.
    """

    def __init__(
        self,
        roots: tuple[Any, ...],
        varying: frozenset[int] = frozenset(),
        stand_ins: dict[int, Node] | None = None,
        namespaces: dict[int, Any] | None = None,
        follow_all: bool = False,
    ) -> None:
        self._follow_all = follow_all
        self._varying = varying
        self._namespaces = namespaces or {}
        self.nodes: list[Node] = []
        self.names: set[str] = set()  # all that the user's code mentions
        self.used_classes: set[type] = set()  # those that code holds, and so can call or change
        self._stand_ins = stand_ins or {}
        self._by_identity: dict[int, Node] = {}
        self._selective: list[tuple[Node, list[str]]] = []  # with the names not yet followed
        self._expanded = 0
        self._add(roots, kinds.TUPLE, None, None)
        while self._expand_all() and self._follow_mentioned():
            pass

    def _add(self, thing: Any, kind: Kind, parent: Node | None, key: Any) -> Node:
        if original := self._stand_ins.get(id(thing)):
            kind, form = original.kind, original.form
        else:
            form = kind.form(thing)
        node = Node(thing, kind, form, len(self.nodes), parent, key)
        self.nodes.append(node)
        if node.has_identity:
            self._by_identity[id(thing)] = node
        return node

    def _follow(self, parent: Node, key: Any, kind: Kind | None = None) -> Node:
        """The child of `parent` at `key`."""
        if key in parent.children:
            return parent.children[key]
        try:
            thing = parent.kind.read(parent.thing, key)
        except LookupError:
            thing = kinds.MISSING
            parent.problem = f"another thread changes {parent.name or 'what it reaches'}"
        thing = self._namespaces.get(id(thing), thing)
        node = self._by_identity.get(id(thing))
        if type(thing) is float and len(self.nodes) in self._varying:
            kind = kinds.FLOAT
        if node is None:
            kind = kind or _float_kind(parent, thing) or kind_of(thing)
            node = self._add(thing, kind, parent, key)
        elif (node.kind in (kinds.ATTRIBUTES, kinds.NAMESPACE) or kind) and node.kind is not kind:
            node.problem = f"it can reach {node.name or 'an object'} and also its __dict__"
        parent.children[key] = node
        self._note_use(parent, key, node)
        return node

    def _note_use(self, parent: Node, key: Any, node: Node) -> None:
        if node.kind is kinds.CLASS and parent.kind is not kinds.CLASS and key != "__class__":
            is_for_super = parent.kind is kinds.CELL and _variable_name(parent) == "__class__"
            if not is_for_super:
                self.used_classes.update(node.thing.__mro__)
        elif isinstance(node.thing, classmethod) and parent.kind is kinds.CLASS:
            self.used_classes.update(n.thing for n in self.nodes if n.kind is kinds.CLASS)
        elif node.kind is kinds.MODULE and parent.kind not in _VARIABLE_HOLDERS:
            _refuse_module(node)

    def _expand_all(self) -> bool:
        """Look inside each new node. Says whether the walk may go on."""
        while self._expanded < len(self.nodes):
            if len(self.nodes) > MOST_NODES:
                self.nodes[0].problem = f"it can reach more than {MOST_NODES:,} objects"
                return False
            node = self.nodes[self._expanded]
            self._expanded += 1
            if node.kind is not kinds.CONSTANT:
                self._expand(node)
        return True

    def _expand(self, node: Node) -> None:
        kind, thing = node.kind, node.thing
        for key in kind.keys(thing):
            self._follow(node, key)
        if kind is kinds.FUNCTION:
            self._expand_function(node)
        elif kind is kinds.INSTANCE:
            self._expand_instance(node)
        elif kind is kinds.CLASS:
            self._selective.append((node, list(vars(thing))))
            if "__exit__" in vars(thing):
                node.problem = f"it may catch errors, in {thing.__name__}"
        elif kind is kinds.UNKNOWN:
            node.problem = f"it can reach {_describe(node)}"
        elif kind is kinds.TOO_LONG:
            node.problem = f"it can reach {node.name}, which has too many items to check"

    def _expand_function(self, node: Node) -> None:
        function = node.thing
        attributes = self._follow(node, "__dict__", kinds.ATTRIBUTES)
        self._selective.append((attributes, list(vars(function))))
        code = mentions(function.__code__) if is_readable(module_of(function)) else None
        for position, name in enumerate(function.__code__.co_freevars):
            cell = self._follow(node.children["__closure__"], position)
            value = self._follow(cell, "cell_contents")
            self._follow_chains(value, code.cells.get(name, ()) if code else [()])
        if code is None:
            return
        node.code = code
        self.names |= code.names
        if code.obstacle:
            node.problem = f"it {code.obstacle}, in {function.__name__}()"
        namespace = self._follow(node, "__globals__", kinds.NAMESPACE)
        for name, chains in code.globals.items():
            node.globals.append(self._follow(namespace, name))
            self._follow_chains(node.globals[-1], chains)

    def _follow_chains(self, variable: Node, chains: Iterable[Chain]) -> None:
        """Follow dotted names through modules, such as `np.random.rand`."""
        if variable.kind is not kinds.MODULE:
            return
        for chain in chains:
            node = variable
            for name in chain:
                if node.kind is kinds.MODULE:
                    node = self._follow(node, name)
            if node.kind is kinds.MODULE:
                _refuse_module(node)

    def _expand_instance(self, node: Node) -> None:
        cls = type(node.thing)
        if is_readable(module_of(cls)):
            self._follow(node, "__class__")
        holders = [(node, kinds.slots(cls))]
        if cls.__dictoffset__:
            attributes = self._follow(node, "__dict__", kinds.ATTRIBUTES)
            holders.append((attributes, list(attributes.thing)))
        if not _is_read_by_libraries(node.thing):
            self._selective += holders
            return
        for holder, names in holders:
            for name in names:
                if not _is_special(name):
                    self._follow(holder, name)

    def _follow_mentioned(self) -> bool:
        """Follow the attributes that the code found so far mentions. Says if there were any."""
        found = False
        for node, waiting in self._selective:
            for name in [name for name in waiting if self._is_mentioned(node, name)]:
                waiting.remove(name)
                self._follow(node, name)
                found = True
        return found

    def _is_mentioned(self, node: Node, name: str) -> bool:
        if name in _NEVER_RUN:
            return False
        if name in self.names:
            return not _is_special(name) or callable(node.kind.read(node.thing, name))
        if not _is_special(name):
            is_override = node.kind is kinds.CLASS and _overrides_library(node.thing, name)
            return is_override or self.reflects or _is_read_unseen(node, name)
        if node.kind is not kinds.CLASS:
            return False
        if name in _CONSTRUCTORS:
            return node.thing in self.used_classes or self.can_reach_classes
        if name in ("__repr__", "__str__") and self.names.isdisjoint(_TO_TEXT):
            return False
        member = vars(node.thing)[name]
        return callable(member) and not _is_generated(node.thing, member)

    @property
    def reflects(self) -> bool:
        """Whether some code can read attributes that it does not name."""
        return self._follow_all or not self.names.isdisjoint(_REFLECTION)

    @property
    def can_reach_classes(self) -> bool:
        return not self.names.isdisjoint(_TO_CLASS)

    @cached_property
    def key(self) -> Hashable:
        """Equal for two snapshots in which a function would do the same, but for arrays' values."""
        parts = []
        for node in self.nodes:
            cls = None if node.kind in (*kinds.ARRAYS, kinds.UNKNOWN) else type(node.thing)
            children = [(key, child.number) for key, child in node.children.items()]
            parts.append((node.kind, cls, node.form, *children))
        return frozenset([tuple(parts)])  # a frozenset remembers its hash

    @cached_property
    def shared(self) -> set[Node]:
        """What a copy must share with the original: classes, jitted functions and all within."""
        starts = [
            node
            for node in self.nodes
            if not node.kind.is_copied or (node.problem and node.kind is kinds.MODULE)
        ]
        return reachable(starts, stop=lambda _: False)

    @cached_property
    def checked(self) -> set[Node]:
        """What can be reached without passing through a function that the user calls `pure`."""
        return reachable(self.nodes[:1], stop=lambda node: node.form is PURE_CODE)

    @cached_property
    def avoidable(self) -> set[Node]:
        """Unknown functions that a copy can do without, since a tripwire can take their place."""
        unknown = {
            n for n in self.checked if n.kind is kinds.UNKNOWN and inspect.isroutine(n.thing)
        }
        if not unknown:
            return unknown
        others = [node for node in self.shared if node.kind is not kinds.UNKNOWN]
        vouched = [node for node in self.nodes if node.form is PURE_CODE]
        return unknown - reachable(others + vouched, stop=lambda _: False)

    @property
    def problem(self) -> str | None:
        """The first reachable thing that is not known to be harmless, in words."""
        for node in self.nodes:
            if node.problem and node in self.checked:
                is_harmless = self._is_never_read(node) or self._is_unused_path(node)
                if not is_harmless and node not in self.avoidable:
                    return node.problem
        return None

    def replace_arrays(self, new: dict[int, Any]) -> None:
        """Wherever one of the real objects holds an array whose id is in `new`, put that value."""

        def renewed(node: Node) -> Any:
            if node.kind not in (kinds.TUPLE, kinds.NAMED_TUPLE):
                return new.get(id(node.thing), node.thing)
            parts = [renewed(node.children[position]) for position in range(len(node.thing))]
            is_same = all(map(operator.is_, parts, node.thing, strict=True))
            return node.thing if is_same else tuple.__new__(type(node.thing), parts)

        for node in self.nodes:
            if put := node.kind.put:
                for key, child in node.children.items():
                    if (value := renewed(child)) is not child.thing:
                        put(node.thing, key, value)

    def _is_unused_path(self, node: Node) -> bool:
        """A path is only text, as long as no code mentions a method that goes to the disk."""
        is_path = type(node.thing).__module__.startswith("pathlib")
        return is_path and not self.reflects and self.names.isdisjoint(_DISK_METHODS)

    def _is_never_read(self, node: Node) -> bool:
        """Libraries search a user's layer for arrays, but leave its other data alone."""
        if node.kind is not kinds.UNKNOWN or callable(node.thing) or _may_hold_arrays(node.thing):
            return False
        if self.reflects:
            return False
        return all(
            holder.kind is kinds.ATTRIBUTES
            and _is_searched(holder.parent)
            and key not in self.names
            for holder in self.nodes
            for key, child in holder.children.items()
            if child is node
        )


def _may_hold_arrays(thing: Any) -> bool:
    return isinstance(thing, list | tuple | dict) or is_array(thing)


def _is_searched(owner: Node | None) -> bool:
    return owner is not None and issubclass(type(owner.thing), SearchedForArrays)


def reachable(starts: list[Node], stop: Callable[[Node], bool]) -> set[Node]:
    """The nodes that can be reached from `starts`, without looking inside any that `stop`."""
    found, waiting = set(starts), list(starts)
    while waiting:
        node = waiting.pop()
        if stop(node) or node.kind is kinds.NAMESPACE:  # a function has only the globals it names
            continue
        for child in *node.children.values(), *node.globals:
            if child not in found:
                found.add(child)
                waiting.append(child)
    return found


def _float_kind(parent: Node, thing: Any) -> Kind | None:
    """The kind of a float that is an input, or of a tuple of those; None for anything else."""
    if type(thing) not in (float, tuple):
        return None
    owner: Node | None = parent
    while owner and owner.kind in (kinds.TUPLE, kinds.ATTRIBUTES):
        owner = owner.parent
    if owner is None or not issubclass(type(owner.thing), FloatsAreInputs):
        return None
    return kinds.FLOAT if type(thing) is float else kinds.TUPLE


def _variable_name(cell: Node) -> str:
    function = cell.parent and cell.parent.parent
    if function is None or function.kind is not kinds.FUNCTION:
        return ""
    return function.thing.__code__.co_freevars[cell.key]


def _refuse_module(node: Node) -> None:
    node.problem = f"it passes the module {node.thing.__name__} around"


def _describe(node: Node) -> str:
    cls = type(node.thing)
    if node.name and (isinstance(node.thing, type) or inspect.isroutine(node.thing)):
        return node.name
    kind = f"{'an' if cls.__name__[0] in 'AEIOUaeiou' else 'a'} {cls.__name__}"
    return f"{node.name}, {kind}" if node.name else kind


def _is_special(name: Any) -> bool:
    return isinstance(name, str) and name.startswith("__") and name.endswith("__")


def _library_bases(cls: type) -> list[type]:
    return [
        base
        for base in cls.__mro__
        if is_trusted(module_of(base)) and base.__module__ not in ("builtins", "types", "typing")
    ]


def _is_read_by_libraries(thing: Any) -> bool:
    """Whether code that the engine does not read may use any of this object's attributes."""
    if any(base.__module__ != "abc" for base in _library_bases(type(thing))):
        return True
    return not jax.tree_util.all_leaves([thing])


def _is_read_unseen(holder: Node, name: str) -> bool:
    """Whether an attribute must be followed because no tripwire can stand for it.

    None is told by identity, and a frozen dataclass hashes all its fields.
    """
    if holder.kind is kinds.CLASS:
        return False
    owner = holder.parent if holder.kind is kinds.ATTRIBUTES else holder
    settings = getattr(type(owner.thing), "__dataclass_params__", None)  # type: ignore[union-attr]
    return getattr(settings, "frozen", False) or holder.kind.read(holder.thing, name) is None


def _overrides_library(cls: type, name: str) -> bool:
    return any(name in vars(base) for base in _library_bases(cls))


def _is_generated(cls: type, member: Any) -> bool:
    """Whether a method is one that `dataclass` wrote, which only compares or guards fields."""
    if not (dataclasses.is_dataclass(cls) and isinstance(member, FunctionType)):
        return False
    if module_of(member) in ("dataclasses", "reprlib"):
        return True
    return member.__code__.co_filename == "<string>" and member.__name__ != "__call__"
