"""A mypy plugin that reports what `tfinst lint` finds, and gives `get_attr` its real type. It needs no TensorFlow."""

import contextlib
import re
from collections.abc import Callable, Container
from importlib.util import decode_source
from pathlib import Path

from mypy import errorcodes, nodes, types
from mypy.checker import TypeChecker
from mypy.options import Options
from mypy.plugin import (
    AttributeContext,
    CheckerPluginInterface,
    FunctionSigContext,
    MethodContext,
    Plugin,
    ReportConfigContext,
)

from tfinst import lint
from tfinst._plugin import markers, strings
from tfinst._plugin.definitions import Definitions
from tfinst.schema import Attr

# `--strict-equality` reports the same mistake, and one `type: ignore` should serve for both.
_PARENT_CODES = {"op-bytes": errorcodes.COMPARISON_OVERLAP}
_CODES = {
    code: errorcodes.ErrorCode(code, summary, "tfinst", sub_code_of=_PARENT_CODES.get(code))
    for code, summary in lint.CODES.items()
}
OP_INDEX, OP_ATTR = _CODES["op-index"], _CODES["op-attr"]

# tfinst's stubs have the class in a submodule, and types-tensorflow has it at the top.
_OPERATION_MEMBER = re.compile(r"tensorflow\.(?:\w+\.)*Operation\.")
_PROTOS = "tensorflow.core.framework"
# What get_attr returns, which is not what tfinst's own `attrs` does.
_RAW_TYPES = {
    "int": "builtins.int",
    "float": "builtins.float",
    "bool": "builtins.bool",
    "string": "builtins.bytes",
    "bytes": "builtins.bytes",
    "type": "tensorflow.DType",
    "shape": f"{_PROTOS}.tensor_shape_pb2.TensorShapeProto",
    "tensor": f"{_PROTOS}.tensor_pb2.TensorProto",
    "func": f"{_PROTOS}.attr_value_pb2.NameAttrList",
}


class GradientPlugin(Plugin):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._definitions = Definitions(options)
        self._reports: dict[str, lint.Report | None] = {}
        self._markers: dict[str, dict[nodes.Context, set[int]]] = {}
        # `dmypy run` makes a plugin each time, and starts afresh if this has changed.
        globals()["__version__"] = self._definitions.digest

    def report_config_data(self, ctx: ReportConfigContext) -> str:
        """mypy checks a module again when this changes."""
        return self._definitions.digest

    def get_additional_deps(self, file: nodes.MypyFile) -> list[tuple[int, str, int]]:
        """This is the one hook that sees each file, just after it is parsed."""
        if file.fullname == "tensorflow":
            # Hung on TensorFlow's stubs, so that they are there whichever way a module imports TensorFlow.
            return [(10, f"{_PROTOS}.attr_value_pb2", -1)]
        if self.options.fine_grained_incremental and self._definitions.has_module(file.fullname):
            self._definitions, self._reports = Definitions(self.options), {}
            self._definitions.stamp(file)
        self._definitions.raise_fault(file.fullname)
        # In the daemon, other lines may come to have a finding when a package is generated again.
        is_watching = bool(self._definitions.custom) and self.options.fine_grained_incremental
        self._reports.pop(file.path, None)
        if file.is_stub or "site-packages" in Path(file.path).parts or not (report := self._report(file.path)):
            return []
        lines = {found.line for found in report.findings} | (report.lines_about_ops if is_watching else set())
        self._markers[file.path] = markers.plant(file, lines) if lines else {}
        return [(10, module, -1) for module in self._definitions.importable_modules()] if is_watching else []

    def get_attribute_hook(self, fullname: str) -> Callable[[AttributeContext], types.Type] | None:
        if fullname == markers.FULLNAME:
            return self._at_marker
        return self._at_member if _OPERATION_MEMBER.match(fullname) else None

    def get_method_hook(self, fullname: str) -> Callable[[MethodContext], types.Type] | None:
        return self._type_get_attr if fullname.endswith(".get_attr") and _OPERATION_MEMBER.match(fullname) else None

    def get_function_signature_hook(self, fullname: str) -> Callable[[FunctionSigContext], types.FunctionLike] | None:
        return strings.hook_for(fullname)

    def _report(self, path: str) -> lint.Report | None:
        if path not in self._reports:
            self._reports[path] = None
            with contextlib.suppress(OSError, SyntaxError, UnicodeError):  # mypy has its own say on these.
                source = decode_source(Path(dict(self.options.shadow_file or ()).get(path, path)).read_bytes())
                if lint.may_have_findings(source):
                    self._reports[path] = lint.analyse(source, self._definitions.custom)
        return self._reports[path]

    def _fail(self, api: CheckerPluginInterface, lines: Container[int]) -> None:
        if isinstance(api, TypeChecker) and api.in_checked_function() and (report := self._report(api.path)):
            for found in report.findings:
                if found.line in lines:
                    api.fail(found.message, nodes.Context(found.line, found.column - 1), code=_CODES[found.code])

    def _at_marker(self, ctx: AttributeContext) -> types.Type:
        if isinstance(ctx.api, TypeChecker) and (lines := self._markers.get(ctx.api.path, {}).get(ctx.context)):
            self._fail(ctx.api, lines)
            for trigger in self._definitions.triggers():
                ctx.api.tree.plugin_deps.setdefault(trigger, set()).add(ctx.api.tscope.current_target())
        return ctx.default_attr_type

    def _at_member(self, ctx: AttributeContext) -> types.Type:
        if self.options.num_workers:  # Workers parse for themselves, and see no marker.
            self._fail(ctx.api, [ctx.context.line])
        is_get_attr = isinstance(ctx.context, nodes.MemberExpr) and ctx.context.name == "get_attr"
        if not (is_get_attr and isinstance(types.get_proper_type(ctx.default_attr_type), types.AnyType)):
            return ctx.default_attr_type
        # types-tensorflow leaves `get_attr` to `__getattr__`, and mypy runs no method hook on an Any.
        anything = types.AnyType(types.TypeOfAny.special_form)
        function = ctx.api.named_generic_type("builtins.function", [])
        return types.CallableType([anything], [nodes.ARG_POS], ["name"], anything, function)

    def _type_get_attr(self, ctx: MethodContext) -> types.Type:
        if self.options.num_workers:
            self._fail(ctx.api, [ctx.context.line])
        match ctx.args:
            case [[nodes.StrExpr(value=name)]] if report := self._report(ctx.api.path):
                if known := report.attr_types.get((ctx.context.line, name)):
                    each = [self._raw_type(attr, known.may_be_taped) for attr in known.attrs]
                    return types.UnionType.make_union(list(dict.fromkeys(types.flatten_nested_unions(each))))
        return ctx.default_return_type

    def _raw_type(self, attr: Attr, may_be_taped: bool) -> types.Type:
        item = self._instance(_RAW_TYPES[attr.item_kind])
        if not attr.is_list:
            return item
        # A tape converts dtypes and shapes. Any other list comes back as the caller passed it, or left it out.
        if not may_be_taped or attr.item_kind in ("type", "shape"):
            return self._instance("builtins.list", item)
        sequence = self._instance("typing.Sequence", item)
        return sequence if attr.is_required else types.UnionType([sequence, types.NoneType()])

    def _instance(self, fullname: str, *arguments: types.Type) -> types.Type:
        symbol = self.lookup_fully_qualified(fullname)
        if symbol and isinstance(symbol.node, nodes.TypeInfo):
            return types.Instance(symbol.node, arguments)
        return types.AnyType(types.TypeOfAny.special_form)


def plugin(version: str) -> type[Plugin]:
    return GradientPlugin
