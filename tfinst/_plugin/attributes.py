"""The type of `get_attr`, where the lint knows the op."""

import re
from collections.abc import Iterable

from mypy import nodes, types
from mypy.plugin import AttributeContext, Plugin

from tfinst.schema import Attr

# tfinst's stubs have the class in a submodule, and types-tensorflow has it at the top.
GET_ATTR = re.compile(r"tensorflow\.(?:\w+\.)*Operation\.get_attr")
_PROTOS = "tensorflow.core.framework"
# It imports the modules of the other protos below.
PROTO_MODULE = f"{_PROTOS}.attr_value_pb2"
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
    "func": f"{PROTO_MODULE}.NameAttrList",
}


def as_method(ctx: AttributeContext) -> types.Type:
    """types-tensorflow leaves `get_attr` to `__getattr__`, and mypy runs no method hook on an Any."""
    if not isinstance(types.get_proper_type(ctx.default_attr_type), types.AnyType):
        return ctx.default_attr_type
    anything = types.AnyType(types.TypeOfAny.special_form)
    function = ctx.api.named_generic_type("builtins.function", [])
    return types.CallableType([anything], [nodes.ARG_POS], ["name"], anything, function)


def result(plugin: Plugin, attrs: Iterable[Attr], may_be_taped: bool) -> types.Type:
    """For an attribute that is one of these."""
    each = [_raw_type(plugin, attr, may_be_taped) for attr in attrs]
    return types.UnionType.make_union(list(dict.fromkeys(types.flatten_nested_unions(each))))


def _raw_type(plugin: Plugin, attr: Attr, may_be_taped: bool) -> types.Type:
    item = _instance(plugin, _RAW_TYPES[attr.item_kind])
    if not attr.is_list:
        return item
    # A tape converts dtypes and shapes. Any other list comes back as the caller passed it, or left it out.
    if not may_be_taped or attr.item_kind in ("type", "shape"):
        return _instance(plugin, "builtins.list", item)
    sequence = _instance(plugin, "typing.Sequence", item)
    return sequence if attr.is_required else types.UnionType([sequence, types.NoneType()])


def _instance(plugin: Plugin, fullname: str, *arguments: types.Type) -> types.Type:
    symbol = plugin.lookup_fully_qualified(fullname)
    if symbol and isinstance(symbol.node, nodes.TypeInfo):
        return types.Instance(symbol.node, arguments)
    return types.AnyType(types.TypeOfAny.special_form)
