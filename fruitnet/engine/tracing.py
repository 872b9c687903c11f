"""Tracing a function: running a copy of it on tracers, to learn what it computes and replaces."""

from typing import Any

import jax
import numpy as np
from jax.extend.core import Literal, find_top_trace

from . import kinds
from .changes import new_arrays, real_changes
from .context import NeedsPython, Recording, recording
from .copies import Copy
from .items import Example
from .levels import current_level
from .numpy_inputs import Bound, exponent_bounds, numpy_use, python_number_bounds
from .outcome import Outcome
from .reach import Node, Snapshot

# Numbers; to send a larger array at each call, only for compiled code to pick a few rows, is slow.
_MOST_SKIPPED = 2_000_000


class NeedsValues(NeedsPython):
    """The function might be compiled if its NumPy arrays were constants, and not arguments."""


class Tracing:
    """One run of `f(*args)`, for the snapshot of `(f, *args)`; in a loop, of `f(*args, item)`.

    The `fixed` arrays keep their values, and tracers stand for the others. It raises `NeedsPython`
    if compiled code could not do all that the function does.
    """

    def __init__(self, snapshot: Snapshot, fixed: set[Node], example: Example | None) -> None:
        self._snapshot = snapshot
        self._fixed = fixed
        self._example = example
        self._nodes = [n for n in snapshot.nodes if n.kind in kinds.ARRAYS and n not in fixed]
        item_shapes = example.shapes if example else []
        shapes = list(map(shape_of, self._nodes))
        self.jaxpr: Any = jax.make_jaxpr(self._run)(shapes, item_shapes)
        self.constants = self.jaxpr.consts
        self.variables: dict[Any, Any] = dict(zip(self._nodes, self.jaxpr.invars, strict=False))
        self.item_variables = self.jaxpr.invars[len(self._nodes) :]
        if self.jaxpr.effects:
            raise NeedsPython("it prints, or calls back into Python, from JAX")
        self.bounds = [*self._check_item(), *self._check_numpy(), *exponent_bounds(self.jaxpr)]

    def _run(self, tracers: list[Any], item: list[Any]) -> list[Any]:
        """Run a copy of the function, and give the arrays that compiled code must compute."""
        arrays = dict(zip(self._nodes, tracers, strict=True))
        arrays |= {node: _read_only(node.thing) for node in self._fixed - self._snapshot.shared}
        copy = Copy(self._snapshot, arrays)
        f, *args = copy.things[0]
        if self._example:
            args.append(self._example.filled(item))

        current = Recording(find_top_trace(()), [current_level()])
        token = recording.set(current)
        try:
            result = f(*args)
        except Exception as error:  # a real one will come again from plain Python
            raise current.refusal or self._as_refusal(error) from None
        finally:
            recording.reset(token)
        if current.refusal:
            raise current.refusal
        self.draws = current.draws
        return self._note_outcome(copy, result)

    def _as_refusal(self, error: Exception) -> NeedsPython:
        if isinstance(error, NeedsPython):
            return error
        if "read-only" in str(error):
            return NeedsPython("it changes a NumPy array")
        problem = self._example and self._example.problem
        return NeedsValues(problem or "it needs actual values, for a branch, .item() or NumPy")

    def _note_outcome(self, copy: Copy, result: Any) -> list[Any]:
        changes = real_changes(copy)
        after = new_arrays(copy, changes)
        self.outcome = Outcome(copy, result, changes)
        self.changed_containers = [node.number for node, _, _ in changes]
        outputs = self.outcome.take_outputs()
        positions = {id(output): position for position, output in enumerate(outputs)}
        given = {id(thing): number for number, thing in enumerate(copy.things)}
        # Each node whose array is replaced, with the output that replaces it.
        self.replaced = {n: positions[id(a)] for n, a in after.items() if id(a) in positions}
        # Each node that takes over the array that another one had.
        self.moved = {n: given[id(a)] for n, a in after.items() if id(a) not in positions}
        return outputs

    def _check_item(self) -> list[Bound]:
        """Refuse if tracers do not act as the item's Python values would. Gives what to check."""
        if self._example is None:
            return []
        pairs = zip(self.item_variables, self._example.shapes, strict=True)
        numbers = [variable for variable, shape in pairs if shape.weak_type]
        bounds = python_number_bounds(self.jaxpr, numbers)
        tests_types = not self._snapshot.names.isdisjoint(("isinstance", "type", "hasattr"))
        if tests_types and self._example.problem:
            raise NeedsPython(self._example.problem)
        if bounds is None or (numbers and tests_types):
            raise NeedsPython("it needs its data's Python numbers as such (give it arrays)")
        return bounds

    def _check_numpy(self) -> list[Bound]:
        """Refuse if tracers do not act as the NumPy arrays would. Gives the indices to check."""
        inputs = {n: v for n, v in self.variables.items() if n.kind is not kinds.JAX_ARRAY}
        wide = [v for n, v in inputs.items() if v.aval.dtype != np.result_type(n.thing)]
        use = numpy_use(self.jaxpr, inputs.values(), wide)
        if use.most_skipped > _MOST_SKIPPED and not self._example:
            raise NeedsPython("it picks from a large NumPy array (pick the batch beforehand)")
        if use.needs_64_bits:
            raise NeedsValues("it computes with a NumPy array of 64-bit numbers")
        works_in_place = any(n.code and n.code.works_in_place for n in self._snapshot.nodes)
        if use.has_arithmetic and works_in_place:
            raise NeedsValues("it may change a NumPy array in place")
        returned = [v for node, v in inputs.items() if node.number in self.outcome.returned]
        given = [v for v in (*self.jaxpr.outvars, *returned) if not isinstance(v, Literal)]
        if any(v in use.values and not v.aval.weak_type for v in given):
            raise NeedsValues("it gives or keeps a NumPy array")
        return use.bounds


def shape_of(node: Node) -> Any:
    """The shape and type that JAX gives to the array or float at a node."""
    if node.kind is kinds.JAX_ARRAY:
        return node.thing
    dtype = jax.dtypes.canonicalize_dtype(np.result_type(node.thing))
    return jax.ShapeDtypeStruct(np.shape(node.thing), dtype, weak_type=node.kind is kinds.FLOAT)


def _read_only(array: Any) -> Any:
    """A fixed array, such that an attempt to change it raises."""
    if not isinstance(array, np.ndarray):
        return array
    view = array.view()
    view.flags.writeable = False
    return view
