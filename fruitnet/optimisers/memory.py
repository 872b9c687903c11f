"""The state that a bare rule, such as `Adam()`, keeps for the models that it has trained."""

from typing import Any

from .._util.weak import WeakTable
from ..engine.context import needs_python
from ..engine.known import Ignored
from ..layers.graph import Graph
from ..layers.inspection import unwrap
from .rule import Rule
from .state import Leaf, Optimiser, State, Table, new_leaves
from .transformations import check_is_optimiser


def state_for(opt: State | Optimiser, model: Any) -> State:
    """A state as it is; or the state that a bare rule keeps for this model."""
    graph = Graph(unwrap(model))
    if isinstance(opt, State):
        state = opt
    elif isinstance(opt, Rule):
        state = State(_GrowingTable(graph, opt), graph.root)
    else:
        state = State(Table(graph, _remembered_optax_leaves(opt, graph)), graph.root)
    if not graph.parameters:
        raise ValueError(
            f"There is nothing to train in this {type(graph.root).__name__}. A model is a "
            "Chain, a Dense, or your own subclass of Layer with float arrays in attributes."
        )
    state._table.tell_layers()
    return state


class _GrowingTable(Table):
    """A bare rule takes on any array that the model gains."""

    def __init__(self, graph: Graph, rule: Rule) -> None:
        super().__init__(graph, _remembered_leaves(rule, graph, graph.parameters))
        self.rule = rule

    def missing_leaf(self, graph: Graph, position: int) -> Leaf:
        needs_python("the model has gained an array")
        (leaf,) = _remembered_leaves(self.rule, graph, [position])
        self.leaves.append(leaf)
        self.places.append(tuple(map(tuple, graph.places[position])))
        return leaf


class _Memory(WeakTable[dict[Any, Any]], Ignored):
    """What a bare optimiser keeps for each layer that it has trained, while that layer lives."""

    def of(self, owner: Any) -> dict[Any, Any]:
        kept = self.get(owner)
        if kept is None:
            kept = {}
            self.set(owner, kept)
        return kept


_optax_memories: WeakTable[_Memory] = WeakTable()  # optax's tuples take no attributes


def _remembered_leaves(rule: Rule, graph: Graph, positions: list[int]) -> list[Leaf]:
    memory = vars(rule).setdefault("memory", _Memory())

    def slot(i: int) -> tuple[dict[Any, Leaf], Any]:
        owner, route = graph.places[i][0]
        return memory.of(owner), (route, graph.arrays[i].shape)

    slots = {i: slot(i) for i in positions}
    new = [i for i, (kept, key) in slots.items() if key not in kept]
    for i, leaf in zip(new, new_leaves(rule, graph, new) if new else [], strict=True):
        kept, key = slots[i]
        kept[key] = leaf
    return [kept[key] for kept, key in slots.values()]


def _remembered_optax_leaves(transformation: Any, graph: Graph) -> list[Leaf]:
    check_is_optimiser(transformation)
    if not graph.parameters:
        return []
    memory = _optax_memories.get(transformation)
    if memory is None:
        memory = _Memory()
        _optax_memories.set(transformation, memory)
    places = [(graph.places[i][0], graph.arrays[i].shape) for i in graph.parameters]
    key = tuple((id(place.owner), place.route, shape) for place, shape in places)
    kept = memory.of(places[0][0].owner)
    if key not in kept:
        kept[key] = new_leaves(transformation, graph, graph.parameters)
    return list(kept[key])
