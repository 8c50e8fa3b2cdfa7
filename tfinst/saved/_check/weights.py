"""Whether a SavedModel has the checkpoint and the assets that its graph needs."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

import tensorflow as tf
from google.protobuf.message import DecodeError
from tensorflow.core.protobuf.saved_object_graph_pb2 import SavedObjectGraph
from tensorflow.core.protobuf.trackable_object_graph_pb2 import TrackableObjectGraph

from tfinst._binding import values
from tfinst.errors import Error
from tfinst.saved._files.origin import ASSETS, CHECKPOINT, Origin
from tfinst.saved._graph import reach, startup
from tfinst.saved._graph.op_types import VARIABLES
from tfinst.saved._graph.references import signatures_of, tensor_names
from tfinst.saved._graph.store import Store

_STORED_OBJECTS = "_CHECKPOINTABLE_OBJECT_GRAPH"
_SHARD = re.compile(rf"{CHECKPOINT}\.data-\d+-of-(\d+)")


def faults(store: Store, origin: Origin) -> Iterator[str]:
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
    set_up = reach.unfed(store.main, startup.init_ops(store.meta_graph), (), VARIABLES)
    for key, signature in signatures_of(store.meta_graph).items():
        given = [*tensor_names(signature.inputs), *set_up]
        if names := reach.unfed(store.main, tensor_names(signature.outputs), given, VARIABLES):
            yield f"signature {key!r} needs the variable {names[0]!r}, but the model has no checkpoint"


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
    matched = {0}
    pending = [(0, 0)]
    for ours, theirs in pending:
        if 0 <= ours < len(objects.nodes) and 0 <= theirs < len(stored.nodes):
            children = {child.local_name: child.node_id for child in stored.nodes[theirs].children}
            for child in objects.nodes[ours].children:
                if child.local_name in children and child.node_id not in matched:
                    matched.add(child.node_id)
                    pending.append((child.node_id, children[child.local_name]))
    slots = {slot.slot_variable_node_id for saved in objects.nodes for slot in saved.slot_variables}
    unmatched = (saved for number, saved in enumerate(objects.nodes) if number not in matched and number not in slots)
    return [saved.variable.name for saved in unmatched if saved.HasField("variable")]


def _restored_keys(store: Store) -> Iterator[bytes]:
    needed = reach.needed_by(store.main, [store.meta_graph.saver_def.restore_op_name])
    bodies = store.reached(needed)
    for record in store.records():
        if record.proto.op == "RestoreV2" and (record in needed or record.body in bodies):
            with contextlib.suppress(Error, IndexError):
                names = record.body.resolve(record.proto.input[1]).record.proto.attr.get("value")
                yield from names.tensor.string_val if names else ()
