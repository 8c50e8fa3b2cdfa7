import copy

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.python.framework import op_def_registry

import tfinst
from tests.support.graphs import FLOAT, Traced, constant, graph_of, names, node
from tests.support.models import evaluate, v1
from tfinst import nodes
from tfinst.nodes import AddV2Node, ConcatNode, ConcatV2Node, Conv2DAttrs, Conv2DNode, NegNode, SplitNode
from tfinst.saved import Node


def test_a_list_is_found_by_name_in_both_versions_of_an_op(traced):
    def compute(a, b):
        return tf.raw_ops.Concat(concat_dim=0, values=[a, b]) + tf.raw_ops.ConcatV2(values=[a, b], axis=0)

    case = traced(compute, a=[1], b=[1])
    found = case.model.find(ConcatNode, ConcatV2Node)
    assert [concat.values.sources for concat in found] == [[case.input("a"), case.input("b")]] * 2
    assert [[handle.index for handle in concat.values] for concat in found] == [[1, 2], [0, 1]]


def test_a_control_input_is_not_data(traced):
    def compute(a):
        axis = tf.constant(0, name="axis")
        with tf.control_dependencies([tf.negative(a, "x")]):
            return tf.raw_ops.ConcatV2(values=[a, a], axis=axis, name="concat")

    concat = traced(compute, a=[1]).node("concat")
    assert (concat.axis.index, concat.axis.source.name, names(concat.control_inputs)) == (2, "axis:0", ["x"])
    assert concat.scope.node("x").y().consumers() == []


def test_both_spellings_of_an_edge(traced):
    case = traced(lambda x: tf.negative(tf.raw_ops.TopKV2(input=x, k=1, name="t").indices, "neg"), x=[3])
    neg, top = case.node("neg"), case.node("t")
    assert neg.proto.input == ["t:indices:0" if case.scope.name else "t:1"]
    source = neg.x.source
    assert source == top.indices() != top.values()
    assert (source.node, source.index, source.name, source.argument) == (top, 1, "t:1", "indices")
    assert source.dtype == tf.int32 and source.consumers() == [neg.x]


def test_stripped_defaults_are_read_and_not_inserted():
    graph_def = graph_of(constant("c", [1.0]), node("bn", "FusedBatchNormV3", *"ccccc", T=FLOAT, U=FLOAT))
    model = tfinst.load(graph_def)
    attrs = model.node("bn").attrs
    assert attrs.is_training is True and attrs.epsilon == np.float32(1e-4) and attrs.data_format == "NHWC"
    assert "is_training=True" in repr(attrs)
    model.check()
    assert model.graph_def == graph_def


def test_a_string_is_text(traced):
    case = traced(lambda x: tf.nn.space_to_depth(x, 2, name="s"), x=[1, 2, 2, 1])
    assert case.node("s").attrs.data_format == "NHWC"


def test_constants(traced):
    def compute(x):
        packed = tf.identity(tf.identity(tf.constant(7.0, shape=[2, 3], name="packed")))
        return tf.raw_ops.AddV2(x=x, y=packed, name="add")

    case = traced(compute, x=[2, 3])
    assert len(case.node("packed").proto.attr["value"].tensor.float_val) == 1
    add = case.node("add")
    add.y.constant()[:] = 0
    np.testing.assert_array_equal(add.y.constant(), np.full([2, 3], 7, np.float32), strict=True)
    assert add.x.constant() is None


def test_a_variable_is_no_constant_and_has_a_ref_dtype(graph):
    variable = v1.Variable(1.0, name="v", use_resource=False)
    tf.negative(variable, "neg")
    model = tfinst.load(graph)
    assert model.node("neg").x.constant() is None
    assert model.node("v").ref().dtype == variable.dtype == tf.dtypes.as_dtype("float32_ref")


def test_find_producer_and_match(traced):
    def compute(x):
        return tf.nn.bias_add(tf.nn.conv2d(x, tf.ones([1, 1, 1, 1]), 2, "SAME", name="conv"), [1.0], name="bias")

    case = traced(compute, x=[1, 4, 4, 1])
    value = case.node("bias").value
    assert value() is value and value.producer(NegNode) is None
    assert [value.producer(NegNode, Conv2DNode)] == [value.producer(Node)] == case.model.find(Conv2DNode)
    assert (case.node("conv").input.producer(Node) is None) == bool(case.scope.name)
    match value.source.node:
        case Conv2DNode(attrs=Conv2DAttrs(padding="SAME", strides=strides)):
            assert strides == [1, 2, 2, 1]
        case other:
            pytest.fail(repr(other))


def test_a_functions_arguments_and_returns():
    case = Traced("function", lambda a, b: tf.raw_ops.AddV2(x=a, y=b, name="add"), a=[], b=[])
    b = case.scope.arguments["b"]
    assert (b.node, b.index, b.name, b.dtype) == (None, 1, "b", tf.float32)
    assert b.consumers() == [case.node("add").y]
    (result,) = case.scope.returns.values()
    assert result.node.input.producer(AddV2Node) == case.node("add")
    assert names(case.model.nodes()) == names([*case.original.node, *case.original.library.function[0].node_def])
    assert names(case.model.main.sinks()) == ["result"]


def test_views_compare_copy_and_print(traced):
    case = traced(lambda x: tf.split(x, 2, name="halves")[1], x=[2])
    split = case.node("halves")
    assert {split, copy.copy(split), SplitNode(split), Node(split)} == {split}
    assert list(split.named_inputs()) == ["split_dim", "value"] and split.named_outputs() == {"output": split.output()}
    assert repr(split).startswith("<SplitNode 'halves'") and "value='x') -> (output)>" in repr(split)
    split.split_dim.source.node.rename(long_name := "sequential/conv2d/convolution/ReadVariableOp")
    assert f"split_dim='{long_name}" in repr(split)
    with pytest.raises(tfinst.OpTypeError, match="'halves' is a Split, not a Conv2D"):
        Conv2DNode(split)
    with pytest.raises(tfinst.OpTypeError, match=r"wanted classes from tfinst\.nodes"):
        case.model.find(tfinst.ops.SplitInst)


def test_a_missing_name_offers_the_nearest():
    model = tfinst.load(graph_of(constant("weights", 1.0)))
    with pytest.raises(KeyError, match="no node 'wieghts'; did you mean 'weights'"):
        model.node("wieghts")
    for mapping in (model.functions, model.signatures):
        with pytest.raises(tfinst.NotFoundError, match=r"there is no \w+ 'f'"):
            mapping["f"]


def test_an_op_that_only_tensorflow_defines():
    assert op_def_registry.get("_Retval") and not hasattr(nodes, "InternalRetvalNode")
    model = tfinst.load(graph_of(constant("c", 1.0), node("r", "_Retval", "c", T=FLOAT, index=AttrValue(i=3))))
    plain = model.node("r")
    assert type(plain) is Node and plain.attrs.index == 3 and plain.named_inputs()["input"].constant() == 1


def test_an_op_that_only_the_model_defines():
    op_def = {"name": "Twice", "input_arg": [{"name": "it", "type": 1}], "output_arg": [{"name": "out", "type": 3}]}
    op_def["attr"] = [{"name": "times", "type": "int", "default_value": {"i": 2}}]
    graph_def = graph_of(constant("c", 1.0), node("t", "Twice", "c"))
    model = tfinst.load(v1.MetaGraphDef(graph_def=graph_def, meta_info_def={"stripped_op_list": {"op": [op_def]}}))
    twice = model.node("t")
    assert list(twice.named_inputs()) == ["it"] and twice.attrs.times == 2
    assert twice.named_outputs()["out"].dtype == tf.int32 and model.check() == []


def test_an_op_with_no_definition():
    mystery = node("m", "Mystery", "a", "b", "^a")
    model = tfinst.load(graph_of(constant("a", 1.0), constant("b", 2), mystery, node("n", "Neg", "m:2", T=FLOAT)))
    assert names(model.node("m").named_inputs()["inputs"].sources) == ["a:0", "b:0"]
    source = model.node("n").x.source
    assert (source.node.op_type, source.index, source.dtype) == ("Mystery", 2, tf.float32)


def test_a_broken_part_is_an_error_only_when_it_is_read():
    model = tfinst.load(graph_of(node("n", "Neg", "gone", T=FLOAT), node("bare", "Neg")))
    with pytest.raises(tfinst.GraphError, match="input 'x' of 'n' names the missing node 'gone'"):
        _ = model.node("n").x.source
    with pytest.raises(tfinst.GraphError, match="'bare' lacks its input 'x'"):
        _ = model.node("bare").x.source
    with pytest.raises(tfinst.GraphError, match="'bare' lacks its attribute 'T'"):
        _ = model.node("bare").attrs.T
    assert "bare" in repr(model.node("bare"))


def test_a_signature_covers_only_what_it_needs(tmp_path):
    module = tf.Module()
    module.f = tf.function(lambda x: {"y": tf.negative(x)}, input_signature=[tf.TensorSpec([], name="x")])
    module.g = tf.function(lambda x: {"z": tf.sin(x)}, input_signature=[tf.TensorSpec([], name="x")])
    tf.saved_model.save(module, tmp_path, signatures={"f": module.f, "g": module.g})
    model = tfinst.load(tmp_path)
    assert list(model.signatures) == ["f", "g"]
    f = model.signatures["f"]
    assert [found.op_type for found in f.find(NegNode, nodes.SinNode)] == ["Neg"]
    assert evaluate(model.graph_def, f.outputs["y"].name, {f.inputs["x"].name: 2}) == -2


def test_walks_end_on_a_version_1_loop(graph, version_1_flow):
    x = v1.placeholder(tf.int32, [], "x")
    y = tf.while_loop(lambda i: i < 5, lambda i: [tf.cond(i > 2, lambda: i + 2, lambda: i + 1)], [x])[0]
    signature = v1.saved_model.predict_signature_def({"x": x}, {"y": y})
    model = tfinst.load(v1.MetaGraphDef(graph_def=graph.as_graph_def(), signature_def={"s": signature}))
    assert len(model.signatures["s"].find(nodes.NextIterationNode)) == 1
    assert model.check() == []


def test_no_walk_recurses_on_depth():
    chain = [node(f"n{n + 1}", "Identity", f"n{n}", T=FLOAT) for n in range(5000)]
    model = tfinst.load(graph_of(constant("n0", 3.0), *chain))
    assert model.node("n5000").input.constant() == 3 and model.check() == []
    model.node("n1").input.set(4.0)
    model.prune(keep=["n5000"])
    assert evaluate(model.graph_def, "n5000:0") == 4
