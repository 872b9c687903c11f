"""`Layer`, the base of every model, and how JAX sees one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import jax

from .._util.advice import no_attribute
from .graph import Graph, Node, Route, follow, is_array, rebuild, walk
from .printing import display, name_of


class Layer(Node):
    """The base class of layers: set attributes in `__init__`, and write `__call__`.

    Arrays and layers in attributes, lists, tuples and dicts are found. Arrays of floats are
    trained, except in attributes named in the class's `buffers`, which are only saved. `__call__`
    may assign new arrays to them, as `BatchNorm` does. Layers are pytrees, so `jax.jit`,
    `jax.grad` and `jax.vmap` accept them.

    >>> class Affine(fn.Layer):
    ...     def __init__(self, n_in, n_out):
    ...         self.weight, self.bias = fn.randn(n_out, n_in), fn.zeros(n_out)
    ...     def __call__(self, x):
    ...         return x @ self.weight.T + self.bias
    >>> Affine(2, 3)
    Affine()            # 9 parameters
    """

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if walk_to_layers(dict(vars(cls))):
            raise TypeError(
                f"Training would not find the layers of {cls.__name__}. "
                "Assign them in __init__, as in self.dense = Dense(2, 3)."
            )
        jax.tree_util.register_pytree_with_keys(cls, _flatten_with_keys, _unflatten, _flatten)

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a method __call__(self, x).")

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if isinstance(getattr(type(self), name, None), property):
                return object.__getattribute__(self, name)  # so that its own error is shown
            raise no_attribute(type(self).__name__, name)

    def parts(self) -> list[tuple[str | None, Any]]:
        """What is printed inside the layer's brackets, as (name or None, value) pairs."""
        return [
            (None, layer)
            for value in vars(self).values()
            for layer in walk_to_layers(value)
            if layer is not self
        ]

    def __str__(self) -> str:
        return repr(self)

    def __repr__(self) -> str:
        return display(self)

    def summary(self) -> str:
        """The layer on one line, as Flux writes it."""
        parts = (f"{name} = {name_of(v)}" if name else name_of(v) for name, v in self.parts())
        return f"{type(self).__name__}({', '.join(parts)})"


def walk_to_layers(value: Any) -> list[Layer]:
    """The outermost layers in `value`."""
    if isinstance(value, list | tuple | dict):
        inside = value.values() if isinstance(value, dict) else value
        return [layer for item in inside for layer in walk_to_layers(item)]
    return [value] if isinstance(value, Layer) else []


@dataclass(frozen=True)
class _Layout:
    """All of a model but its arrays. The whole graph is flattened at its root, to keep ties."""

    outline: Any
    routes: list[Route] = field(compare=False, repr=False)


def _layout_of(graph: Graph) -> _Layout:
    return _Layout(graph.outline, [routes[0] for routes in graph.routes])


def _flatten(layer: Layer) -> tuple[list[Any], _Layout]:
    if layout := getattr(layer, "_layout", None):
        return [follow(layer, route) for route in layout.routes], layout
    graph = Graph(layer)
    return graph.arrays, _layout_of(graph)


def _flatten_with_keys(layer: Layer) -> tuple[list[tuple[Any, Any]], _Layout]:
    arrays, layout = _flatten(layer)
    keys = [jax.tree_util.GetAttrKey(".".join(map(str, route))) for route in layout.routes]
    return list(zip(keys, arrays, strict=True)), layout


def _unflatten(layout: _Layout, leaves: Any) -> Any:
    leaves, seen = list(leaves), set()
    for i, leaf in enumerate(leaves):
        if id(leaf) in seen and is_array(leaf):
            leaves[i] = leaf.copy()  # one array given twice must not look like a tie
        seen.add(id(leaf))
    layer = rebuild(layout.outline, leaves)
    if not all(map(is_array, leaves)):  # JAX also builds models that hold None, axes or labels
        object.__setattr__(layer, "_layout", layout)
    return layer


def mirror(graph: Graph, values: Sequence[Any]) -> Any:
    """A copy of the graph's model that holds `values`, such as gradients, in place of arrays."""
    if isinstance(graph.root, Layer):
        return _unflatten(_layout_of(graph), values)
    return rebuild(graph.outline, values)


def set_everywhere(model: Any, name: str, value: Any) -> None:
    """Set an attribute on each layer of `model` whose class lists it in `switches`."""
    for layer in walk(model):
        if isinstance(layer, Layer) and name in getattr(layer, "switches", ()):
            setattr(layer, name, value)
