"""Freezing and shape inference on a MobileNetV2, beside what TensorFlow takes for the same."""

import contextlib
import io
import tempfile
from collections.abc import Iterator

import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

import tfinst
from benchmarks.measure import Result, fastest, seconds
from tfinst.nodes import PlaceholderNode
from tfinst.saved import Model


def results() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        with contextlib.redirect_stdout(io.StringIO()):
            tf.keras.applications.MobileNetV2(weights=None).export(folder)
        cost, baseline = fastest(
            lambda: seconds(lambda: tfinst.load(folder).freeze()), lambda: seconds(lambda: _freeze(folder)), rounds=3
        )
        yield Result("MobileNetV2: load and freeze", cost, "TensorFlow's load and freeze", baseline, 1.5)
        model = tfinst.load(folder)
        signature = model.signatures["serving_default"]
        sizes = dict.fromkeys(signature.inputs, (1, 224, 224, 3))
        cost, baseline = fastest(
            lambda: seconds(lambda: model.freeze(outputs=signature.outputs, input_shapes=sizes)),
            lambda: seconds(model.freeze),
            rounds=3,
        )
        yield Result("freeze with outputs and input_shapes", cost, "freeze without", baseline, 3.0)
        for name, each in (("frozen", model.freeze()), ("as exported", model)):
            cost, baseline = fastest(lambda m=each: _inferring(m), lambda m=each: _importing(m), rounds=5)
            yield Result(f"infer_shapes after an input changes, {name}", cost, "import_graph_def", baseline, 2.0)


def _freeze(folder: str) -> None:
    loaded = tf.saved_model.load(folder)
    function = loaded.signatures["serving_default"]
    convert_variables_to_constants_v2(function, lower_control_flow=False, aggressive_inlining=True)


def _inferring(model: Model) -> float:
    for image in model.find(PlaceholderNode):
        if image.attrs.shape.rank == 4:
            image.attrs.shape = [2 if image.attrs.shape[0] == 1 else 1, *image.attrs.shape[1:]]
    return seconds(model.infer_shapes)


def _importing(model: Model) -> float:
    graph_def = model.graph_def
    with tf.Graph().as_default():
        return seconds(lambda: tf.import_graph_def(graph_def, name=""))
