"""The public models in the folder that TFINST_MODELS names, and how plain TensorFlow reads and runs a model."""

import contextlib
import os
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.protobuf import saved_model_pb2

v1 = tf.compat.v1
FOLDER = Path(os.environ["TFINST_MODELS"]) if os.environ.get("TFINST_MODELS") else None
_SKIP = "set TFINST_MODELS to a folder of public models"
# These hold ops that TensorFlow does not know.
NOT_IMPORTABLE = ("adult_rf", "custom_opdef.pbtxt")
# What the models need and do not declare.
_SHAPES = {"IteratorGetNext": [1, 8, 8, 1], "Placeholder_3": [2, 2], "Placeholder_4": [2, 2], "Placeholder_5": [2]}
_SHAPES |= {"delta": []}
_FEATURES = ("x", "x2", "body_mass_g", "culmen_depth_mm", "culmen_length_mm", "flipper_length_mm")


def _paths():
    saved_models = {file.parent for file in FOLDER.rglob("saved_model.pb")}
    files = (file for file in FOLDER.rglob("*") if file.suffix in (".pb", ".pbtxt", ".meta"))
    return sorted([*saved_models, *(file for file in files if not saved_models.intersection(file.parents))])


def each(but=()):
    """Parametrizes `path` over the models."""
    if FOLDER is None:
        return pytest.mark.parametrize("path", [pytest.param(None, marks=pytest.mark.skip(reason=_SKIP))])
    return pytest.mark.parametrize(
        "path", [path for path in _paths() if path.name not in but], ids=lambda path: path.name
    )


def named(name):
    if FOLDER is None:
        pytest.skip(_SKIP)
    return next(path for path in _paths() if path.name == name)


def read(path):
    """The file's proto, by its name."""
    if path.is_dir():
        return saved_model_pb2.SavedModel.FromString((path / "saved_model.pb").read_bytes())
    if path.suffix == ".pbtxt":
        return text_format.Parse(path.read_text(), v1.GraphDef())
    return (v1.MetaGraphDef if path.suffix == ".meta" else v1.GraphDef).FromString(path.read_bytes())


def meta_graph(path):
    proto = read(path)
    if isinstance(proto, v1.GraphDef):
        return v1.MetaGraphDef(graph_def=proto)
    return proto.meta_graphs[0] if path.is_dir() else proto


def imported(graph_def):
    copy = v1.GraphDef()
    copy.CopyFrom(graph_def)
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(copy, name="")
    return graph


def evaluate(graph_def, fetches, feeds=None):
    # A wrong edit of version 1 control flow hangs.
    with v1.Session(graph=imported(graph_def), config=v1.ConfigProto(operation_timeout_in_ms=20_000)) as session:
        return session.run(fetches, feeds)


@contextlib.contextmanager
def served(folder):
    """A session and meta graph from the version 1 loader, which servers use."""
    with v1.Session(graph=tf.Graph(), config=v1.ConfigProto(allow_soft_placement=True)) as session:
        yield session, v1.saved_model.load(session, meta_graph(folder).meta_info_def.tags, str(folder))


def sample(name, dtype, shape):
    """A seeded value for a placeholder."""
    generator = np.random.default_rng(0)
    if name.endswith("wav_data:0"):
        with tf.Graph().as_default(), v1.Session() as session:
            return session.run(tf.audio.encode_wav(generator.uniform(-1, 1, [16000, 1]).astype(np.float32), 16000))
    if shape.rank is None:
        dims = next((dims for ending, dims in _SHAPES.items() if name.endswith(f"{ending}:0")), [1])
    else:
        dims = [1 if dim is None else dim for dim in shape]
    if dtype == tf.string:
        features = {key: tf.train.Feature(float_list={"value": [1.5]}) for key in _FEATURES}
        return np.full(dims, tf.train.Example(features={"feature": features}).SerializeToString(), object)
    return generator.uniform(0, 1.9, dims).astype(dtype.as_numpy_dtype)
