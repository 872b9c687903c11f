"""PyTorch's side: its arrays, gathered into one module for each of fruitnet's layers."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import jax  # noqa: F401, which teaches NumPy the type bfloat16
import numpy as np
from safetensors import SafetensorError, safe_open

type Weights = str | os.PathLike[str] | Mapping[str, object]

_USUAL_ROLES = ("weight", "bias", "running_mean", "running_var")
# One recurrent module holds a cell for each level and direction, as in weight_ih_l1_reverse.
_RECURRENT = re.compile(r"(?P<role>(weight|bias)_(ih|hh))(_l(?P<level>\d+))?(?P<reverse>_reverse)?")
# The projections of attention, under their common names, in the order of `MultiHeadAttention`.
PROJECTIONS = {
    "q_proj": 0,
    "query": 0,
    "k_proj": 1,
    "key": 1,
    "v_proj": 2,
    "value": 2,
    "out_proj": 3,
}


class Named(NamedTuple):
    """An array, under its whole name in PyTorch."""

    name: str
    array: np.ndarray


@dataclass
class Module:
    """The arrays for one layer, by their role, such as "bias".

    Where one of PyTorch's modules makes several layers, they share its `name`, and `part` counts.
    """

    name: str
    part: int
    arrays: dict[str, Named] = field(default_factory=dict)

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {role: named.array.shape for role, named in self.arrays.items()}


@contextmanager
def opened(path: Path) -> Iterator[safe_open]:
    """A safetensors file. PyTorch's own files are pickles, which can run code."""
    if not path.is_file():
        raise FileNotFoundError(f"{path} is not a file of weights. Check its name.")
    try:
        with safe_open(path, framework="numpy") as file:
            yield file
    except SafetensorError as error:
        raise ValueError(
            f"{path} is not a whole safetensors file ({error}). Download it again, or write it "
            "with safetensors.torch.save_file(module.state_dict(), path)."
        ) from None


def read_arrays(weights: Weights) -> dict[str, np.ndarray]:
    """The arrays of a file or a dict, without BatchNorm's count of batches, which has no use."""
    if isinstance(weights, str | os.PathLike):
        with opened(Path(weights).expanduser()) as file:
            weights = {name: file.get_tensor(name) for name in sorted(file.keys())}
    if not isinstance(weights, Mapping):
        raise TypeError(
            "The weights must be a safetensors file or a dict of arrays, such as "
            f"module.state_dict(); got a {type(weights).__name__}."
        )
    return {
        name: _as_numpy(name, value)
        for name, value in weights.items()
        if not name.endswith("num_batches_tracked")
    }


def _as_numpy(name: str, value: object) -> np.ndarray:
    if hasattr(value, "detach"):  # a tensor, perhaps on a GPU or of a type that NumPy lacks
        value = value.detach().cpu().double()
    array = np.asarray(value)
    if array.dtype.kind in "OUS":
        raise TypeError(f"{name!r} is not an array. If it holds the weights, pass it alone.")
    return array


def is_in_declared_order(names: list[str]) -> bool:
    """Whether the names look like a `state_dict`'s. Files sort them, and some readers shuffle."""
    if names == sorted(names):
        return False
    latest: dict[str, int] = {}  # the position that each `Sequential` has come to
    for number, name in enumerate(names):
        steps = name.split(".")
        for depth, step in enumerate(steps):
            if step.isdigit():
                container = ".".join(steps[:depth])
                if int(step) < latest.get(container, 0):
                    return False
                latest[container] = int(step)
        weight = ".".join([*steps[:-1], "weight"])
        if steps[-1] == "bias" and weight in names and names[number - 1] != weight:
            return False
    return True


def gather(arrays: dict[str, np.ndarray], joins_projections: bool) -> list[Module]:
    """The modules, in the order of their first arrays.

    joins_projections: whether modules named like `query` and `key` make a `MultiHeadAttention`.
    """
    by_name: dict[str, dict[int, Module]] = {}
    for name, array in arrays.items():
        for owner, part, role, piece in _pieces(name, array, joins_projections):
            parts = by_name.setdefault(owner, {})
            module = parts.setdefault(part, Module(owner, part))
            module.arrays[role] = Named(name, piece)
    return [parts[part] for parts in by_name.values() for part in sorted(parts)]


def _pieces(
    name: str, array: np.ndarray, joins_projections: bool
) -> Iterator[tuple[str, int, str, np.ndarray]]:
    """Where an array belongs: the module's name, its part, the role there, and the values."""
    owner, _, role = name.rpartition(".")
    parent, _, last = owner.rpartition(".")
    recurrent = _RECURRENT.fullmatch(role)
    if recurrent is not None:
        level = 0 if recurrent["level"] is None else int(recurrent["level"])
        direction = 0 if recurrent["reverse"] is None else 1
        yield owner, 2 * level + direction, recurrent["role"], array
    elif role in ("in_proj_weight", "in_proj_bias"):  # the queries', keys' and values', stacked
        for part, third in enumerate(np.split(array, 3)):
            yield owner, part, role.removeprefix("in_proj_"), third
    elif role in ("q_proj_weight", "k_proj_weight", "v_proj_weight"):
        yield owner, PROJECTIONS[role.removesuffix("_weight")], "weight", array
    elif role not in _USUAL_ROLES:  # a lone parameter, such as a class token
        yield name, 0, "weight", array
    elif joins_projections and last in PROJECTIONS:
        yield parent, PROJECTIONS[last], role, array
    else:
        yield owner, 0, role, array
