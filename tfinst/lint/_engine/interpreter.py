"""Follows a file: its top level, and then each function with no caller, since other files may call it."""

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import NamedTuple

from tfinst.lint._engine import calls, expressions, limits, statements, syntax
from tfinst.lint._engine.domain import Domain
from tfinst.lint._engine.run import HOOKS, Frame, Note, Run
from tfinst.lint._engine.scopes import Function, Instance
from tfinst.lint._engine.state import State
from tfinst.lint._engine.syntax import FunctionNode
from tfinst.lint._engine.values import Object, Value

# Once as it stands, and once as a domain asks.
_MOST_STARTS = 2
_TAKE_NO_INSTANCE = ("staticmethod", "classmethod", "__new__", "__init_subclass__", "__class_getitem__")


class _Root(NamedTuple):
    start: Callable[[], object]
    roots: tuple[FunctionNode, ...]
    earlier: tuple[State, ...]


class Interpreter(Run):
    evaluate = expressions.evaluate
    execute = statements.execute
    apply = calls.apply

    def __init__(self, tree: ast.Module) -> None:
        super().__init__(tree)
        self._pending: dict[FunctionNode, _Root] = {}

    def follow(self, domains: Iterable[Domain]) -> list[Note]:
        """Gives what the domains noted."""
        for domain in domains:
            self.follows_every_call |= domain.needs_every_call
            for name in HOOKS:
                if getattr(type(domain), name) is not getattr(Domain, name):
                    self.hooks[name].append(getattr(domain, name))
        self.fixed_members = self.hooks["is_fixed"]
        body = self.outline.tree.body
        if body and self._start(body[0], body[-1], partial(self.execute, body)):
            starts: Counter[FunctionNode] = Counter()
            while self._pending:
                node, root = self._pending.popitem()
                starts[node] += 1
                if starts[node] <= _MOST_STARTS:
                    self.start_later(root.earlier)
                    self.roots = root.roots
                    self._start(node, node, root.start)
        expected = self.expected_functions
        return [note if expected.isdisjoint(note.roots) else note._replace(is_expected=True) for note in self.notes]

    def _start(self, first: syntax.Located, last: syntax.Located, start: Callable[[], object]) -> bool:
        lines = (last.end_lineno or last.lineno) - first.lineno
        self.frame, self.context, self.open_loops = Frame(None), {}, 0
        self.is_expecting = self.is_naming = False
        self.steps, self.step_limit, self.repeats = 0, limits.steps(lines, is_top_level=not self.roots), 1
        notes, pending = len(self.notes), len(self._pending)
        try:
            start()
        except RecursionError:
            self.skipped[first] = "the code is nested too deeply"
            del self.notes[notes:]
            while len(self._pending) > pending:
                self._pending.popitem()
            return False
        return True

    def later(self, function: Function, start: Callable[[], object] | None = None) -> None:
        if self.state.is_reachable:
            # What was learnt at the top level is seldom of use, and a long file would keep a copy for each function.
            earlier = (self.state.copy(), *self.earlier) if self.roots else ()
            start = start or partial(self.enter, function, {})
            self._pending[function.node] = _Root(start, (*self.roots, function.node), earlier)

    def enter(self, function: Function, arguments: Mapping[str, Value]) -> Value:
        node, cls = function.node, function.scope.made
        if cls and not isinstance(node, ast.Lambda) and (first := syntax.positional(node)[:1]):
            marks = [node.name, *map(syntax.last_name, node.decorator_list)]
            if not any(mark in _TAKE_NO_INSTANCE for mark in marks):
                arguments = {first[0].arg: Object.having(Instance(cls, is_exact=False)), **arguments}
        return calls.run_function(self, Frame(function, (), (node,)), arguments)

    def evaluate_iterable(self, expression: ast.expr) -> Value:
        return expressions.evaluate(self, expression, keeps_stream=True)
