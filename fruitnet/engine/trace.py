"""A trace as it is kept: its guard, its compiled code, and how to call that on real objects."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from .._util.arrays import SMALL_ARRAY, asarray, note_origin
from . import cache, kinds
from .computation import Computation, number_type
from .guards import GuardSource
from .items import Example
from .known import Identity
from .reach import Node, Snapshot
from .tracing import Tracing, shape_of


class Carried(NamedTuple):
    """An argument that the function replaces: by one of its outputs, or else by the `source`."""

    position: int
    output: int | None
    source: int


class Trace:
    """What may stand in for a function while its guard passes and the `fixed` arrays are the same.

    The computation's arguments are a vector of numbers, the jaxpr's constants, and the inputs.
    """

    def __init__(self, snapshot: Snapshot, fixed: set[Node], example: Example | None) -> None:
        tracing = Tracing(snapshot, fixed, example)
        self.fixed = {node.number: _fingerprint(node.thing) for node in fixed}
        self.outcome = tracing.outcome
        self.draws = tracing.draws
        self.replaced = tracing.replaced
        self.moved = tracing.moved
        self.changed_containers = tracing.changed_containers

        floats = [node for node in tracing.variables if node.kind is kinds.FLOAT]
        inputs = _needed_arrays(tracing)
        self._floats = [node.number for node in floats]
        self._inputs = [node.number for node in inputs]
        self._find_computation(tracing, floats, inputs)

        values = [node.thing for node in floats]
        constants = [jax.device_put(asarray(constant)) for constant in tracing.constants]
        self._leading = values, [self._numbers(values), *constants]
        position = {node.number: i for i, node in enumerate(inputs, 1 + len(constants))}
        self.carried = (
            *(Carried(position[n], output, position[n]) for n, output in self.replaced.items()),
            *(Carried(position[n], None, position[other]) for n, other in self.moved.items()),
        )
        numpy = [node for node in inputs if node.kind is kinds.NUMPY_ARRAY]
        self._from_numpy = [(position[node.number], shape_of(node).dtype) for node in numpy]
        self.borrows_memory = any(node.thing.size >= SMALL_ARRAY for node in numpy)

        source = GuardSource(snapshot)
        self.guard = source.function(source.things)
        is_simple = example is None and self._is_simple(numpy)
        self.shortcut = self._shortcut(source, inputs) if is_simple else None

    def _find_computation(self, tracing: Tracing, floats: list[Node], inputs: list[Node]) -> None:
        variables = tracing.variables
        new = Computation(
            tracing.jaxpr,
            [variables[node] for node in floats],
            [*(variables[node] for node in inputs), *tracing.item_variables],
            tracing.bounds,
        )
        self.computation = cache.get_or_make(new.key, new.detached)
        self.is_new_arithmetic = self.computation is new
        self._literals = new.literals

    def _is_simple(self, numpy: list[Node]) -> bool:
        """Whether a call needs only the guard and the computation, as most predictions do."""
        if self.fixed or self._floats or self.draws or self.borrows_memory:
            return False
        narrowed = [node for node in numpy if shape_of(node).dtype != node.thing.dtype]
        may_overflow = any(node.thing.dtype.kind in "iu" for node in narrowed)
        return self.outcome.gives_one_array and not (may_overflow or self.computation.has_checks)

    def _shortcut(self, source: GuardSource, inputs: list[Node]) -> Any:
        """The guard and the call as one function."""
        arguments = list(map(source.name, self._leading[1]))
        for node in inputs:
            argument = f"n{node.number}"
            if node.kind is kinds.NUMPY_ARRAY:
                argument += f".astype({source.name(shape_of(node).dtype)})"  # which also copies
            arguments.append(argument)
        result = f"{source.name(self.computation.run)}({', '.join(arguments)})[0][0]"
        if name := self.outcome.origin:
            result = f"{source.name(note_origin)}({result}, {source.name(name)})"
        return source.function(result)

    def changed_constants(self, things: Sequence[Any]) -> list[int]:
        """The nodes whose arrays were built in, and have other values now."""
        return [n for n, before in self.fixed.items() if _fingerprint(things[n]) != before]

    def arguments(self, things: list[Any]) -> list[Any] | None:
        """What to call the computation with, before any item. None if an integer will not fit."""
        last_floats, leading = self._leading
        floats = [things[number] for number in self._floats]
        if floats != last_floats:
            leading = [self._numbers(floats), *leading[1:]]
            self._leading = floats, leading
        arrays = [*leading, *map(things.__getitem__, self._inputs)]
        for position, dtype in self._from_numpy:
            array = arrays[position]
            if array.dtype != dtype:
                array = asarray(array)
                if array.dtype != dtype:
                    return None
            elif array.size < SMALL_ARRAY:
                array = array.copy()  # JAX may read it after the caller has changed it
            arrays[position] = array
        return arrays

    def _numbers(self, floats: list[float]) -> jax.Array:
        return jax.device_put(np.array(floats + self._literals, number_type()))


def _needed_arrays(tracing: Tracing) -> list[Node]:
    """The arrays that the function reads or replaces. It may be able to reach many more."""
    jaxpr = tracing.jaxpr
    read = {id(variable) for equation in jaxpr.eqns for variable in equation.invars}
    read.update(map(id, jaxpr.outvars))
    carried = {*tracing.replaced, *tracing.moved, *tracing.moved.values()}
    return [
        node
        for node, variable in tracing.variables.items()
        if node.kind is not kinds.FLOAT and (id(variable) in read or node.number in carried)
    ]


def _fingerprint(array: Any) -> Any:
    if isinstance(array, jax.Array):
        return Identity(array)  # it cannot change
    return np.asarray(array).tobytes()
