"""Where a meta graph tells TensorFlow's loaders which files to feed and which ops to run."""

import contextlib
from collections.abc import Iterator

from google.protobuf.message import DecodeError
from tensorflow.core.framework.variable_pb2 import VariableDef
from tensorflow.core.protobuf.meta_graph_pb2 import AssetFileDef, CollectionDef, MetaGraphDef

INIT = "__saved_model_init_op"
_INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")


def assets(meta_graph: MetaGraphDef) -> list[AssetFileDef]:
    """The files of `assets/`, each with the tensor that gets its path."""
    with contextlib.suppress(DecodeError):
        return _assets(meta_graph)
    return []


def init_ops(meta_graph: MetaGraphDef) -> list[str]:
    """What runs after the restore op. With no init op, `tf.saved_model.load` still sets locals and tables up."""
    signature = meta_graph.signature_def.get(INIT)
    names = [info.name for info in signature.outputs.values()] if signature else []
    names += [name for key in _INIT_COLLECTIONS for name in _collection(meta_graph, key).node_list.value]
    if names:
        return names[:1]
    with contextlib.suppress(DecodeError):
        variables = _collection(meta_graph, "local_variables").bytes_list.value
        names += [VariableDef.FromString(item).initializer_name for item in variables]
    return [*filter(None, names), *_collection(meta_graph, "table_initializer").node_list.value]


def faults(meta_graph: MetaGraphDef) -> Iterator[str]:
    """Why the loaders could not read the assets or the init op."""
    try:
        _assets(meta_graph)
    except DecodeError:
        yield "the collection of assets holds something that is no AssetFileDef"
    if signature := meta_graph.signature_def.get(INIT):
        if INIT not in signature.outputs or not signature.outputs[INIT].name:
            yield f"signature {INIT!r} names no init op"
    elif key := next((key for key in _INIT_COLLECTIONS if key in meta_graph.collection_def), None):
        count = len(_collection(meta_graph, key).node_list.value)
        if count != 1:
            yield f"collection {key!r} must name one init op, not {count}"


def _assets(meta_graph: MetaGraphDef) -> list[AssetFileDef]:
    # Older exporters list them in a collection.
    packed = _collection(meta_graph, "saved_model_assets").any_list.value
    return list(meta_graph.asset_file_def) or [AssetFileDef.FromString(item.value) for item in packed]


def _collection(meta_graph: MetaGraphDef, key: str) -> CollectionDef:
    return meta_graph.collection_def.get(key) or CollectionDef()
