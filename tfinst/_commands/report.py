"""What `tfinst show` says, as plain data: the JSON itself, and the source of the tables. It reads broken graphs too."""

import base64
import contextlib
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.protobuf.meta_graph_pb2 import TensorInfo

from tfinst._binding import protos, values
from tfinst.errors import Error
from tfinst.saved import Input, Model, Node, Output, Scope
from tfinst.saved.references import tensor_names
from tfinst.schema import Attr

Data: TypeAlias = dict[str, Any]

_Handle = TypeVar("_Handle", Input, Output)

_PLACEHOLDERS = ("Placeholder", "PlaceholderV2", "PlaceholderWithDefault")
_SHOWN_ELEMENTS = 16
_KIND_OF_FIELD = {"s": "string", "i": "int", "f": "float", "b": "bool"}


def of_model(model: Model) -> Data:
    signatures = {key: signature.proto for key, signature in model.signatures.items()}
    return {
        "kind": model.kind,
        "tags": model.tags,
        "signatures": {
            key: {"inputs": _tensors(proto.inputs), "outputs": _tensors(proto.outputs)}
            for key, proto in signatures.items()
        },
        "functions": {name: {"nodes": len(scope.nodes())} for name, scope in model.functions.items()},
        **_counts(model.nodes()),
        **({} if signatures else _ends(model.main)),
    }


def of_nodes(nodes: Sequence[Node]) -> Data:
    listed = [
        {"scope": node.scope.name, "name": node.name, "op": node.op_type, "outputs": _outputs(node)} for node in nodes
    ]
    return {"nodes": listed}


def of_function(scope: Scope) -> Data:
    function = scope.function_def
    assert function is not None
    return {
        "function": scope.name,
        "arguments": [{"name": arg.name, "dtype": _dtype_name(arg.type)} for arg in function.signature.input_arg],
        "returns": [
            {"name": arg.name, "dtype": _dtype_name(arg.type), "source": function.ret.get(arg.name)}
            for arg in function.signature.output_arg
        ],
        **_counts(scope.nodes()),
    }


def of_node(node: Node, model: Model) -> Data:
    proto = node.proto
    inputs = [{"name": label, "index": slot, **_source(source)} for slot, (label, source) in enumerate(edges(node))]
    outputs = []
    with contextlib.suppress(Error):
        for output, label in labels(node.named_outputs()).items():
            consumers = [{"node": handle.node.name, "input": _label(handle)} for handle in output.consumers()]
            outputs.append({"name": label, "index": output.index, "dtype": _dtype(output), "consumers": consumers})
    definition = model.definition(node.op_type)
    declared = definition.attr if definition else {}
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


def labels(named: Mapping[str, _Handle | Sequence[_Handle]]) -> dict[_Handle, str]:
    """A node's inputs or outputs, each with its argument's name and its place in a list."""
    found: dict[_Handle, str] = {}
    for name, handles in named.items():
        if isinstance(handles, Sequence):
            found |= {handle: f"{name}[{offset}]" for offset, handle in enumerate(handles)}
        else:
            found[handles] = name
    return found


def edges(node: Node) -> list[tuple[str, Output | str]]:
    """The label and the source of each data edge. The label is `?` where the node has too many or broken lists."""
    spelled = [edge for edge in node.proto.input if not edge.startswith("^")]
    handles: dict[Input, str] = {}
    with contextlib.suppress(Error):
        handles = labels(node.named_inputs())
        # In a function, one edge may name a whole list.
        if len(handles) > len(spelled):
            return [(label, handle.source) for handle, label in handles.items()]
    names = [*handles.values(), *["?"] * len(spelled)]
    return [(label, resolve(node.scope, edge)) for label, edge in zip(names, spelled, strict=False)]


def resolve(scope: Scope, edge: str) -> Output | str:
    """A broken edge stays as it is spelt."""
    try:
        return scope.output(edge)
    except Error:
        return edge


def _ends(main: Scope) -> Data:
    """What stands for a signature in a graph that has none."""
    placeholders = [node for node in main.nodes() if node.op_type in _PLACEHOLDERS]
    results = [node for node in main.sinks() if node.op_type not in (*_PLACEHOLDERS, "Const")]
    return {"placeholders": of_nodes(placeholders)["nodes"], "results": of_nodes(results)["nodes"]}


def _outputs(node: Node) -> list[Data]:
    try:
        outputs = labels(node.named_outputs())
    except Error:
        return []
    return [
        {"name": label, "tensor": output.name, "dtype": _dtype(output), "shape": _shape(output)}
        for output, label in outputs.items()
    ]


def _shape(output: Output) -> list[int | None] | None:
    try:
        shape = output.shape
    except Error:
        return None
    return None if shape.rank is None else list(shape)


def _label(handle: Input) -> str:
    whole = handle.node.named_inputs()[handle.name]
    return handle.name if isinstance(whole, Input) else f"{handle.name}[{handle.index - whole[0].index}]"


def _source(source: Output | str) -> Data:
    if isinstance(source, str):
        return {"source": source, "op": None, "dtype": None}
    return {"source": source.name, "op": source.node and source.node.op_type, "dtype": _dtype(source)}


def _dtype(output: Output) -> str | None:
    try:
        return output.dtype.name
    except Error:
        return None


def _dtype_name(number: int) -> str | None:
    return values.dtype_name(number) if number else None


def _counts(nodes: Sequence[Node]) -> Data:
    counts = Counter(node.op_type for node in nodes)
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


def _base64(raw: bytes) -> Data:
    return {"base64": base64.b64encode(raw).decode()}
