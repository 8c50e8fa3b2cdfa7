"""What the loaders of a SavedModel ask beyond an import: its weights, its object graph and plainer functions."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

import tensorflow as tf
from google.protobuf.message import DecodeError
from tensorflow.core.protobuf.saved_object_graph_pb2 import SavedObject, SavedObjectGraph
from tensorflow.core.protobuf.struct_pb2 import StructuredValue
from tensorflow.core.protobuf.trackable_object_graph_pb2 import TrackableObjectGraph

from tfinst import _tensorflow
from tfinst._binding import values
from tfinst.errors import Error, VersionError
from tfinst.saved import pruning, startup
from tfinst.saved.check_functions import PLAIN_DTYPES, Fault, cycle
from tfinst.saved.op_types import PLAIN_CALLS, VARIABLES
from tfinst.saved.origin import ASSETS, CHECKPOINT, Origin
from tfinst.saved.references import inner_messages, plain_tensors, signatures_of
from tfinst.saved.store import Body, Store, named_node

_LOADER = "tf.saved_model.load"
_STORED_OBJECTS = "_CHECKPOINTABLE_OBJECT_GRAPH"
_SHARD = re.compile(rf"{CHECKPOINT}\.data-\d+-of-(\d+)")


def faults(store: Store, origin: Origin) -> Iterator[Fault]:
    yield from _of_calls(store)
    for body in store.functions.values():
        yield from _of_spellings(body)
        yield from _of_function_attrs(body)
    for messages in (_of_feeds(store), _of_startup(store), _of_objects(store), _of_weights(store, origin)):
        yield from (("", "", message) for message in messages)


def _of_calls(store: Store) -> Iterator[Fault]:
    """The loader builds each function after those that it calls and after their gradients."""
    for function in store.graph.library.function:
        kept = store.functions[function.signature.name].function
        if function is not kept and function == kept:
            yield function.signature.name, "", f"duplicate name: {_LOADER} refuses a function that is there twice"
    needs: dict[str, list[str]] = {}
    for body in store.functions.values():
        needed = needs[body.name] = []
        for record in body.records():
            needed += record.called()
            for gradient in () if record.proto.op in PLAIN_CALLS else record.gradients()[-1:]:
                needed.append(gradient)
                if gradient not in store.functions:
                    yield body.name, record.proto.name, f"its gradient is the missing function {gradient!r}"
    if names := cycle(needs):
        yield names[0], "", f"is recursive, which {_LOADER} refuses: {' -> '.join(map(repr, names))}"


def _of_spellings(body: Body) -> Iterator[Fault]:
    assert body.function is not None
    edges = [(record.proto.name, edge) for record in body.records() for edge in record.proto.input]
    for node, edge in edges + [(named_node(edge), edge) for edge in body.function.ret.values()]:
        name = named_node(edge)
        if edge.count(":") == 1 and name in body.by_name:
            wanted = repr(name) if name in body.arguments else f"with an index, such as {f'{edge}:0'!r}"
            yield body.name, node, f"{_LOADER} reads {edge!r} only when it is spelt {wanted}"
    for record in body.records():
        for name, value in sorted(record.proto.attr.items()):
            if value.WhichOneof("value") in (None, "placeholder"):
                yield body.name, record.proto.name, f"{_LOADER} needs a value for attribute {name!r}"


def _of_function_attrs(body: Body) -> Iterator[Fault]:
    assert body.function is not None
    with contextlib.suppress(VersionError):
        allowed = _tensorflow.private("eager.polymorphic_function.attributes.MONOMORPHIC_FUNCTION_ALLOWLIST")
        for name in sorted(set(body.function.attr) - allowed):
            yield body.name, "", f"{_LOADER} refuses a function with the attribute {name!r}"


def _of_feeds(store: Store) -> Iterator[str]:
    meta_graph = store.meta_graph
    feeds = {f"asset {asset.filename!r}": asset.tensor_info.name for asset in startup.assets(meta_graph)}
    if meta_graph.HasField("saver_def"):
        feeds["the saver's file name"] = meta_graph.saver_def.filename_tensor_name
    for what, name in feeds.items():
        with contextlib.suppress(Error):
            if (dtype := store.main.resolve(name).dtype()) and dtype.base_dtype != tf.string:
                yield f"{what} is a path, but is fed to {name!r}, which is {dtype.name}"
    for key, signature in () if meta_graph.HasField("object_graph_def") else sorted(meta_graph.signature_def.items()):
        inputs = sorted(signature.inputs.items())
        feeds |= {f"input {name!r} of signature {key!r}": info.name for name, info in inputs if info.name}
    for what, name in feeds.items():
        if ":" not in name:
            yield f"{what} is fed to {name!r}, but a tensor's name ends with an index, such as ':0'"


def _of_startup(store: Store) -> Iterator[str]:
    """The loaders run the restore op and the init op, and feed them nothing but paths."""
    meta_graph, saver = store.meta_graph, store.meta_graph.saver_def
    if meta_graph.HasField("saver_def"):
        for what, name in (("restore op", saver.restore_op_name), ("save op", saver.save_tensor_name)):
            if not name:
                yield f"the saver names no {what}"
    yield from startup.faults(meta_graph)
    assets = [asset.tensor_info.name for asset in startup.assets(meta_graph)]
    for what, ops, paths in (
        ("restore op", [saver.restore_op_name], [saver.filename_tensor_name]),
        ("init op", startup.init_ops(meta_graph), assets),
    ):
        needed = pruning.needed_by(store.main, ops, paths)
        placeholders = {record.proto.name for record in needed if record.proto.op == "Placeholder"}
        for name in sorted(placeholders - set(map(named_node, paths))):
            yield f"the {what} needs the placeholder {name!r}, which the loaders do not feed"


def _of_objects(store: Store) -> Iterator[str]:
    objects = store.meta_graph.object_graph_def
    count = len(objects.nodes)
    assets = len(store.meta_graph.asset_file_def)
    for number, saved in enumerate(objects.nodes):
        where = f"object {number} of the object graph"
        if not saved.WhichOneof("kind"):
            yield f"{where} is of no kind that this TensorFlow knows"
        if saved.HasField("asset") and not 0 <= saved.asset.asset_file_def_index < assets:
            yield f"{where} names the missing asset {saved.asset.asset_file_def_index}"
        if saved.HasField("variable") and saved.variable.dtype not in PLAIN_DTYPES:
            yield f"{where} is a variable of {values.dtype_name(saved.variable.dtype)}"
        if saved.HasField("constant") and not _holds_value(store, saved.constant.operation):
            yield f"{where} takes its value from {saved.constant.operation!r}, which is no constant"
        yield from (f"{where} names the missing object {other}" for other in _linked(saved) if not 0 <= other < count)
        spec = saved.function.function_spec
        if saved.HasField("function") and not _are_whole(spec.fullargspec, spec.input_signature):
            yield f"{where} lacks part of its Python signature"
        bare = [saved.bare_concrete_function.concrete_function_name] if saved.HasField("bare_concrete_function") else []
        for name in (*saved.function.concrete_functions, *bare):
            if name not in store.functions or name not in objects.concrete_functions:
                yield f"{where} names the missing function {name!r}"
    for name, function in sorted(objects.concrete_functions.items()):
        if name not in store.functions:
            yield f"the object graph describes the missing function {name!r}"
        if not _are_whole(function.canonicalized_input_signature, function.output_signature):
            yield f"function {name!r} lacks part of its Python signature"
        for other in function.bound_inputs:
            if not 0 <= other < count:
                yield f"function {name!r} captures the missing object {other}"
            elif objects.nodes[other].WhichOneof("kind") in ("function", "bare_concrete_function"):
                yield f"function {name!r} captures object {other}, which is no tensor"


def _are_whole(*structures: StructuredValue) -> bool:
    inner = (message for structure in structures for message in inner_messages(structure))
    return all(message.WhichOneof("kind") for message in inner if isinstance(message, StructuredValue))


def _holds_value(store: Store, name: str) -> bool:
    record = store.main.by_name.get(name)
    return record is not None and "value" in record.proto.attr


def _linked(saved: SavedObject) -> Iterator[int]:
    yield from (child.node_id for child in (*saved.children, *saved.dependencies))
    for slot in saved.slot_variables:
        yield from (slot.original_variable_node_id, slot.slot_variable_node_id)


def _of_weights(store: Store, origin: Origin) -> Iterator[str]:
    if fault := origin.fault():
        yield fault
        return
    meta_graph = store.meta_graph
    where = f"{origin.folder} has no" if origin.folder else "it was loaded from no folder, so it has no"
    for name in (asset.filename for asset in startup.assets(meta_graph)):
        if not (origin.folder and (origin.folder / ASSETS / name).exists()):
            yield f"the model needs an asset, but {where} {ASSETS}{name}"
    # With no saver, the loaders make one for the variables.
    variables = (meta_graph.collection_def.get(key) for key in ("variables", "saveable_objects"))
    if (
        meta_graph.HasField("object_graph_def")
        or meta_graph.HasField("saver_def")
        or any(collection and collection.ByteSize() for collection in variables)
    ):
        if origin.folder and origin.has(CHECKPOINT):
            yield from _of_checkpoint(store, origin, origin.folder / CHECKPOINT)
        else:
            yield f"the model needs weights, but {where} {CHECKPOINT}.index"
    else:
        yield from _of_unsaved_variables(store)


def _of_unsaved_variables(store: Store) -> Iterator[str]:
    """With no checkpoint, as when a graph that was never frozen is given a signature, only the init op sets them."""
    set_up = pruning.needed_by(store.main, startup.init_ops(store.meta_graph))
    for key, signature in signatures_of(store.meta_graph).items():
        fetched, fed = (
            [info.name for info in plain_tensors(side).values()] for side in (signature.outputs, signature.inputs)
        )
        needed = pruning.needed_by(store.main, fetched, fed) - set_up
        if names := {record.proto.name for record in needed if record.proto.op in VARIABLES} - set(
            map(named_node, fed)
        ):
            yield f"signature {key!r} needs the variable {min(names)!r}, but the model has no checkpoint"


def _of_checkpoint(store: Store, origin: Origin, prefix: Path) -> Iterator[str]:
    """Reads its index, and none of its weights."""
    try:
        reader = tf.train.load_checkpoint(str(prefix))
    except (tf.errors.OpError, ValueError, RuntimeError):
        yield f"{prefix}.index is missing, damaged or no checkpoint"
        return
    shards = [match[1] for match in map(_SHARD.fullmatch, origin.weights) if match]
    if f"{CHECKPOINT}.index" in origin.weights and not any(shards.count(total) == int(total) for total in set(shards)):
        yield f"a file {prefix}.data-* is missing"
    lacking = [key for key in _restored_keys(store) if not reader.has_tensor(key)]
    for key in lacking:
        yield f"the saver restores {values.as_text(key)!r}, which {prefix} does not hold"
    if not lacking and store.meta_graph.object_graph_def.nodes:
        with contextlib.suppress(tf.errors.OpError, DecodeError):
            stored = TrackableObjectGraph.FromString(reader.get_tensor(_STORED_OBJECTS))
            for name in _unmatched_variables(store.meta_graph.object_graph_def, stored):
                yield f"the object graph's names for the variable {name!r} lead to nothing in {prefix}"


def _unmatched_variables(objects: SavedObjectGraph, stored: TrackableObjectGraph) -> list[str]:
    """The loader finds a variable's value by following the same children's names from the root of each graph."""
    matched = {0: 0}
    pending = [(0, 0)]
    for ours, theirs in pending:
        if 0 <= ours < len(objects.nodes) and 0 <= theirs < len(stored.nodes):
            children = {child.local_name: child.node_id for child in stored.nodes[theirs].children}
            for child in objects.nodes[ours].children:
                if child.local_name in children and child.node_id not in matched:
                    matched[child.node_id] = children[child.local_name]
                    pending.append((child.node_id, matched[child.node_id]))
    slots = {slot.slot_variable_node_id for saved in objects.nodes for slot in saved.slot_variables}
    unmatched = (saved for number, saved in enumerate(objects.nodes) if number not in matched and number not in slots)
    return [saved.variable.name for saved in unmatched if saved.HasField("variable")]


def _restored_keys(store: Store) -> Iterator[bytes]:
    needed = pruning.needed_by(store.main, [store.meta_graph.saver_def.restore_op_name])
    bodies = store.reached(needed)
    for record in store.records():
        if record.proto.op == "RestoreV2" and (record in needed or record.body in bodies):
            with contextlib.suppress(Error, IndexError):
                names = record.body.resolve(record.proto.input[1]).record.proto.attr.get("value")
                yield from names.tensor.string_val if names else ()
