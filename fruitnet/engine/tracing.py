"""Tracing a function: running a copy of it on tracers, to learn what it computes and replaces."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.core import Tracer
from jax.extend.core import Literal, find_top_trace

from .._util.arrays import SMALL_ARRAY, asarray, has_tracer, note_origin
from . import cache, kinds
from .computation import Computation, number_type
from .context import NeedsPython, Recording, recording
from .copies import Copy
from .guards import GuardSource
from .items import Example
from .known import Identity
from .levels import current_level
from .numpy_inputs import NumPyUse, exponent_bounds, imitates_whole_numbers, numpy_use
from .outcome import Outcome
from .reach import Node, Snapshot, is_used_by

# Numbers; to send a larger array at each call, only for compiled code to pick a few rows, is slow.
_MOST_SKIPPED = 2_000_000

Change = tuple[Node, Any, Any]


class NeedsValues(NeedsPython):
    """The function might be compiled if its NumPy arrays were constants, and not arguments."""


class Changes(NeedsPython):
    """The function changes more than arrays. Often only its first call does."""


class Carried(NamedTuple):
    """An argument that the function replaces: by one of its outputs, or by another argument."""

    position: int
    output: int | None
    source: int


class Trace:
    """The record of `f(*args)` for the snapshot of `(f, *args)`; in a loop, of `f(*args, item)`.

    The `fixed` arrays are built in as constants. The other arrays are arguments.
    """

    def __init__(self, snapshot: Snapshot, fixed: set[Node], example: Example | None) -> None:
        self.fixed = {node.number: _fingerprint(node.thing) for node in fixed}
        nodes = [n for n in snapshot.nodes if n.kind in kinds.ARRAYS and n not in fixed]
        closed = self._record(snapshot, nodes, fixed, example)
        jaxpr = closed.jaxpr
        if jaxpr.effects:
            raise NeedsPython("it prints, or calls back into Python, from JAX")
        variables = dict(zip(nodes, jaxpr.invars, strict=False))
        use = self._check_numpy(snapshot, jaxpr, variables, in_loop=example is not None)
        bounds = [*use.bounds, *exponent_bounds(jaxpr)]
        item = zip(jaxpr.invars[len(nodes) :], example.shapes if example else (), strict=True)
        if numbers := [variable for variable, shape in item if shape.weak_type]:
            is_choosy = not snapshot.names.isdisjoint(("isinstance", "type", "hasattr"))
            if is_choosy or not imitates_whole_numbers(jaxpr, numbers):
                raise NeedsPython("it needs its data's Python numbers as such (give it arrays)")

        read = {id(v) for equation in jaxpr.eqns for v in equation.invars}
        read.update(map(id, jaxpr.outvars))
        carried = {*self.replaced, *self.moved, *self.moved.values()}
        floats = [node for node in nodes if node.kind is kinds.FLOAT]
        inputs = [
            node
            for node in nodes
            if node.kind is not kinds.FLOAT
            and (id(variables[node]) in read or node.number in carried)
        ]
        self.floats = [node.number for node in floats]
        self.inputs = [node.number for node in inputs]
        arguments = [*(variables[node] for node in inputs), *jaxpr.invars[len(nodes) :]]
        new = Computation(jaxpr, [variables[node] for node in floats], arguments, bounds)
        self.computation = cache.get_or_make(new.key, new.detached)
        self.is_new_arithmetic = self.computation is new
        self._literals = new.literals

        # The arguments are a vector of numbers, the jaxpr's constants, and then the inputs.
        values = [node.thing for node in floats]
        constants = [jax.device_put(asarray(constant)) for constant in closed.consts]
        self._leading = values, [self._numbers(values), *constants]
        position = {node.number: i for i, node in enumerate(inputs, 1 + len(constants))}
        self.carried = (
            *(Carried(position[n], output, position[n]) for n, output in self.replaced.items()),
            *(Carried(position[n], None, position[other]) for n, other in self.moved.items()),
        )
        numpy = [node for node in inputs if node.kind is kinds.NUMPY_ARRAY]
        self.from_numpy = [(position[n.number], _shape_of(n).dtype) for n in numpy]
        self.borrows_memory = any(node.thing.size >= SMALL_ARRAY for node in numpy)

        source = GuardSource(snapshot)
        self.guard = source.function(source.things)
        self.shortcut = None if example else self._shortcut(source, inputs)

    def _shortcut(self, source: GuardSource, inputs: list[Node]) -> Any:
        """The guard and the call as one function, if no more is needed, as for most predictions."""
        may_overflow = any(
            _shape_of(n).dtype != n.thing.dtype and n.thing.dtype.kind in "iu" for n in inputs
        )
        needs_more = self.fixed or self.floats or self.draws or self.computation.has_checks
        if needs_more or may_overflow or self.borrows_memory or not self.outcome.gives_one_array:
            return None
        arguments = list(map(source.name, self._leading[1]))
        for node in inputs:
            conversion = f".astype({source.name(_shape_of(node).dtype)})"  # which also copies
            arguments.append(
                f"n{node.number}" + (conversion if node.kind is kinds.NUMPY_ARRAY else "")
            )
        result = f"{source.name(self.computation.run)}({', '.join(arguments)})[0][0]"
        if name := self.outcome.origin:
            result = f"{source.name(note_origin)}({result}, {source.name(name)})"
        return source.function(result)

    def _record(
        self, snapshot: Snapshot, nodes: list[Node], fixed: set[Node], example: Example | None
    ) -> Any:
        def run(tracers: list[Any], item: list[Any]) -> list[Any]:
            stand_ins = dict(zip(nodes, tracers, strict=True))
            copy = Copy(snapshot, stand_ins | {n: _read_only(n, snapshot) for n in fixed})
            f, *args = copy.things[0]
            if example is not None:
                args.append(example.filled(item))
            current = Recording(find_top_trace(()), [current_level()])
            token = recording.set(current)
            try:
                result = f(*args)
            except Exception as error:  # a real one will come again from plain Python
                raise current.refusal or _as_refusal(error) from None
            finally:
                recording.reset(token)
            if current.refusal:
                raise current.refusal
            self.draws = current.draws
            return self._note_outcome(copy, result)

        shapes = [_shape_of(node) for node in nodes]
        return jax.make_jaxpr(run)(shapes, example.shapes if example else [])

    def _note_outcome(self, copy: Copy, result: Any) -> list[Any]:
        """Note what the function replaced, and give the arrays that compiled code must compute."""
        changes = _real_changes(copy)
        after = _unchanged_but_for_arrays(copy, changes) if changes else {}
        self.outcome = Outcome(copy, result, changes)
        self.changed_containers = [node.number for node, _, _ in changes]
        outputs, self.outcome.outputs = self.outcome.outputs, []
        positions = {id(output): position for position, output in enumerate(outputs)}
        given = {id(thing): number for number, thing in enumerate(copy.things)}
        # Each node whose array is replaced, with the output that replaces it.
        self.replaced = {n: positions[id(a)] for n, a in after.items() if id(a) in positions}
        # Each node that takes over the array that another one had.
        self.moved = {n: given[id(a)] for n, a in after.items() if id(a) not in positions}
        return outputs

    def _check_numpy(
        self, snapshot: Snapshot, jaxpr: Any, variables: dict[Node, Any], in_loop: bool
    ) -> NumPyUse:
        inputs = {n: v for n, v in variables.items() if n.kind is not kinds.JAX_ARRAY}
        wide = [v for n, v in inputs.items() if v.aval.dtype != np.result_type(n.thing)]
        use = numpy_use(jaxpr, inputs.values(), wide)
        if use.most_skipped > _MOST_SKIPPED and not in_loop:
            raise NeedsPython("it picks from a large NumPy array (pick the batch beforehand)")
        if use.needs_64_bits:
            raise NeedsValues("it computes with a NumPy array of 64-bit numbers")
        if use.has_arithmetic and any(n.code and n.code.works_in_place for n in snapshot.nodes):
            raise NeedsValues("it may change a NumPy array in place")
        returned = [v for node, v in variables.items() if node.number in self.outcome.returned]
        given = [v for v in (*jaxpr.outvars, *returned) if not isinstance(v, Literal)]
        if any(v in use.values and not v.aval.weak_type for v in given):
            raise NeedsValues("it gives or keeps a NumPy array")
        return use

    def changed_constants(self, things: Sequence[Any]) -> list[int]:
        """The nodes whose arrays were built in, and have other values now."""
        return [n for n, before in self.fixed.items() if _fingerprint(things[n]) != before]

    def arguments(self, things: list[Any]) -> list[Any] | None:
        """What to call the computation with, before any item. None if an integer will not fit."""
        if self.floats:
            floats = [things[number] for number in self.floats]
            known, leading = self._leading
            if floats != known:
                leading = [self._numbers(floats), *leading[1:]]
                self._leading = floats, leading
        else:
            leading = self._leading[1]
        arrays = [*leading, *map(things.__getitem__, self.inputs)]
        for position, dtype in self.from_numpy:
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


def _shape_of(node: Node) -> Any:
    if node.kind is kinds.JAX_ARRAY:
        return node.thing
    dtype = jax.dtypes.canonicalize_dtype(np.result_type(node.thing))
    return jax.ShapeDtypeStruct(np.shape(node.thing), dtype, weak_type=node.kind is kinds.FLOAT)


def _fingerprint(array: Any) -> Any:
    if isinstance(array, jax.Array):
        return Identity(array)  # it cannot change
    return np.asarray(array).tobytes()


def _read_only(node: Node, snapshot: Snapshot) -> Any:
    """A fixed array, such that an attempt to change it raises."""
    if not isinstance(node.thing, np.ndarray) or node in snapshot.shared:
        return node.thing
    view = node.thing.view()
    view.flags.writeable = False
    return view


def _as_refusal(error: Exception) -> NeedsPython:
    if isinstance(error, NeedsPython):
        return error
    if "read-only" in str(error):
        return NeedsPython("it changes a NumPy array")
    return NeedsValues("it needs actual values, for a branch, .item() or NumPy")


def _real_changes(copy: Copy) -> list[Change]:
    """What the function changed. Within `pure`, a change that involves no array does not count."""
    changes = copy.changes()
    relevant = set()
    for node, key, value in changes:
        if is_used_by(copy.snapshot.checked, node, key) or _holds_tracer(value):
            relevant.add(node)
    for node in {node for node, _, _ in changes} - relevant:
        copy.fill(node)
    return [change for change in changes if change[0] in relevant]


def _holds_tracer(value: Any) -> bool:
    return any(isinstance(node.thing, Tracer) for node in Snapshot((value,)).nodes)


def _unchanged_but_for_arrays(copy: Copy, changes: list[Change]) -> dict[int, Any]:
    """The arrays that now stand at other nodes than before. Any other change is refused.

    A container may be replaced by a new one of the same form, as `total = add(total, grad)` does.
    """
    before = copy.snapshot
    pairs = list(zip(before.nodes, copy.things, strict=True))
    after = Snapshot(
        copy.things[0],
        stand_ins={id(thing): node for node, thing in pairs if node.kind in kinds.ARRAYS},
        namespaces={id(node.thing): thing for node, thing in pairs if node.kind is kinds.NAMESPACE},
    )
    refusal = Changes(f"it changes {_culprit(changes)}")
    if after.key != before.key or any(key is None for _, key, _ in changes):
        raise refusal
    for node, key, _ in changes:
        is_still_there = after.nodes[node.number].thing is copy.things[node.number]
        if not is_still_there or is_used_by(before.shared, node, key):
            raise refusal  # shared code has not seen what was put in the copy
    originals = {id(copy.things[node.number]) for node in before.nodes if node.has_identity}
    arrays_now = {}
    for node in after.nodes:
        if node.thing is copy.things[node.number]:
            continue
        if node.kind is kinds.JAX_ARRAY and before.nodes[node.number] not in before.shared:
            arrays_now[node.number] = node.thing
        elif node.kind in kinds.ARRAYS or id(node.thing) in originals:
            raise refusal  # such as two models that swap places at each step
    return arrays_now


def _culprit(changes: list[Change]) -> str:
    """The name of what changed: for choice, something that is not simply a new array."""
    node, key, _ = min(changes, key=lambda change: change[1] is not None and has_tracer(change[2]))
    if key is None:
        return node.name or "a container"
    return node.name_of(key) or "a variable"
