"""Copies the public declarations of hand-written code into stubs, so that editors offer no private name."""

import ast
from collections.abc import Iterator
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_IMPLEMENTATION_ONLY = ("__repr__",)


def declaration(module: str, name: str) -> str:
    """A module's function with its overloads, or its type alias."""
    lines, body = _parse(module)
    return "\n".join(_declarations(lines, [statement for statement in body if _name(statement) == name]))


def class_body(module: str, name: str, *bases: tuple[str, str]) -> str:
    """A class's docstring and public members, followed by those that it gets from private bases."""
    found: list[str] = []
    for source, class_name in ((module, name), *bases):
        lines, body = _parse(source)
        cls = next(node for node in body if isinstance(node, ast.ClassDef) and node.name == class_name)
        if not found:
            found = [*_lines_of(lines, cls.body[0]), ""]
        found += _declarations(lines, list(_public(cls.body)))
    return "\n".join(found)


def _parse(module: str) -> tuple[list[str], list[ast.stmt]]:
    text = (_PACKAGE / f"{module.replace('.', '/')}.py").read_text("utf-8")
    return text.splitlines(), ast.parse(text).body


def _name(statement: ast.stmt) -> str:
    if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
        return statement.target.id
    return statement.name if isinstance(statement, ast.FunctionDef) else ""


def _public(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    follows_field = False
    for statement in body:
        name = _name(statement)
        is_public = name[:1] not in "_" or (name.endswith("__") and name not in _IMPLEMENTATION_ONLY)
        if is_public or (follows_field and isinstance(statement, ast.Expr)):
            yield statement
        follows_field = is_public and isinstance(statement, ast.AnnAssign)


def _declarations(lines: list[str], statements: list[ast.stmt]) -> Iterator[str]:
    functions = [statement for statement in statements if isinstance(statement, ast.FunctionDef)]
    overloaded = {function.name for function in functions if _is_overload(function)}
    implementations = {function.name: function for function in functions if function.name in overloaded}
    for statement in statements:
        if not isinstance(statement, ast.FunctionDef):
            yield from _lines_of(lines, statement)
        elif statement.name == "__init__" and not ast.get_docstring(statement):
            yield _internal_constructor(statement)
        elif _is_overload(statement) or statement.name not in overloaded:
            yield from _signature(lines, statement, implementations.get(statement.name, statement))


def _signature(lines: list[str], function: ast.FunctionDef, documented: ast.FunctionDef) -> list[str]:
    assert function.returns is not None
    start = min([function.lineno, *(decorator.lineno for decorator in function.decorator_list)])
    head = lines[start - 1 : function.returns.end_lineno]
    head[-1] = head[-1][: function.returns.end_col_offset] + ":"
    if ast.get_docstring(documented):
        return head + _lines_of(lines, documented.body[0])
    return [*head[:-1], head[-1] + " ..."]


def _internal_constructor(function: ast.FunctionDef) -> str:
    """Only tfinst makes these objects."""
    names = [parameter.arg for parameter in function.args.args[1:]]
    required = len(names) - len(function.args.defaults)
    parameters = (
        f"{name}: NoReturn" if position < required else f"{name}: object = ..." for position, name in enumerate(names)
    )
    return f"    def __init__(self, {', '.join(parameters)}) -> None: ..."


def _is_overload(function: ast.FunctionDef) -> bool:
    return any(isinstance(node, ast.Name) and node.id == "overload" for node in function.decorator_list)


def _lines_of(lines: list[str], node: ast.stmt) -> list[str]:
    return lines[node.lineno - 1 : node.end_lineno]
