"""A mypy plugin that checks `op.inputs`, `op.outputs` and `op.get_attr` in registered gradient functions.

It reads the generated definitions and never imports TensorFlow. Where it cannot be sure, it is silent.
"""

import hashlib
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from mypy import nodes, types
from mypy.checker import TypeChecker
from mypy.errorcodes import ErrorCode
from mypy.options import Options
from mypy.plugin import AttributeContext, CheckerPluginInterface, MethodContext, Plugin, ReportConfigContext
from mypy.server.subexpr import get_subexpressions

from tfinst import _plugin_config
from tfinst.errors import did_you_mean
from tfinst.schema import Attr, Op, catalog

OP_INDEX = ErrorCode("op-index", "Check that an op has an input or output", "tfinst")
OP_ATTR = ErrorCode("op-attr", "Check that an op has an attribute", "tfinst")

_GET_ATTR = "tensorflow.Operation.get_attr"
_PROTOS = "tensorflow.core.framework"
# What get_attr returns, which is not what tfinst's own `attrs` does.
_RAW_TYPES = {
    "int": "builtins.int",
    "float": "builtins.float",
    "bool": "builtins.bool",
    "string": "builtins.bytes",
    "bytes": "builtins.bytes",
    "type": "tensorflow.dtypes.DType",
    "shape": f"{_PROTOS}.tensor_shape_pb2.TensorShapeProto",
    "tensor": f"{_PROTOS}.tensor_pb2.TensorProto",
    "func": f"{_PROTOS}.attr_value_pb2.NameAttrList",
}


class GradientPlugin(Plugin):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._files = _plugin_config.definition_files(options)
        self._custom = _plugin_config.read_definitions(self._files)
        self._statements: list[nodes.Statement] = []
        self._op_types: dict[nodes.SymbolNode | None, list[str | None]] = {}

    def report_config_data(self, ctx: ReportConfigContext) -> str:
        """mypy checks a module again when this changes."""
        return self._digest

    def get_additional_deps(self, file: nodes.MypyFile) -> list[tuple[int, str, int]]:
        # Hung on TensorFlow's stubs, so that they are there whichever way a module imports TensorFlow.
        return [(10, f"{_PROTOS}.attr_value_pb2", -1)] if file.fullname == "tensorflow" else []

    def get_attribute_hook(self, fullname: str) -> Callable[[AttributeContext], types.Type] | None:
        return self._type_get_attr if fullname == _GET_ATTR else None

    def get_method_hook(self, fullname: str) -> Callable[[MethodContext], types.Type] | None:
        if fullname == _GET_ATTR:
            return self._check_get_attr
        return self._check_index if fullname == "builtins.list.__getitem__" else None

    @cached_property
    def _digest(self) -> str:
        built_in = sorted(Path(__file__).with_name("_definitions").glob("*.py"))
        return hashlib.sha256(b"".join(path.read_bytes() for path in [*built_in, *self._files])).hexdigest()

    def _type_get_attr(self, ctx: AttributeContext) -> types.Type:
        """The stubs leave `get_attr` to `__getattr__`, and mypy runs no method hook on an Any."""
        member = ctx.context
        if not (isinstance(member, nodes.MemberExpr) and self._ops_of(member.expr, ctx.api)):
            return ctx.default_attr_type
        anything = types.AnyType(types.TypeOfAny.special_form)
        function = ctx.api.named_generic_type("builtins.function", [])
        return types.CallableType([anything], [nodes.ARG_POS], ["name"], anything, function)

    def _check_get_attr(self, ctx: MethodContext) -> types.Type:
        call = ctx.context
        if not (isinstance(call, nodes.CallExpr) and isinstance(call.callee, nodes.MemberExpr) and len(call.args) == 1):
            return ctx.default_return_type
        ops, name = self._ops_of(call.callee.expr, ctx.api), call.args[0]
        if not ops or not isinstance(name, nodes.StrExpr) or name.value.startswith("_"):
            return ctx.default_return_type
        attrs = [op.attr[name.value] for op in ops if name.value in op.attr]
        if attrs:
            return types.UnionType.make_union(list(dict.fromkeys(map(self._raw_type, attrs))))
        if not _is_probed(call, ctx.api):
            advice = did_you_mean(name.value, [known for op in ops for known in op.attr])
            ctx.api.fail(f"{_names(ops)} has no attribute {name.value!r}{advice}", call, code=OP_ATTR)
        return ctx.default_return_type

    def _check_index(self, ctx: MethodContext) -> types.Type:
        item = ctx.context
        if isinstance(item, nodes.IndexExpr) and isinstance(item.base, nodes.MemberExpr):
            side, index = item.base.name, _literal_int(item.index)
            if side in ("inputs", "outputs") and index is not None and (ops := self._ops_of(item.base.expr, ctx.api)):
                args = max((getattr(op, side) for op in ops), key=len)
                has_list = any(arg.list_attr for op in ops for arg in getattr(op, side))
                if not has_list and not -len(args) <= index < len(args) and not _is_probed(item, ctx.api):
                    has = f"it has {', '.join(f'{n} ({arg.name})' for n, arg in enumerate(args)) or 'none'}"
                    ctx.api.fail(f"{_names(ops)} has no {side[:-1]} {index}: {has}", item, code=OP_INDEX)
        return ctx.default_return_type

    def _ops_of(self, expression: nodes.Expression, api: CheckerPluginInterface) -> list[Op]:
        """The ops that an expression may be, if it is the untouched first parameter of a gradient function."""
        if not (isinstance(expression, nodes.NameExpr) and isinstance(api, TypeChecker)):
            return []
        # By the statements, as the daemon keeps a module's object when it parses the module again.
        if self._statements is not api.tree.defs:
            self._statements, self._op_types = api.tree.defs, dict(_gradient_parameters(api.tree))
        names = self._op_types.get(expression.node, [])
        ops = [name and (catalog.find_definition(name) or self._custom.get(name)) for name in names]
        return [op for op in ops if op] if all(ops) else []

    def _raw_type(self, attr: Attr) -> types.Type:
        item = self._instance(_RAW_TYPES[attr.item_kind], [])
        return self._instance("builtins.list", [item]) if attr.is_list else item

    def _instance(self, fullname: str, arguments: list[types.Type]) -> types.Type:
        symbol = self.lookup_fully_qualified(fullname)
        if symbol and isinstance(symbol.node, nodes.TypeInfo):
            return types.Instance(symbol.node, arguments)
        return types.AnyType(types.TypeOfAny.special_form)


def plugin(version: str) -> type[Plugin]:
    return GradientPlugin


def _names(ops: list[Op]) -> str:
    return " or ".join(op.name for op in ops)


def _literal_int(expression: nodes.Expression) -> int | None:
    if isinstance(expression, nodes.UnaryExpr) and expression.op == "-" and isinstance(expression.expr, nodes.IntExpr):
        return -expression.expr.value
    return expression.value if isinstance(expression, nodes.IntExpr) else None


def _gradient_parameters(module: nodes.MypyFile) -> Iterator[tuple[nodes.Var, list[str | None]]]:
    """Each `op` that is never rebound, with the names in its `RegisterGradient` decorators; None for a computed one."""
    for statement in _statements(module.defs):
        if isinstance(statement, nodes.Decorator) and statement.func.arguments:
            calls = [call for call in statement.original_decorators if isinstance(call, nodes.CallExpr) and call.args]
            names = [
                call.args[0].value if isinstance(call.args[0], nodes.StrExpr) else None
                for call in calls
                if isinstance(call.callee, nodes.NameExpr | nodes.MemberExpr) and call.callee.name == "RegisterGradient"
            ]
            parameter = statement.func.arguments[0].variable
            if names and not _rebinds(statement.func, parameter.name):
                yield parameter, names


def _rebinds(function: nodes.FuncDef, name: str) -> bool:
    targets: list[nodes.Expression | None] = []
    for statement in _statements(function.body.body):
        if isinstance(statement, nodes.AssignmentStmt):
            targets += statement.lvalues
        elif isinstance(statement, nodes.ForStmt):
            targets.append(statement.index)
        elif isinstance(statement, nodes.WithStmt):
            targets += statement.target
        elif isinstance(statement, nodes.MatchStmt):
            targets += [found for pattern in statement.patterns for found in get_subexpressions(pattern)]
    targets += [found.target for found in get_subexpressions(function) if isinstance(found, nodes.AssignmentExpr)]
    for target in targets:
        if isinstance(target, nodes.TupleExpr | nodes.ListExpr):
            targets += target.items
    return any(isinstance(target, nodes.NameExpr) and target.name == name for target in targets)


def _is_probed(expression: nodes.Expression, api: CheckerPluginInterface) -> bool:
    """Whether it stands in a `try` with a handler: code that serves several TensorFlow versions probes so."""
    assert isinstance(api, TypeChecker)
    functions = [function for function in api.scope.stack if isinstance(function, nodes.FuncDef)]
    return any(
        isinstance(statement, nodes.TryStmt) and statement.handlers and expression in get_subexpressions(statement.body)
        for statement in _statements(functions[0].body.body)
    )


def _statements(body: list[nodes.Statement]) -> Iterator[nodes.Statement]:
    """Statements at any depth. mypy's own visitors are compiled, and cannot be subclassed."""
    for statement in body:
        yield statement
        owner = statement.func if isinstance(statement, nodes.Decorator) else statement
        for field in ("body", "bodies", "defs", "else_body", "finally_body", "handlers"):
            blocks = getattr(owner, field, None)
            for block in blocks if isinstance(blocks, list) else [blocks]:
                if isinstance(block, nodes.Block):
                    yield from _statements(block.body)
