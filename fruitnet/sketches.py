"""Sketches: a quick record of a loss that is made of built-in parts and plain arithmetic.

JAX needs about a millisecond to trace a small loss. But most built-in layers, activations and
losses compute only by calling kernels, and listing those calls takes a tenth as long. So a loss is
first run on symbols, which only kernels understand. Any other use of one spoils the sketch.
"""

import operator
from collections.abc import Callable, Sequence
from functools import lru_cache, wraps
from typing import Any, NamedTuple, NoReturn

import jax
import jax.numpy as jnp
import numpy as np
from jax.core import Tracer


class Operand(NamedTuple):
    """An argument of a kernel: where its value comes from, and what is known of it."""

    source: str  # "symbol", "array", "number" or "setting"
    which: Any  # its position among those, or the setting itself
    shape: tuple[int, ...] = ()
    dtype: Any = None


class Call(NamedTuple):
    function: Callable[..., Any]
    args: tuple[Operand, ...]
    options: tuple[tuple[str, Operand], ...]

    def run(self, value_of: Callable[[Operand], Any]) -> Any:
        return self.function(*map(value_of, self.args), **{k: value_of(v) for k, v in self.options})


class Sketch:
    """The kernels called so far, and the numbers and arrays that they were given."""

    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.numbers: list[float] = []
        self.arrays: list[Any] = []
        self.symbols = 0
        self.is_spoilt = False

    def symbol(self, like: Any) -> "Symbol":
        """A new symbol with the shape and type of `like`."""
        self.symbols += 1
        return Symbol(self, Operand("symbol", self.symbols - 1, like.shape, like.dtype))

    def record(self, function: Any, args: Sequence[Any], options: dict[str, Any]) -> "Symbol":
        """Note a call, and give the symbol for its result."""
        named = tuple((name, self._operand(value)) for name, value in options.items())
        self.calls.append(Call(function, tuple(map(self._operand, args)), named))
        try:
            return self.symbol(_result_of(self.calls[-1]))
        except Exception:
            self.spoil()

    def _operand(self, x: Any) -> Operand:
        if isinstance(x, Symbol) and x.sketch is self:
            return x.operand
        if isinstance(x, Symbol | Tracer):  # from an enclosing gradient, or the user's own vmap
            self.spoil()
        if isinstance(x, np.ndarray | np.generic | jax.Array):
            self.arrays.append(x)
            dtype = jax.dtypes.canonicalize_dtype(x.dtype, allow_extended_dtype=True)
            return Operand("array", len(self.arrays) - 1, x.shape, dtype)
        if isinstance(x, float):
            self.numbers.append(x)
            return Operand("number", len(self.numbers) - 1)
        return Operand("setting", x, dtype=type(x))

    def spoil(self) -> NoReturn:
        """Give up. The flag stays, even if the loss catches the error."""
        self.is_spoilt = True
        raise TypeError(
            "This value was kept from inside a loss. To keep values, use compile=False."
        )


def replay(calls: Sequence[Call], captured: Any, inputs: Sequence[Any]) -> list[Any]:
    """Really make the calls. Returns the value of each symbol."""
    values = {"symbol": list(inputs), "number": captured[0], "array": captured[1]}
    for call in calls:
        result = call.run(lambda x: values[x.source][x.which] if x.source in values else x.which)
        values["symbol"].append(result)
    return values["symbol"]


@lru_cache(4096)
def _result_of(call: Call) -> jax.ShapeDtypeStruct:
    def stand_in(x: Operand) -> Any:
        if x.source == "setting":
            return x.which
        return 1.0 if x.source == "number" else jnp.zeros(x.shape, x.dtype)

    return jax.eval_shape(lambda: call.run(stand_in))


def kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """`jax.jit(function)`, which a sketch can also record. It must return one array."""
    compiled = jax.jit(function, **options)

    @wraps(function)
    def call(*args: Any, **options: Any) -> Any:
        for arg in args:
            if type(arg) is Symbol:
                return arg.sketch.record(compiled, args, options)
        return compiled(*args, **options)

    return call


def _arithmetic(name: str) -> tuple[Any, Any]:
    """The methods for `symbol + other` and for `other + symbol`, or for another operator."""
    compiled = kernel(getattr(operator, name))

    def read(symbol: "Symbol", other: Any) -> Any:
        if type(other) is int and symbol.dtype == np.float32:
            return float(other)  # so that another number does not compile again
        if not isinstance(other, float | np.generic | np.ndarray | jax.Array):
            symbol.sketch.spoil()
        return other.copy() if isinstance(other, np.ndarray) else other

    return lambda a, b: compiled(a, read(a, b)), lambda a, b: compiled(read(a, b), a)


_whole_power = kernel(operator.pow, static_argnums=1)


class Symbol(jax.Array):
    """Stands for an array in a sketch. It has a shape and a type, and can do arithmetic."""

    def __init__(self, sketch: Sketch, operand: Operand) -> None:
        self.sketch, self.operand = sketch, operand

    shape: Any = property(lambda self: self.operand.shape)
    dtype: Any = property(lambda self: self.operand.dtype)
    ndim: Any = property(lambda self: len(self.operand.shape))
    T: Any = property(kernel(jnp.transpose))
    astype: Any = kernel(lambda x, dtype: x.astype(dtype), static_argnums=1)
    sum: Any = kernel(jnp.sum, static_argnames=("axis", "keepdims"))
    mean: Any = kernel(jnp.mean, static_argnames=("axis", "keepdims"))
    __add__, __radd__ = _arithmetic("add")
    __sub__, __rsub__ = _arithmetic("sub")
    __mul__, __rmul__ = _arithmetic("mul")
    __truediv__, __rtruediv__ = _arithmetic("truediv")
    __matmul__, __rmatmul__ = _arithmetic("matmul")
    __neg__: Any = kernel(operator.neg)
    __array_priority__ = 100  # NumPy then leaves `array + symbol` to the methods above

    def __pow__(self, power: Any) -> Any:
        return _whole_power(self, power) if type(power) is int else self.sketch.spoil()

    def __getattr__(self, name: str = "") -> NoReturn:
        self.sketch.spoil()


_SPECIAL = "array bool eq ne lt le gt ge float int index iter len hash repr str format reduce_ex"
_inherited = {*dir(jax.Array)} - {*dir(object), *vars(Symbol), "__slots__", "__weakref__"}
for _name in *_inherited, *(f"__{name}__" for name in _SPECIAL.split()):
    setattr(Symbol, _name, property(Symbol.__getattr__))  # so every other use spoils the sketch
