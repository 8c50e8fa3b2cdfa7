"""A topological rank for each node, repaired locally, so that an edit need not walk the graph to rule out a cycle."""

import heapq
from collections.abc import Collection, Iterator

from tfinst.errors import GraphError
from tfinst.saved._graph.op_types import MERGES, NEXT_ITERATIONS
from tfinst.saved._graph.references import Index, Role
from tfinst.saved._graph.spelling import named_node
from tfinst.saved._graph.store import Body, Record

# Ranks start far apart, and a raised one leaves room below it, so that most insertions move no other node.
_FIRST_GAP = 2**40
_RAISED_GAP = 2**20


def is_back_edge(source: Record, consumer: Record) -> bool:
    return consumer.proto.op in MERGES and source.proto.op in NEXT_ITERATIONS


def parents(record: Record) -> list[Record]:
    """The nodes that a node waits for, by data or control, without a version 1 loop's back edge."""
    named = (record.body.by_name.get(named_node(edge)) for edge in record.proto.input)
    return [parent for parent in named if parent is not None and not is_back_edge(parent, record)]


def depths(body: Body) -> dict[Record, int]:
    """The longest path to each node, in topological order. Nodes on or after a cycle are left out."""
    waiting = {}
    children: dict[Record, list[Record]] = {}
    for record in (*body.arguments.values(), *body.records()):
        before = parents(record)
        waiting[record] = len(before)
        for parent in before:
            children.setdefault(parent, []).append(record)
    ready = [record for record, count in waiting.items() if not count]
    depth = dict.fromkeys(ready, 0)
    for record in ready:
        for child in children.get(record, ()):
            waiting[child] -= 1
            if not waiting[child]:
                depth[child] = depth[record] + 1
                ready.append(child)
    return depth


def in_order(body: Body) -> list[Record]:
    """Each node after those that it waits for."""
    ordered = [record for record in depths(body) if not record.is_argument]
    if len(ordered) < len(body.records()):
        raise GraphError(f"{body} has a cycle")
    return ordered


def cycles(body: Body) -> Iterator[list[Record]]:
    """Cycles that are no version 1 loop, each in the direction of its edges. No two share a node."""
    ordered = depths(body)
    seen: set[Record] = set()
    for record in body.records():
        path: dict[Record, int] = {}
        while record not in ordered and record not in seen:
            seen.add(record)
            path[record] = len(path)
            record = next(parent for parent in parents(record) if parent not in ordered)
        if record in path:
            yield [record, *reversed(list(path)[path[record] + 1 :])]


class Order:
    """Every node outranks its parents. A graph that was loaded with a cycle has no ranks, and is walked in full."""

    def __init__(self, body: Body, index: Index) -> None:
        self._index = index
        self._rank = {record: depth * _FIRST_GAP for record, depth in depths(body).items()}
        self._is_ranked = len(self._rank) == len(body.arguments) + len(body.records())

    def ancestors(self, record: Record, candidates: Collection[Record]) -> set[Record]:
        """Those of the candidates that the node is computed from, itself included."""
        if not candidates:
            return set()
        rank = self._rank.get
        floor = min(rank(candidate, 0) for candidate in candidates)
        seen = {record}
        pending = [record]
        while pending:
            current = pending.pop()
            if not self._is_ranked or rank(current, 0) > floor:
                fresh = set(parents(current)) - seen
                seen |= fresh
                pending += fresh
        return seen.intersection(candidates)

    def add(self, record: Record) -> None:
        if self._is_ranked:
            self._rank[record] = 1 + max((self._rank[parent] for parent in parents(record)), default=-1)

    def discard(self, record: Record) -> None:
        self._rank.pop(record, None)

    def link(self, source: Record, consumer: Record) -> None:
        """Account for a new edge that makes no cycle."""
        rank = self._rank
        # By old rank, so that a node is raised after all its parents, and once.
        queue: list[tuple[int, int, Record]] = []
        floors: dict[Record, int] = {}

        def push(parent: Record, child: Record) -> None:
            if rank[child] <= rank[parent] and not is_back_edge(parent, child):
                if child not in floors:
                    heapq.heappush(queue, (rank[child], id(child), child))
                floors[child] = max(floors.get(child, 0), rank[parent])

        if self._is_ranked:
            push(source, consumer)
        while queue:
            record = heapq.heappop(queue)[2]
            rank[record] = floors.pop(record) + _RAISED_GAP
            for reference in self._index.to(record.proto.name):
                if reference.role is not Role.HINT and isinstance(reference.owner, Record):
                    push(record, reference.owner)
