"""What `tfinst show` says, as plain data: the JSON itself, and the source of the tables. It reads broken graphs too."""

import contextlib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import tensorflow as tf

from tfinst.errors import Error
from tfinst.saved import Input, Model, Node, Output, Scope, plain_attrs, plain_signature

Data: TypeAlias = dict[str, Any]

_Handle = TypeVar("_Handle", Input, Output)

_PLACEHOLDERS = ("Placeholder", "PlaceholderV2", "PlaceholderWithDefault")


def of_model(model: Model) -> Data:
    signatures = {key: plain_signature(signature) for key, signature in model.signatures.items()}
    return {
        "kind": model.kind,
        "tags": model.tags,
        "signatures": signatures,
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


def of_node(node: Node) -> Data:
    proto = node.proto
    inputs = [{"name": label, "index": slot, **_source(source)} for slot, (label, source) in enumerate(edges(node))]
    outputs = []
    with contextlib.suppress(Error):
        for output, label in labels(node.named_outputs()).items():
            consumers = [{"node": handle.node.name, "input": _label(handle)} for handle in output.consumers()]
            outputs.append({"name": label, "index": output.index, "dtype": _dtype(output), "consumers": consumers})
    attrs = plain_attrs(node)
    return {
        "scope": node.scope.name,
        "name": node.name,
        "op": node.op_type,
        "device": proto.device,
        "inputs": inputs,
        "control_inputs": [edge[1:] for edge in proto.input if edge.startswith("^")],
        "outputs": outputs,
        "attrs": attrs,
        "defaults": [name for name in attrs if name not in proto.attr],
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
    try:
        return tf.as_dtype(number).name
    except TypeError:
        return None


def _counts(nodes: Sequence[Node]) -> Data:
    counts = Counter(node.op_type for node in nodes)
    return {"nodes": counts.total(), "ops": dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))}
