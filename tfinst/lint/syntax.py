"""Questions about Python's syntax trees that have nothing to do with ops."""

import ast
from collections.abc import Iterable, Iterator
from typing import TypeAlias

Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Located: TypeAlias = ast.expr | ast.stmt | ast.pattern

MUTATORS = frozenset(
    "add append appendleft clear extend insert pop popleft remove reverse setdefault sort update".split()  # noqa: SIM905
)
_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")


def statements(root: ast.AST) -> Iterator[ast.AST]:
    """Those at any depth, found without a visit to any expression."""
    pending = [root]
    for node in pending:
        yield node
        for block in _BLOCKS:
            pending += getattr(node, block, ())


def children(node: ast.AST) -> list[ast.AST]:
    """As `ast.iter_child_nodes`, in a third of the time, and without the `Load` of each name."""
    found: list[ast.AST] = []
    for field in node._fields:
        child = getattr(node, field)
        if type(child) is list:
            found += [item for item in child if isinstance(item, ast.AST)]
        elif isinstance(child, ast.AST) and child._fields:
            found.append(child)
    return found


def walk(roots: Iterable[ast.AST]) -> list[ast.AST]:
    found = list(roots)
    for node in found:
        if type(node) not in (ast.Name, ast.Constant):
            found += children(node)
    return found


def bound_name(node: ast.AST) -> str | None:
    """The name that a node binds, if it binds one."""
    match node:
        case ast.Name(ctx=ast.Store() | ast.Del()):
            return node.id
        case ast.arg():
            return node.arg
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.MatchMapping():
            return node.rest
    # Functions, classes, handlers and the other patterns.
    name = getattr(node, "name", None)
    return name if isinstance(name, str) else None


def changed(node: ast.AST) -> ast.expr | None:
    """The member or item that a node assigns to, or the collection that it changes."""
    match node:
        case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
            return node
        case ast.Call(func=ast.Attribute(value=collection, attr=method)) if method in MUTATORS:
            return collection
    return None


def parameters(function: Function) -> list[ast.arg]:
    """Those that take a positional argument."""
    return function.args.posonlyargs + function.args.args


def last_name(expression: ast.AST) -> str:
    """`c` for `a.b.c`."""
    if isinstance(expression, ast.Attribute):
        return expression.attr
    return expression.id if isinstance(expression, ast.Name) else ""


def only_argument(call: ast.Call) -> ast.expr | None:
    arguments = call.args + [keyword.value for keyword in call.keywords]
    return arguments[0] if len(arguments) == 1 else None


def string(expression: ast.AST | None) -> str | None:
    return expression.value if isinstance(expression, ast.Constant) and isinstance(expression.value, str) else None


def integer(expression: ast.expr) -> int | None:
    match expression:
        case ast.Constant(value=int(number)):
            return number
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number))):
            return -number
    return None
