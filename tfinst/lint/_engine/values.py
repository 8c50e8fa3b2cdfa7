"""What the engine knows of a value. All values are immutable: what changes about an `Object` is kept in the state."""

import ast
import itertools
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, ClassVar, Final, TypeAlias, TypeVar

TraitT = TypeVar("TraitT", bound="Trait")
Step: TypeAlias = Hashable
"""The way from one object to another: a member's name, a `Key`, or a `Via`."""

_serials = itertools.count()
next_serial = _serials.__next__


class Value:
    __slots__ = ()
    is_method: ClassVar[bool] = False
    """Whether, as a member of a class, it is called with the instance."""

    def join(self, other: "Value") -> "Value":
        """What holds of both."""
        return self if self == other else self.description().join(other.description())

    def description(self) -> "Unknown":
        """What can still be said of it once it is mixed with another."""
        return UNKNOWN

    def sketch(self) -> "Value":
        """One that is like it, and is no particular object."""
        return self

    def parts(self) -> Iterable["Value"]:
        """The values that it holds. Code that gets hold of it can reach them."""
        return ()


class Trait(Value):
    """One fact about an object, which has at most one of each class. A `join` that gives no trait drops it."""

    __slots__ = ()
    rules_out_none: ClassVar[bool] = True
    vouches: ClassVar[bool] = True
    """Whether, as a domain's answer, it also says that the operands stay as they are."""

    def lasting(self) -> "Trait | None":
        """What is left of it after code that we do not follow has had the object."""
        return self


# The values that are made most often are `Final` and not frozen, which would take a tenth of the lint's time.
@dataclass(slots=True)
class Unknown(Value):
    """Any value that has these traits and members. It is also the record that a state keeps for an `Object`."""

    traits: Final[Mapping[type, Trait]] = field(default_factory=dict)
    members: Final[Mapping[Step, Value]] = field(default_factory=dict)
    example: Final["Object | None"] = field(default=None, compare=False)
    """One of the objects that it stands for, to tell where they come from."""

    def __hash__(self) -> int:
        return hash(frozenset(self.traits))

    @staticmethod
    def having(*traits: Trait) -> "Unknown":
        return Unknown({type(trait): trait for trait in traits})

    def trait(self, kind: type[TraitT]) -> TraitT | None:
        return self.traits.get(kind)  # type: ignore[return-value]

    def lasting_traits(self) -> Mapping[type, Trait]:
        return self.traits and {kind: left for kind, trait in self.traits.items() if (left := trait.lasting())}

    def description(self) -> "Unknown":
        return self

    def join(self, other: Value) -> "Unknown":
        theirs = other.description()
        example = self.example if self.example and self.example.step else theirs.example or self.example
        if not (self.traits or self.members) or not (theirs.traits or theirs.members):
            return Unknown({}, {}, example) if example else UNKNOWN
        traits = (
            (kind, trait.join(theirs.traits[kind])) for kind, trait in self.traits.items() if kind in theirs.traits
        )
        members = (
            (step, own.join(theirs.members[step])) for step, own in self.members.items() if step in theirs.members
        )
        return Unknown(
            {kind: trait for kind, trait in traits if isinstance(trait, Trait)},
            {step: member for step, member in members if member != UNKNOWN},
            example,
        )

    def parts(self) -> Iterable[Value]:
        return (*self.traits.values(), *self.members.values())


UNKNOWN: Final = Unknown()


class Via(Enum):
    CALL = "the result of calling its source"
    ITEM = "an item of its source"
    OPERATOR = "the result of an operator on its source"
    LIKENESS = "one of several, of which its source is an example"


@dataclass(frozen=True, slots=True)
class Key:
    """The step to `source[value]`."""

    value: Hashable


class Object(Value):
    """One object of the program. Every name for it shares what is learnt of it."""

    __slots__ = ("initial", "serial", "source", "step")

    def __init__(self, initial: Unknown = UNKNOWN, source: Value = UNKNOWN, step: Step = None) -> None:
        self.initial: Final = initial
        self.source: Final = source
        self.step: Final = step
        self.serial: Final = next_serial()

    @staticmethod
    def having(*traits: Trait) -> "Object":
        return Object(Unknown.having(*traits))

    def description(self) -> Unknown:
        return Unknown(self.initial.lasting_traits(), {}, self)

    sketch = description


class Const(Value):
    """None, `...`, a bool, a number, a str or bytes."""

    __slots__ = ("value",)
    __match_args__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value: Final = value

    def __eq__(self, other: object) -> bool:
        return type(other) is Const and type(self.value) is type(other.value) and self.value == other.value

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return f"Const({self.value!r})"

    def join(self, other: Value) -> Value:
        return other if self.value is None and isinstance(other, Global) else super().join(other)

    def description(self) -> Unknown:
        if isinstance(self.value, str | bytes):
            return Unknown.having(OfType(type(self.value)), Equals(frozenset([self.value])))
        return some(type(self.value))


NONE: Final = Const(None)


@dataclass(frozen=True, slots=True)
class OfType(Trait):
    """It is of exactly this type of constant: some int, say."""

    type: type


@dataclass(frozen=True, slots=True)
class Equals(Trait):
    """It compares equal to one of these strings, which does not make it a string."""

    options: frozenset[str | bytes]

    def join(self, other: Value) -> Value:
        return Equals(self.options | other.options) if isinstance(other, Equals) else UNKNOWN


@dataclass(frozen=True, slots=True)
class Declared(Trait):
    """An annotation or a class pattern says what it is."""

    hint: ast.expr
    qualified: Callable[[ast.expr], str | None] = field(compare=False)
    """`Scope.qualified`, where the hint is written."""
    rules_out_none = False


@dataclass(slots=True, unsafe_hash=True)
class Global(Value):
    """What an import or a builtin leads to, by its qualified name. An import that may have failed can be None."""

    name: Final[str]

    def join(self, other: Value) -> Value:
        return self if other in (self, NONE) else UNKNOWN


@dataclass(frozen=True, slots=True)
class Tuple(Value):
    items: tuple[Value, ...]

    def join(self, other: Value) -> Value:
        if isinstance(other, Tuple) and len(other.items) == len(self.items):
            return Tuple(join_each(self.items, other.items))
        return UNKNOWN

    def sketch(self) -> Value:
        return Tuple(tuple(item.sketch() for item in self.items))

    def parts(self) -> Iterable[Value]:
        return self.items


@dataclass(frozen=True, slots=True)
class Slice(Value):
    lower: Value
    upper: Value
    step: Value

    def parts(self) -> Iterable[Value]:
        return self.lower, self.upper, self.step


@dataclass(slots=True, unsafe_hash=True)
class Method(Value):
    """What `owner.name(...)` calls, where that is not the file's own code."""

    owner: Final[Value]
    name: Final[str]
    base: Final[str] = ""
    """If the owner is an instance of the file's class, the library's class that it has the method from."""

    def parts(self) -> Iterable[Value]:
        return (self.owner,)


def join_each(ours: Iterable[Value], theirs: Iterable[Value]) -> tuple[Value, ...]:
    return tuple(own.join(other) for own, other in zip(ours, theirs, strict=True))


_SOME: dict[type, Unknown] = {kind: Unknown.having(OfType(kind)) for kind in (bool, int, float, complex, str, bytes)}


def some(kind: type) -> Unknown:
    return _SOME.get(kind, UNKNOWN)
