"""Following shapes through a model, to learn its output's size or to fill in its layers' sizes."""

import itertools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from .._util.advice import drop_jax_note
from ..engine.randomness import seeded
from .base import Layer, become, set_everywhere
from .graph import Graph, layers_in
from .printing import name_of
from .pytrees import mirror

Shape = tuple[int, ...]


def outputsize(model: Any, *shapes: Shape, padbatch: bool = False) -> Any:
    """The shape of the model's output for inputs of the given shapes, without any arithmetic.

    `padbatch` puts a batch axis of 1 before each shape.

    >>> fn.outputsize(fn.Chain(fn.Conv((5, 5), 1, 6), fn.flatten), (28, 28, 1), padbatch=True)
    (1, 3456)
    """
    graph = Graph(model)
    copy = mirror(graph, graph.arrays)
    set_everywhere(copy, "active", False)
    inputs = [jax.ShapeDtypeStruct((1,) * padbatch + tuple(s), np.float32) for s in shapes]
    with seeded(0):  # so that the user's random numbers stay as they are
        return jax.tree.map(np.shape, jax.eval_shape(lambda *xs: copy(*xs), *inputs))


def autosize(shape: Shape | tuple[Shape, ...], model: Any) -> Any:
    """Fill in each size that is written as `...`, for inputs of this shape. Returns the model.

    The shape starts with the samples. A blank stands for the features or channels that reach its
    layer, which lie on the last axis. For a model of several inputs, give a tuple of shapes.

    >>> model = fn.Chain(fn.Conv((5, 5), ..., 6), fn.flatten, fn.Dense(..., 10))
    >>> fn.autosize((1, 28, 28, 3), model)[2]
    Dense(3456 => 10)   # 34_570 parameters
    """
    if not isinstance(shape, tuple | list):
        raise TypeError("The input's shape comes first, then the model: autosize((1, 784), model).")
    shapes: Any = shape if all(isinstance(part, tuple | list) for part in shape) else [shape]
    while unknown := _first_unknown(model, shapes):
        reached = [layer for layer in _waiting(model) if layer.plan is unknown.plan]
        if not reached:
            raise ValueError(
                f"{unknown.plan} lies inside a function, where autosize cannot reach it. "
                "Make it a layer of the Chain, or an attribute of your own fn.Layer."
            )
        reached[0].fill_in(unknown.sizes)
    if waiting := _waiting(model):
        raise ValueError(f"The model never calls {waiting[0].summary()}. Write out its sizes.")
    return model


def _waiting(model: Any) -> list[Unsized]:
    return [layer for layer in layers_in(model) if isinstance(layer, Unsized)]


def _first_unknown(model: Any, shapes: list[Shape]) -> SizeUnknown | None:
    """Follow the shapes as far as the first layer that has no sizes, if there is one."""
    try:
        outputsize(model, *shapes)
    except SizeUnknown as unknown:
        return unknown
    except Exception as error:
        drop_jax_note(error)
        raise
    return None


def has_blanks(args: tuple[Any, ...]) -> bool:
    """Whether any size is written as `...`, also inside a tuple."""
    return any(has_blanks(arg) if type(arg) is tuple else arg is ... for arg in args)


class _Plan:
    """How to make a layer. Copies of a model share it, so it tells which layer a copy came from."""

    def __init__(self, make: Callable[..., Any], args: tuple[Any, ...], options: dict) -> None:
        self.make = make
        self.args = args
        self.options = options

    def carry_out(self, sizes: list[int]) -> Any:
        """A blank in the n-th place takes the n-th input's size, or else the last input's."""
        size_for_each_place = itertools.chain(sizes, itertools.repeat(sizes[-1]))

        def filled(arg: Any) -> Any:
            if type(arg) is tuple:
                return tuple(map(filled, arg))
            if isinstance(arg, Unsized):
                arg.fill_in(sizes)
                return arg
            size = next(size_for_each_place)
            return size if arg is ... else arg

        return self.make(*filled(self.args), **self.options)

    def __str__(self) -> str:
        shown = [name_of(arg) for arg in self.args]
        shown += [f"{name}={name_of(value)}" for name, value in self.options.items()]
        return f"{self.make.__name__}({', '.join(shown)})".replace("Ellipsis", "...")


class SizeUnknown(ValueError):
    """A layer was called before its sizes were filled in."""

    def __init__(self, layer: Unsized, sizes: list[int]) -> None:
        super().__init__(f"{layer.summary()} has no sizes yet. Use autosize(x.shape, model).")
        self.plan = layer.plan
        self.sizes = sizes


class Unsized(Layer):
    """What a built-in layer's constructor gives when a size is `...`."""

    switches = ("active", "bfloat16")  # it keeps them for the layer that it will become

    def __init__(self, make: Callable[..., Any], args: tuple[Any, ...], options: dict) -> None:
        if getattr(make, "reads_indices", False):
            raise ValueError(f"An input's shape cannot tell how many rows {make.__name__} needs.")
        self.plan = _Plan(make, args, options)

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        sizes = [np.shape(x)[-1] for x in jax.tree.leaves(inputs) if np.ndim(x)]
        if not sizes:
            raise ValueError(f"{self.summary()} needs an input with an axis of features.")
        raise SizeUnknown(self, sizes)

    def fill_in(self, sizes: list[int]) -> None:
        """Become the real layer, for inputs with these numbers of features."""
        layer = self.plan.carry_out(sizes)
        for name in vars(self).keys() & self.switches:
            set_everywhere(layer, name, getattr(self, name))
        become(self, layer)

    def summary(self) -> str:
        return str(self.plan)
