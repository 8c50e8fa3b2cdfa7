"""What a set of nodes needs in order to run."""

from collections.abc import Collection, Iterable

from tfinst.saved._graph.spelling import named_node
from tfinst.saved._graph.store import Body, Record


def upstream(roots: Iterable[Record], stop_at: Collection[Record] = ()) -> set[Record]:
    """The roots and all that they wait for, within their own scopes."""
    needed = set(roots)
    pending = list(needed)
    while pending:
        record = pending.pop()
        for edge in () if record in stop_at else record.proto.input:
            parent = record.body.by_name.get(named_node(edge))
            if parent is not None and parent not in needed:
                needed.add(parent)
                pending.append(parent)
    return needed


def needed_by(body: Body, names: Iterable[str], fed: Iterable[str] = ()) -> set[Record]:
    """What runs when a session fetches and feeds these names. Those that no node has are left out."""
    roots, given = (
        {body.by_name[name] for name in map(named_node, side) if name in body.by_name} for side in (names, fed)
    )
    return upstream(roots, stop_at=given)


def unfed(body: Body, names: Iterable[str], fed: Collection[str], op_types: Collection[str]) -> list[str]:
    """The nodes of these op types that the fetched names need, and that are not fed."""
    needed = {record.proto.name for record in needed_by(body, names, fed) if record.proto.op in op_types}
    return sorted(needed - set(map(named_node, fed)))
