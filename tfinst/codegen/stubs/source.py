"""Finds a function or class in its source, and says what its statements do."""

import ast
import inspect
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from types import FunctionType


def of_function(function: FunctionType) -> ast.FunctionDef | None:
    found = _definitions(function.__code__.co_filename).get(function.__code__.co_firstlineno)
    return found if isinstance(found, ast.FunctionDef) else None


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """All within a function, but for the insides of its own functions and classes."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, ast.FunctionDef | ast.Lambda | ast.ClassDef):
            yield from own_nodes(child)


def can_end(body: Sequence[ast.stmt]) -> bool:
    """Whether control may run off the end."""
    match body[-1] if body else None:
        case ast.Return() | ast.Raise() | ast.While(ast.Constant(True)):
            return False
        case ast.With() as last:
            return can_end(last.body)
        case ast.If() as last:
            return can_end(last.body) or can_end(last.orelse)
        case ast.Try() as last:
            return can_end(last.orelse or last.body) or any(can_end(handler.body) for handler in last.handlers)
    return True


def is_hook(function: FunctionType) -> bool:
    """Whether it does nothing, and so is there to be overridden."""
    node = of_function(function)
    idle = (ast.Pass, ast.Delete, ast.Raise)
    return node is not None and all(
        isinstance(line, idle) or (isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant))
        for line in node.body
    )


@cache
def assigned(scope: ast.AST) -> dict[str, list[ast.expr | None]]:
    """What each name, and each `self.name`, is given. None stands for what is not a plain assignment."""
    found: dict[str, list[ast.expr | None]] = {}
    values = {}
    for node in ast.walk(scope):
        match node:
            case ast.Assign(targets, value):
                values.update(dict.fromkeys(targets, value))
            case ast.Name(name, ast.Store()):
                found.setdefault(name, []).append(values.get(node))
            case ast.Attribute(ast.Name("self"), name, ast.Store()):
                found.setdefault(f"self.{name}", []).append(values.get(node))
            case ast.arg(name) | ast.FunctionDef(name) | ast.ClassDef(name) | ast.alias(name):
                found.setdefault(name, []).append(None)
    return found


@cache
def attributes(cls: type) -> dict[str, list[tuple[ast.FunctionDef, ast.expr | None]]]:
    """By attribute: each method of the class itself that assigns it to `self`, and the value."""
    found: dict[str, list[tuple[ast.FunctionDef, ast.expr | None]]] = {}
    nodes = _definitions(getattr(sys.modules.get(cls.__module__), "__file__", "")).values()
    body = next((node.body for node in nodes if isinstance(node, ast.ClassDef) and node.name == cls.__name__), [])
    for method in body:
        if isinstance(method, ast.FunctionDef):
            for name, values in assigned(method).items():
                if name.startswith("self."):
                    found.setdefault(name.removeprefix("self."), []).extend((method, value) for value in values)
    return found


def unwrapped(value: object) -> object:
    """The function behind a method, a property or a decorator that is a function too."""
    if isinstance(value, property):
        return unwrapped(value.fget)
    if isinstance(value, classmethod | staticmethod) or inspect.ismethod(value):
        return unwrapped(value.__func__)
    # One that is not local has a body of its own, and only borrows the other's docstring.
    if inspect.isfunction(value) and hasattr(value, "__wrapped__") and of_function(value) is None:
        return unwrapped(value.__wrapped__)
    return value


@cache
def _definitions(file: str) -> dict[int, ast.FunctionDef | ast.ClassDef]:
    """A module's functions, classes and methods, by their first line."""
    nodes = ast.parse(Path(file).read_bytes()).body if file.endswith(".py") else []
    found: dict[int, ast.FunctionDef | ast.ClassDef] = {}
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[min(part.lineno for part in (node, *node.decorator_list))] = node
        if isinstance(node, ast.ClassDef):
            nodes += node.body
    return found
