"""What an update rule is."""

from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self, dataclass_transform

import jax
import optax
from jax import Array

from .._util.advice import advised
from .._util.registry import savable
from ..engine.known import FloatsAreInputs


class Rule(FloatsAreInputs):
    """Turns the gradient g of one array x into a step d; training then does x ← x − d.

    A rule gives either `recipe`, an optax transformation without optax's final change of sign,
    or its own `init` and `step`. A rate can be changed at any moment, at no cost.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __post_init__(self) -> None:
        for name, value in settings(self).items():
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self.__dataclass_fields__:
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

    def __copy__(self) -> Self:
        return self.adjusted({})  # without the momentum that `train` keeps in a bare rule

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


@dataclass_transform()
def rule[R: type](cls: R) -> R:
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
    return savable(cls, state_of=settings)
