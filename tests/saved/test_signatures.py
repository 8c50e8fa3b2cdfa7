"""Adding, replacing and dropping signatures."""

import numpy as np
import pytest
import tensorflow as tf

import tfinst
from tests.support.graphs import Traced, names, refused
from tests.support.serving import export, results
from tfinst import nodes


@pytest.fixture
def case():
    return Traced("main", lambda x: tf.square(tf.negative(x, "neg")), add_shapes=True, x=[None])


def test_a_graph_with_a_signature_is_served(case, tmp_path):
    model = case.model
    pixels = nodes.placeholder(dtype=tf.uint8, shape=[2], scope=model.main).output()
    case.input("x").replace_uses(nodes.cast(pixels, DstT=tf.float32).y())
    model.set_signature("serving_default", {"pixels": pixels}, {"y": case.node("result").output()})
    signature = model.signatures["serving_default"]
    model.set_signature("serving_default", outputs={**signature.outputs, "inner": case.node("neg").y()})
    case.node("neg").rename("minus")
    model.prune()
    assert model.check() == [] and tf.TensorShape(signature.proto.inputs["pixels"].tensor_shape) == [2]
    model.save(tmp_path / "model")
    assert results(tmp_path / "model", pixels=np.array([2, 3], np.uint8)) == [{"y": [4, 9], "inner": [-2, -3]}] * 2


def test_a_stored_shape_is_dropped_by_a_later_edit(case):
    case.node("x").attrs.shape = [2, 2]
    case.model.set_signature("s", outputs={"x": case.input("x")})
    case.node("x").attrs.shape = [3]
    assert tf.TensorShape(case.model.signatures["s"].proto.outputs["x"].tensor_shape).is_compatible_with([3])


def test_a_dropped_signature_keeps_nothing(case):
    model = case.model
    for key in ("neg", "result"):
        model.set_signature(key, {"x": case.input("x")}, {"y": model.main.output(key)})
    dropped = model.signatures["result"]
    model.drop_signature("result")
    model.prune()
    assert names(model.nodes()) == ["x", "neg"] and list(model.signatures) == ["neg"]
    with refused(model, "was dropped"):
        _ = dropped.outputs
    with refused(model, "no signature 'ng'; did you mean 'neg'"):
        model.drop_signature("ng")


def test_bad_signatures_are_refused(case):
    x = case.input("x")
    for arguments, message in [
        (("s", {"x": x}), "needs an output"),
        (("s", {"a": x, "b": x}, {"y": x}), "the same tensor"),
        (("s", {}, {"y": 1.0}), "outputs must map names to outputs, got 'y': 1.0"),
        (("s", [x], {"y": x}), "inputs must map names to outputs"),
        (("s", {}, {"y": x.node}), "is a node, not an output"),
        (("__saved_model_init_op", {}, {"y": x}), "does not start with"),
    ]:
        with refused(case.model, message):
            case.model.set_signature(*arguments)
    assert not case.model.signatures


def test_an_object_graph_would_disagree(tmp_path):
    model = tfinst.load(export(tmp_path, tf.negative, x=[]))
    with refused(model, "freeze"):
        model.set_signature("other", outputs=model.signatures["serving_default"].outputs)
    with refused(model, "freeze"):
        model.drop_signature("serving_default")
