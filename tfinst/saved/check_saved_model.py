"""What the loaders of a SavedModel ask beyond an import: its weights, its object graph and plainer functions."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

import tensorflow as tf
from tensorflow.core.protobuf.saved_object_graph_pb2 import SavedObject

from tfinst._binding import values
from tfinst.errors import Error
from tfinst.saved import pruning
from tfinst.saved.check_functions import PLAIN_DTYPES, Fault, cycle
from tfinst.saved.origin import ASSETS, CHECKPOINT, Origin, asset_names
from tfinst.saved.store import Body, Store, named_node

_LOADER = "tf.saved_model.load"
_SHARD = re.compile(rf"{CHECKPOINT}\.data-\d+-of-(\d+)")


def faults(store: Store, origin: Origin) -> Iterator[Fault]:
    yield from _of_calls(store)
    for body in store.functions.values():
        yield from _of_spellings(body)
    for message in (*_of_feeds(store), *_of_objects(store), *_of_weights(store, origin)):
        yield "", "", message


def _of_calls(store: Store) -> Iterator[Fault]:
    """The loader builds each function after those that it calls and after their gradients."""
    library = store.graph.library
    gradients = {entry.registered_op_type.encode(): entry.gradient_func for entry in library.registered_gradients}
    for function in library.function:
        kept = store.functions[function.signature.name].function
        if function is not kept and function == kept:
            yield function.signature.name, "", f"duplicate name: {_LOADER} refuses a function that is there twice"
    needs: dict[str, list[str]] = {}
    for body in store.functions.values():
        needed = needs[body.name] = []
        for record in body.records():
            needed += record.called()
            override = record.proto.attr.get("_gradient_op_type")
            if override and override.s in gradients and not record.proto.op.endswith("PartitionedCall"):
                needed.append(gradients[override.s])
                if needed[-1] not in store.functions:
                    yield body.name, record.proto.name, f"its gradient is the missing function {needed[-1]!r}"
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


def _of_feeds(store: Store) -> Iterator[str]:
    meta_graph = store.meta_graph
    feeds = {f"asset {asset.filename!r}": asset.tensor_info.name for asset in meta_graph.asset_file_def}
    if meta_graph.HasField("saver_def"):
        feeds["the saver's file name"] = meta_graph.saver_def.filename_tensor_name
        if not meta_graph.saver_def.restore_op_name:
            yield "the saver names no restore op"
    for key, signature in () if meta_graph.HasField("object_graph_def") else sorted(meta_graph.signature_def.items()):
        inputs = sorted(signature.inputs.items())
        feeds |= {f"input {name!r} of signature {key!r}": info.name for name, info in inputs if info.name}
    for what, name in feeds.items():
        if ":" not in name:
            yield f"{what} is fed to {name!r}, but a tensor's name ends with an index, such as ':0'"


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
        bare = [saved.bare_concrete_function.concrete_function_name] if saved.HasField("bare_concrete_function") else []
        for name in (*saved.function.concrete_functions, *bare):
            if name not in store.functions or name not in objects.concrete_functions:
                yield f"{where} names the missing function {name!r}"
    for name, function in sorted(objects.concrete_functions.items()):
        if name not in store.functions:
            yield f"the object graph describes the missing function {name!r}"
        for other in function.bound_inputs:
            if not 0 <= other < count:
                yield f"function {name!r} captures the missing object {other}"
            elif objects.nodes[other].WhichOneof("kind") in ("function", "bare_concrete_function"):
                yield f"function {name!r} captures object {other}, which is no tensor"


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
    for name in asset_names(meta_graph):
        if not (origin.folder and (origin.folder / ASSETS / name).exists()):
            yield f"the model needs an asset, but {where} {ASSETS}{name}"
    # With no saver, the loaders make one for the variables.
    variables = (meta_graph.collection_def.get(key) for key in ("variables", "saveable_objects"))
    if (
        meta_graph.HasField("object_graph_def")
        or meta_graph.HasField("saver_def")
        or any(collection and collection.ByteSize() for collection in variables)
    ):
        if origin.folder and origin.has_checkpoint:
            yield from _of_checkpoint(store, origin, origin.folder / CHECKPOINT)
        else:
            yield f"the model needs weights, but {where} {CHECKPOINT}.index"


def _of_checkpoint(store: Store, origin: Origin, prefix: Path) -> Iterator[str]:
    """Reads its index, and none of its values."""
    try:
        reader = tf.train.load_checkpoint(str(prefix))
    except (tf.errors.OpError, ValueError, RuntimeError):
        yield f"{prefix}.index is missing, damaged or no checkpoint"
        return
    shards = [match[1] for match in map(_SHARD.fullmatch, origin.weights) if match]
    if f"{CHECKPOINT}.index" in origin.weights and not any(shards.count(total) == int(total) for total in set(shards)):
        yield f"a file {prefix}.data-* is missing"
    for key in _restored_keys(store):
        if not reader.has_tensor(key):
            yield f"the saver restores {values.as_text(key)!r}, which {prefix} does not hold"


def _restored_keys(store: Store) -> Iterator[bytes]:
    restore = store.main.by_name.get(named_node(store.meta_graph.saver_def.restore_op_name))
    needed = pruning.upstream([restore] if restore else [])
    bodies = store.reached(needed)
    for body in store.bodies():
        for record in body.records():
            if record.proto.op == "RestoreV2" and (record in needed or body in bodies):
                with contextlib.suppress(Error, IndexError):
                    names = body.resolve(record.proto.input[1]).record.proto.attr.get("value")
                    yield from names.tensor.string_val if names else ()
