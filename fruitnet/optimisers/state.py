"""Optimiser state: making it, finding it again, and changing how it steps."""

import warnings
import weakref
from dataclasses import dataclass
from typing import Any

import jax
import optax

from .._util.advice import KEYWORDS
from .._util.arrays import firm
from ..layers.base import Layer, mirror
from ..layers.graph import Graph, children, is_array, walk
from ..layers.inspection import unwrap
from .rule import Rule, settings


class Shared:
    """An optax transformation with its state, which covers all the arrays at once."""

    def __init__(self, transformation: optax.GradientTransformation, graph: Graph) -> None:
        self.transformation = optax.with_extra_args_support(transformation)
        arrays = [graph.arrays[i] for i in graph.parameters]
        # optax sees a tree shaped like the model, so that its masks and labels apply.
        tree = parameters_only(graph, arrays) if isinstance(graph.root, Layer) else graph.root
        if sorted(map(id, jax.tree.leaves(tree))) != sorted(map(id, arrays)):
            tree = arrays
        leaves, self.shape = jax.tree.flatten(tree)
        self.order = [list(map(id, arrays)).index(id(leaf)) for leaf in leaves]
        initial = transformation.init(self.pack([firm(array) for array in arrays]))
        state, self.state_shape = jax.tree.flatten(initial)
        self.state = [firm(part) for part in state]

    def pack(self, arrays: list[Any]) -> Any:
        """The trainable arrays as optax's tree."""
        return jax.tree.unflatten(self.shape, [arrays[i] for i in self.order])

    def unpack(self, tree: Any) -> list[Any]:
        """The reverse of `pack`."""
        by_position = dict(zip(self.order, jax.tree.leaves(tree), strict=True))
        return [by_position[i] for i in range(len(self.order))]


@dataclass(eq=False)
class Leaf:
    """How one array is trained."""

    rule: Any  # a Rule, or Shared
    state: Any
    shape: tuple[int, ...]
    frozen: bool = False

    def __repr__(self) -> str:
        name = "optax" if isinstance(self.rule, Shared) else self.rule
        return f"Leaf({name}{', frozen' * self.frozen})"


class State:
    """What `setup` returns. Index it like its model to reach a part: `state[0].weight`."""

    _tree: Any
    _places: dict[Leaf, Any]

    def __init__(self, tree: Any, places: dict[Leaf, Any]) -> None:
        vars(self).update(_tree=tree, _places=places)

    def _part(self, tree: Any) -> Any:
        if isinstance(tree, Leaf) or children(tree) is None:
            return tree
        return State(tree, self._places)

    def __getitem__(self, key: Any) -> Any:
        return self._part(self._tree[key])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._part(getattr(self._tree, name))

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"Change an optimiser state with adjust(state, {name}={value!r}).")

    def __repr__(self) -> str:
        return f"State({', '.join(map(repr, _leaves(self)))})"


def setup(rule: Rule | optax.GradientTransformation, model: Any) -> State:
    """The optimiser state for training `model` with a rule or any optax transformation.

    >>> fn.setup(fn.Descent(), fn.Dense(2, 3))
    State(Leaf(Descent(eta=0.1)), Leaf(Descent(eta=0.1)))
    """
    graph = Graph(unwrap(model))
    leaves = _new_leaves(rule, graph)
    if not leaves:
        warnings.warn("setup found no trainable arrays in this model.", stacklevel=2)
    places = {leaf: graph.homes[i] for i, leaf in zip(graph.parameters, leaves, strict=True)}
    return State(parameters_only(graph, leaves), places)


def parameters_only(graph: Graph, values: list[Any]) -> Any:
    """A copy of the model with `values` for its trainable arrays, and None for the others."""
    at = dict(zip(graph.parameters, values, strict=True))
    return mirror(graph, [at.get(i) for i in range(len(graph.arrays))])


def _new_leaves(rule: Any, graph: Graph) -> list[Leaf]:
    arrays = [graph.arrays[i] for i in graph.parameters]
    if any(home is graph.root and _is_rigid(home, way) for hs in graph.homes for home, way in hs):
        raise TypeError(
            "A JAX array cannot be changed in place, so it cannot be trained on its own. "
            "Keep it in a list, a dict or a Layer, and pass that as the model."
        )
    if isinstance(rule, Rule):
        states = _initial_states(rule, [firm(array) for array in arrays])
        return [Leaf(rule, state, x.shape) for state, x in zip(states, arrays, strict=True)]
    _check_optax(rule)
    shared = Shared(rule, graph)
    return [Leaf(shared, None, x.shape) for x in arrays]


def _is_rigid(node: Any, way: tuple[Any, ...]) -> bool:
    """Whether only tuples lie on the way to an array, so that nothing can be assigned."""
    return is_array(node) or (isinstance(node, tuple) and _is_rigid(node[way[0]], way[1:]))


def _check_optax(rule: Any) -> None:
    if not (hasattr(rule, "init") and hasattr(rule, "update")) or isinstance(rule, type):
        name = getattr(rule, "__name__", None)
        raise TypeError(
            f"The optimiser needs brackets: {name}(...)."
            if name
            else "Expected an optimiser such as Descent(), Adam() or optax.adam(1e-3), but got a "
            f"{type(rule).__name__}. The order is setup(opt, model), train(loss, model, data, opt)."
        )


@jax.jit
def _initial_states(rule: Rule, arrays: list[Any]) -> list[Any]:
    return [rule.init(x) for x in arrays]


def leaves_for(opt: Any, graph: Graph) -> list[Leaf]:
    """The leaf of each trainable array, from a state, or from what a bare rule remembers."""
    if not isinstance(opt, State):
        return _remembered(opt, graph)
    table = {(id(home), way): leaf for leaf, homes in opt._places.items() for home, way in homes}
    leaves = []
    for i in graph.parameters:
        home, way = graph.homes[i][0]
        leaf = table.get((id(home), way))
        if leaf is None or leaf in leaves or leaf.shape != graph.arrays[i].shape:
            break
        leaves.append(leaf)
    else:
        shared = leaves and isinstance(leaves[0].rule, Shared)
        if not shared or len(leaves[0].rule.order) == len(leaves):
            return leaves
    raise ValueError(
        "This optimiser state was made for another model. If you have rebuilt the model or "
        "replaced a layer, recreate the state too: opt = setup(rule, model)."
    )


def _remembered(rule: Any, graph: Graph) -> list[Leaf]:
    """A bare rule keeps one state for each model it has trained, for as long as the model lives."""
    if not isinstance(rule, Rule):
        _check_optax(rule)
    keeper = rule if isinstance(rule, Rule) else rule.update  # optax's tuple takes no attributes
    homes = [(*graph.homes[i][0], graph.arrays[i].shape) for i in graph.parameters]
    memory = getattr(keeper, "memory", {})
    memory = {k: v for k, v in memory.items() if all(alive() is not None for alive in v[0])}
    key = tuple((id(home), way, shape) for home, way, shape in homes)
    if key not in memory:
        leaves = dict(zip(key, _new_leaves(rule, graph), strict=True))
        for _, earlier, root in memory.values() if keeper is rule else ():
            if root() is graph.root:  # the model has gained an array, such as a stored activation
                leaves |= {place: earlier[place] for place in earlier.keys() & leaves.keys()}
        root = weakref.ref(graph.root) if isinstance(graph.root, Layer) else lambda: None
        memory[key] = [_reference(home) for home, _, _ in homes], leaves, root
    keeper.memory = memory
    return list(memory[key][1].values())


def _reference(home: Any) -> Any:
    return weakref.ref(home) if isinstance(home, Layer) else lambda: home


def _leaves(state: Any, action: str = "") -> list[Leaf]:
    if not isinstance(state, State | Leaf):
        raise TypeError(
            f"{action} takes an optimiser state or a part of one, such as opt[0], where "
            f"opt = setup(rule, model). It got a {type(state).__name__}."
        )
    tree = state._tree if isinstance(state, State) else state
    return list(dict.fromkeys(part for part in walk(tree) if isinstance(part, Leaf)))


def adjust(state: Any, eta: float | None = None, **changes: Any) -> Any:
    """Change hyper-parameters of a state, a part of one or a bare rule, keeping its momentum.

    Settings that a rule lacks are ignored, so one call can reach into an `OptimiserChain`.

    >>> fn.adjust(fn.setup(fn.Momentum(), fn.Scale(1, bias=False)), 0.5, rho=0.8)
    State(Leaf(Momentum(eta=0.5, rho=0.8)))
    """
    if eta is not None:
        changes["eta"] = eta
    if not changes:
        raise ValueError("adjust needs something to change, as in adjust(state, 0.01).")
    if changes.keys() & {"centred", "centered"}:
        raise ValueError("RMSProp's centred cannot change midway. Set up a new state.")
    for name in changes.keys() & KEYWORDS:
        raise ValueError(f"No rule has {name}. {KEYWORDS[name]}")
    if isinstance(state, Rule):
        vars(state).update(settings(state.adjusted(changes)))
        return state
    leaves = _leaves(state, "adjust")
    if any(isinstance(leaf.rule, Shared) for leaf in leaves):
        raise TypeError("An optax transformation cannot be adjusted. Give it an optax schedule.")
    adjusted = {id(leaf.rule): leaf.rule.adjusted(changes) for leaf in leaves}
    for leaf, rule in [(leaf, adjusted[id(leaf.rule)]) for leaf in leaves]:
        leaf.rule = rule
    return state


def freeze(state: State | Leaf) -> None:
    """Stop training the arrays under a state or a part of it, such as `opt[0]`."""
    for leaf in _leaves(state, "freeze"):
        leaf.frozen = True


def thaw(state: State | Leaf) -> None:
    """Undo `freeze`."""
    for leaf in _leaves(state, "thaw"):
        leaf.frozen = False
