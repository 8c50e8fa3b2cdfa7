"""Small graphs, made by TensorFlow in a main graph or in a function, or spelled by hand where TensorFlow refuses."""

import contextlib

import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework.attr_value_pb2 import AttrValue

import tfinst
from tests.support.models import evaluate, v1

FLOAT, INT = AttrValue(type=tf.float32.as_datatype_enum), AttrValue(type=tf.int32.as_datatype_enum)
PLACES = ("main", "function")


class Traced:
    """A computation on placeholders, loaded by tfinst. `scope` is where its nodes are."""

    def __init__(self, place, compute, add_shapes=False, **shapes):
        specs = {name: tf.TensorSpec(shape, name=name) for name, shape in shapes.items()}
        with tf.Graph().as_default() as graph:
            inputs = [v1.placeholder(tf.float32, spec.shape, name) for name, spec in specs.items()]
            function = place == "function" and tf.function(compute, autograph=False).get_concrete_function(
                *specs.values()
            )
            tf.identity((function or compute)(*inputs), "result")
        self.original = graph.as_graph_def(add_shapes=add_shapes)
        self.model = tfinst.load(self.original)
        self.scope = self.model.functions[function.name.decode()] if function else self.model.main

    def node(self, name):
        return self.scope.node(name)

    def input(self, name):
        return self.scope.arguments[name] if self.scope.name else self.node(name).output()

    def run(self, **feeds):
        assert self.model.check() == []
        return evaluate(
            self.model.graph_def, "result:0", {f"{name}:0": value for name, value in feeds.items()}
        ).tolist()


@contextlib.contextmanager
def refused(model, message):
    before = model.graph_def
    with pytest.raises(tfinst.EditError, match=message):
        yield
    assert model.graph_def == before


def node(name, op, *inputs, **attrs):
    return v1.NodeDef(name=name, op=op, input=inputs, attr=attrs)


def constant(name, value):
    tensor = tf.make_tensor_proto(value)
    return node(name, "Const", dtype=AttrValue(type=tensor.dtype), value=AttrValue(tensor=tensor))


def graph_of(*nodes):
    return v1.GraphDef(node=nodes, versions={"producer": 1000})


def as_text(proto):
    return text_format.MessageToString(proto)


def names(items):
    return [item.name for item in items]
