"""The examples that prepare a model for deployment, with plain TensorFlow running each model before and after."""

import math

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import ops

import tfinst
from examples import change_signature, freeze_and_fold, multiply_adds, remove_checks
from tests.support import models, serving

layers = tf.keras.layers
PIXELS = np.random.default_rng(0).integers(0, 256, [2, 32, 32, 3], np.uint8)
IMAGES = np.float32(PIXELS / 127.5 - 1)
LOADERS = (serving.in_version_1, serving.in_version_2, serving.in_tflite)
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def network():
    options = {"alpha": 0.35, "weights": None, "classes": 10, "classifier_activation": None}
    model = tf.keras.applications.MobileNetV2((32, 32, 3), **options)
    # With Keras's own initial weights the signal dies out, and any fold would pass.
    random = np.random.default_rng(0)
    for layer in model.layers:
        shapes = [weight.shape for weight in layer.get_weights()]
        if isinstance(layer, layers.BatchNormalization):
            layer.set_weights([random.uniform(low, low + 0.4, shapes[0]) for low in (0.8, -0.2, -0.2, 0.8)])
            # Keras 2 would export one FusedBatchNormV3.
            layer.fused = False
        elif shapes:
            terms = 9 if isinstance(layer, layers.DepthwiseConv2D) else math.prod(shapes[0][:-1])
            layer.set_weights([random.normal(0, 1.3 / math.sqrt(terms), shape) for shape in shapes])
    return model


@pytest.fixture(scope="module")
def exported(network, tmp_path_factory):
    spec = tf.TensorSpec([None, 32, 32, 3], name="x")
    archive = tf.keras.export.ExportArchive()
    archive.track(network)
    archive.add_endpoint(serving.KEY, lambda x: {"y": network(x)}, [spec])
    folder = tmp_path_factory.mktemp("mobilenet") / "model"
    archive.write_out(str(folder))
    return folder


def size(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def op_types(folder):
    graph_def = models.meta_graph(folder).graph_def
    bodies = [graph_def.node, *(function.node_def for function in graph_def.library.function)]
    return [node.op for body in bodies for node in body]


def test_freeze_and_fold(network, exported, tmp_path, capsys):
    freeze_and_fold.main(str(exported), str(tmp_path / "folded"))
    assert capsys.readouterr().out == "folded 52 normalisations\n"
    assert not {"Rsqrt", "Mul", "Sub"}.intersection(op_types(tmp_path / "folded"))
    assert size(tmp_path / "folded") <= size(exported)
    expected = network(IMAGES).numpy()
    assert np.abs(expected[0] - expected[1]).max() > 0.01
    serving.assert_serves(tmp_path / "folded", {"x": IMAGES}, {"y": expected}, loaders=LOADERS, tolerance=1e-4)


def test_change_signature(network, exported, tmp_path):
    change_signature.main(str(exported), str(tmp_path / "changed"))
    features, scores = tf.keras.Model(network.input, [layer.output for layer in network.layers[-2:]])(IMAGES[:1])
    expected = {"features": features.numpy(), "scores": scores.numpy()}
    serving.assert_serves(tmp_path / "changed", {"image": PIXELS[:1]}, expected, loaders=LOADERS, tolerance=1e-4)
    signature = models.meta_graph(tmp_path / "changed").signature_def[serving.KEY]
    shapes = {key: tf.TensorShape(info.tensor_shape) for key, info in {**signature.inputs, **signature.outputs}.items()}
    assert shapes == {"image": [1, 32, 32, 3], "features": [1, 1280], "scores": [1, 10]}


def profiled(graph_def, feeds):
    """TensorFlow's own count, from the shapes that a run has."""
    graph = models.imported(graph_def)
    counted = [op for op in graph.get_operations() if op.type in ("Conv2D", "DepthwiseConv2dNative", "MatMul")]
    tensors = [tensor for op in counted for tensor in (*op.inputs, *op.outputs)]
    for tensor, value in zip(tensors, models.evaluate(graph_def, [t.name for t in tensors], feeds), strict=True):
        tensor.set_shape(value.shape)
    return {op.name: ops.get_stats_for_node_def(graph, op.node_def, "flops").value // 2 for op in counted}


def test_multiply_adds_of_a_saved_model(exported):
    frozen = tfinst.load(exported).freeze()
    expected = profiled(frozen.graph_def, {frozen.signatures[serving.KEY].inputs["x"].name: IMAGES[:1]})
    assert multiply_adds.multiply_adds(frozen) == expected and len(expected) == 53


def test_multiply_adds_of_a_frozen_graph(capsys):
    path = models.named("DS_CNN_S.pb")
    expected = profiled(models.read(path), {"wav_data:0": models.sample("wav_data:0", tf.string, None)})
    multiply_adds.main(str(path))
    assert capsys.readouterr().out.split() == [
        word for name, count in expected.items() for word in (f"{count:,}", name)
    ]


def test_remove_checks(tmp_path):
    calls = tf.Variable(0.0)

    def checked(x):
        tf.debugging.assert_positive(x)
        tf.Assert(x[0] < 10, [x])
        calls.assign_add(1.0)
        return {"y": tf.debugging.check_numerics(1 / x, "inverse") * calls}

    serving.export(tmp_path / "model", checked, serving.holding(calls=calls), x=[None])
    feeds = {"x": np.float32([20, -2, 0])}
    with pytest.raises(tf.errors.InvalidArgumentError):
        serving.in_version_2(tmp_path / "model", feeds)
    remove_checks.main(str(tmp_path / "model"), str(tmp_path / "unchecked"))
    assert not {"Assert", "CheckNumerics"}.intersection(op_types(tmp_path / "unchecked"))
    serving.assert_serves(tmp_path / "unchecked", feeds, {"y": np.float32([0.05, -0.5, np.inf])})
