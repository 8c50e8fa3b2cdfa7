"""Exports small models, and runs a SavedModel's signature in each of TensorFlow's loaders."""

import warnings

import numpy as np
import tensorflow as tf

from tests.support import models

KEY = "serving_default"


def export(folder, compute, *specs, **state):
    """`compute` becomes the signature, and `state` holds the variables and tables that it uses."""
    module = tf.Module()
    for name, value in state.items():
        setattr(module, name, value)
    module.serve = tf.function(compute, input_signature=specs, autograph=False)
    tf.saved_model.save(module, str(folder), module.serve)
    return folder


def in_version_1(folder, feeds, key=KEY):
    with models.served(folder) as (session, meta_graph):
        signature = meta_graph.signature_def[key]
        fetches = {name: info.name for name, info in signature.outputs.items()}
        return session.run(fetches, {signature.inputs[name].name: value for name, value in feeds.items()})


def in_version_2(folder, feeds, key=KEY):
    loaded = tf.saved_model.load(str(folder))
    results = loaded.signatures[key](**{name: tf.constant(value) for name, value in feeds.items()})
    return {name: value.numpy() for name, value in results.items()}


def in_tflite(folder, feeds, key=KEY):
    converted = tf.lite.TFLiteConverter.from_saved_model(str(folder)).convert()
    with warnings.catch_warnings():
        # It points to a package of its own.
        warnings.simplefilter("ignore", UserWarning)
        interpreter = tf.lite.Interpreter(model_content=converted)
    return interpreter.get_signature_runner(key)(**feeds)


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
