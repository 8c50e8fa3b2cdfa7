"""From TensorFlow's `OpDef` to the frozen definition."""

from collections.abc import Collection
from typing import Any

import numpy as np
from tensorflow.core.framework.op_def_pb2 import OpDef

from tfinst import _tensorflow
from tfinst._binding import values
from tfinst.schema.definition import Arg, Attr, Op, Plain

_installed: dict[str, Op] = {}


def installed(op_type: str) -> Op | None:
    """The installed TensorFlow's definition. A miss is not remembered: a library may register the op later."""
    if op_type not in _installed and (op_def := _tensorflow.registered_op(op_type)):
        _installed[op_type] = from_op_def(op_def)
    return _installed.get(op_type)


def from_op_def(op_def: OpDef, binary_attrs: Collection[str] = ()) -> Op:
    """Raises a ValueError for a definition that slots or values cannot be read by."""
    op = Op(
        op_def.name,
        tuple(map(_arg, op_def.input_arg)),
        tuple(map(_arg, op_def.output_arg)),
        tuple(_attr(attr, attr.name in binary_attrs) for attr in op_def.attr),
        op_def.deprecation.version,
    )
    for arg in op.inputs + op.outputs:
        if sum(map(bool, (arg.dtype, arg.dtype_attr, arg.dtypes_attr))) != 1 or (arg.length_attr and arg.dtypes_attr):
            raise ValueError(
                f"argument {arg.name!r} must have exactly one of a dtype, a dtype attribute and a type list"
            )
        for name, kind in ((arg.dtype_attr, "type"), (arg.length_attr, "int"), (arg.dtypes_attr, "list(type)")):
            if name and (name not in op.attr or op.attr[name].kind != kind):
                raise ValueError(f"argument {arg.name!r} needs an attribute {name!r} of kind {kind}")
    return op


def _arg(arg: OpDef.ArgDef) -> Arg:
    dtype = values.dtype_name(arg.type) if arg.type else ""
    return Arg(arg.name, dtype, arg.type_attr, arg.number_attr, arg.type_list_attr, arg.is_ref)


def _attr(attr_def: OpDef.AttrDef, is_binary: bool) -> Attr:
    attr = Attr(attr_def.name, attr_def.type, minimum=attr_def.minimum if attr_def.has_minimum else None)
    if attr.item_kind not in values.ITEM_KINDS - {"bytes"}:
        raise ValueError(f"attribute {attr.name!r} has the unknown kind {attr.kind!r}")
    allowed = attr_def.allowed_values.list
    if attr.item_kind == "type":
        attr = attr._replace(allowed=tuple(dict.fromkeys(map(values.dtype_name, allowed.type))))
    elif attr.item_kind == "string" and allowed.s:
        attr = attr._replace(allowed=tuple(dict.fromkeys(map(values.as_text, allowed.s))))
    elif attr.item_kind == "string" and is_binary:
        attr = attr._replace(kind=attr.kind.replace("string", "bytes"))
    if not attr_def.HasField("default_value"):
        return attr
    if fault := values.kind_fault(attr, attr_def.default_value):
        raise ValueError(f"the default of attribute {attr.name!r} {fault}")
    plain = tuple(as_plain(attr.item_kind, item) for item in values.items(attr, attr_def.default_value))
    return attr._replace(default=plain if attr.is_list else plain[0])


def as_plain(kind: str, item: Any) -> Plain:
    """One raw item of an `AttrValue` as plain data."""
    plain: Plain = item
    if kind == "string":
        plain = values.as_text(item)
    elif kind == "float":
        # The shortest decimal that gives the same float32: 0.0001, not 9.999999747378752e-05.
        plain = float(str(np.float32(item)))
    elif kind == "type":
        plain = values.dtype_name(item)
    elif kind == "shape":
        plain = None if item.unknown_rank else tuple(None if dim.size < 0 else dim.size for dim in item.dim)
    elif kind == "tensor":
        plain = item.SerializeToString(deterministic=True)
    elif kind == "func":
        plain = item.name
    return plain
