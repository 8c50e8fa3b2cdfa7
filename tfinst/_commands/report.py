"""What `tfinst show` says, as plain data: the JSON itself, and the source of the tables. It reads broken graphs too."""

import base64
import contextlib
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.protobuf.meta_graph_pb2 import TensorInfo

from tfinst import _tensorflow
from tfinst.errors import Error
from tfinst.saved.model import Model, Scope
from tfinst.saved.references import tensor_names
from tfinst.saved.node import Input, Node, Output
from tfinst.schema import Attr, protos, values

FORMAT = 1
"""The version of the JSON. Keys may be added under one version; none is removed or changes its meaning."""

Data: TypeAlias = dict[str, Any]

_SHOWN_ELEMENTS = 16
_KIND_OF_FIELD = {"s": "string", "i": "int", "f": "float", "b": "bool"}


def of_model(model: Model) -> Data:
    meta_graph = model._store.meta_graph
    signatures = {key: meta_graph.signature_def[key] for key in model.signatures}
    return {
        "kind": model._document.root.DESCRIPTOR.name,
        "tags": sorted(meta_graph.meta_info_def.tags),
        "signatures": {
            key: {"inputs": _tensors(proto.inputs), "outputs": _tensors(proto.outputs)}
            for key, proto in signatures.items()
        },
        "functions": {name: {"nodes": len(scope._body.records())} for name, scope in model.functions.items()},
        **_counts([model.main, *model.functions.values()]),
    }


def of_function(scope: Scope) -> Data:
    function = scope._body.function
    assert function is not None
    return {
        "function": scope.name,
        "arguments": [{"name": arg.name, "dtype": _dtype_name(arg.type)} for arg in function.signature.input_arg],
        "returns": [
            {"name": arg.name, "dtype": _dtype_name(arg.type), "source": function.ret.get(arg.name)}
            for arg in function.signature.output_arg
        ],
        **_counts([scope]),
    }


def of_node(node: Node) -> Data:
    proto = node.proto
    inputs = [{"name": label, "index": slot, **_source(node, edge)} for slot, (label, edge) in enumerate(edges(node))]
    outputs = []
    with contextlib.suppress(Error):
        for name, found in node.named_outputs().items():
            for offset, output in enumerate(found if isinstance(found, list) else [found]):
                label = f"{name}[{offset}]" if isinstance(found, list) else name
                consumers = [{"node": handle.node.name, "input": _label(handle)} for handle in output.consumers()]
                outputs.append({"name": label, "index": output.index, "dtype": _dtype(output), "consumers": consumers})
    declared = node._definition.attr
    defaults = {name: attr for name, attr in declared.items() if name not in proto.attr and not attr.is_required}
    stored = {**{name: values.default(attr) for name, attr in defaults.items()}, **proto.attr}
    names = [*(name for name in declared if name in stored), *sorted(stored.keys() - declared.keys())]
    return {
        "scope": node.scope.name,
        "name": node.name,
        "op": node.op_type,
        "device": proto.device,
        "inputs": inputs,
        "control_inputs": [edge[1:] for edge in proto.input if edge.startswith("^")],
        "outputs": outputs,
        "attrs": {name: _attr(stored[name], declared.get(name)) for name in names},
        "defaults": list(defaults),
    }


def edges(node: Node) -> Iterator[tuple[str, str]]:
    """Each data edge with its argument's name, or with `?` where the node has too many or its lists are broken."""
    spelled = [edge for edge in node.proto.input if not edge.startswith("^")]
    labels: list[str] = []
    with contextlib.suppress(Error):
        for handle in node.named_inputs().values():
            labels += map(_label, [handle] if isinstance(handle, Input) else handle[: len(spelled)])
    return zip(labels + ["?"] * len(spelled), spelled, strict=False)


def _label(handle: Input) -> str:
    is_item = handle.node._definition.inputs[handle._position].list_attr
    return f"{handle.name}[{handle._offset}]" if is_item else handle.name


def _source(node: Node, edge: str) -> Data:
    try:
        output = Output(node._site, node.scope._body.resolve(edge))
    except Error:
        return {"source": edge, "op": None, "dtype": None}
    return {"source": output.name, "op": output.node and output.node.op_type, "dtype": _dtype(output)}


def _dtype(output: Output) -> str | None:
    try:
        return output.dtype.name
    except Error:
        return None


def _dtype_name(number: int) -> str | None:
    return values.dtype_name(number) if number else None


def _counts(scopes: Sequence[Scope]) -> Data:
    counts = Counter(record.proto.op for scope in scopes for record in scope._body.records())
    return {"nodes": counts.total(), "ops": dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))}


def _tensors(infos: Mapping[str, TensorInfo]) -> Data:
    found = {}
    for key, (name, info) in tensor_names(infos).items():
        is_index = info.HasField("coo_sparse") and not key.endswith(".values")
        shape = protos.as_plain("shape", info.tensor_shape) if info.name and info.HasField("tensor_shape") else None
        found[key] = {"tensor": name, "dtype": "int64" if is_index else _dtype_name(info.dtype), "shape": shape}
    return found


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
        data: Data = {"dtype": _dtype_name(item.dtype), "shape": shape}
        with contextlib.suppress(TypeError, ValueError, KeyError):
            if 0 <= math.prod(shape) <= _SHOWN_ELEMENTS:
                data["values"] = [_element(element) for element in _tensorflow.make_ndarray(item).flat]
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


def _base64(raw: bytes) -> Data:
    return {"base64": base64.b64encode(raw).decode()}
