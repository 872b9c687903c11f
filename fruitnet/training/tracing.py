"""Trace at every call; compile once per computation.

Tracing runs a Python function on placeholders and records its arithmetic. It takes under a
millisecond, where compiling takes hundreds. So fruitnet always traces, and thereby sees the
current globals, closures and weights, and compiles only a record whose structure is new. The
numbers and arrays in the record are not part of its structure: they are passed as arguments.
"""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import jax
import numpy as np
from jax.extend.core import ClosedJaxpr, Jaxpr, Literal

from ..arrays import asarray
from ..layers.graph import Setting

T = TypeVar("T")

_CUSTOM_RULES = ("custom_jvp_call", "custom_vjp_call")
_CACHE_SIZE = 256


class Trace:
    """The record of `f(*args)`.

    `function(captured, *args)` computes the same as `f`. It may be replaced by the `function` of
    any other trace with an equal `key`.
    """

    def __init__(self, f: Callable[..., Any], *args: Any) -> None:
        flat, inputs = jax.tree.flatten(args)
        outputs: Any = None

        def fresh(*flat: Any) -> list[Any]:  # JAX would reuse an old trace of a known function
            nonlocal outputs
            results, outputs = jax.tree.flatten(f(*jax.tree.unflatten(inputs, flat)))
            return results

        closed = jax.make_jaxpr(fresh)(*flat)
        numbers: list[Any] = []
        self.survey = _survey(closed.jaxpr, numbers)
        self.key = self.survey.key, inputs, outputs
        arrays = [asarray(const) for const in closed.consts]
        self.captured = np.array(numbers, np.float32), arrays
        self.function = _replay(closed.jaxpr, outputs)

    def recurs(self, retrace: Callable[[], "Trace"]) -> bool:
        """Whether tracing again gives the very same computation, as it may just have done."""
        numbers, arrays = self.captured
        confirmed = cached(("recurs", self.key), lambda: list[Any]([None]))
        if not arrays and confirmed[0] == numbers.tobytes():
            return True
        other = retrace()
        pairs = zip(jax.tree.leaves(self.captured), jax.tree.leaves(other.captured), strict=True)
        if self.key == other.key and all(a is b or _bits(a) == _bits(b) for a, b in pairs):
            confirmed[0] = numbers.tobytes()
            return True
        return False


def _bits(array: Any) -> bytes:
    if jax.dtypes.issubdtype(array.dtype, jax.dtypes.prng_key):
        array = jax.random.key_data(array)
    return np.asarray(array).tobytes()


def _is_number(atom: Any) -> bool:
    aval: Any = atom.aval
    return isinstance(atom, Literal) and aval.dtype == np.float32 and not aval.shape


def _replay(jaxpr: Jaxpr, outputs: Any) -> Callable[..., Any]:
    def function(captured: Any, *args: Any) -> Any:
        numbers = iter(jax.numpy.asarray(captured[0]))

        def current(atoms: Any) -> list[Any]:
            return [Literal(next(numbers), a.aval) if _is_number(a) else a for a in atoms]

        steps = [step.replace(invars=current(step.invars)) for step in jaxpr.eqns]
        renewed = jaxpr.replace(eqns=steps, outvars=current(jaxpr.outvars))
        return outputs.unflatten(jax.core.eval_jaxpr(renewed, captured[1], *jax.tree.leaves(args)))

    return function


@dataclass
class Survey:
    """What one pass over a record finds out."""

    key: Hashable = None
    custom: bool = False  # it has custom derivatives, which the record does not show
    operations: set[str] = field(default_factory=set)
    size: int = 0  # how many numbers it computes


def _survey(jaxpr: Jaxpr, numbers: list[Any] | None = None) -> Survey:
    """Describe a record. Given `numbers`, its floats go there and stay out of the key."""
    survey = Survey()
    names = {var: i for i, var in enumerate((*jaxpr.constvars, *jaxpr.invars))}
    parts: list[Any] = [tuple(var.aval for var in names)]

    def atom(a: Any) -> Hashable:
        if not isinstance(a, Literal):
            return names[a]
        if numbers is not None and _is_number(a):
            numbers.append(a.val)
            return a.aval
        return a.aval, np.asarray(a.val).tobytes()

    def option(value: Any, jitted: bool) -> Hashable:
        if isinstance(value, ClosedJaxpr | Jaxpr):
            inner = _nested(value)
            survey.size += inner.size
            survey.operations |= inner.operations
            # JAX itself fixes a jitted function's rules and constants when it first traces it.
            if getattr(value, "consts", None) or (inner.custom and jitted):
                return value
            survey.custom |= inner.custom
            return inner.key
        if type(value) in (tuple, list):
            return tuple(option(item, jitted) for item in value)
        return value if type(value).__hash__ is not None else Setting(value)

    for step in jaxpr.eqns:
        name, options = step.primitive.name, step.params
        if name in _CUSTOM_RULES:
            survey.custom, options = True, {"call_jaxpr": options["call_jaxpr"]}
        survey.operations.add(name)
        described = tuple((k, option(v, name == "jit")) for k, v in options.items())
        parts.append((step.primitive, tuple(map(atom, step.invars)), described))
        for var in step.outvars:
            names[var] = len(names)
            survey.size += getattr(var.aval, "size", 0)
    parts.append(tuple(map(atom, jaxpr.outvars)))
    survey.key = frozenset([tuple(parts)])  # a frozenset remembers its hash
    return survey


_surveyed: WeakKeyDictionary[Any, Survey] = WeakKeyDictionary()


def _nested(record: Any) -> Survey:
    if record not in _surveyed:
        _surveyed[record] = _survey(getattr(record, "jaxpr", record))
    return _surveyed[record]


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
    trace = Trace(f, *args)
    return cached(trace.key, lambda: jax.jit(trace.function))(trace.captured, *args)
