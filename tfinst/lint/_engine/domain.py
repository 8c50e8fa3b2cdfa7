"""How the engine is taught what a library does."""

import ast
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, TypeAlias

from tfinst.lint._engine.syntax import FunctionNode, Located
from tfinst.lint._engine.values import Global, Method, Object, Step, Trait, Value

Operator: TypeAlias = ast.operator | ast.unaryop | ast.cmpop


class Call(NamedTuple):
    node: Located
    callee: Value
    args: tuple[Value, ...]
    """Up to the first `*` whose items are unknown."""
    keywords: Mapping[str, Value]
    has_more_args: bool = False
    has_more_keywords: bool = False

    @property
    def is_complete(self) -> bool:
        return not (self.has_more_args or self.has_more_keywords)

    @property
    def name(self) -> str:
        """`tensorflow.nn.relu` or `builtins.len`; `keras.Model.fit` on an instance of the file's subclass; else ""."""
        callee = self.callee
        if type(callee) is Global:
            return callee.name
        return f"{callee.base}.{callee.name}" if type(callee) is Method and callee.base else ""

    @property
    def receiver(self) -> Value | None:
        return self.callee.owner if type(self.callee) is Method else None

    @property
    def method(self) -> str:
        """The name after the receiver, or "" if there is none."""
        return self.callee.name if type(self.callee) is Method else ""

    def argument(self, position: int | None, name: str) -> Value | None:
        is_positional = position is not None and position < len(self.args)
        return self.args[position or 0] if is_positional else self.keywords.get(name)

    def place(self, position: int | None, name: str) -> Located:
        """Where that argument is written; the whole call if that cannot be told."""
        if isinstance(self.node, ast.Call):
            written = self.node.args
            is_plain = len(written) == len(self.args) and not any(isinstance(each, ast.Starred) for each in written)
            if is_plain and position is not None and position < len(written):
                return written[position]
            return next((keyword.value for keyword in self.node.keywords if keyword.arg == name), self.node)
        return self.node

    def operands(self) -> Iterable[Value]:
        return (*self.args, *self.keywords.values())


@dataclass(frozen=True, slots=True)
class Harmless(Trait):
    """An answer that says nothing of the result, and only that the library leaves its operands as they are."""


class Domain:
    """The engine asks each domain, in order, about all that is not plain Python or the file's own code.

    An answer is one of these:

    - None: no opinion. If all say so, the result is unknown and the operands are forgotten.
    - A `Trait`: the result is a new object, with the traits that all domains give. The operands stay as they are,
      but for the file's functions and instances among the arguments, which the library may call at any time.
    - Any other value: it is the result, no later domain is asked, and nothing is forgotten.
    """

    needs_every_call: ClassVar[bool] = True
    """If no domain does, a call is followed only where it hands on something that a domain or a test taught."""

    def call(self, call: Call) -> Value | None:
        """Builtins and decorators come here too."""
        return None

    def attribute(self, node: Located, owner: Value, name: str) -> Value | None:
        """Not for a qualified name, nor for a method that is called at once."""
        return None

    def item(self, node: Located, owner: Value, key: Value) -> Value | None:
        return None

    def operate(self, node: Located, operator: Operator, operands: Sequence[Value]) -> Value | None:
        """For `x += y`, the node is the `ast.AugAssign`."""
        return None

    def iterate(self, node: Located, iterable: Value) -> Value | None:
        """Any one item, or a `Stream`. The node is the loop, comprehension, call, `*` or target that iterates."""
        return None

    def truth(self, node: ast.expr, value: Value) -> Value | None:
        """A `Const`, if the test can be decided."""
        return None

    def manage(self, node: ast.expr, manager: Value) -> AbstractContextManager[Value] | None:
        """Something to enter around the block, which gives the value for `as`. Those of all domains are entered.

        To answer is to say that the manager lets exceptions through. Under any other, the code expects errors.
        """
        return None

    def assign(self, node: Located, owner: Value, step: Step, value: Value) -> None:
        """Told of `owner.name = value`, and with a `Key` of `owner[key] = value`. `del` assigns an unknown."""

    def bound(self, target: ast.Name | ast.Attribute, value: Value) -> None:
        """Told of each assignment to a name or a member."""

    def returned(self, function: FunctionNode, node: Located, result: ast.expr | None, value: Value) -> None:
        """Told of each `return`, and of each side of a conditional that is returned."""

    def is_fixed(self, owner: Object, step: Step) -> bool:
        """Whether no code can change this member, so that it is never forgotten."""
        return False

    def exports(self, name: str) -> bool:
        """Whether a qualified name exists, so that `from module import *` brings it."""
        return False
