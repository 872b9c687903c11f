"""What an update rule is, and the rules that combine others."""

from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

import jax
import jax.numpy as jnp
import optax
from jax import Array

from .._util.advice import advised

R = TypeVar("R", bound=type)


class Rule:
    """Turns the gradient g of one array x into a step d; training then does x ← x − d.

    A rule gives either `recipe`, an optax transformation without optax's final change of sign,
    or its own `init` and `step`. Its numbers reach compiled code as data, so changing a rate
    compiles nothing.
    """

    __slots__ = ("memory",)  # the state that `train` keeps for a bare rule
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __post_init__(self) -> None:
        for name, value in settings(self).items():
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "memory" and name not in self.__dataclass_fields__:
            names = ", ".join(self.__dataclass_fields__)
            raise AttributeError(f"{type(self).__name__} has no {name!r}. It has: {names}.")
        default = getattr(self.__dataclass_fields__.get(name), "default", None)
        if isinstance(default, float | tuple):
            value = self._checked(name, value, default)
        object.__setattr__(self, name, value)

    def _checked(self, name: str, value: Any, default: Any) -> Any:
        try:
            value = tuple(map(float, value)) if isinstance(default, tuple) else float(value)
        except TypeError:
            raise TypeError(
                f"{name} takes a value like {default}, not a {type(value).__name__}. The model "
                "goes to train or setup(rule, model); for a schedule, use an optax optimiser."
            ) from None
        if isinstance(default, tuple) and len(value) != len(default):
            raise ValueError(f"{name} takes a value like {default}, not {value}.")
        if name == "eta" and not value >= 0 and type(self).__name__ != "Descent":
            raise ValueError(f"The learning rate eta must not be negative, but is {value}.")
        return value

    def __getstate__(self) -> dict[str, Any]:
        return settings(self)

    def recipe(self) -> optax.GradientTransformation:
        raise NotImplementedError

    def init(self, x: Array) -> Any:
        """The state for a new array."""
        return self.recipe().init(x)

    def step(self, g: Array, state: Any, x: Array) -> tuple[Any, Any]:
        """The step to subtract, and the next state."""
        return self.recipe().update(g, state, x)

    def fired(self, state: Any) -> Any:
        """Whether the `step` that gave `state` was a real one. Only `AccumGrad` holds some back."""
        return True

    def adjusted(self, changes: dict[str, Any]) -> Self:
        """A copy with those of `changes` that this rule has."""
        return replace(self, **{k: v for k, v in changes.items() if k in settings(self)})


def settings(rule: Rule) -> dict[str, Any]:
    """A rule's hyper-parameters by name."""
    return {field.name: getattr(rule, field.name) for field in fields(rule)}


RULES: dict[str, type] = {}


@dataclass_transform()
def rule(cls: R) -> R:
    """Make a subclass of `Rule` a dataclass and a pytree, whose leaves are its numbers."""

    def flatten(rule: Rule) -> tuple[list[Any], tuple[Any, ...]]:
        values = settings(rule)
        flags = tuple((k, values.pop(k)) for k, v in list(values.items()) if isinstance(v, bool))
        return list(values.values()), (tuple(values), flags)

    def unflatten(aux: tuple[Any, ...], numbers: Any) -> Any:
        made: Any = object.__new__(cls)
        vars(made).update(zip(aux[0], numbers, strict=True), **dict(aux[1]))
        return made

    jax.tree_util.register_pytree_node(dataclass(cls), flatten, unflatten)
    cls.__init__ = advised(cls.__init__)  # type: ignore[misc]
    RULES[cls.__name__] = cls
    return cls


@rule
class OptimiserChain(Rule):
    """Applies rules in turn: each one's step is the next one's gradient.

    >>> fn.OptimiserChain(fn.ClipGrad(1), fn.Descent(0.5))
    OptimiserChain(rules=(ClipGrad(delta=1.0), Descent(eta=0.5)))
    """

    rules: tuple[Rule, ...]

    def __init__(self, *rules: Rule) -> None:
        for member in rules:
            if isinstance(member, MixedPrecision):
                raise ValueError("MixedPrecision goes around the whole OptimiserChain, not in it.")
            if not isinstance(member, Rule):
                raise TypeError(
                    f"OptimiserChain takes rules such as Adam(), not a {type(member).__name__}. "
                    "Join optax transformations with optax.chain."
                )
        self.rules = rules

    def init(self, x: Array) -> Any:
        return tuple(member.init(x) for member in self.rules)

    def step(self, g: Array, state: Any, x: Array) -> tuple[Any, Any]:
        live, states = True, []
        for member, old in zip(self.rules, state, strict=True):
            g, new = member.step(g, old, x)
            states.append(new if live is True else optax.tree.where(live, new, old))
            live = live & member.fired(new)
        return jnp.where(live, g, 0), tuple(states)

    def fired(self, state: Any) -> Any:
        live = True
        for member, own in zip(self.rules, state, strict=True):
            live = live & member.fired(own)
        return live

    def adjusted(self, changes: dict[str, Any]) -> Self:
        return type(self)(*(member.adjusted(changes) for member in self.rules))


@rule
class MixedPrecision(Rule):
    """Runs `rule` on a float32 copy of 16-bit weights. For speed, see `bfloat16` instead."""

    rule: Rule

    def init(self, x: Array) -> Any:
        precise = x.astype(jnp.float32)
        return (precise if x.dtype.itemsize < 4 else None), self.rule.init(precise)

    def step(self, g: Array, state: Any, x: Array) -> tuple[Any, Any]:
        copy, inner = state
        if copy is None:
            d, inner = self.rule.step(g, inner, x)
            return d, (None, inner)
        copy = jnp.where(copy.astype(x.dtype) == x, copy, x)  # x may have been assigned meanwhile
        d, inner = self.rule.step(g.astype(jnp.float32), inner, copy)
        return x.astype(jnp.float32) - (copy - d), (copy - d, inner)

    def adjusted(self, changes: dict[str, Any]) -> Self:
        return type(self)(self.rule.adjusted(changes))
