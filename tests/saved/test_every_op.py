"""Every op's node class and builder, held to the operation that TensorFlow's own helper builds."""

import pytest
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

import tfinst
from tests.support import every_op, oracle
from tests.support.every_op import attr_member, attr_parameter, member
from tfinst import nodes

pytestmark = pytest.mark.slow


def fitting_functions(op_type, inputs, attrs):
    """For the ops that call a function with their own inputs."""

    def function(takes, returns):
        traced = tf.function(lambda *_: [tf.zeros([], dtype) for dtype in returns], autograph=False)
        return traced.get_concrete_function(*(tf.TensorSpec(None, dtype) for dtype in takes))

    kind = op_type.removeprefix("Stateless").removeprefix("Stateful")
    if kind not in ("PartitionedCall", "If", "Case", "While", "For"):
        return {}
    dtypes = [tensor.dtype for tensor in inputs["args" if kind == "PartitionedCall" else "input"]]
    if kind == "While":
        return {"cond": function(dtypes, [tf.bool]), "body": function(dtypes, dtypes)}
    if kind == "For":
        return {"body": function([tf.int32, *dtypes], dtypes)}
    callee = function(dtypes, attrs["Tout"])
    named = {"f": callee, "then_branch": callee, "else_branch": callee, "branches": [callee]}
    return {name: named[name] for name in named.keys() & attrs.keys()}


def built_ops(empty=False):
    for op_def in every_op.with_a_class(nodes, "Node"):
        with tf.Graph().as_default():
            inputs, attrs = every_op.arguments(op_def, empty)
            if built := every_op.build(op_def, inputs, attrs | fitting_functions(op_def.name, inputs, attrs)):
                yield op_def, built


def names(value):
    return [item.name for item in value] if isinstance(value, list) else value.name


@pytest.mark.parametrize("empty", [False, True], ids=["lists of distinct lengths", "shortest lists"])
def test_accessors(empty):
    count = 0
    for op_def, built in built_ops(empty):
        count += 1
        graph_def = built.op.graph.as_graph_def()
        # As an export does.
        for attr in op_def.attr:
            if graph_def.node[-1].attr.get(attr.name) == attr.default_value and attr.HasField("default_value"):
                del graph_def.node[-1].attr[attr.name]
        model = tfinst.load(graph_def)
        node = model.node(built.op.name)
        assert type(node).__name__ == f"{op_def.name}Node"
        for name, given in built.inputs.items():
            handle = getattr(node, member(name))
            assert names(handle.sources if isinstance(given, list) else handle.source) == names(given), op_def.name
        for name, made in built.outputs.items():
            assert names(getattr(node, member(name))()) == names(made), op_def.name
        oracle.assert_scope_agrees(model.main, built.op.graph)
        assert model.check() == [], op_def.name
        assert model.graph_def == graph_def
    assert count >= every_op.AT_LEAST


def with_defaults(node_def):
    attrs = {attr.name: attr.default_value for attr in op_def_registry.get(node_def.op).attr} | dict(node_def.attr)
    attrs.pop("_class", None)
    tensors = {
        name: tf.make_ndarray(value.tensor).tolist() for name, value in attrs.items() if value.HasField("tensor")
    }
    return list(node_def.input), attrs | tensors


def test_a_builder_rebuilds_the_node_that_tensorflow_made():
    count = 0
    for op_def, built in built_ops():
        count += 1
        model = tfinst.load(built.op.graph)
        node = model.node(built.op.name)
        given = [attr.name for attr in op_def.attr if attr.name not in every_op.implied_attrs(op_def)]
        again = getattr(nodes, every_op.builder_name(op_def.name))(
            **{member(name): handle for name, handle in node.named_inputs().items()},
            **{attr_parameter(name): getattr(node.attrs, attr_member(name)) for name in given},
            scope=model.main,
        )
        assert type(again) is type(node)
        assert with_defaults(again.proto) == with_defaults(built.op.node_def), op_def.name
    assert count >= every_op.AT_LEAST
