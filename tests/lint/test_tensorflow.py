"""The lint on TensorFlow's own Python. Each finding there is shown to be a bug by running the code."""

import json
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
import tensorflow as tf
from tensorflow.lite.python import op_hint
from tensorflow.python.framework import ops

from benchmarks import planted
from tests.support import tools

ROOT = Path(tf.__file__).parent
pytestmark = pytest.mark.pinned


@pytest.mark.slow
def test_it_finds_these_bugs_and_nothing_else(tmp_path):
    files = [
        file for file in ROOT.rglob("*.py") if re.search(rb"RegisterGradient\(|\.(type|op) [=!in]", file.read_bytes())
    ]
    report = json.loads(tools.python("-m", "tfinst", "lint", "--json", *files, cwd=tmp_path).stdout)
    found = [(Path(finding["path"]).name, finding["code"]) for finding in report["findings"]]
    assert sorted(found) == [
        *[("array_grad.py", "op-bytes")] * 2,
        ("array_ops.py", "op-gradient"),
        ("op_hint.py", "op-attr"),
        *[("sparse_grad.py", "op-gradient")] * 2,
    ]


def test_it_catches_what_is_planted_in_the_gradients_of_nn():
    outcomes = planted.outcomes((ROOT / "python/ops/nn_grad.py").read_text())
    caught = [is_caught for _, in_gradient, _, is_caught in outcomes if in_gradient]
    # It misses a slip in the short name `Elu`, two reads that stand in a `try`, and a comparison of one of those.
    assert len(caught) > 300 and caught.count(False) == 4


@pytest.mark.parametrize("build", [tf.raw_ops.SpaceToDepth, tf.raw_ops.DepthToSpace])
def test_a_layout_that_should_be_refused_is_not(graph, build):
    y = build(input=tf.compat.v1.placeholder(tf.qint8), block_size=2, data_format="NCHW_VECT_C")
    assert ops.get_gradient_function(y.op)(y.op, y).op.get_attr("data_format") == b"NCHW_VECT_C"


def test_the_second_gradient_of_quantizing_cannot_be_called(graph):
    x = tf.constant([1.0])
    (first,) = tf.gradients(tf.quantization.quantize_and_dequantize_v2(x, 0.0, 2.0), x)
    with pytest.raises(TypeError, match="takes 2 positional arguments but 4 were given"):
        tf.gradients(first, x)


@pytest.mark.parametrize("extreme", [tf.sparse.maximum, tf.sparse.minimum])
def test_a_gradient_that_should_say_that_it_is_not_implemented_cannot_be_called(graph, extreme):
    x = tf.constant([1.0])
    sparse = tf.SparseTensor([[0]], x, [1])
    with pytest.raises(TypeError, match="takes 2 positional arguments but 3 were given"):
        tf.gradients(extreme(sparse, sparse).values, x)


def test_the_dtype_of_a_hinted_function_s_missing_output_is_read_as_empty(graph, monkeypatch):
    hint = op_hint.OpHint("function")
    hint.add_output(-hint.add_input(tf.compat.v1.placeholder(tf.float32)), index_override=1)
    graph_def, made = graph.as_graph_def(), [tf.compat.v1.NodeDef(), tf.compat.v1.NodeDef()]
    monkeypatch.setattr(op_hint, "_node_def_pb2", SimpleNamespace(NodeDef=iter(made).__next__))
    op_hint.convert_op_hints_to_stubs(graph_def=graph_def)
    (constant,) = (node for node in made if node.op == "Const")
    assert "type" in constant.attr and constant.attr["type"].WhichOneof("value") is None
