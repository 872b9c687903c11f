"""What a traced function has changed in its copy, and whether compiled code can do the same."""

from typing import Any

from jax.core import Tracer

from .._util.arrays import has_tracer
from . import kinds
from .context import NeedsPython
from .copies import Change, Copy
from .reach import Snapshot, is_used_by


class Changes(NeedsPython):
    """The function changes more than arrays. Often only its first call does."""


def real_changes(copy: Copy) -> list[Change]:
    """What the function changed. Within `pure`, a change that involves no array does not count."""
    changes = copy.changes()
    relevant = set()
    for node, key, value in changes:
        if is_used_by(copy.snapshot.checked, node, key) or _holds_tracer(value):
            relevant.add(node)
    for node in {node for node, _, _ in changes} - relevant:
        copy.fill(node)
    return [change for change in changes if change[0] in relevant]


def _holds_tracer(value: Any) -> bool:
    return any(isinstance(node.thing, Tracer) for node in Snapshot((value,)).nodes)


def new_arrays(copy: Copy, changes: list[Change]) -> dict[int, Any]:
    """The arrays that now stand at other nodes than before. Any other change is refused.

    A container may be replaced by a new one of the same form, as `total = add(total, grad)` does.
    """
    if not changes:
        return {}
    before = copy.snapshot
    pairs = list(zip(before.nodes, copy.things, strict=True))
    stood_for = {node for node in before.nodes if node.kind in kinds.ARRAYS} | before.avoidable
    after = Snapshot(
        copy.things[0],
        stand_ins={id(thing): node for node, thing in pairs if node in stood_for},
        namespaces={id(node.thing): thing for node, thing in pairs if node.kind is kinds.NAMESPACE},
    )
    refusal = Changes(f"it changes {_culprit(changes)}")
    if after.key != before.key or any(key is None for _, key, _ in changes):
        raise refusal
    for node, key, _ in changes:
        is_still_there = after.nodes[node.number].thing is copy.things[node.number]
        if not is_still_there or is_used_by(before.shared, node, key):
            raise refusal  # shared code has not seen what was put in the copy
    originals = {id(copy.things[node.number]) for node in before.nodes if node.has_identity}
    arrays_now = {}
    for node in after.nodes:
        if node.thing is copy.things[node.number]:
            continue
        if node.kind is kinds.JAX_ARRAY and before.nodes[node.number] not in before.shared:
            arrays_now[node.number] = node.thing
        elif node.kind in kinds.ARRAYS or id(node.thing) in originals:
            raise refusal  # such as two models that swap places at each step
    return arrays_now


def _culprit(changes: list[Change]) -> str:
    """The name of what changed: for choice, something that is not simply a new array."""
    node, key, _ = min(changes, key=lambda change: change[1] is not None and has_tracer(change[2]))
    if key is None:
        return node.name or "a container"
    return node.name_of(key) or "a variable"
