"""Models print as Flux's do: one layer to a line, with parameter counts."""

import operator
from functools import partial
from typing import Any

import numpy as np

from .._util.arrays import concrete
from ..functions.activations import identity, sigmoid
from .drafts import Node
from .graph import Graph

_SYMBOLS = [(sigmoid, "σ"), (operator.add, "+"), (operator.sub, "-"), (operator.mul, "*")]


def name_of(value: Any) -> str:
    """A layer, function or setting as Julia would write it."""
    if isinstance(value, Node) and hasattr(value, "summary"):
        try:
            return value.summary()
        except AttributeError:  # a gradient holds None where the model has an unused array
            return f"{type(value).__name__}(…)"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, partial):
        return name_of(value.func)
    symbol = next((symbol for f, symbol in _SYMBOLS if f is value), None)
    return symbol or getattr(value, "__name__", None) or str(value)


def signature(layer: Any, *shown: Any, separator: str = ", ", **options: tuple[Any, Any]) -> str:
    """`Name(shown, activation, options)`. An option is (value, default), left out if equal."""
    act = getattr(layer, "act", identity)
    text = ", ".join(map(name_of, shown if act is identity else (*shown, act)))
    changed = []
    for name, (value, default) in options.items():
        if value != default:
            value = value[0] if isinstance(value, tuple) and len(set(value)) == 1 else value
            if value != default:
                changed.append(f"{name}={name_of(value)}")
    return f"{type(layer).__name__}({text}{separator if changed else ''}{', '.join(changed)})"


def with_bias(layer: Any, *sizes: Any) -> str:
    """The signature of a layer whose only option is whether it has a bias."""
    return signature(layer, *sizes, separator="; ", bias=(layer.bias is not None, True))


def display(model: Any) -> str:
    """The full printout of a model."""
    if not _opens(model):
        return _commented(name_of(model), 20, model, " non-trainable")
    *lines, last = _lines(model, "", "", ())
    graph = Graph(model)
    trained, others = _split(graph)
    size = _bytes(sum(array.size * array.dtype.itemsize for array in graph.arrays))
    if len(trained) <= 2:
        lines.append(")")
    elif others:
        lines += [
            f"{')':10}# Total: {len(trained)} trainable arrays, {_count(trained)} parameters,",
            f"{'':10}# plus {len(others)} non-trainable, {_count(others)} parameters, "
            f"summarysize {size}.",
        ]
    else:
        total = f"# Total: {len(trained)} arrays, {_count(trained)} parameters, {size}."
        lines.append(f"{last.rstrip(','):20}{total}")
    return "\n".join(lines)


def _opens(value: Any) -> bool:
    parts = value.parts() if isinstance(value, Node) and hasattr(value, "parts") else ()
    return any(isinstance(part, Node) for _, part in parts)


def _lines(value: Any, label: str, indent: str, parents: tuple[int, ...]) -> list[str]:
    if id(value) in parents:
        return [f"{indent}{label}{type(value).__name__}(…),"]
    if not _opens(value):
        return [_commented(f"{indent}{label}{name_of(value)},", 40, value, "")]
    lines = [f"{indent}{label}{type(value).__name__}("]
    for name, part in value.parts():
        lines += _lines(part, f"{name} = " if name else "", indent + "  ", (*parents, id(value)))
    return [*lines, f"{indent}),"]


def _commented(text: str, column: int, layer: Any, suffix: str) -> str:
    trained, others = _split(Graph(layer))
    if not trained:
        return text
    comment = f"# {_count(trained)} parameters"
    if others:
        comment += f", plus {_count(others)}{suffix}"
    values = [np.asarray(v, np.float32) for a in trained if (v := concrete(a)) is not None]
    if values and not any(v.any() for v in values):
        comment += "  (all zero)"
    elif any(np.isnan(v).any() for v in values):
        comment += "  (some NaN)"
    elif any(np.isinf(v).any() for v in values):
        comment += "  (some Inf)"
    return f"{text + '  ':{column}}{comment}"


def _split(graph: Graph) -> tuple[list[Any], list[Any]]:
    pairs = list(zip(graph.arrays, graph.trainable, strict=True))
    return [a for a, trained in pairs if trained], [a for a, trained in pairs if not trained]


def _count(arrays: list[Any]) -> str:
    return f"{sum(array.size for array in arrays):_}"


def _bytes(size: int) -> str:
    for power, unit in (30, "GiB"), (20, "MiB"), (10, "KiB"):
        if size >> power:
            return f"{size / 2**power:.3f} {unit}"
    return f"{size} bytes"
