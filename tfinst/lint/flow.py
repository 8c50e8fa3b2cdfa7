"""Follows, through a file's statements, which ops each name can be."""

import ast
import contextlib
from collections.abc import Iterator, Sequence
from functools import reduce

from tfinst.lint import syntax, uses
from tfinst.lint.expressions import Evaluator
from tfinst.lint.module import Module
from tfinst.lint.values import Kind, State, Value

_CATCHERS = ("suppress", "raises", "assertRaises")


def find_uses(module: Module) -> list[uses.Use]:
    walker = _Walker(module)
    if module.has_clue(module.tree):
        walker.volatile = _shared_names(module.tree)
        walker.block(module.tree.body)
    return walker.uses


class _Walker(Evaluator):
    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self._function: syntax.Function | None = None
        # The op and its gradients, in a function whose result is to be checked.
        self._arguments: list[Value] = []
        self._breaks: list[State] = []
        self._last_bindings: dict[syntax.Function, dict[str, int]] = {}

    def block(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            if self.state.is_reachable:
                self._statement(statement)

    def _statement(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign():
                self._assign(statement.targets, statement.value)
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name() as receiver))):
                # A method that is called for its effect may set the object's members.
                self.evaluate(statement.value)
                self.state.forget_members(self.evaluate(receiver))
            case ast.Expr():
                self.evaluate(statement.value)
            case ast.If():
                self._if(statement)
            case ast.Return():
                self._return(statement, statement.value)
                self.state = State(is_reachable=False)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                if self.module.has_clue(statement) or (self._function and self.state.types):
                    self.function(statement)
                self.state.bound.pop(statement.name, None)
            case ast.For() | ast.AsyncFor() | ast.While():
                self._loop(statement)
            case ast.With() | ast.AsyncWith():
                self._with(statement)
            case ast.Raise() | ast.Continue() | ast.Break():
                self.visit(syntax.children(statement))
                if isinstance(statement, ast.Break):
                    self._breaks.append(self.state)
                self.state = State(is_reachable=False)
            case ast.Assert():
                passed, self.state = self.branch(statement.test)
                self.visit(filter(None, [statement.msg]))
                self.state = passed
            case ast.AnnAssign(value=source):
                value = self.evaluate(source) if source else Value()
                if value.kind is Kind.UNKNOWN:
                    value.kind = self.module.kind_of_class(statement.annotation)
                self.bind(statement.target, value)
            case ast.Match():
                self._match(statement)
            case ast.ClassDef():
                outside = self.state
                self.state = outside.copy()
                self.block(statement.body)
                self.state = outside
                self.state.bound.pop(statement.name, None)
            case _ if hasattr(statement, "handlers"):  # `ast.TryStar` is new in Python 3.11.
                self._try(statement)  # type: ignore[arg-type]
            case _:
                self.visit(syntax.children(statement))
                self._forget_changes([statement])

    def _assign(self, targets: list[ast.expr], source: ast.expr) -> None:
        match targets, source:
            case [ast.Tuple(elts=places)], ast.Tuple(elts=sources) if len(places) == len(sources) and not any(
                isinstance(item, ast.Starred) for item in places + sources
            ):
                for place, value in zip(places, list(map(self.evaluate, sources)), strict=True):
                    self.bind(place, value)
            case _:
                value = self.evaluate(source)
                for target in targets:
                    self.bind(target, value, source)

    def _if(self, statement: ast.If) -> None:
        ends = []
        rest: list[ast.stmt] = [statement]
        # In a loop, since a converter's chain of `elif` can be longer than Python's stack is deep.
        while len(rest) == 1 and isinstance(clause := rest[0], ast.If):
            self.state, otherwise = self.branch(clause.test)
            self.block(clause.body)
            ends.append(self.state)
            self.state, rest = otherwise, clause.orelse
        self.block(rest)
        self.state = reduce(State.join, reversed(ends), self.state)

    def _loop(self, loop: ast.For | ast.AsyncFor | ast.While) -> None:
        if isinstance(loop, ast.While):
            self._forget_changes([loop.test, *loop.body])
            self.state, finished = self.branch(loop.test)
        else:
            collection = self.evaluate(loop.iter)
            self._forget_changes(loop.body)
            self.bind_item(loop.target, collection)
            finished = self.state.copy()
            # The loop may not have run at all.
            finished.bound.update(
                {name: Value() for name in map(syntax.bound_name, syntax.walk([loop.target])) if name}
            )
        outer_breaks, self._breaks = self._breaks, []
        self.block(loop.body)
        breaks, self._breaks, self.state = self._breaks, outer_breaks, finished
        self.block(loop.orelse)
        self.state = reduce(State.join, breaks, self.state)

    def _with(self, statement: ast.With | ast.AsyncWith) -> None:
        for item in statement.items:
            self.evaluate(item.context_expr)
            if item.optional_vars:
                self.bind(item.optional_vars, Value())
        managers = [item.context_expr.func for item in statement.items if isinstance(item.context_expr, ast.Call)]
        if any(self.module.full_name(manager).rpartition(".")[2].startswith(_CATCHERS) for manager in managers):
            interrupted = self._attempt(statement.body, is_caught=True)
            self.state = self.state.join(interrupted)
        else:
            self.block(statement.body)

    def _try(self, statement: ast.Try) -> None:
        before = self.state.copy()
        interrupted = self._attempt(statement.body, is_caught=bool(statement.handlers))
        self.block(statement.orelse)
        end = self.state
        for handler in statement.handlers:
            self.state = interrupted.copy()
            if handler.name:
                self.state.bound[handler.name] = Value()
            self.block(handler.body)
            end = end.join(self.state)
        if statement.finalbody:
            self.state = before
            self._forget_changes([*statement.body, *statement.handlers, *statement.orelse])
            self.block(statement.finalbody)
        self.state = end
        self._forget_changes(statement.finalbody)

    def _attempt(self, body: list[ast.stmt], is_caught: bool) -> State:
        """Walk a block, and give what holds wherever an exception leaves it."""
        start = self.state.copy()
        self._forget_changes(body)
        interrupted, self.state = self.state, start
        was_caught = self.is_caught
        self.is_caught |= is_caught
        self.block(body)
        self.is_caught = was_caught
        return interrupted

    def _forget_changes(self, code: Sequence[ast.AST]) -> None:
        for node in syntax.walk(code):
            if place := syntax.bound_name(node) or syntax.changed(node):
                self.forget(place)

    def _match(self, statement: ast.Match) -> None:
        value, end = self.evaluate(statement.subject), State(is_reachable=False)
        self.state.tests += ((statement.subject, True),)
        for case in statement.cases:
            self.state, unmatched = self._pattern(case.pattern, value)
            if case.guard:
                self.state, refused = self.branch(case.guard)
                unmatched = unmatched.join(refused)
            self.block(case.body)
            end, self.state = end.join(self.state), unmatched
        self.state = end.join(self.state)

    def _pattern(self, pattern: ast.pattern, value: Value) -> tuple[State, State]:
        """The states in which a value matches, and does not."""
        match pattern:
            case ast.MatchValue():
                return self.compare(pattern, value, [pattern.value])
            case ast.MatchOr():
                matched = State(is_reachable=False)
                for option in pattern.patterns:
                    this, self.state = self._pattern(option, value)
                    matched = matched.join(this)
                return matched, self.state
            case ast.MatchAs(pattern=inner):
                matched, unmatched = self._pattern(inner, value) if inner else (self.state, State(is_reachable=False))
                if pattern.name:
                    matched.bound[pattern.name] = value
                return matched, unmatched
        unmatched = self.state.copy()
        self._forget_changes([pattern])
        if isinstance(pattern, ast.MatchClass):
            if value.kind is Kind.UNKNOWN:
                value.kind = self.module.kind_of_class(pattern.cls)
            for member, inner in zip(pattern.kwd_attrs, pattern.kwd_patterns, strict=True):
                self.state, _ = self._pattern(inner, value.part(member))
        return self.state, unmatched

    def function(self, function: syntax.Function) -> None:
        with self._scope(function):
            for parameter in syntax.children(function.args):
                if isinstance(parameter, ast.arg):
                    kind = Kind.FOREIGN if parameter.arg == "self" else self.module.kind_of_class(parameter.annotation)
                    self.state.bound[parameter.arg] = Value(kind)
            if function in self.module.gradients:
                self._enter_gradient(function)
            if isinstance(function, ast.Lambda):
                self._return(function.body, function.body)
            else:
                self.block(function.body)

    @contextlib.contextmanager
    def _scope(self, function: syntax.Function) -> Iterator[None]:
        outside = self.state, self._function, self._arguments, self.volatile
        if self._function:
            # It may be called later, when the names that it takes from outside hold something else.
            self.state = self.state.copy()
            for name, line in self._bindings(self._function).items():
                if line > function.lineno:
                    self.forget(name)
        else:
            self.state = State()
            self.volatile = set() if isinstance(function, ast.Lambda) else _shared_names(function)
        self._function, self._arguments = function, []
        yield
        self.state, self._function, self._arguments, self.volatile = outside

    def _bindings(self, function: syntax.Function) -> dict[str, int]:
        """The last line on which a function binds each of its own names."""
        if function not in self._last_bindings:
            lines = self._last_bindings[function] = {}
            pending = syntax.children(function)
            for node in pending:
                if name := syntax.bound_name(node):
                    lines[name] = max(lines.get(name, 0), getattr(node, "lineno", 0))
                if not isinstance(node, syntax.Function | ast.comprehension):
                    pending += syntax.children(node)
        return self._last_bindings[function]

    def _enter_gradient(self, function: syntax.Function) -> None:
        registrations = self.module.gradients[function]
        decorators: list[ast.expr] = getattr(function, "decorator_list", [])
        # Another decorator, below the registration, may call the function in any way.
        is_wrapped = bool(decorators) and decorators[-1] not in registrations
        names = [syntax.string(syntax.only_argument(call)) for call in registrations]
        is_known = all(name and name not in self.module.override_names for name in names)
        op = self.state.like(Kind.OP, frozenset(filter(None, names)) if is_known else None)
        self.uses.append(uses.Gradient(function, op, is_wrapped))
        parameters = syntax.parameters(function)
        if parameters and (not is_wrapped or self.module.takes_an_operation(function)):
            self.state.bound[parameters[0].arg] = op
        if not is_wrapped:
            gradients = parameters[1 : len(parameters) - len(function.args.defaults)]
            self._arguments = [op, *(self.state.bound[parameter.arg] for parameter in gradients)]

    def _return(self, at: syntax.Located, result: ast.expr | None) -> None:
        if self._arguments and isinstance(result, ast.IfExp):
            self.state, otherwise = self.branch(result.test)
            self._return(result.body, result.body)
            self.state = otherwise
            self._return(result.orelse, result.orelse)
            return
        self.visit(filter(None, [result]))
        if self._arguments:
            length = 1 if result is None or self._is_single(result) else _length(result)
            if length is not None:
                self.uses.append(uses.Result(at, self.subject(self._arguments[0], Kind.OP), length))

    def _is_single(self, result: ast.expr) -> bool:
        """Whether it is surely None or one tensor, which TensorFlow takes as a list of one."""
        match result:
            case ast.Constant():
                return result.value is None
            case ast.Name():
                return self.evaluate(result) in self._arguments
            case ast.UnaryOp(op=ast.USub()) | ast.BinOp(op=ast.Div() | ast.MatMult() | ast.Pow()):
                return True
            case ast.BinOp():
                return any(self._is_single(side) for side in (result.right, result.left))
        return False


def _length(sequence: ast.expr) -> int | None:
    match sequence:
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return None if any(isinstance(item, ast.Starred) for item in items) else len(items)
        case ast.BinOp(op=ast.Add() | ast.Mult() as operator):
            is_sum = isinstance(operator, ast.Add)
            left, right = _length(sequence.left), (_length if is_sum else syntax.integer)(sequence.right)
            if left is not None and right is not None:
                return left + right if is_sum else left * right
    return None


def _shared_names(scope: ast.AST) -> set[str]:
    statements = syntax.statements(scope)
    return {name for node in statements if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}
