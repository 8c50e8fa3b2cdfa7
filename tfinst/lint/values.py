"""What the lint knows of the objects in a program, at one point of it."""

import ast
import enum
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TypeAlias


class Kind(enum.Enum):
    UNKNOWN = enum.auto()
    FOREIGN = enum.auto()
    """Of a class that is not TensorFlow's."""
    OP = enum.auto()
    NODE = enum.auto()
    TENSOR = enum.auto()
    OPS = enum.auto()
    NODES = enum.auto()
    TENSORS = enum.auto()


COLLECTION_OF = {Kind.OP: Kind.OPS, Kind.NODE: Kind.NODES, Kind.TENSOR: Kind.TENSORS, Kind.FOREIGN: Kind.FOREIGN}
# A `node_def` is one node on an operation, and all the nodes on a function.
ITEM_OF = {collection: item for item, collection in COLLECTION_OF.items()} | {Kind.NODE: Kind.NODE}
_MEMBER_KINDS = {"node": Kind.NODES, "node_def": Kind.NODE, "inputs": Kind.TENSORS, "outputs": Kind.TENSORS}
_OWN_MEMBER_KINDS = {(Kind.TENSOR, "op"): Kind.OP, (Kind.OP, "control_inputs"): Kind.OPS}

Step: TypeAlias = str | tuple[str, Hashable] | None
"""The way from a value to a part of it: a member's name, `("[]", key)` or `("get_attr", name)`."""
Tests: TypeAlias = tuple[tuple[ast.expr, bool], ...]


class Value:
    """One object. Names that are bound to it share what is learnt of it, and so do equal paths from it."""

    __slots__ = ("assigned_types", "kind", "owner", "parts", "step")

    def __init__(self, kind: Kind = Kind.UNKNOWN, owner: "Value | None" = None, step: Step = None) -> None:
        self.kind, self.owner, self.step = kind, owner, step
        self.parts: dict[Step, Value] = {}
        # The op types that the code gives this node anywhere; "" for one that it computes.
        self.assigned_types: frozenset[str] = frozenset()

    def part(self, step: Step) -> "Value":
        if step not in self.parts:
            self.parts[step] = Value(self._kind_of(step), self, step)
        return self.parts[step]

    def owner_by(self, *steps: Step) -> "Value | None":
        """The value that this is a part of, if one of the steps leads from there to here."""
        return self.owner if self.step in steps else None

    @property
    def holder(self) -> "Value":
        """The value under which the op types are kept: an operation and its `node_def` have the same."""
        return self.owner_by("node_def") or self

    def _kind_of(self, step: Step) -> Kind:
        if isinstance(step, tuple):
            return ITEM_OF.get(self.kind, Kind.UNKNOWN) if step[0] == "[]" else Kind.UNKNOWN
        if step is None or self.kind is Kind.FOREIGN:
            return Kind.UNKNOWN
        return _MEMBER_KINDS.get(step) or _OWN_MEMBER_KINDS.get((self.kind, step), Kind.UNKNOWN)


@dataclass
class State:
    bound: dict[str | Value, Value] = field(default_factory=dict)
    """What each name holds, and each part that was assigned to."""
    types: dict[Value, frozenset[str]] = field(default_factory=dict)
    """The op types that a value, or each item of a collection, may have. Any, if it is not here."""
    tests: Tests = ()
    """The conditions that came out the same on every way here."""
    is_reachable: bool = True

    def copy(self) -> "State":
        return State(self.bound.copy(), self.types.copy(), self.tests, self.is_reachable)

    def like(self, kind: Kind, types: frozenset[str] | None) -> Value:
        """A new value."""
        value = Value(kind)
        if types is not None:
            self.types[value] = types
        return value

    def types_of(self, value: Value) -> frozenset[str] | None:
        types = self.types.get(value.holder)
        return None if types is None else types | value.assigned_types

    def forget_members(self, owner: Value) -> None:
        """But for those that never change on TensorFlow's objects."""
        for value in self.types:
            while value.owner and value.owner is not owner:
                value = value.owner
            if value.owner and value.step not in ("op", *_MEMBER_KINDS):
                self.bound[value] = Value(value.kind)

    def join(self, other: "State") -> "State":
        """What holds where two ways meet."""
        if not (self.is_reachable and other.is_reachable):
            return self if self.is_reachable else other
        shared = min(len(self.tests), len(other.tests))
        while shared and self.tests[shared - 1] != other.tests[shared - 1]:
            shared -= 1
        types = {value: self.types[value] | other.types[value] for value in self.types.keys() & other.types.keys()}
        joined = State(self.bound.copy(), types, self.tests[:shared])
        for key in {key for key, _ in self.bound.items() ^ other.bound.items()}:
            ours, theirs = (state.bound.get(key) or Value() for state in (self, other))
            kinds = {ours.kind, theirs.kind} - {Kind.UNKNOWN}
            first, second = self.types_of(ours), other.types_of(theirs)
            joined.bound[key] = joined.like(
                Kind.FOREIGN if len(kinds) > 1 else next(iter(kinds), Kind.UNKNOWN),
                None if first is None or second is None else first | second,
            )
        return joined
