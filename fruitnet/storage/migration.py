"""What a checkpoint holds, and how one of an older format version is brought into that form."""

from typing import Any, TypedDict

from .fingerprints import Facts
from .generators import SHARED, GeneratorState
from .optimisers import SavedOptimiser

SavedRun = TypedDict(
    "SavedRun",
    {
        "identity": dict[str, Facts] | None,  # None before version 3
        "history": dict[str, Any],
        "stopped": bool,
        "memory": dict[str, Any],
        "optimisers": list[SavedOptimiser],
        "variables": list[list],  # as `Variables.changed` gives them
        "chance": list[GeneratorState],  # the state of each random generator
        "chance at epoch start": list[GeneratorState],
    },
)


def migrated(saved: Any, present_states: list[GeneratorState]) -> SavedRun:
    """A checkpoint of any version, in the latest form. `present_states` are the run's own."""
    if "optimisers" not in saved:
        saved = _from_version_1(saved, present_states)
    return {"identity": None} | saved


def _from_version_1(saved: dict[str, Any], present_states: list[GeneratorState]) -> dict[str, Any]:
    """Version 1 had one optimiser and no variables, and listed generators in another order."""
    optimiser = {name: saved[name] for name in ("states", "rules", "first rules")}
    return saved | {
        "optimisers": [optimiser | {"frozen layers": None}],
        "variables": [],
        "chance": _in_order_of(present_states, saved["chance"]),
        "chance at epoch start": _in_order_of(present_states, saved["chance at epoch start"]),
    }


def _in_order_of(
    present: list[GeneratorState], saved: list[GeneratorState]
) -> list[GeneratorState]:
    """The saved states in the order of the present generators.

    A generator gets the saved state of the same stream, or else the next one of its algorithm.
    If there is neither, it keeps its present state.
    """
    shared = len(SHARED)  # these come first in every version
    ordered = list(saved[:shared])
    unused = list(saved[shared:])
    for state in present[shared:]:
        alike = [i for i, other in enumerate(unused) if _algorithm(other) == _algorithm(state)]
        same = [i for i in alike if _stream(unused[i]) == _stream(state)]
        if same:
            ordered.append(unused.pop(same[0]))
        elif alike:
            ordered.append(unused.pop(alike[0]))
        else:
            ordered.append(state)
    return ordered


def _algorithm(state: GeneratorState) -> str:
    return state["bit_generator"] if isinstance(state, dict) else "Python's"


def _stream(state: GeneratorState) -> int | None:
    """A number that NumPy's default generator takes from its seed, and never changes."""
    return state["state"].get("inc") if isinstance(state, dict) else None
