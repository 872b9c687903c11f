"""Which module fills which layer. Where that cannot be told, the user is asked."""

import re
from collections.abc import Sequence

from .modules import Module
from .slots import Slot

type Pair = tuple[Slot, Module]

_WRAPPERS = re.compile(r"^(module\.|_orig_mod\.)+")  # from DataParallel and torch.compile
_ORDER = "List the modules' names in the order of the model's layers, as order=[...]."
_MOST_DIGITS = 20  # more than any number in a name has


def as_listed(modules: list[Module], order: Sequence[str]) -> list[Module]:
    """The modules of these names, in this order."""
    listed = []
    for name in order:
        parts = [module for module in modules if module.name == name]
        if not parts:
            names = list(dict.fromkeys(module.name for module in modules))
            raise ValueError(f"The weights have no module {name!r}. They have {_some(names)}.")
        listed += parts
    return listed


def pair_by_shape(slots: list[Slot], modules: list[Module], keeps_order: bool) -> list[Pair]:
    """Each layer gets the module of its own name, or else the next one that has its shapes."""
    if not keeps_order:
        modules = sorted(modules, key=_counting_order)
    pairs = _namesakes(slots, modules)
    named = {id(slot) for slot, _ in pairs}
    taken = {id(module) for _, module in pairs}
    waiting = [module for module in modules if id(module) not in taken]
    unfilled = []
    for slot in slots:
        if id(slot) in named:
            continue
        fitting = [module for module in waiting if module.shapes == slot.shapes]
        if not fitting:
            unfilled.append(slot)
            continue
        if not keeps_order:
            _check_numbered(slot, fitting)
        pairs.append((slot, fitting[0]))
        waiting = [module for module in waiting if module is not fitting[0]]
    return pairs + pair_in_turn(unfilled, _nearest_first(waiting, unfilled))


def _namesakes(slots: list[Slot], modules: list[Module]) -> list[Pair]:
    """Pair the layers and modules that have the same name.

    A bare number is no name, since PyTorch counts activations as layers and fruitnet need not.
    """
    pairs = []
    for name in dict.fromkeys(module.name for module in modules):
        if not name or name.rpartition(".")[2].isdigit():
            continue
        parts = [module for module in modules if module.name == name]
        prefixes = f"{name}.", f"{_WRAPPERS.sub('', name)}."
        inside = [slot for slot in slots if f"{slot.name}.".startswith(prefixes)]
        holds_others = any(module.name.startswith(f"{name}.") for module in modules)
        if len(inside) == len(parts) and not holds_others:
            pairs += pair_in_turn(inside, parts)
    return pairs


def _counting_order(module: Module) -> tuple[list[str], int]:
    """A key that sorts fc2 before fc10."""
    pieces = re.split(r"(\d+)", module.name)
    padded = [piece.zfill(_MOST_DIGITS) if piece.isdigit() else piece for piece in pieces]
    return padded, module.part


def _check_numbered(slot: Slot, fitting: list[Module]) -> None:
    """Sorted names tell the order only if they differ in nothing but their numbers."""
    patterns = {re.sub(r"\d+", "#", module.name): module.name for module in fitting}
    if len(patterns) > 1:
        raise ValueError(
            f"{_some(list(patterns.values()))} all fit {slot}, and the weights are sorted by name, "
            f"as in any safetensors file, so they do not tell which comes first. {_ORDER}"
        )


def _nearest_first(modules: list[Module], slots: list[Slot]) -> list[Module]:
    """Modules that fit no layer, with the likeliest partner of the first such layer in front."""
    if not slots:
        return modules

    def outline(shapes: dict[str, tuple[int, ...]]) -> set[tuple[str, int]]:
        """Each array's role and its number of axes."""
        return {(role, len(shape)) for role, shape in shapes.items()}

    wanted = outline(slots[0].shapes)
    return sorted(
        modules, key=lambda module: len(wanted.symmetric_difference(outline(module.shapes)))
    )


def pair_in_turn(slots: list[Slot], modules: list[Module]) -> list[Pair]:
    """The first module for the first layer, and so on. Each must fit, and none be left over."""
    pairs = list(zip(slots, modules, strict=False))
    for slot, module in pairs:
        _check_fits(slot, module)
    if len(slots) > len(modules):
        slot = slots[len(modules)]
        raise ValueError(
            f"The weights have nothing left for {slot}, which needs {slot.shapes}. "
            "Fill only a slice of the model, such as model[:-1], or correct its layers."
        )
    if len(modules) > len(slots):
        name, array = next(iter(modules[len(slots)].arrays.values()))
        raise ValueError(
            f"The model has no place for {name!r}, of shape {array.shape}. Add its layer, or "
            "leave it out of the weights or of order=[...]."
        )
    return pairs


def _check_fits(slot: Slot, module: Module) -> None:
    for role, (name, array) in module.arrays.items():
        if role in slot.shapes and array.shape != slot.shapes[role]:
            raise ValueError(
                f"{name!r} has shape {array.shape}, but {slot} needs {slot.shapes[role]}, in "
                "PyTorch's order of axes. Give the layer the module's sizes."
            )
    for role, (name, array) in module.arrays.items():
        if role not in slot.shapes:
            raise ValueError(
                f"{name!r} has shape {array.shape}, but {slot} has no {role}. Make the layer like "
                "the module, with options such as bias and affine."
            )
    for role, shape in slot.shapes.items():
        if role not in module.arrays:
            raise ValueError(
                f"{slot} needs a {role} of shape {shape}, but the module {module.name!r} has none. "
                "Make the layer like the module, with options such as bias=False."
            )


def _some(names: list[str], most: int = 8) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more
