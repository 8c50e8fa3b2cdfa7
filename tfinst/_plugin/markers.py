"""Makes mypy call the plugin from inside a function.

mypy has no hook for a function's body, and calls no other hook on an `Any`, which an op with no annotation is. So
a statement that does nothing, `(0).denominator`, is put first in the body, and the plugin has a hook for that member.
mypy then decides, as for its own errors, whether the function is checked and when it is checked again.
"""

from collections.abc import Iterator

from mypy import nodes
from mypy.semanal import is_trivial_body

FULLNAME = "builtins.int.denominator"
_BLOCKS = ("body", "bodies", "defs", "else_body", "finally_body", "handlers")


def plant(file: nodes.MypyFile, wanted: set[int]) -> dict[nodes.Context, set[int]]:
    """Mark each function, and the top level, that has a wanted line. Gives the lines that each marker stands for."""
    planted: dict[nodes.Context, set[int]] = {}

    def mark(body: list[nodes.Statement], lines: set[int]) -> None:
        for function, first_line in _functions(body):
            own = set(range(first_line, (function.end_line or function.line) + 1))
            lines -= own
            mark(function.body.body, own)
        if not wanted.isdisjoint(lines):
            marker = nodes.MemberExpr(nodes.IntExpr(0), FULLNAME.rpartition(".")[2])
            statement = nodes.ExpressionStmt(marker)
            for node in (statement, marker, marker.expr):
                node.set_line(body[0])
            body.insert(0, statement)
            planted[marker] = lines

    last_line = max((statement.end_line or statement.line for statement in file.defs), default=0)
    mark(file.defs, set(range(1, last_line + 1)))
    return planted


def _functions(body: list[nodes.Statement]) -> Iterator[tuple[nodes.FuncDef, int]]:
    """The outermost ones, each with its first line. mypy's own visitors are compiled, and cannot be subclassed."""
    for statement in body:
        function = statement.func if isinstance(statement, nodes.Decorator) else statement
        if isinstance(function, nodes.FuncDef):
            # mypy allows more of a function that is only `...` or `pass`, so that must stay as it is.
            if not is_trivial_body(function.body):
                yield function, min(node.line for node in [function, *getattr(statement, "original_decorators", ())])
        elif isinstance(statement, nodes.OverloadedFuncDef):
            yield from _functions(list(statement.items))
        else:
            for blocks in (getattr(statement, field, None) for field in _BLOCKS):
                for block in blocks if isinstance(blocks, list) else [blocks]:
                    if isinstance(block, nodes.Block):
                        yield from _functions(block.body)
