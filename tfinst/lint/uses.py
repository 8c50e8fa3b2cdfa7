"""The places where code relies on what an op is, as `flow` hands them to `checks`."""

import ast
from typing import NamedTuple, TypeAlias

from tfinst.lint import syntax
from tfinst.lint.values import Kind, Tests, Value


class Subject(NamedTuple):
    """Something that is used as an op, and what is known of it at that place."""

    value: Value
    role: Kind
    """`OP` or `NODE`: whose members the code uses."""
    types: frozenset[str] | None
    tests: Tests
    is_caught: bool
    """Whether the code expects an exception here."""


class TypeName(NamedTuple):
    """A string that is compared with an op's type, or assigned to it."""

    at: syntax.Located
    subject: Subject
    name: str


class AttrRead(NamedTuple):
    at: ast.expr
    subject: Subject
    name: str


class TextComparison(NamedTuple):
    """An attribute's value that is compared with strings."""

    at: syntax.Located
    subject: Subject
    name: str
    texts: list[str]


class SlotRead(NamedTuple):
    at: ast.expr
    subject: Subject
    side: str
    position: int


class Unpacking(NamedTuple):
    at: ast.Tuple | ast.List
    subject: Subject
    side: str


class Gradient(NamedTuple):
    at: syntax.Function
    op: Value
    is_wrapped: bool


class Result(NamedTuple):
    """What a gradient function returns."""

    at: syntax.Located
    subject: Subject
    length: int


Use: TypeAlias = TypeName | AttrRead | TextComparison | SlotRead | Unpacking | Gradient | Result
