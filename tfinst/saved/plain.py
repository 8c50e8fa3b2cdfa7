"""Attributes and signatures as the file states them, in data that JSON can hold. Broken ones are read too."""

import base64
import contextlib
import math
from collections.abc import Mapping
from typing import Any

import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.protobuf.meta_graph_pb2 import TensorInfo

from tfinst._binding import protos, values
from tfinst.saved._graph.references import plain_tensors
from tfinst.saved._site import Site
from tfinst.saved.model import Signature
from tfinst.saved.node import Node
from tfinst.schema import Attr

_SHOWN_ELEMENTS = 16
_KIND_OF_FIELD = {"s": "string", "i": "int", "f": "float", "b": "bool"}


def plain_attrs(node: Node) -> dict[str, Any]:
    """Every attribute of a node: those of its definition, with their defaults, and then all others that it holds."""
    site = Site.of(node)
    definition = site.model.definition(node.op_type) if site else None
    declared = definition.attr if definition else {}
    stored = {name: values.default(attr) for name, attr in declared.items() if not attr.is_required}
    stored.update(node.proto.attr)
    names = [*(name for name in declared if name in stored), *sorted(stored.keys() - declared.keys())]
    return {name: _attr(stored[name], declared.get(name)) for name in names}


def plain_signature(signature: Signature) -> dict[str, Any]:
    """The `inputs` and the `outputs` by key, each with the `tensor`, `dtype` and `shape` that the signature states."""
    proto = signature.proto
    return {"inputs": _tensors(proto.inputs), "outputs": _tensors(proto.outputs)}


def _tensors(infos: Mapping[str, TensorInfo]) -> dict[str, Any]:
    found = {}
    for key, info in plain_tensors(infos).items():
        shape = protos.as_plain("shape", info.tensor_shape) if info.name and info.HasField("tensor_shape") else None
        found[key] = {"tensor": info.name, "dtype": _dtype_name(info.dtype), "shape": shape}
    return found


def _dtype_name(number: int) -> str | None:
    return values.dtype_name(number) if number else None


def _attr(value: AttrValue, attr: Attr | None) -> object:
    """By what the proto holds, which in a broken graph is not what the definition says."""
    field = value.WhichOneof("value")
    is_binary = attr is not None and attr.item_kind == "bytes"
    if field in (None, "list"):
        return [_item(inner.name, item, is_binary) for inner, items in value.list.ListFields() for item in items]
    return _item(str(field), getattr(value, str(field)), is_binary)


def _item(field: str, item: Any, is_binary: bool) -> object:
    if field == "tensor":
        shape = [dim.size for dim in item.tensor_shape.dim]
        data: dict[str, Any] = {"dtype": _dtype_name(item.dtype), "shape": shape}
        with contextlib.suppress(TypeError, ValueError, KeyError):
            if 0 <= math.prod(shape) <= _SHOWN_ELEMENTS:
                data["values"] = [_element(element) for element in tf.make_ndarray(item).flat]
        return data
    if field == "s":
        return _base64(item) if is_binary and item else _element(item)
    return _element(protos.as_plain(_KIND_OF_FIELD.get(field, field), item))


def _element(element: object) -> object:
    """One value as strict JSON."""
    if isinstance(element, bytes):
        try:
            return element.decode()
        except UnicodeDecodeError:
            return _base64(element)
    if hasattr(element, "item"):
        plain = element.item()
        # NumPy prints the shortest decimal that gives the same value in the element's own dtype.
        element = float(str(element)) if isinstance(plain, float) else plain
    is_json = not isinstance(element, complex | float) or (isinstance(element, float) and math.isfinite(element))
    return element if is_json else str(element)


def _base64(raw: bytes) -> dict[str, str]:
    return {"base64": base64.b64encode(raw).decode()}
