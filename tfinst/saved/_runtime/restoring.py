"""Sets a model up as TensorFlow's loader does, in a session of its own, to read its variables and tables."""

import copy
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.protobuf.config_pb2 import ConfigProto
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

from tfinst.errors import EditError
from tfinst.saved._files.origin import ASSETS, CHECKPOINT, Origin
from tfinst.saved._graph import reach, startup
from tfinst.saved._graph.op_types import NAMED_FORM, REF_TABLES, TABLES, VARIABLES
from tfinst.saved._graph.spelling import named_node
from tfinst.saved._graph.store import Store


def with_saver(graph_def: GraphDef, meta_graph: MetaGraphDef, origin: Origin) -> tuple[GraphDef, MetaGraphDef]:
    """For a model that has a checkpoint and names no saver, the version 1 loaders make one from its variables."""
    if meta_graph.HasField("saver_def") or meta_graph.HasField("object_graph_def") or not origin.has(CHECKPOINT):
        return graph_def, meta_graph
    meta_graph = copy.deepcopy(meta_graph)
    known = {node.name for node in graph_def.node}
    with tf.Graph().as_default() as graph:
        if saver := tf.compat.v1.train.import_meta_graph(copy.deepcopy(meta_graph)):
            meta_graph.saver_def.CopyFrom(saver.as_saver_def())
            meta_graph.graph_def.node.extend(op.node_def for op in graph.get_operations() if op.name not in known)
    return meta_graph.graph_def, meta_graph


def resource(node: NodeDef) -> object:
    """The same for all the nodes that stand for one variable, table or queue."""
    shared, container, by_node = (
        node.attr.get(name) or AttrValue() for name in ("shared_name", "container", "use_node_name_sharing")
    )
    if shared.s or by_node.b or node.op in VARIABLES:
        return node.op.removesuffix("V2"), container.s, shared.s or node.name.encode()
    return node.name


class Setup:
    """The restore op and then the init op, fed with the paths of the checkpoint and the assets."""

    def __init__(self, meta_graph: MetaGraphDef, origin: Origin) -> None:
        self._origin = origin
        self._files = {asset.tensor_info.name: ASSETS + asset.filename for asset in startup.assets(meta_graph)}
        self._steps = startup.init_ops(meta_graph)
        saver = meta_graph.saver_def
        if saver.restore_op_name and origin.has(CHECKPOINT):
            self._files[saver.filename_tensor_name] = CHECKPOINT
            self._steps.insert(0, saver.restore_op_name)
            self._why_unset = "neither the saver nor the init op sets it"
        else:
            self._why_unset = "the model names no saver" if origin.has(CHECKPOINT) else "the model has no checkpoint"
        self.roots = [*self._steps, *self._files]

    def name_tables(self, graph: GraphDef) -> None:
        """An anonymous table would not outlive the run that fills it."""
        for record in reach.needed_by(Store(graph, MetaGraphDef()).main, self.roots):
            if (node := record.proto).op in NAMED_FORM:
                node.op = NAMED_FORM[node.op]
                # The loaders make a shared name their own, so that two models in a process keep their tables apart.
                node.attr["shared_name"].s = f"{node.name}/anonymous".encode()

    def resources(self, graph: GraphDef) -> set[object]:
        """What the nodes that take part stand for."""
        store = Store(graph, MetaGraphDef())
        records = reach.needed_by(store.main, self.roots)
        inner = (record for body in store.reached(records) for record in body.records())
        return {resource(record.proto) for record in records} | {
            key for record in inner if (key := resource(record.proto)) != record.proto.name
        }

    def read(self, graph_def: GraphDef, state: Sequence[NodeDef]) -> dict[str, Any]:
        """By name, the value of each variable, and the keys and values of each table."""
        if not state:
            return {}
        folder = self._origin.folder
        if self._files and folder is None:
            raise EditError(f"{state[0].name!r} has no value: load the model from its folder, which has its assets")
        self._require_same_weights()
        contents = self._run(graph_def, state, {name: Path(folder or "", file) for name, file in self._files.items()})
        self._require_same_weights()
        assets = os.fsencode(Path(folder or "", ASSETS))
        for name, value in contents.items():
            if folder and isinstance(value, bytes) and value.startswith(assets):
                raise EditError(f"the variable {name!r} holds the path of an asset, which a constant could not follow")
        return contents

    def _require_same_weights(self) -> None:
        if fault := self._origin.fault():
            raise EditError(fault)

    def _run(self, graph_def: GraphDef, state: Sequence[NodeDef], paths: dict[str, Path]) -> dict[str, Any]:
        for node in graph_def.node:
            node.device = ""
        config = ConfigProto(device_count={"GPU": 0}, allow_soft_placement=True, use_per_session_threads=True)
        # The first session of a process sizes this pool for all later work.
        config.intra_op_parallelism_threads = tf.config.threading.get_intra_op_parallelism_threads()
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        with tf.Graph().as_default() as graph, tf.compat.v1.Session(config=config) as session:
            tf.import_graph_def(graph_def, name="")
            reads = {node.name: _read(graph.get_operation_by_name(node.name)) for node in state}
            feeds = {name: os.fsencode(path) for name, path in paths.items()}
            for step in self._steps:
                session.run(graph.get_operation_by_name(named_node(step)), feeds)
            try:
                contents: dict[str, Any] = session.run(reads)
            except (tf.errors.FailedPreconditionError, tf.errors.AbortedError) as error:
                raise EditError(f"{error.op.inputs[0].op.name!r} has no value: {self._why_unset}") from None
        return contents


def _read(op: tf.Operation) -> object:
    (handle,) = op.outputs
    if op.type in TABLES:
        export = tf.raw_ops.LookupTableExport if op.type in REF_TABLES else tf.raw_ops.LookupTableExportV2
        return export(table_handle=handle, Tkeys=op.get_attr("key_dtype"), Tvalues=op.get_attr("value_dtype"))
    if op.type == "VarHandleOp":
        return tf.raw_ops.ReadVariableOp(resource=handle, dtype=op.get_attr("dtype"))
    return tf.raw_ops.Identity(input=handle)
