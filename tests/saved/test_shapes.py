"""TensorFlow trusts saved shapes, so a stale one gives a wrong number with no error."""

import numpy as np
import pytest
import tensorflow as tf

import tfinst
from tests.support.graphs import Traced
from tests.support.models import served
from tfinst import nodes

FEEDS = {"x": np.zeros([1, 4]), "wide": np.zeros([3, 4])}
SHAPES = {"add_shapes": True, "x": [1, 4], "wide": [None, 4]}


def shape(x):
    return tf.raw_ops.Shape(input=tf.negative(x))


def in_loop(x):
    return tf.while_loop(lambda n, *_: n < 2, lambda n, x, _: (n + 1, -x, shape(x)), (0, x, tf.zeros(2, tf.int32)))[2]


DOWNSTREAM = {
    "plain": shape,
    "in a call": tf.function(shape),
    "after a call": lambda x: shape(tf.function(tf.abs)(x)),
    "in a branch": lambda x: tf.cond(tf.reduce_sum(x) < 1, lambda: shape(x), lambda: -shape(x)),
    "after a branch": lambda x: shape(tf.cond(tf.reduce_sum(x) < 1, lambda: x, lambda: -x)),
    "in a loop": in_loop,
    "after a loop": lambda x: shape(tf.while_loop(lambda n, _: n < 2, lambda n, x: (n + 1, -x), (0, x))[1]),
}


@pytest.mark.parametrize("downstream", DOWNSTREAM.values(), ids=DOWNSTREAM)
def test_shapes_downstream_are_dropped(traced, downstream):
    case = traced(lambda x, wide: downstream(tf.nn.relu(x, "relu")), **SHAPES)
    assert case.run(**FEEDS) == [1, 4]
    case.node("relu").features.set(case.input("wide"))
    assert case.run(**FEEDS) == [3, 4]


def test_shapes_at_the_callers_of_an_edited_function_are_dropped():
    inner = tf.function(lambda x, wide: tf.nn.relu(x))
    case = Traced("function", lambda x, wide: shape(inner(x, wide)), **SHAPES)
    (relu,) = case.model.find(nodes.ReluNode)
    relu.features.set(relu.scope.arguments["wide"])
    assert case.run(**FEEDS) == [3, 4]


def test_an_attribute_makes_shapes_stale_and_those_upstream_stay():
    case = Traced("main", lambda x, wide: shape(tf.reduce_sum(x, 1, name="sum")), **SHAPES)
    case.node("sum").attrs.keep_dims = True
    assert case.run(**FEEDS) == [1, 1]
    assert "_output_shapes" in case.node("x").proto.attr


def test_a_signatures_shape_is_dropped(tmp_path):
    module = tf.Module()
    module.f = tf.function(lambda x: {"y": tf.nn.relu(x)}, input_signature=[tf.TensorSpec([2], name="x")])
    tf.saved_model.save(module, tmp_path, module.f)
    model = tfinst.load(tmp_path)
    for relu in model.find(nodes.ReluNode):
        relu.features.set(nodes.tile(relu.features, [2]).output())
    model.save(tmp_path, overwrite=True)
    loaded = tf.saved_model.load(tmp_path)
    assert tf.function(lambda x: tf.shape(loaded.f(x)["y"]))([1.0, 2.0]).numpy().tolist() == [4]
    with served(tmp_path) as (_, meta_graph):
        signature = meta_graph.signature_def["serving_default"]
        assert tf.TensorShape(signature.outputs["y"].tensor_shape).is_compatible_with([4])
        assert tf.TensorShape(signature.inputs["x"].tensor_shape) == [2]


@pytest.mark.parametrize("add_shapes", [True, False])
def test_an_output_has_the_shape_that_the_file_gives(traced, add_shapes):
    case = traced(lambda x: tf.multiply(x, tf.constant([1.0, 2.0], name="c"), "mul"), add_shapes, x=[None, 2])
    assert case.node("c").output().shape == [2] and case.model.node("x").output().shape.as_list() == [None, 2]
    if add_shapes:
        assert case.input("x").shape.as_list() == case.node("mul").z().shape.as_list() == [None, 2]
    case.node("c").attrs.value = [[[1.0]]]
    assert case.node("c").output().shape == [1, 1, 1] and case.node("mul").z().shape.rank is None
