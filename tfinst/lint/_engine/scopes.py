"""Variables, and the functions and classes that close over them."""

import ast
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from functools import reduce

from tfinst.lint._engine.syntax import FunctionNode
from tfinst.lint._engine.values import UNKNOWN, Global, Trait, Value, next_serial


class Cell:
    """One variable. What it holds at one point of the program is in the state."""

    __slots__ = ("history", "is_over", "name", "serial")

    def __init__(self, name: str, serial: int) -> None:
        self.name, self.serial, self.is_over = name, serial, False
        self.history: list[Value] = []

    def at_any_time(self) -> Value:
        """For a function that runs after the variable's scope has been followed to its end."""
        if len(self.history) > 1:
            self.history = [reduce(lambda ours, value: ours.join(value), self.history)]
        return self.history[0] if self.history else UNKNOWN


class Scope:
    """One run of a module, a function, a class's body or a comprehension."""

    __slots__ = ("cells", "exposed", "is_captured", "made", "node", "parent", "serial", "volatile")

    def __init__(self, node: ast.AST, parent: "Scope | None", volatile: Set[str] = frozenset()) -> None:
        self.node, self.parent, self.serial = node, parent, next_serial()
        self.cells: dict[str, Cell] = {}
        self.volatile = volatile
        """Other code may bind these at any time, so they are never known."""
        self.exposed: set[str] = set()
        """Code that we do not follow may read these at any time, and change what they hold."""
        self.is_captured = False
        self.made: Class | None = None
        """The class that this is the body of."""

    def visible(self) -> Iterator["Scope"]:
        """Where a name is looked for, from the inside out."""
        yield self
        scope = self.parent
        while scope:
            if not isinstance(scope.node, ast.ClassDef):
                yield scope
            scope = scope.parent

    def find(self, name: str) -> Cell | None:
        if name in self.cells:
            return self.cells[name]
        scope = self.parent
        while scope and (name not in scope.cells or type(scope.node) is ast.ClassDef):
            scope = scope.parent
        return scope.cells[name] if scope else None

    def qualified(self, expression: ast.expr) -> str | None:
        """For a hint: the name of what was imported; "" for the file's own class; None if it is not known."""
        if isinstance(expression, ast.Attribute):
            owner = self.qualified(expression.value)
            return owner and f"{owner}.{expression.attr}"
        cell = self.find(expression.id) if isinstance(expression, ast.Name) else None
        latest = cell.history[-1] if cell and cell.history else None
        return latest.name if isinstance(latest, Global) else "" if isinstance(latest, Class) else None


@dataclass(frozen=True, slots=True, eq=False)
class Function(Value):
    node: FunctionNode
    scope: Scope
    """Where it was defined."""
    defaults: Mapping[str, Value]
    is_method = True

    def parts(self) -> Iterable[Value]:
        return self.defaults.values()


@dataclass(frozen=True, slots=True, eq=False)
class Class(Value):
    node: ast.ClassDef
    scope: Scope
    """Its body, whose variables are its members."""
    bases: tuple[Value, ...]
    """All that it derives from, in the order in which a member is looked for. One that is no `Class` hides the rest."""
    is_plain: bool
    """Whether its instances are made, and their members kept, in the ordinary way."""
    fields: tuple[str, ...] | None = None
    """Those of a dataclass."""

    def order(self) -> tuple[Value, ...]:
        return self, *self.bases

    def parts(self) -> Iterable[Value]:
        return self.bases


@dataclass(frozen=True, slots=True)
class Instance(Trait):
    """Of one of the file's classes."""

    cls: Class
    is_exact: bool = True
    """If not, it may be of a subclass that we have not seen."""

    def parts(self) -> Iterable[Value]:
        return (self.cls,)


@dataclass(frozen=True, slots=True)
class Private(Trait):
    """Only code that we followed has had the object, so its members are what that code assigned."""

    def lasting(self) -> None:
        return None


@dataclass(frozen=True, slots=True)
class Partial(Value):
    """A function with some of its arguments: a bound method, or what `functools.partial` gives."""

    function: Value
    args: tuple[Value, ...]
    keywords: tuple[tuple[str, Value], ...] = ()
    may_be_overridden: bool = False

    def parts(self) -> Iterable[Value]:
        return (self.function, *self.args, *(value for _, value in self.keywords))


@dataclass(frozen=True, slots=True)
class Descriptor(Value):
    kind: str
    """`property`, `staticmethod` or `classmethod`."""
    function: Value

    def parts(self) -> Iterable[Value]:
        return (self.function,)


@dataclass(frozen=True, slots=True)
class Super(Value):
    after: Class
    owner: Value

    def parts(self) -> Iterable[Value]:
        return (self.owner,)
