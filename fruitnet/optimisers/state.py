"""An optimiser's state: the momentum and the like that it keeps for each array of a model."""

import warnings
from dataclasses import dataclass
from typing import Any

import optax

from .._util.advice import no_attribute
from .._util.arrays import is_array, to_device
from ..engine.context import needs_python
from ..engine.levels import jit
from ..layers.graph import FROZEN, Graph, Place, children, layers_in
from ..layers.inspection import refuse_hidden_layers, unwrap
from .rule import Rule
from .transformations import Transformation, check_is_optimiser

type Optimiser = Rule | optax.GradientTransformation


@dataclass(eq=False)
class Leaf:
    """How one array is trained."""

    rule: Any  # a Rule, or the Transformation that all the leaves share
    state: Any
    shape: tuple[int, ...]
    frozen: bool = False

    def __repr__(self) -> str:
        name = self.rule if isinstance(self.rule, Rule) else "optax"
        return f"Leaf({name}, frozen)" if self.frozen else f"Leaf({name})"


class Table:
    """The leaf for each place at which a model has a parameter."""

    def __init__(self, graph: Graph, leaves: list[Leaf]) -> None:
        self.model = graph.root
        self.leaves = leaves
        self.places = [tuple(map(tuple, graph.places[i])) for i in graph.parameters]
        self.frozen_layers: list[Any] = []

    def leaves_for(self, graph: Graph, positions: list[int]) -> dict[int, Leaf]:
        """The leaf of each of some arrays of a model."""
        known = {
            (id(owner), route): leaf
            for leaf, places in zip(self.leaves, self.places, strict=True)
            for owner, route in places
        }
        found: dict[int, Leaf] = {}
        for i in positions:
            owner, route = graph.places[i][0]
            leaf = known.get((id(owner), route))
            if leaf is None or leaf.shape != graph.arrays[i].shape or leaf in found.values():
                leaf = self.missing_leaf(graph, i)
            found[i] = leaf
        return found

    @property
    def transformation(self) -> Transformation | None:
        """The optax transformation that all the leaves share, if they have no rules."""
        rule = self.leaves[0].rule if self.leaves else None
        return rule if isinstance(rule, Transformation) else None

    def positions_in(self, graph: Graph) -> list[int]:
        """Where each leaf's array is among those of the model."""
        known = {
            (id(owner), route): i for i in graph.parameters for owner, route in graph.places[i]
        }
        keys = [(id(places[0][0]), places[0][1]) for places in self.places]
        if not known.keys() >= set(keys):
            raise another_model()
        return [known[key] for key in keys]

    def missing_leaf(self, graph: Graph, position: int) -> Leaf:
        raise another_model()

    def leaves_under(self, part: Any) -> list[Leaf]:
        """The leaves of the parameters in a part of the model."""
        graph = Graph(part)
        arrays = {id(graph.arrays[i]) for i in graph.parameters}
        pairs = zip(self.leaves, self.places, strict=True)
        return [leaf for leaf, places in pairs if id(Place(*places[0]).read()) in arrays]

    def freeze_buffers(self, part: Any, frozen: bool) -> None:
        """Freeze or thaw the layers in a part of the model that change their own arrays."""
        chosen = [layer for layer in layers_in(part) if layer.buffers]
        others = [a for a in self.frozen_layers if not any(a is layer for layer in chosen)]
        self.frozen_layers = others + chosen if frozen else others
        self.tell_layers()

    def tell_layers(self) -> None:
        """Mark the frozen layers as such, and no others, whatever another state did to them."""
        for layer in layers_in(self.model):
            if any(layer is frozen for frozen in self.frozen_layers):
                vars(layer)[FROZEN] = True
            else:
                vars(layer).pop(FROZEN, None)


def another_model() -> ValueError:
    return ValueError(
        "This optimiser state was made for another model. If you have rebuilt the model or "
        "replaced a layer, recreate the state too: opt = setup(rule, model)."
    )


class State:
    """What `setup` returns. Index it like its model to reach a part: `state[0].weight`."""

    _table: Table
    _part: Any  # of the model

    def __init__(self, table: Table, part: Any) -> None:
        vars(self).update(_table=table, _part=part)

    def _state_of(self, part: Any) -> Any:
        if is_array(part):
            return next(iter(self._table.leaves_under([part])), None)
        return part if children(part) is None else State(self._table, part)

    def __getitem__(self, key: Any) -> Any:
        return self._state_of(self._part[key])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise no_attribute("State", name)
        return self._state_of(getattr(self._part, name))

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"Change an optimiser state with adjust(state, {name}={value!r}).")

    def __repr__(self) -> str:
        return f"State({', '.join(map(repr, self._table.leaves_under(self._part)))})"


def setup(rule: Optimiser, model: Any) -> State:
    """The optimiser state for training `model` with a rule or any optax transformation.

    >>> fn.setup(fn.Descent(), fn.Dense(2, 3))
    State(Leaf(Descent(eta=0.1)), Leaf(Descent(eta=0.1)))
    """
    graph = Graph(unwrap(model))
    table = Table(graph, new_leaves(rule, graph, graph.parameters))
    if not table.leaves:
        needs_python("it warns")
        warnings.warn("setup found no trainable arrays in this model.", stacklevel=2)
    table.tell_layers()
    return State(table, graph.root)


def new_leaves(rule: Any, graph: Graph, positions: list[int]) -> list[Leaf]:
    if not isinstance(rule, Rule):
        check_is_optimiser(rule)
    if any(_is_rigid(place) for i in positions for place in graph.places[i]):
        raise TypeError(
            "A JAX array cannot be changed in place, so it cannot be trained on its own. "
            "Keep it in a list, a dict or a Layer, and pass that as the model."
        )
    weights = [graph.arrays[i] for i in positions]
    if weights:
        refuse_hidden_layers(graph.root)
    if isinstance(rule, Rule):
        states = _initial_states(rule, [to_device(x) for x in weights])
        return [Leaf(rule, state, x.shape) for state, x in zip(states, weights, strict=True)]
    shared = Transformation(rule, graph)
    return [Leaf(shared, None, x.shape) for x in weights]


@jit
def _initial_states(rule: Rule, weights: list[Any]) -> list[Any]:
    return [rule.init(x) for x in weights]


def _is_rigid(place: Place) -> bool:
    """Whether only tuples lie on the way to an array, so that nothing can be assigned."""
    node = place.owner
    for key in place.route:
        if not isinstance(node, tuple):
            return False
        node = node[key]
    return True
