"""A jaxpr as a pure function, with a key that is equal wherever the arithmetic is the same.

Tracing takes milliseconds, and compiling takes hundreds. So a jaxpr's floats and constant arrays
are not part of its key: they are passed as arguments, and a new number compiles nothing.
"""

from collections.abc import Callable, Hashable, Sequence
from copy import copy
from functools import cached_property, reduce
from typing import Any
from weakref import WeakKeyDictionary

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Jaxpr, Literal, subjaxprs

from .checks import MUST_BE_FINITE, MUST_HOLD, all_finite
from .known import Identity
from .numpy_inputs import Bound
from .randomness import DRAWN
from .tuning import tuned_jit

# The engine never differentiates what it has traced, so such a call's rules play no part.
_CUSTOM_DERIVATIVES = ("custom_jvp_call", "custom_vjp_call")


class Computation:
    """Computes a jaxpr's outputs from `numbers, *arrays`, and whether its checks held.

    `numbers` is a vector: the `floats` among the jaxpr's arguments, then its own `literals`.
    The arrays are its constants, its other arguments that are `inputs`, and its random draws.
    """

    def __init__(
        self, jaxpr: Jaxpr, floats: Sequence[Any], inputs: Sequence[Any], bounds: Sequence[Bound]
    ) -> None:
        marked: dict[str, list[Any]] = {MUST_HOLD: [], MUST_BE_FINITE: [], DRAWN: []}
        equations = []
        for equation in jaxpr.eqns:
            mark = equation.params["name"] if equation.primitive.name == "name" else None
            if mark in marked:
                marked[mark] += equation.outvars if mark == DRAWN else equation.invars
            else:
                equations.append(equation)
        self.outputs = len(jaxpr.outvars)
        self.first_output: Any = jaxpr.outvars[0].aval if jaxpr.outvars else None
        self._floats = len(floats)
        self._conditions = len(marked[MUST_HOLD])
        self._limits = tuple(limits for _, limits in bounds)
        # For each array that must be finite: which output it is, if any.
        outputs = {id(v): position for position, v in enumerate(jaxpr.outvars)}
        self.finite = tuple(outputs.get(id(v)) for v in marked[MUST_BE_FINITE])
        self.has_checks = bool(self._conditions or self._limits or self.finite)
        indices = [index for index, _ in bounds]
        whole = jaxpr.replace(
            constvars=[],
            invars=[*floats, *jaxpr.constvars, *inputs, *marked[DRAWN]],
            eqns=equations,
            outvars=[*jaxpr.outvars, *marked[MUST_HOLD], *indices, *marked[MUST_BE_FINITE]],
        )
        self.literals: list[float] = []
        layout = self.outputs, self._floats, self._conditions, self._limits
        self.key = _structure(whole, self.literals), layout
        self._jaxpr = whole

    def detached(self) -> Computation:
        """This computation, fit to be kept. While JAX's 32-bit copy of a NumPy array lives, JAX
        reuses it even if the array has changed, so no such copy may stay."""
        self._jaxpr = _with_literals(self._jaxpr, lambda literal: copy(literal.val))
        return self

    def evaluate(self, numbers: Any, *arrays: Any) -> tuple[list[Any], Any, list[Any]]:
        """The outputs; whether the checks held, or None if there are none; what must be finite."""
        scalars = iter(numbers)
        floats = [next(scalars) for _ in range(self._floats)]
        jaxpr = _with_literals(self._jaxpr, lambda a: next(scalars) if _is_lifted(a) else a.val)
        results = iter(jax.core.eval_jaxpr(jaxpr, [], *floats, *arrays))
        outputs = [next(results) for _ in range(self.outputs)]
        conditions = [jnp.all(next(results)) for _ in range(self._conditions)]
        for limits in self._limits:
            value = next(results)
            if limits is None:
                conditions.append(jnp.all(jnp.isfinite(value)))
            else:
                conditions.append(jnp.all((value >= 0) & (value <= np.array(limits).squeeze())))
        return outputs, reduce(jnp.logical_and, conditions) if conditions else None, list(results)

    @cached_property
    def run(self) -> Callable[..., tuple[list[Any], Any]]:
        """The compiled function. It gives the outputs, and whether all checks held, or None."""

        def once(numbers: Any, *arrays: Any) -> tuple[list[Any], Any]:
            outputs, held, weights = self.evaluate(numbers, *arrays)
            return outputs, both(held, all_finite(weights) if weights else None)

        return tuned_jit(once)

    def equations(self) -> list[Any]:
        """Every equation, also those nested in others."""
        jaxprs = [self._jaxpr]
        for jaxpr in jaxprs:  # the list grows as it is read
            jaxprs += subjaxprs(jaxpr)
        return [equation for jaxpr in jaxprs for equation in jaxpr.eqns]


def both(first: Any, second: Any) -> Any:
    """Whether two conditions hold, either of which may be None for no condition."""
    if first is None or second is None:
        return second if first is None else first
    return first & second


def _is_lifted(atom: Any) -> bool:
    aval: Any = atom.aval
    return isinstance(atom, Literal) and not aval.shape and aval.dtype == number_type()


def number_type() -> np.dtype:
    """The type of a Python float in JAX."""
    return np.dtype(np.float64 if jax.enable_x64.value else np.float32)


def _with_literals(jaxpr: Jaxpr, value_of: Callable[[Literal], Any]) -> Jaxpr:
    def renewed(atoms: Any) -> list[Any]:
        return [Literal(value_of(a), a.aval) if isinstance(a, Literal) else a for a in atoms]

    equations = [equation.replace(invars=renewed(equation.invars)) for equation in jaxpr.eqns]
    return jaxpr.replace(eqns=equations, outvars=renewed(jaxpr.outvars))


def _structure(jaxpr: Jaxpr, literals: list[float] | None = None) -> Hashable:
    """A jaxpr's key. Given a list of `literals`, its floats go there and not into the key."""
    numbers = {var: i for i, var in enumerate((*jaxpr.constvars, *jaxpr.invars))}
    parts: list[Any] = [tuple(var.aval for var in numbers)]

    def atom(a: Any) -> Hashable:
        if not isinstance(a, Literal):
            return numbers[a]
        if literals is not None and _is_lifted(a):
            literals.append(float(a.val))
            return a.aval
        return a.aval, np.asarray(a.val).tobytes()

    for equation in jaxpr.eqns:
        settings = equation.params
        if equation.primitive.name in _CUSTOM_DERIVATIVES:
            settings = {"call_jaxpr": settings["call_jaxpr"]}
        described = tuple((name, _setting(value)) for name, value in settings.items())
        parts.append((equation.primitive, tuple(map(atom, equation.invars)), described))
        for var in equation.outvars:
            numbers[var] = len(numbers)
    parts.append(tuple(map(atom, jaxpr.outvars)))
    return frozenset([tuple(parts)])  # a frozenset remembers its hash


_inner_keys: WeakKeyDictionary[Any, Hashable] = WeakKeyDictionary()


def _setting(value: Any) -> Hashable:
    if isinstance(value, Jaxpr):
        if value.consts:
            return value
        if value not in _inner_keys:
            _inner_keys[value] = _structure(value)
        return _inner_keys[value]
    if type(value) in (tuple, list):
        return tuple(map(_setting, value))
    return value if type(value).__hash__ is not None else Identity(value)
