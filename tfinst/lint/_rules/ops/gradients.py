"""Follows each function that is given to `RegisterGradient`, with an op of the types that it is registered for."""

import ast
from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from tfinst.lint._engine import syntax
from tfinst.lint._engine.domain import Call
from tfinst.lint._engine.run import Run
from tfinst.lint._engine.scopes import Function
from tfinst.lint._engine.syntax import FunctionNode, Located
from tfinst.lint._engine.values import NONE, UNKNOWN, Const, Equals, Global, Object, Unknown, Value
from tfinst.lint._rules.ops import spelling
from tfinst.lint._rules.ops.judge import Judge
from tfinst.lint._rules.ops.origins import Differentiated, Kind, kind_of_hint
from tfinst.lint._rules.ops.subjects import subject
from tfinst.lint._rules.rule import File, Rule

_REGISTER = "RegisterGradient"


@dataclass(frozen=True, slots=True)
class _Registration(Value):
    op_type: str | None
    """None if the function may get any op."""
    is_tensorflow_s: bool
    """Caffe2 has a `RegisterGradient` too."""


class Gradients(Rule):
    needs_every_call = False

    def __init__(self, run: Run, file: File, judge: Judge) -> None:
        super().__init__(run, file)
        self._judge = judge
        self._op_types: dict[FunctionNode, set[str | None]] = defaultdict(set)
        self._decorated: Function | None = None
        # The op and its gradients, while a function is followed whose result is to be checked.
        self._arguments: list[Object] = []

    @staticmethod
    def applies_to(file: File) -> bool:
        return _REGISTER in file.text

    def call(self, call: Call) -> Value | None:
        if len(call.args) == 1 and isinstance(call.args[0], Function):
            self._decorated = call.args[0]
        if isinstance(call.callee, _Registration):
            return self._register(call, call.callee)
        written = syntax.last_name(getattr(call.node, "func", call.node))
        return self._registration(call) if _REGISTER in (written, call.name.rpartition(".")[2]) else None

    def _registration(self, call: Call) -> _Registration:
        is_tensorflow_s = not isinstance(call.callee, Global) or self.file.imports_tensorflow
        match call.argument(0, "op_type"):
            case Const(str(name)) if name not in self._judge.doubts.override_names:
                if is_tensorflow_s and spelling.is_camel_case(name):
                    self.report_later(call.place(0, "op_type"), partial(self._judge.misspelt, name))
                return _Registration(name, is_tensorflow_s)
        return _Registration(None, is_tensorflow_s)

    def _register(self, call: Call, registration: _Registration) -> Value | None:
        function, given = self._decorated, call.argument(0, "f")
        # Another decorator, below the registration, may call the function in any way.
        is_wrapped = given is not function
        if not function or (is_wrapped and call.node not in getattr(function.node, "decorator_list", ())):
            return given
        hints = [first.annotation for first in syntax.positional(function.node)[:1]]
        takes_an_operation = any(kind_of_hint(hint, function.scope.qualified) is Kind.OP for hint in hints)
        if takes_an_operation or (registration.is_tensorflow_s and not is_wrapped):
            self._op_types[function.node].add(registration.op_type)
            self.run.later(function, partial(self._follow, function, is_wrapped))
            if registration.op_type and not is_wrapped:
                self.report_later(function.node, partial(self._judge.parameters, function.node, registration.op_type))
        return given

    def _follow(self, function: Function, is_wrapped: bool) -> None:
        op_types, parameters = self._op_types[function.node], syntax.positional(function.node)
        op_type = UNKNOWN if None in op_types else Unknown.having(Equals(frozenset(filter(None, op_types))))
        op = Object(Unknown({Differentiated: Differentiated()}, {"type": op_type}))
        required = 0 if is_wrapped else len(parameters) - len(function.node.args.defaults)
        arguments = [op, *(Object() for _ in range(1, required))]
        self._arguments = [] if is_wrapped else arguments
        try:
            self.run.enter(function, {each.arg: value for each, value in zip(parameters, arguments, strict=False)})
        finally:
            self._arguments = []

    def returned(self, function: FunctionNode, node: Located, result: ast.expr | None, value: Value) -> None:
        if self._arguments and not self.run.frame.calls:
            items = self.run.items(value)
            if items is not None or value == NONE or self._is_one_tensor(result):
                # TensorFlow takes None or a tensor as a list of one.
                length = 1 if items is None else len(items)
                judge = partial(self._judge.result, subject(self.run, self._arguments[0], Kind.OP), length)
                # The error comes after the function has returned, where no `try` of its own can catch it.
                was_expecting, self.run.is_expecting = self.run.is_expecting, False
                self.report_later(node, judge)
                self.run.is_expecting = was_expecting

    def _is_one_tensor(self, result: ast.expr | None) -> bool:
        pending = [result]
        for part in pending:
            match part:
                case ast.Name() if self.run.lookup(part.id) in self._arguments:
                    return True
                case ast.UnaryOp(op=ast.USub()) | ast.BinOp(op=ast.Div() | ast.MatMult() | ast.Pow()):
                    return True
                case ast.BinOp():
                    pending += part.left, part.right
        return False
