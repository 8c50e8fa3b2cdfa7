"""`make test-oldest` runs this with the newest mypy-protobuf beside protobuf 4."""

import ast

import tensorflow as tf

from tfinst.codegen.libraries import protos


def test_a_message_has_the_fields_of_the_installed_one():
    stub = ast.parse(protos.stubs([])["tensorflow.core.framework.graph_pb2"])
    (message,) = (node for node in stub.body if isinstance(node, ast.ClassDef))
    (constructor,) = (node for node in message.body if getattr(node, "name", "") == "__init__")
    fields = tf.compat.v1.GraphDef.DESCRIPTOR.fields_by_name
    assert {parameter.arg for parameter in constructor.args.kwonlyargs} == set(fields)
