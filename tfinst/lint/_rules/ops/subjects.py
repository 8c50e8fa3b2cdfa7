"""What is known, at one place, of something that the code uses as an op."""

from dataclasses import dataclass
from typing import NamedTuple

from tfinst.lint._engine.run import Run
from tfinst.lint._engine.state import Conditions
from tfinst.lint._engine.values import UNKNOWN, Equals, Object, Trait, Value
from tfinst.lint._rules.ops.origins import Kind, kind_of

TYPE_MEMBERS = {"type": Kind.OP, "op": Kind.NODE}
"""The member that holds the op's type, and whose it is."""


@dataclass(frozen=True, slots=True)
class BeingBuilt(Trait):
    """A `NodeDef` that has one of these types, or else one that the code assigns to it."""

    types: frozenset[str]

    def join(self, other: Value) -> Value:
        return BeingBuilt(self.types | other.types) if isinstance(other, BeingBuilt) else UNKNOWN

    def lasting(self) -> None:
        return None


class Subject(NamedTuple):
    value: Object
    role: Kind
    """`OP` or `NODE`: whose members the code uses."""
    kind: Kind
    types: frozenset[str] | None
    conditions: Conditions


def subject(run: Run, value: Object, role: Kind) -> Subject:
    # An operation and its `node_def` have the same type.
    if role is Kind.OP:
        known = [_tested(run, value, "type"), _tested(run, value, "node_def", "op")]
    else:
        known = [_tested(run, value, "op"), _tested(run, value.source, "type") if value.step == "node_def" else None]
    built = run.trait(value, BeingBuilt)
    types = min(filter(None, known), key=len, default=built.types if built else None)
    return Subject(value, role, kind_of(run, value), types, run.state.conditions)


def _tested(run: Run, value: Value, *path: str) -> frozenset[str] | None:
    for name in path:
        value = run.record(value).members.get(name, UNKNOWN)
    equals = run.trait(value, Equals)
    return frozenset(option for option in equals.options if isinstance(option, str)) if equals else None


def owner_by(value: Value, *steps: object) -> Object | None:
    """The object that this is a part of, if one of the steps leads from there to here."""
    if isinstance(value, Object) and value.step in steps and isinstance(value.source, Object):
        return value.source
    return None
