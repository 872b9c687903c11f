"""Trace at every call; compile once per computation.

Tracing runs a Python function on placeholders and records its arithmetic. It takes under a
millisecond, where compiling takes hundreds. So fruitnet always traces, and thereby sees the
current globals, closures and weights, and compiles only a record whose structure is new. The
numbers and arrays in the record are not part of its structure: they are passed as arguments.
"""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from copy import copy
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import jax
import numpy as np
from jax.extend.core import ClosedJaxpr, Jaxpr, Literal

from .._util.arrays import asarray
from ..engine.tuning import tuned_jit
from ..layers.graph import Setting
from ..sketches import Sketch, Symbol, replay

T = TypeVar("T")

_CUSTOM_RULES = ("custom_jvp_call", "custom_vjp_call")
_CACHE_SIZE = 256


class Trace(NamedTuple):
    """The record of `f(*args)`.

    `function(captured, *args)` computes the same as `f`. It may be replaced by the `function` of
    any other trace with an equal `key`.
    """

    key: Hashable
    captured: tuple[Any, list[Any]]  # numbers and arrays
    function: Callable[..., Any]
    custom: bool = False  # it has custom derivatives, which the key does not show

    def recurs(self, retrace: Callable[[], "Trace"]) -> bool:
        """Whether tracing again gives the very same computation, as it may just have done."""
        numbers, arrays = _bits(self.captured[0]), self.captured[1]
        confirmed = cached(("recurs", self.key), lambda: list[Any]([None]))
        if not arrays and confirmed[0] == numbers:
            return True
        other = retrace()
        pairs = zip(jax.tree.leaves(self.captured), jax.tree.leaves(other.captured), strict=True)
        if self.key == other.key and all(a is b or _bits(a) == _bits(b) for a, b in pairs):
            confirmed[0] = numbers
            return True
        return False


def trace(f: Callable[..., Any], *args: Any) -> Trace:
    """Record any function that JAX can follow."""
    flat, inputs = jax.tree.flatten(args)
    outputs: Any = None

    def fresh(*flat: Any) -> list[Any]:  # JAX would reuse an old trace of a known function
        nonlocal outputs
        results, outputs = jax.tree.flatten(f(*jax.tree.unflatten(inputs, flat)))
        return results

    closed = jax.make_jaxpr(fresh)(*flat)
    numbers: list[Any] = []
    key, custom = _survey(closed.jaxpr, numbers)
    captured = np.array(numbers, np.float32), [asarray(const) for const in closed.consts]
    return Trace((key, inputs, outputs), captured, _replay(closed.jaxpr, outputs), custom)


def sketch(f: Callable[..., Any], *args: Any) -> Trace:
    """Record a function of built-in parts alone, and far sooner. Any other raises."""
    flat, inputs = jax.tree.flatten(args)
    record = Sketch()
    symbols = [record.symbol(array) for array in flat]
    results, outputs = jax.tree.flatten(f(*jax.tree.unflatten(inputs, symbols)))
    if record.is_spoilt or not all(type(r) is Symbol and r.sketch is record for r in results):
        record.spoil()
    calls, ends = tuple(record.calls), [result.operand for result in results]

    def function(captured: Any, *args: Any) -> Any:
        values = replay(calls, captured, jax.tree.leaves(args))
        return jax.tree.unflatten(outputs, [values[end.which] for end in ends])

    key = _hashed_once(*(symbol.operand for symbol in symbols), calls, *ends, inputs, outputs)
    return Trace(key, (record.numbers, record.arrays), function)


def _hashed_once(*parts: Hashable) -> Hashable:
    return frozenset([parts])  # a frozenset remembers its hash


def _bits(array: Any) -> bytes:
    if isinstance(array, jax.Array) and jax.dtypes.issubdtype(array.dtype, jax.dtypes.prng_key):
        array = jax.random.key_data(array)
    return np.asarray(array).tobytes()


def _is_number(atom: Any) -> bool:
    aval: Any = atom.aval
    return isinstance(atom, Literal) and aval.dtype == np.float32 and not aval.shape


def _replay(jaxpr: Jaxpr, outputs: Any) -> Callable[..., Any]:
    # While JAX's 32-bit copy of a NumPy array lives, JAX reuses it even if the array has changed.
    # This function is kept in the cache, so it must hold on to no such copy.
    bare = _with_literals(jaxpr, lambda atom: copy(atom.val))

    def function(captured: Any, *args: Any) -> Any:
        numbers = iter(jax.numpy.asarray(captured[0]))
        current = _with_literals(bare, lambda a: next(numbers) if _is_number(a) else a.val)
        return outputs.unflatten(
            jax.core.eval_jaxpr(current, [], *captured[1], *jax.tree.leaves(args))
        )

    return function


def _with_literals(jaxpr: Jaxpr, value_of: Callable[[Literal], Any]) -> Jaxpr:
    """The record with other values for its literals, and its constants as leading arguments."""

    def renewed(atoms: Any) -> list[Any]:
        return [Literal(value_of(a), a.aval) if isinstance(a, Literal) else a for a in atoms]

    steps = [step.replace(invars=renewed(step.invars)) for step in jaxpr.eqns]
    inputs = [*jaxpr.constvars, *jaxpr.invars]
    return jaxpr.replace(constvars=[], invars=inputs, eqns=steps, outvars=renewed(jaxpr.outvars))


def _survey(jaxpr: Jaxpr, numbers: list[Any] | None = None) -> tuple[Hashable, bool]:
    """A record's key, and whether it has custom derivatives. Given `numbers`, floats go there."""
    names = {var: i for i, var in enumerate((*jaxpr.constvars, *jaxpr.invars))}
    parts: list[Any] = [tuple(var.aval for var in names)]
    custom = False

    def atom(a: Any) -> Hashable:
        if not isinstance(a, Literal):
            return names[a]
        if numbers is not None and _is_number(a):
            numbers.append(a.val)
            return a.aval
        return a.aval, np.asarray(a.val).tobytes()

    def option(value: Any, jitted: bool) -> Hashable:
        nonlocal custom
        if isinstance(value, ClosedJaxpr | Jaxpr):
            if value not in _surveyed:
                _surveyed[value] = _survey(value if isinstance(value, Jaxpr) else value.jaxpr)
            key, has_rules = _surveyed[value]
            # JAX itself fixes a jitted function's rules and constants when it first traces it.
            if getattr(value, "consts", None) or (has_rules and jitted):
                return value
            custom |= has_rules
            return key
        if type(value) in (tuple, list):
            return tuple(option(item, jitted) for item in value)
        return value if type(value).__hash__ is not None else Setting(value)

    for step in jaxpr.eqns:
        name, options = step.primitive.name, step.params
        if name in _CUSTOM_RULES:
            custom, options = True, {"call_jaxpr": options["call_jaxpr"]}
        described = tuple((k, option(v, name == "jit")) for k, v in options.items())
        parts.append((step.primitive, tuple(map(atom, step.invars)), described))
        for var in step.outvars:
            names[var] = len(names)
    return _hashed_once(*parts, tuple(map(atom, jaxpr.outvars))), custom


_surveyed: WeakKeyDictionary[Any, tuple[Hashable, bool]] = WeakKeyDictionary()
_cache: OrderedDict[Hashable, Any] = OrderedDict()


def cached(key: Hashable, make: Callable[[], T]) -> T:
    """`make()`, or what it gave for an equal key before. Only recent keys are kept."""
    value = _cache.pop(key, None) or make()
    _cache[key] = value
    if len(_cache) > _CACHE_SIZE:
        _cache.popitem(last=False)
    return value


def run_traced(f: Callable[..., Any], *args: Any) -> Any:
    """`f(*args)`, compiled, and never stale."""
    record = trace(f, *args)
    return cached(record.key, lambda: tuned_jit(record.function))(record.captured, *args)
