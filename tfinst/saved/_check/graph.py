"""Finds what would stop TensorFlow from importing or running a graph."""

import contextlib
import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import tensorflow as tf
from google.protobuf.message import DecodeError
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.tensor_pb2 import TensorProto

from tfinst import _tensorflow
from tfinst._binding import builders, protos, values
from tfinst.errors import Error, GraphError, VersionError
from tfinst.saved._check import functions, hazards, saved_model
from tfinst.saved._check.functions import PLAIN_DTYPES
from tfinst.saved._files.origin import Origin
from tfinst.saved._graph.op_types import CONSTANTS, MERGES
from tfinst.saved._graph.order import cycles, is_back_edge
from tfinst.saved._graph.references import References, Role
from tfinst.saved._graph.spelling import NODE_NAME, control_names, data_edges, device_fault, is_control, named_node
from tfinst.saved._graph.store import Body, Record, Store
from tfinst.saved.check import Problem
from tfinst.schema import Attr, Op

# Those with an underscore that an import reads.
_HIDDEN_ATTRS = (Attr("_class", "list(string)"), Attr("_gradient_op_type", "string"))
_VARIABLE_USES = ("ReadVariableOp", "ResourceGather", "AssignVariableOp", "AssignAddVariableOp", "AssignSubVariableOp")


def problems(store: Store, references: References, origin: Origin | None) -> Iterator[Problem]:
    """`origin` is None unless the model is saved as a SavedModel."""
    yield from (Problem("", "", message) for message in (*_of_versions(store), *_of_collections(store)))
    op_type_of = cache(lambda name: _op_type(store, name))
    for body in store.bodies():
        for name, argument in body.arguments.items():
            yield from (Problem(body.name, name, message) for message in _of_argument(argument))
        for record in body.records():
            for message in _of_node(record, *op_type_of(record.proto.op)):
                yield Problem(body.name, record.proto.name, message)
        for node, message in _of_body(body, references):
            yield Problem(body.name, node, message)
    yield from map(Problem._make, functions.faults(store))
    yield from map(Problem._make, hazards.faults(store, references))
    if origin:
        yield from map(Problem._make, saved_model.faults(store, origin))


def unregistered_ops(store: Store) -> list[str]:
    """The op types that have a definition, but not in the installed TensorFlow."""
    used = {record.proto.op for record in store.records()} - store.functions.keys()
    return sorted(op_type for op_type in used if store.definitions.get(op_type) and not protos.installed(op_type))


def _of_versions(store: Store) -> Iterator[str]:
    versions, ours = store.graph.versions, tf.version
    this = f"TensorFlow {ours.VERSION} has GraphDef version {ours.GRAPH_DEF_VERSION}"
    if versions.min_consumer > ours.GRAPH_DEF_VERSION:
        yield f"the graph's min_consumer is {versions.min_consumer}, but {this}"
    if ours.GRAPH_DEF_VERSION in versions.bad_consumers:
        yield f"{this}, which is among the graph's bad_consumers"
    if versions.producer < ours.GRAPH_DEF_VERSION_MIN_PRODUCER:
        yield f"the graph's producer is {versions.producer}, which no TensorFlow reads"


def _of_collections(store: Store) -> Iterator[str]:
    for key, collection in sorted(store.meta_graph.collection_def.items()):
        if kind := _tensorflow.collection_message(key):
            try:
                for item in collection.bytes_list.value:
                    kind.FromString(item)
            except DecodeError:
                yield f"collection {key!r} holds something that is no {kind.DESCRIPTOR.name}"


def _op_type(store: Store, name: str) -> tuple[list[Op], str]:
    """The definitions to check a node against, first the one that TensorFlow goes by; and the op's own fault."""
    meant = store.definitions.get(name)
    if meant is None:
        return [], f"op {name!r} has no definition, in TensorFlow or in the model, and is no function of it"
    own = store.definitions.own(name)
    op = (None if name in store.functions else protos.installed(name)) or own or meant
    if not op.matches(meant, "slots"):
        return [], f"op {name!r} is {meant.layout} in this model, but {op.layout} in TensorFlow {tf.version.VERSION}"
    is_removed = 0 < op.removed_in <= store.graph.versions.producer
    fault = f"op {name!r} ended with GraphDef version {op.removed_in}, before this model's" if is_removed else ""
    return [op, own or op, meant], fault


def _of_name(name: str) -> Iterator[str]:
    if not NODE_NAME.fullmatch(name):
        yield f"{name!r} is no valid name: use ASCII letters, digits and '.', and after the first also '_', '-', '/'"


def _of_argument(record: Record) -> Iterator[str]:
    yield from _of_name(record.proto.name)
    if (dtype := record.proto.attr.get("T")) and dtype.type not in PLAIN_DTYPES:
        yield f"an argument cannot be {values.dtype_name(dtype.type)}"


def _of_node(record: Record, definitions: list[Op], op_fault: str) -> Iterator[str]:
    proto = record.proto
    yield from _of_name(proto.name)
    if record.body.by_name[proto.name] is not record:
        yield "duplicate name: an earlier node or argument has it"
    if proto.device and (fault := device_fault(proto.device)):
        yield f"device {fault}"
    if op_fault:
        yield op_fault
    if definitions:
        yield from _of_attrs(record, definitions)
        with contextlib.suppress(GraphError):
            yield from () if record.body.has_open_lists else _of_counts(record, definitions[0])
    yield from _of_edges(record)


def _of_attrs(record: Record, definitions: list[Op]) -> Iterator[str]:
    op, attrs = definitions[0], record.proto.attr
    for attr in op.attrs:
        if attr.is_required and attr.name not in attrs:
            yield f"attribute {attr.name!r} is missing"
    for name, value in sorted(attrs.items()):
        if name not in op.attr:
            # TensorFlow ignores an attribute that a newer one added, so only a misspelt one is a problem.
            is_known = name.startswith("_") or any(name in known.attr for known in definitions)
            if not is_known and not _repeats_dtype(record, op, value):
                yield f"attribute {name!r} is unknown to {op.name}"
        elif not (record.body.function and value.placeholder):
            attr = op.attr[name]
            faults = (_item_fault(attr.item_kind, item) for item in values.items(attr, value))
            if fault := values.fault(attr, value) or next(filter(None, faults), ""):
                yield f"attribute {name!r} {fault}"
    if op.name in CONSTANTS and "dtype" in attrs and "value" in attrs:
        wanted, found = attrs["dtype"].type, attrs["value"].tensor.dtype
        if wanted and found and wanted != found:
            yield f"attribute 'value' must be {values.dtype_name(wanted)}, not {values.dtype_name(found)}"
    for attr in (attr for attr in _HIDDEN_ATTRS if attr.name in attrs):
        if fault := values.kind_fault(attr, attrs[attr.name]):
            yield f"attribute {attr.name!r} {fault}"
        elif any(item.decode(errors="ignore").encode() != item for item in values.items(attr, attrs[attr.name])):
            yield f"attribute {attr.name!r} is not UTF-8 text"


def _item_fault(kind: str, item: Any) -> str:
    """Why a raw value is no dtype, shape or tensor at all."""
    if kind == "type" and item not in PLAIN_DTYPES:
        return f"cannot be {values.dtype_name(item)}"
    if kind == "shape" and any(item.unknown_rank or dim.size < -1 for dim in item.dim):
        return "is no valid shape"
    return _tensor_fault(item) if kind == "tensor" else ""


def _tensor_fault(tensor: TensorProto) -> str:
    dims = [dim.size for dim in tensor.tensor_shape.dim]
    if tensor.dtype not in PLAIN_DTYPES or min(dims, default=0) < 0:
        return "is a tensor with no valid dtype or shape"
    dtype = values.as_dtype(tensor.dtype)
    # Strings, and numbers of less than a byte, are packed in other ways.
    is_packed = dtype.is_floating or dtype.is_integer or dtype.is_complex or dtype.is_bool
    if is_packed and dtype.size > 1 and (found := len(tensor.tensor_content)) not in (0, math.prod(dims) * dtype.size):
        return f"is a tensor of {found} bytes, which is no {dtype.name}{dims}"
    return ""


def _repeats_dtype(record: Record, op: Op, value: AttrValue) -> bool:
    """Converters leave a node's dtype behind under a second name. TensorFlow ignores it, and nothing is lost."""
    return value.HasField("type") and any(record.proto.attr.get(name) == value for name in op.structural)


def _of_counts(record: Record, op: Op) -> Iterator[str]:
    found = len(data_edges(record.inputs))
    lengths = {
        arg.name: values.list_length(arg, record.attr_value(op.attr[arg.list_attr]))
        for arg in op.inputs
        if arg.list_attr
    }
    wanted = len(op.inputs) - len(lengths) + sum(lengths.values())
    if found != wanted:
        names = (f"{lengths[arg.name]} x {arg.name!r}" if arg.list_attr else repr(arg.name) for arg in op.inputs)
        which = f": {', '.join(names)}" if op.inputs else ""
        yield f"has {found} data inputs, but {op.name} takes {wanted}{which}"
    if (saved := record.proto.attr.get("_output_shapes")) and saved.WhichOneof("value") in (None, "list"):
        outputs = sum(map(len, record.spans(op, op.outputs)))
        if len(saved.list.shape) < outputs:
            yield f"attribute '_output_shapes' has {len(saved.list.shape)} shapes for {outputs} outputs"


def _of_edges(record: Record) -> Iterator[str]:
    body = record.body
    slot = 0
    control = ""
    for edge in record.inputs:
        if is_control(edge):
            control = edge
            for name in control_names([edge]):
                if name not in body.by_name:
                    yield f"a control input names the missing node {name!r}"
            continue
        arg, wanted = record.argument(slot), None
        with contextlib.suppress(VersionError):
            wanted = record.expects(slot)
        slot += 1
        if control:
            yield f"control input {control!r} stands before the data input {arg.name!r}"
            control = ""
        try:
            source = body.resolve(edge)
            if (op := source.record.definition) and not op.outputs:
                raise GraphError(f"names {edge!r}, which has no outputs")
        except GraphError as error:
            yield f"input {arg.name!r} {error}"
            continue
        # A source whose own attributes are broken is reported there.
        with contextlib.suppress(Error):
            if (found := source.dtype()) is not None and (fault := builders.dtype_fault(arg, found, wanted)):
                yield f"input {arg.name!r} {fault} (from {edge!r})"
        if source.record.proto.op == "VarHandleOp" and record.proto.op in _VARIABLE_USES and slot == 1:
            held, used = (each.proto.attr.get("dtype") for each in (source.record, record))
            if held and used and held.type != used.type:
                yield f"attribute 'dtype' must be {values.dtype_name(held.type)}, as the variable {edge!r} is"
    if record.proto.op in MERGES:
        yield from _of_merge(record)


def _of_merge(record: Record) -> Iterator[str]:
    """A loop's back edge carries data, and something else starts the loop."""
    edges = record.proto.input
    sources = (record.body.by_name.get(named_node(edge)) for edge in edges)
    back = [edge for edge, source in zip(edges, sources, strict=True) if source and is_back_edge(source, record)]
    if any(map(is_control, back)) or 0 < len(back) == record.data_count():
        yield f"waits for {back[-1]!r}, the next iteration, before its first"


def _of_body(body: Body, references: References) -> Iterator[tuple[str, str]]:
    for cycle in cycles(body):
        names = [repr(record.proto.name) for record in cycle]
        shown = names if len(names) <= 8 else [*names[:7], "..."]
        yield cycle[0].proto.name, f"is on a cycle that is no loop: {' -> '.join([*shown, names[0]])}"
    index = references.of(body)
    if body.function:
        signature = body.function.signature
        for name in (arg.name for arg in signature.output_arg if arg.name not in body.function.ret):
            yield name, f"return {name!r} of {body} names nothing"
        dtypes = {arg.name: arg.type for arg in signature.output_arg}
    else:
        # In a function, TensorFlow itself leaves colocations with nodes of other graphs, and ignores them.
        for record in body.records():
            for reference in index.held_by(record):
                if reference.role is Role.HINT and reference.text and reference.text not in body.by_name:
                    yield record.proto.name, f"colocation `_class` names the missing node {reference.text!r}"
        dtypes = {}
    for reference in index.outer:
        name = named_node(reference.text)
        try:
            if reference.role is Role.RESULT or reference.info:
                dtype = body.resolve(reference.text).dtype()
                declared = dtypes.get(reference.key)
                if dtype and declared and dtype.base_dtype.as_datatype_enum != declared:
                    raise GraphError(f"must be {values.dtype_name(declared)}, not {dtype.name}")
            elif reference.role is not Role.HINT and name not in body.by_name:
                raise GraphError(f"names the missing node {name!r}")
            elif reference.role is not Role.HINT and reference.text != name:
                (reference.source(body) or body.resolve(reference.text)).place()
        except Error as error:
            yield name, f"{reference} {error}"
