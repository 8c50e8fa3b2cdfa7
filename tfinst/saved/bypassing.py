"""Which nodes can be taken out from between others, and what their users must wait for in their place."""

from tfinst.saved.frames import Frames
from tfinst.saved.order import parents
from tfinst.saved.references import Index, Role
from tfinst.saved.store import Record

PASS_ON = (
    *("Identity", "IdentityN", "RefIdentity", "Snapshot", "DeepCopy", "StopGradient", "PreventGradient"),
    *("CheckNumerics", "CheckNumericsV2", "EnsureShape", "GuaranteeConst", "PlaceholderWithDefault"),
    *("Print", "DebugIdentity", "DebugIdentityV2", "DebugIdentityV3"),
)
"""Each output of these is the input in the same place."""


def awaited(record: Record, index: Index, frames: Frames) -> list[Record]:
    """What has run once the node has.

    Pure nodes that only compute its inputs, such as an `Assert`'s condition, give way to what they wait for in turn,
    so that `prune` can remove them. In version 1 control flow, an edge also says whether a branch runs at all.
    """
    if record.proto.op in PASS_ON:
        return [parent for parent in parents(record) if not parent.is_argument]
    controls = record.controls()
    other_users: dict[Record, set[object]] = {}
    idle = [record]
    for current in idle:
        for parent in dict.fromkeys(parents(current)):
            if parent not in other_users:
                other_users[parent] = {use.owner for use in index.to(parent.proto.name) if use.role is not Role.HINT}
            other_users[parent].discard(current)
            must_stay = parent in controls or record.body.store.is_stateful(parent.proto.op) or frames.is_flow(parent)
            if not must_stay and not other_users[parent]:
                del other_users[parent]
                idle.append(parent)
    return [parent for parent in other_users if not parent.is_argument]
