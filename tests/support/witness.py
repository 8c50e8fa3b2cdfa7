"""Runs statements, then has mypy check those that ran, and compares each value with the type that mypy gave it.

It changes TensorFlow's global state, so it needs a process of its own.
"""

import ast
import contextlib
import io
import re
import sys
import textwrap
from pathlib import Path

import tensorflow as tf
from mypy import build, nodes, types
from mypy.main import process_options
from mypy.server.subexpr import get_subexpressions

PRELUDE = "import numpy as np\nimport tensorflow as tf\n"
# Examples bind a name again at will, and annotate nothing. One that fails half-way may still have bound a name.
OPTIONS = ("--allow-redefinition", "--local-partial-types", "--show-column-numbers", "--cache-dir=/dev/null")
NOT_ABOUT_STUBS = ("var-annotated", "no-redef", "name-defined")
# Classes that only the stubs have.
STANDS_FOR = {
    "Dataset": tf.data.Dataset,
    "_NumpyTensor": tf.Tensor,
    "_SomeOperator": tf.linalg.LinearOperator,
    "_SomeStrategy": (tf.distribute.Strategy, tf.compat.v1.distribute.Strategy),
}
PASSES_FOR = {tf.Tensor: (tf.Tensor, tf.Variable), tf.compat.v1.Variable: tf.Variable, float: (float, int)}


class Recorder(ast.NodeTransformer):
    """Passes each call, member, operation and index through `_record`, but not in code that AutoGraph may read."""

    def visit(self, node):
        if isinstance(node, ast.FunctionDef | ast.Lambda | ast.ClassDef):
            return node
        self.generic_visit(node)
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if not (is_read and isinstance(node, ast.Call | ast.Attribute | ast.BinOp | ast.Subscript | ast.Compare)):
            return node
        place = (node.lineno, node.col_offset, node.end_lineno, node.end_col_offset)
        return ast.copy_location(ast.Call(ast.Name("_record", ast.Load()), [ast.Constant(place), node], []), node)


def examine(examples, file, *, prelude=PRELUDE, promising=""):
    """`examples` maps a name to statements that share their variables, and each starts with the imports of `prelude`.

    `promising` is a pattern for the stub modules whose typed results should all be met.
    """
    sys.addaudithook(_refuse_the_network)
    bodies = (
        "".join(textwrap.indent(statement.rstrip(), "    ") + "\n" for statement in body) for body in examples.values()
    )
    source = prelude + "".join(f"def _{number}() -> None:\n{body}" for number, body in enumerate(bodies))
    file.write_text(source)
    lines, values, owners = source.splitlines(), {}, {}
    for name, function in zip(examples, ast.parse(source).body[-len(examples) :], strict=True):
        namespace = {"__name__": "example", "_record": lambda place, value: (values.setdefault(place, value), value)[1]}
        exec(prelude, namespace)
        for statement in function.body:
            span = range(
                min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ()))),
                statement.end_lineno + 1,
            )
            if _runs(statement, file, namespace):
                owners[span] = name
            else:
                lines[span.start - 1 : span.stop - 1] = ["    pass"] * len(span)
    result = _check("\n".join(lines), file)
    owner = {line: name for span, name in owners.items() for line in span}
    rejected = [
        (int(error.split(":")[1]), error.split(": error: ")[1]) for error in result.errors if ": error: " in error
    ]
    wrong, witnessed, promises = [], set(), set(_promises(result.files, promising))
    for expression in get_subexpressions(result.files[file.stem]):
        place = (expression.line, expression.column, expression.end_line, expression.end_column)
        if place in values and expression in result.types:
            promised = result.types[expression]
            if not _conforms(values[place], promised):
                wrong.append((place[0], f"promised {promised}, got {type(values[place]).__name__}"))
            witnessed.add((_declaration(expression, result.types), _key(promised)))
    return {
        "ran": len(owners),
        "failed": sum(map(len, examples.values())) - len(owners),
        "rejected": [f"{owner[line]}: {lines[line - 1].strip()}  # {text}" for line, text in rejected],
        "wrong": [f"{owner[line]}: {lines[line - 1].strip()}  # {text}" for line, text in wrong],
        "unwitnessed": sorted(" -> ".join(promise) for promise in promises - witnessed),
        "promises": len(promises),
    }


def _refuse_the_network(event, _):
    """A last guard, for Python's own sockets. An example that is known to reach out must not be given at all."""
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise PermissionError("an example may not reach a network")


def _runs(statement, file, namespace):
    code = compile(ast.fix_missing_locations(ast.Module([Recorder().visit(statement)], [])), file, "exec")
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            exec(code, namespace)
    except Exception:
        return False
    return True


def _check(source, file: Path):
    file.write_text(source)
    sources, options = process_options(
        [*OPTIONS, *(f"--disable-error-code={code}" for code in NOT_ABOUT_STUBS), str(file)]
    )
    options.export_types = options.preserve_asts = True
    return build.build(sources, options)


def _conforms(value, promised):
    promised = types.get_proper_type(promised)
    match promised:
        case types.UnionType():
            # The `Any` of `X | MaybeNone` stands only for None.
            stated = (item for item in promised.items if not isinstance(types.get_proper_type(item), types.AnyType))
            return any(_conforms(value, item) for item in (stated if value is not None else promised.items))
        case types.NoneType():
            return value is None
        case types.TupleType():
            bases = promised.partial_fallback.type.mro
            fields = [name for base in bases for name in base.metadata.get("namedtuple", {}).get("fields", ())]
            # A named tuple that is promised as a plain one would lose its fields.
            fits = isinstance(value, tuple) and list(getattr(value, "_fields", ())) == fields
            return fits and len(value) == len(promised.items) and all(map(_conforms, value, promised.items))
        case types.FunctionLike():
            return callable(value)
        case types.Instance():
            return _is_instance(value, promised)
    return True


def _is_instance(value, promised):
    info = promised.type
    if info.name in STANDS_FOR:
        return isinstance(value, STANDS_FOR[info.name])
    cls = getattr(sys.modules.get(info.module_name), info.name, None)
    if info.is_protocol:
        return all(hasattr(value, member) for member in info.protocol_members)
    # protobuf's stubs name its containers in Python for those in C, and typing.IO is a base in stubs alone.
    if not isinstance(cls, type) or info.fallback_to_any or info.module_name.startswith(("google.", "typing")):
        return True
    if not isinstance(value, PASSES_FOR.get(cls, cls)):
        return False
    if cls is dict:
        return all(_conforms(item, promised.args[1]) for item in value.values())
    return cls not in (list, tuple, frozenset) or all(_conforms(item, promised.args[0]) for item in value)


def _declaration(expression, type_of):
    """The full name of the function, method or property that an expression uses."""
    reference = expression.callee if isinstance(expression, nodes.CallExpr) else expression
    if not isinstance(reference, nodes.MemberExpr):
        return ""
    if reference.node:
        return reference.node.fullname
    receiver = types.get_proper_type(type_of.get(reference.expr))
    if isinstance(receiver, types.FunctionLike) and receiver.is_type_obj():
        info = receiver.type_object()
    else:
        info = getattr(getattr(receiver, "partial_fallback", receiver), "type", None)
    member = info and info.get(reference.name)
    return member.fullname if member else ""


def _promises(files, promising):
    """Each typed result of a generated function, method or property."""
    for name, tree in files.items():
        if re.fullmatch(promising, name):
            members = (
                member
                for node in tree.defs
                for member in (node.defs.body if isinstance(node, nodes.ClassDef) else [node])
            )
            for member in members:
                for item in member.items if isinstance(member, nodes.OverloadedFuncDef) else [member]:
                    function = getattr(item, "func", item)
                    if (
                        isinstance(function, nodes.FuncDef)
                        and not function.name.startswith("__")
                        and not _is_setter(item)
                    ):
                        result = types.get_proper_type(function.type.ret_type)
                        if isinstance(result, types.TypeVarType):
                            result = result.upper_bound
                        if not isinstance(result, types.AnyType):
                            yield function.fullname, _key(result)


def _is_setter(item):
    return any(getattr(decorator, "name", "") == "setter" for decorator in getattr(item, "original_decorators", ()))


def _key(promised):
    return str(types.get_proper_type(promised))
