"""Exports small models, and runs a SavedModel's signature in each of TensorFlow's loaders."""

import warnings

import numpy as np
import tensorflow as tf

from tests.support import models
from tests.support.models import v1

KEY = "serving_default"


def export(folder, compute, module=None, **inputs):
    """Saves a module whose function `f` is its default signature. Each input is a spec, or a float32 one's shape."""
    module = module or tf.Module()
    specs = [
        each if isinstance(each, tf.TensorSpec) else tf.TensorSpec(each, name=name) for name, each in inputs.items()
    ]
    module.f = tf.function(compute, input_signature=specs, autograph=False)
    tf.saved_model.save(module, folder, module.f)
    return folder


def save_version_1(folder, session, inputs, outputs, **options):
    builder = v1.saved_model.Builder(str(folder))
    signature = v1.saved_model.predict_signature_def(inputs, outputs)
    builder.add_meta_graph_and_variables(session, ["serve"], {KEY: signature}, **options)
    builder.save()
    return folder


def holding(**state):
    """A module of these variables and tables."""
    module = tf.Module()
    for name, value in state.items():
        setattr(module, name, value)
    return module


def in_version_1(folder, feeds, key=KEY):
    with models.served(folder) as (session, meta_graph):
        signature = meta_graph.signature_def[key]
        fetches = {name: v1.saved_model.get_tensor_from_tensor_info(info) for name, info in signature.outputs.items()}
        return session.run(fetches, {signature.inputs[name].name: value for name, value in feeds.items()})


def in_version_2(folder, feeds, key=KEY):
    loaded = tf.saved_model.load(str(folder))
    results = loaded.signatures[key](**{name: tf.constant(value) for name, value in feeds.items()})
    return {name: value.numpy() if isinstance(value, tf.Tensor) else value for name, value in results.items()}


def in_tflite(folder, feeds, key=KEY):
    converted = tf.lite.TFLiteConverter.from_saved_model(str(folder)).convert()
    with warnings.catch_warnings():
        # It points to a package of its own.
        warnings.simplefilter("ignore", UserWarning)
        interpreter = tf.lite.Interpreter(model_content=converted)
    return interpreter.get_signature_runner(key)(**feeds)


def results(folder, **feeds):
    """As plain lists, what the default signature gives in `tf.saved_model.load`, and in the version 1 loader."""
    sides = in_version_2(folder, feeds), in_version_1(folder, feeds)
    return [{key: _plain(value) for key, value in side.items()} for side in sides]


def _plain(value):
    if hasattr(value, "dense_shape"):
        return [_plain(part) for part in (value.indices, value.values, value.dense_shape)]
    return value.to_list() if hasattr(value, "row_splits") else np.asarray(value).tolist()


def gradient(folder, x, function="f"):
    """Of a function's output `y`."""
    loaded, x = tf.saved_model.load(folder), tf.constant(x)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = getattr(loaded, function)(x)["y"]
    return tape.gradient(y, x).numpy().tolist()


def assert_serves(folder, feeds, expected, key=KEY, loaders=(in_version_1, in_version_2), tolerance=1e-6):
    for loader in loaders:
        found = loader(folder, feeds, key)
        assert found.keys() == expected.keys()
        for name, value in expected.items():
            assert np.shape(found[name]) == np.shape(value)
            if np.asarray(value).dtype.kind == "f":
                np.testing.assert_allclose(found[name], value, rtol=tolerance, atol=tolerance, err_msg=loader.__name__)
            else:
                np.testing.assert_array_equal(found[name], value, err_msg=loader.__name__)
