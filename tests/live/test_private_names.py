"""A TensorFlow that lacks one of its private names costs only the feature that needs it."""

import pytest
import tensorflow as tf
from tensorflow.python.framework import op_callbacks

import tfinst
from tests.support import models, tools
from tfinst import _tensorflow, ops

WITHOUT_AUTOGRAPH_RULES = """
import tensorflow as tf
from tensorflow.python.autograph.core import config
del config.CONVERSION_RULES, config.DoNotConvert
import tfinst.ops
with tf.Graph().as_default() as graph:
    tfinst.ops.neg(1.0)
print(tfinst.load(graph).node("Neg").op_type)
"""


@pytest.mark.slow
def test_without_autograph_s_rules(tmp_path):
    assert tools.python("-c", WITHOUT_AUTOGRAPH_RULES, cwd=tmp_path, check=True).stdout == "Neg\n"


def test_without_op_callbacks(graph, monkeypatch):
    y = tf.negative(1.0)
    monkeypatch.delattr(op_callbacks, "should_invoke_op_callbacks")
    _tensorflow.private.cache_clear()
    with pytest.raises(tfinst.VersionError, match=f"op_callbacks.should_invoke.*TensorFlow {tf.__version__} lacks"):
        ops.neg(y)
    assert ops.NegInst(y.op).attrs.T == tfinst.load(graph).node("Neg").attrs.T == tf.float32


def test_without_a_member_of_a_graph(graph, monkeypatch):
    y = tf.negative(1.0)
    monkeypatch.delattr(tf.Graph, "_create_op_internal")
    with pytest.raises(tfinst.VersionError, match=r"Graph\._create_op_internal"):
        ops.neg(y)
    assert [inst.op for inst in tfinst.find(graph, ops.NegInst)] == [y.op]


def test_searching_leaves_nothing_on_tensorflow_s_functions():
    inner = tf.function(lambda x: tf.sin(x))
    graph = models.imported(tf.function(lambda: inner(1.0)).get_concrete_function().graph.as_graph_def())
    (function,) = graph._functions.values()
    before = dir(function)
    assert len(tfinst.find(graph, ops.SinInst)) == 1
    assert dir(function) == before
