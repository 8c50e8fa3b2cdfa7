"""A type hint as a value. It becomes text only when a module spells it."""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from tfinst.codegen.text import literal
from tfinst.errors import GenerateError


class Place(NamedTuple):
    module: str
    name: str


class Constant(NamedTuple):
    """`None`, `...` or what a `Literal` holds, as source text, so that `1` and `True` differ."""

    text: str


_UNION, _LIST = Constant("|"), Constant("")


@dataclass(frozen=True)
class Hint:
    """`head` is a name to look up, or where a class is declared. `a | b` is a union, and `a.of(b)` is `a[b]`."""

    head: str | Place | Constant
    arguments: tuple["Hint", ...] = ()

    def __or__(self, other: "Hint") -> "Hint":
        return union((self, other))

    def of(self, *arguments: "Hint") -> "Hint":
        return Hint(self.head, arguments)

    @property
    def options(self) -> tuple["Hint", ...]:
        return self.arguments if self.head == _UNION else (self,)

    @property
    def values(self) -> tuple[object, ...]:
        """Those of a `Literal`, or of a list of choices."""
        return tuple(ast.literal_eval(argument.spelt(str)) for argument in self.arguments)

    def walk(self) -> Iterator["Hint"]:
        yield self
        for argument in self.arguments:
            yield from argument.walk()

    def map(self, change: Callable[["Hint"], "Hint"]) -> "Hint":
        """With each part changed, from the inside out."""
        arguments = [argument.map(change) for argument in self.arguments]
        return union(arguments) if self.head == _UNION else change(self.of(*arguments))

    def spelt(self, spell: Callable[[str | Place], str]) -> str:
        arguments = [argument.spelt(spell) for argument in self.arguments]
        if self.head == _UNION:
            return " | ".join(arguments)
        head = self.head.text if isinstance(self.head, Constant) else spell(self.head)
        return f"{head}[{', '.join(arguments)}]" if arguments or self.head == _LIST else head


def union(hints: Iterable[Hint]) -> Hint:
    options = tuple(dict.fromkeys(option for hint in hints for option in hint.options))
    return options[0] if len(options) == 1 else Hint(_UNION, options)


def constant(value: object) -> Hint:
    return Hint(Constant("..." if value is ... else literal(value)))


def literals(values: Iterable[object], head: str = "Literal") -> Hint:
    return Hint(head, tuple(map(constant, values)))


@cache
def parse(text: str) -> Hint:
    try:
        return _from_syntax(ast.parse(text, mode="eval").body)
    except (SyntaxError, ValueError):
        raise GenerateError(f"not a hint: {text}") from None


def _from_syntax(node: ast.expr) -> Hint:
    match node:
        case ast.Name() | ast.Attribute():
            return Hint(ast.unparse(node))
        case ast.BinOp(left, ast.BitOr(), right):
            return _from_syntax(left) | _from_syntax(right)
        case ast.List(items):
            return Hint(_LIST, tuple(map(_from_syntax, items)))
        case ast.Subscript(head, index):
            items = index.elts if isinstance(index, ast.Tuple) and index.elts else [index]
            return _from_syntax(head).of(*map(_from_syntax, items))
    return constant(ast.literal_eval(node))


NONE = constant(None)
UNKNOWN = Hint("Unknown")
VARIES = Hint("Varies")
CHOICES = ("OneOf", "AnyCase", "Usually")
"""Heads that list a parameter's strings. A stub offers them as literals, and takes any other string too."""
