"""The functions that read what a file states."""

import tensorflow as tf
from tensorflow.core.framework.op_def_pb2 import OpList

import tfinst
from tests.support import models
from tests.support.graphs import as_text
from tests.support.models import v1
from tfinst import saved


def test_attrs_include_defaults_and_hidden_ones(graph):
    tf.nn.leaky_relu(tf.ones([2]), name="leaky")
    graph_def = graph.as_graph_def(add_shapes=True)
    del graph_def.node[-1].attr["alpha"]
    attrs = saved.plain_attrs(tfinst.load(graph_def).node("leaky"))
    assert attrs == {"alpha": 0.2, "T": "float32", "_output_shapes": [(2,)]}


def test_a_signature_is_read_though_its_nodes_are_missing(graph):
    sparse, dense = v1.sparse_placeholder(tf.float32), v1.placeholder(tf.int32, [None, 2])
    proto = v1.saved_model.predict_signature_def({"s": sparse}, {"d": dense})
    stated = saved.plain_signature(tfinst.load(v1.MetaGraphDef(signature_def={"k": proto})).signatures["k"])
    assert stated["outputs"] == {"d": {"tensor": dense.name, "dtype": "int32", "shape": (None, 2)}}
    parts = {f"s.{part}": getattr(sparse, part) for part in ("indices", "values", "dense_shape")}
    assert stated["inputs"] == {
        key: {"tensor": part.name, "dtype": part.dtype.name, "shape": None} for key, part in parts.items()
    }


def test_the_node_of_an_edge():
    assert set(map(saved.named_node, ["a/n", "^a/n", "a/n:1", "a/n:indices:0"])) == {"a/n"}


def test_protos_are_read_whole(tmp_path):
    graph_def = {"node": [{"name": "a", "op": "NoOp"}]}
    proto = models.saved_model_pb2.SavedModel(meta_graphs=[{"graph_def": graph_def}] * 2)
    op_list = OpList(op=[{"name": "Scale"}])
    (tmp_path / "saved_model.pbtxt").write_text(as_text(proto))
    (tmp_path / "ops").write_bytes(op_list.SerializeToString())
    assert saved.read_model(str(tmp_path)) == proto and saved.read_op_list(tmp_path / "ops") == op_list
