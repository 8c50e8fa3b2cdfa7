"""Which version 1 loops and branches each node lies in. An edge cannot cross a loop's frame."""

from typing import TypeAlias

from tfinst.saved._graph.op_types import ENTERS, EXITS, MERGES, SWITCHES
from tfinst.saved._graph.order import depths, parents
from tfinst.saved._graph.store import Body, Record

Context: TypeAlias = tuple[bytes | None, ...]
"""From the outside in: a loop by its frame's name, a branch as None."""


class Frames:
    def __init__(self, body: Body) -> None:
        self._body = body
        self._has_flow = any(record.proto.op in SWITCHES + ENTERS for record in body.records())
        self._contexts: dict[Record, Context] = {}

    def context(self, record: Record) -> Context:
        """Where a node's outputs are."""
        if self._has_flow and not self._contexts:
            for ordered in depths(self._body):
                self._contexts[ordered] = self._infer(ordered)
        return self._contexts.get(record, ())

    def loops(self, record: Record) -> Context:
        return tuple(frame for frame in self.context(record) if frame is not None)

    def is_flow(self, record: Record) -> bool:
        """Whether the node lies in a loop or a branch, or ends one."""
        return bool(self.context(record)) or record.proto.op in MERGES + EXITS

    def add(self, record: Record) -> None:
        self._has_flow |= record.proto.op in SWITCHES + ENTERS
        if self._contexts:
            self._contexts[record] = self._infer(record)

    def reset(self) -> None:
        """For an edit that moves nodes into or out of a branch."""
        self._contexts = {}

    def _infer(self, record: Record) -> Context:
        context = max((self._contexts.get(parent, ()) for parent in parents(record)), key=len, default=())
        op_type = record.proto.op
        if op_type in ENTERS:
            frame = record.proto.attr.get("frame_name")
            return (*context, frame.s if frame else b"")
        if op_type in SWITCHES:
            return (*context, None)
        if op_type in MERGES and context[-1:] == (None,):
            return context[:-1]
        if op_type in EXITS:
            return context[: max((place for place, frame in enumerate(context) if frame is not None), default=0)]
        return context
