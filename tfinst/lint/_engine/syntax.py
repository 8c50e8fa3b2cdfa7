"""Questions about a syntax tree that are answered without following it."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Set
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias, get_args

FunctionNode: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Comprehension: TypeAlias = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
Located: TypeAlias = ast.expr | ast.stmt | ast.pattern

_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_INNER_SCOPES = frozenset([*_SCOPES, ast.Lambda, *get_args(Comprehension)])
_READING_METHODS = ("get", "items", "keys", "values", "index", "count")


class Body(NamedTuple):
    free_names: frozenset[str]
    """The names that a function may take from outside."""
    is_deferred: bool
    """Whether a call only makes a generator or a coroutine."""


class Outline:
    """What holds for a whole file."""

    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.statements: list[ast.AST] = []
        """Those at any depth."""
        self.shared_names: dict[ast.AST, set[str]] = defaultdict(set)
        """By scope, the names that `global` or `nonlocal` lets another function bind."""
        self.assigned_members: set[str] = set()
        """Each `name` that is assigned to as `x.name`."""
        self._bodies: dict[FunctionNode, Body] = {}
        self._survey()

    def _survey(self) -> None:
        pending: list[tuple[list[Any], tuple[ast.AST, ...]]] = [(list(self.tree.body), (self.tree,))]
        for statements, scopes in pending:
            for statement in statements:
                kind = type(statement)
                if kind is ast.Assign or kind is ast.Delete:
                    self._note_members(statement.targets)
                elif kind is ast.AugAssign or kind is ast.AnnAssign:
                    self._note_members([statement.target])
                elif kind in _SCOPES:
                    pending.append((list(statement.body), (*scopes, statement)))
                elif kind is ast.Global or kind is ast.Nonlocal:
                    for scope in (scopes[0], scopes[-1]) if kind is ast.Global else scopes[1:]:
                        self.shared_names[scope].update(statement.names)
                elif kind is not ast.Expr and kind is not ast.Return:
                    for block in _BLOCKS:
                        statements += getattr(statement, block, ())
            self.statements += statements

    def _note_members(self, targets: Iterable[ast.AST]) -> None:
        for target in targets:
            if isinstance(target, ast.Attribute):
                self.assigned_members.add(target.attr)
            elif isinstance(target, ast.Tuple | ast.List):
                self._note_members(target.elts)

    def body(self, function: FunctionNode) -> Body:
        if function not in self._bodies:
            nodes = walk([function.body] if isinstance(function, ast.Lambda) else function.body, _INNER_SCOPES)
            names = [node for node in nodes if type(node) is ast.Name]
            inner = [self._taken_by(node) for node in nodes if type(node) in _INNER_SCOPES]
            own = {name.id for name in names if type(name.ctx) is ast.Store} | {
                each.arg for each in parameters(function)
            }
            is_deferred = not {ast.Yield, ast.YieldFrom}.isdisjoint(map(type, nodes))
            free_names = frozenset(name.id for name in names).union(*inner) - own
            self._bodies[function] = Body(free_names, is_deferred or isinstance(function, ast.AsyncFunctionDef))
        return self._bodies[function]

    def _taken_by(self, scope: ast.AST) -> Set[str]:
        """The names that it may take from the function that it stands in."""
        if isinstance(scope, FunctionNode):
            return self.body(scope).free_names | _names([scope.args, *getattr(scope, "decorator_list", ())])
        if isinstance(scope, Comprehension):
            own = _names(clause.target for clause in scope.generators)
            return (_names([scope]) - own) | _names([scope.generators[0].iter])
        return _names([scope])

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return walk([self.tree])

    @cached_property
    def constant_collections(self) -> set[str]:
        """The names that are bound only to a list, set or dict that is written out, and are then only read."""
        harmless = {part for node in self.nodes for part in _only_read_or_made(node)}
        names = [node for node in self.nodes if type(node) is ast.Name]
        return {name.id for name in names} - {name.id for name in names if name not in harmless}


def _only_read_or_made(node: ast.AST) -> Iterable[ast.AST]:
    if type(node) in (ast.Name, ast.Constant):
        return ()
    match node:
        case ast.Call(func=ast.Attribute(value=owner, attr=method)):
            return [owner] if method in _READING_METHODS else []
        case ast.Call(func=ast.Name(id="len" | "sorted" | "list" | "tuple" | "set" | "enumerate" | "zip")):
            return node.args
        case ast.Compare():
            return node.comparators
        case ast.Subscript(ctx=ast.Load()) | ast.Starred():
            return [node.value]
        case ast.For() | ast.comprehension():
            return [node.iter]
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            return [target] if isinstance(node.value, ast.List | ast.Set | ast.Dict) else []
    return ()


def _names(roots: Iterable[ast.AST]) -> set[str]:
    return {node.id for node in walk(roots) if type(node) is ast.Name}


def walk(roots: Iterable[ast.AST], closed: Set[type] = frozenset()) -> list[ast.AST]:
    """As `ast.walk`, in a third of the time. It leaves out the `Load` of a name, and what is in a `closed` node."""
    found, closed = list(roots), closed | {ast.Name, ast.Constant}
    for node in found:
        if type(node) not in closed:
            for field in node._fields:
                child = getattr(node, field)
                if type(child) is list:
                    found += [item for item in child if isinstance(item, ast.AST)]
                elif isinstance(child, ast.AST) and child._fields:
                    found.append(child)
    return found


def bound_name(node: ast.AST) -> str | None:
    """The name that a node binds, if it binds one."""
    match node:
        case ast.Name():
            return None if isinstance(node.ctx, ast.Load) else node.id
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.MatchMapping():
            return node.rest
    # Functions, classes, handlers and the other patterns.
    name = getattr(node, "name", None)
    return name if isinstance(name, str) else None


def positional(function: FunctionNode) -> list[ast.arg]:
    return function.args.posonlyargs + function.args.args


def parameters(function: FunctionNode) -> list[ast.arg]:
    arguments = function.args
    return [*positional(function), *arguments.kwonlyargs, *filter(None, (arguments.vararg, arguments.kwarg))]


def last_name(expression: ast.AST) -> str:
    """`c` for `a.b.c`."""
    if isinstance(expression, ast.Attribute):
        return expression.attr
    return expression.id if isinstance(expression, ast.Name) else ""
