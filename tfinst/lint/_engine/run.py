"""What the parts of the engine share while they follow a file, and all that a domain can ask of it."""

import ast
import builtins
import contextlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any, NamedTuple

from tfinst.lint._engine import syntax
from tfinst.lint._engine.containers import Elements, Entries, Stream, common, is_small
from tfinst.lint._engine.domain import Call, Domain, Harmless
from tfinst.lint._engine.heap import Heap
from tfinst.lint._engine.scopes import Cell, Function, Scope
from tfinst.lint._engine.state import State
from tfinst.lint._engine.syntax import FunctionNode, Located, Outline
from tfinst.lint._engine.values import (
    UNKNOWN,
    Const,
    Global,
    Object,
    Step,
    Trait,
    Tuple,
    Unknown,
    Value,
    Via,
    next_serial,
)

# The others, such as `__name__` and `copyright`, differ from module to module or may be absent.
_BUILTINS = {name: Global(f"builtins.{name}") for name, value in vars(builtins).items() if callable(value)}
_PATHS = (ast.Attribute, ast.Subscript, ast.NamedExpr)
HOOKS = [name for name, member in vars(Domain).items() if isinstance(member, FunctionType)]


class Note(NamedTuple):
    """What a domain saw at one place, on one way there. Of a loop, only the last pass is kept, which holds for all."""

    node: Located
    fact: object
    calls: tuple[Located, ...]
    """The calls that were followed to get here, the outermost first."""
    roots: tuple[FunctionNode, ...]
    """The function that was followed with no caller, after those in which it is defined. None at the top level."""
    is_expected: bool
    """Whether the code expects an exception here."""


@dataclass(slots=True)
class Frame:
    """One run of a function, or of the module."""

    function: Function | None
    calls: tuple[Located, ...] = ()
    callers: tuple[FunctionNode, ...] = ()
    result: Cell = field(default_factory=lambda: Cell("return", next_serial()))
    returns: list[State] = field(default_factory=list)
    breaks: list[State] = field(default_factory=list)
    continues: list[State] = field(default_factory=list)
    jumps: int = 0
    """How many `return`, `raise`, `break` and `continue` statements it has met."""


class Run(Heap):
    def __init__(self, tree: ast.Module) -> None:
        super().__init__(Outline(tree))
        self.scope = self.new_scope(tree, None)
        self.frame = Frame(None)
        self.roots: tuple[FunctionNode, ...] = ()
        self.context: Mapping[Hashable, Hashable] = {}
        """What domains have set with `within`. It holds in the functions that are called, too."""
        self.is_expecting = False
        self.expected_functions: set[FunctionNode] = set()
        """Those that are named where an exception is expected, and so may be meant to fail."""
        self.notes: list[Note] = []
        self.skipped: dict[ast.AST, str] = {}
        """The loops and functions that are past a limit, with the reason."""
        self.hooks: dict[str, list[Callable[..., Any]]] = {name: [] for name in HOOKS}
        self.star_modules: list[str] = []
        self.steps = 0
        self.step_limit = 0
        self.repeats = 1
        """How many times the loops that are being unrolled run the present code."""
        self.open_loops = 0
        """How many loops are around the present code, in its function or a caller, that may not run at all."""
        self.follows_every_call = False
        self.barren_calls: set[Hashable] = set()

    def evaluate(self, expression: ast.expr, /) -> Value:
        raise NotImplementedError

    def evaluate_iterable(self, expression: ast.expr) -> Value:
        """As `evaluate`, but an iterator that is made here stays a `Stream`, for use at once."""
        raise NotImplementedError

    def evaluate_named(self, expression: ast.expr) -> Value:
        """As `evaluate`, for what will be compared or get a name."""
        outside, self.is_naming = self.is_naming, isinstance(expression, _PATHS)
        value = self.evaluate(expression)
        self.is_naming = outside
        return value

    def execute(self, block: Sequence[ast.stmt], /) -> None:
        raise NotImplementedError

    def apply(self, call: Call) -> Value:
        raise NotImplementedError

    def enter(self, function: Function, arguments: Mapping[str, Value]) -> Value:
        """Follow a function that nothing here calls. The parameters that are not given are unknown."""
        raise NotImplementedError

    def later(self, function: Function, start: Callable[[], object] | None = None) -> None:
        """Follow a function with no caller, once the present code is done. `start` may `enter` it in its own way."""
        raise NotImplementedError

    def call(self, node: Located, callee: Value, *args: Value, **keywords: Value) -> Value:
        """Call anything, as a library does with a callback."""
        given = {name: self.particular(value) for name, value in keywords.items()}
        return self.particular(self.apply(Call(node, callee, tuple(map(self.particular, args)), given)))

    def ask(self, hook: str, *arguments: object, operands: Iterable[Value] = ()) -> Value | None:
        """The domains' answer, as `Domain` describes it. Their traits come as one `Unknown`."""
        traits: list[Trait] = []
        for method in self.hooks[hook]:
            answer: Value | None = method(*arguments)
            if isinstance(answer, Trait):
                traits.append(answer)
            elif answer is not None:
                return Object(answer) if type(answer) is Unknown else answer
        if not traits:
            return None
        if not any(trait.vouches for trait in traits):
            self.forget(operands)
        return Unknown({type(trait): trait for trait in traits if type(trait) is not Harmless})

    def tell(self, hook: str, *arguments: object) -> None:
        for method in self.hooks[hook]:
            method(*arguments)

    def note(self, node: Located, fact: object) -> None:
        if self.state.is_reachable:
            self.notes.append(Note(node, fact, self.frame.calls, self.roots, self.is_expecting))

    @contextlib.contextmanager
    def within(self, key: Hashable, value: Hashable) -> Iterator[None]:
        outside = self.context
        self.context = {**outside, key: value}
        try:
            yield
        finally:
            self.context = outside

    @contextlib.contextmanager
    def expecting(self, is_expecting: bool = True) -> Iterator[None]:
        outside = self.is_expecting
        self.is_expecting |= is_expecting
        yield
        self.is_expecting = outside

    def particular(self, value: Value, source: Value = UNKNOWN, step: Step = None) -> Value:
        """Give an unknown value an identity, so that things can be learnt of it."""
        if type(value) is Unknown:
            if step is None and value.example:
                source, step = value.example, Via.LIKENESS
            return Object(value, source, step)
        if type(value) is Stream:
            self.forget([value])
            return Object()
        return value

    def items(self, value: Value) -> tuple[Value, ...] | None:
        """Those of a tuple, a list or a range, if all are known."""
        if isinstance(value, Tuple):
            return value.items
        elements = self.trait(value, Elements) if isinstance(value, Object) else None
        return elements.items if elements and elements.kind in (list, range) else None

    def entries(self, value: Value) -> Mapping[Hashable, Value] | None:
        """Those of a dict, if all are known."""
        entries = self.trait(value, Entries) if isinstance(value, Object) else None
        return entries.items if entries else None

    def contained(self, value: Value) -> tuple[Value, ...] | None:
        """What `in` looks through, if all is known."""
        if (entries := self.entries(value)) is not None:
            return tuple(map(Const, entries))
        elements = self.trait(value, Elements)
        return elements.items if elements else self.items(value)

    def elements(self, kind: type, items: Sequence[Value] | None, item: Value = UNKNOWN) -> Elements:
        if items is None or is_small(items):
            return Elements(kind, None if items is None else tuple(items), item)
        self.forget(items)
        return Elements(kind, None)

    def collection(self, kind: type, items: Sequence[Value] | None, item: Value = UNKNOWN) -> Value:
        """A new one, with these items, or else any number that are like `item`."""
        elements = self.elements(kind, items, item)
        return Tuple(elements.items) if kind is tuple and elements.items is not None else Object.having(elements)

    def any_of(self, items: Iterable[Value]) -> Value:
        """One of them. Since we cannot tell which, a change to it may be a change to any."""
        items = list(items)
        like = common([self.sketch(item) for item in items])
        if any(item != like for item in items):
            self.forget(items, is_given=False)
        return like

    def new_scope(self, node: ast.AST, parent: Scope | None) -> Scope:
        volatile = self.outline.shared_names.get(node, set())
        scope = Scope(node, parent, volatile)
        for name in volatile:
            scope.cells[name] = Cell(name, scope.serial)
        return scope

    def end_scope(self, scope: Scope, states: Sequence[State]) -> None:
        for cell in () if scope.is_captured else scope.cells.values():
            cell.is_over = True
            for state in states:
                state.drop(cell)

    def take(self, result: Cell) -> Value:
        """The value that the ways which have met left in a cell of their own."""
        value, result.is_over = self.state.get(result) or UNKNOWN, True
        self.state.drop(result)
        return value

    def lookup(self, name: str) -> Value:
        cell = self.scope.find(name)
        value = self.read(cell) if cell else self._imported_by_star(name) or self._builtin(name)
        if self.is_expecting:
            self.expect_of(value)
        return value

    def read(self, cell: Cell) -> Value:
        value = self.state.get(cell)
        if value is None and cell.history and self.is_earlier(cell.serial):
            value = cell.at_any_time()
            if type(value) is Object and self._is_constant_collection(cell, value):
                self.keep_as_made(value)
        if value is None:
            return Object()
        if type(value) is Unknown:
            self.state.set(cell, value := self.particular(value))
        return value

    def _is_constant_collection(self, cell: Cell, value: Object) -> bool:
        contents = value.initial.trait(Elements) or value.initial.trait(Entries)
        has_constants = contents and any(isinstance(part, Const | Tuple) for part in contents.parts())
        return bool(has_constants) and cell.name in self.outline.constant_collections

    def _imported_by_star(self, name: str) -> Value | None:
        for module in reversed(self.star_modules):
            if any(exports(f"{module}.{name}") for exports in self.hooks["exports"]):
                return Global(f"{module}.{name}")
        return None

    def _builtin(self, name: str) -> Value:
        # Libraries shadow these, as `from numpy import *` does.
        may_be_shadowed = self.star_modules and name in ("abs", "all", "any", "max", "min", "pow", "round", "sum")
        return _BUILTINS[name] if name in _BUILTINS and not may_be_shadowed else Object()

    def bind(self, name: str, value: Value, scope: Scope | None = None) -> None:
        scope = scope or self.scope
        if name in scope.volatile:
            self.forget([value])
            return
        if name not in scope.cells:
            scope.cells[name] = Cell(name, scope.serial)
        cell = scope.cells[name]
        if self.state.is_reachable:
            cell.history.append(value)
        self.state.set(cell, value)
        if name in scope.exposed:
            self.forget([value])

    def forget_variables(self, scope: Scope) -> None:
        """For code that may bind any name. It is taken to leave the imports alone."""
        for name, cell in scope.cells.items():
            value = self.state.get(cell)
            if value and not isinstance(value, Global):
                self.forget([value])
                self.bind(name, UNKNOWN, scope)

    def skip(self, code: Sequence[ast.AST]) -> None:
        """Forget all that some code could change, in place of following it."""
        nodes = syntax.walk(code)
        self.forget([self.lookup(node.id) for node in nodes if isinstance(node, ast.Name)])
        for name in filter(None, map(syntax.bound_name, nodes)):
            self.bind(name, UNKNOWN)
        if any(isinstance(node, ast.Return) for node in nodes):
            self.frame.returns.append(returning := self.state.copy())
            returning.set(self.frame.result, UNKNOWN)

    def expect_of(self, value: Value) -> None:
        """It is named where an exception is expected."""
        pending, seen = [value], set()
        for part in pending:
            if isinstance(part, Function):
                self.expected_functions.add(part.node)
            elif not isinstance(part, Object):
                pending += part.parts()
            elif part not in seen:
                seen.add(part)
                pending += self.record(part).traits.values()
