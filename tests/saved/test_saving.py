import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.framework.tensor_pb2 import TensorProto

import tfinst
from tests.support import models
from tests.support.graphs import constant, graph_of
from tfinst import nodes

GRAPH = graph_of(constant("a", 1.0))


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    module = tf.Module()
    module.v = tf.Variable(3.0)
    module.f = tf.function(lambda x: x * module.v, input_signature=[tf.TensorSpec([])])
    folder = tmp_path_factory.mktemp("exported")
    tf.saved_model.save(module, folder, module.f)
    return folder


@pytest.fixture
def edited(exported, tmp_path):
    """A model in `tmp_path / "model"` that multiplies by 3, edited to add 3."""
    model = tfinst.load(shutil.copytree(exported, tmp_path / "model"))
    for mul in model.find(nodes.MulNode):
        mul.z().replace_uses(nodes.add_v2(mul.x, mul.y).z())
    return model


def result(folder):
    loaded = tf.saved_model.load(folder)
    return loaded.f(2.0)


@pytest.mark.parametrize("name", ["graph.pb", "graph.pbtxt", "new/folder/graph.pb"])
def test_the_suffix_decides_between_binary_and_text(name, tmp_path):
    tfinst.load(GRAPH).save(str(tmp_path / name))
    assert models.read(tmp_path / name) == GRAPH


def test_nothing_is_overwritten_unasked(edited, tmp_path):
    (tmp_path / "graph.pb").write_text("mine")
    before = contents(tmp_path)
    for model, name in ((edited, "model"), (tfinst.load(GRAPH), "graph.pb")):
        with pytest.raises(tfinst.SaveError, match="exists: pass overwrite=True"):
            model.save(tmp_path / name)
    with pytest.raises(tfinst.SaveError, match="is a folder"):
        tfinst.load(GRAPH).save(tmp_path / "model", overwrite=True)
    assert contents(tmp_path) == before


def test_variables_go_along_and_the_fingerprint_does_not(edited, tmp_path):
    assert (tmp_path / "model" / "fingerprint.pb").exists()
    edited.save(tmp_path / "out")
    assert result(tmp_path / "out") == 5 and result(tmp_path / "model") == 6
    assert not (tmp_path / "out" / "fingerprint.pb").exists()


@pytest.mark.parametrize("path", ["model", "model/saved_model.pb", "model/saved_model.pbtxt", "link"])
def test_saving_over_the_models_own_folder(edited, path, tmp_path):
    (tmp_path / "model" / "notes.txt").write_text("mine")
    (tmp_path / "link").symlink_to("model")
    for _ in range(2):
        edited.save(tmp_path / path, overwrite=True)
    assert result(tmp_path / "model") == 5
    assert (tmp_path / "model" / "notes.txt").read_text() == "mine"
    assert not (tmp_path / "model" / "fingerprint.pb").exists()


@pytest.mark.parametrize("target", ["model", "other", "fresh", "graph.pb"])
@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_at_any_step_leaves_the_path_as_it_was(edited, exported, target, failure, tmp_path, monkeypatch):
    shutil.copytree(exported, tmp_path / "other")
    (tmp_path / "graph.pb").write_text("mine")
    model = tfinst.load(GRAPH) if target == "graph.pb" else edited
    before = contents(tmp_path)
    steps_left = 0

    def failing(real):
        def step(*arguments):
            nonlocal steps_left
            steps_left -= 1
            if steps_left == -1:
                raise failure
            return real(*arguments)

        return step

    for owner, name in ((os, "fsync"), (shutil, "copyfile"), (Path, "replace")):
        monkeypatch.setattr(owner, name, failing(getattr(owner, name)))
    for allowed in range(100):
        steps_left = allowed
        try:
            model.save(tmp_path / target, overwrite=True)
            break
        except (tfinst.SaveError, KeyboardInterrupt) as error:
            assert error is failure or "No space left" in str(error)
            assert contents(tmp_path) == before
    assert allowed >= 2 and tfinst.load(tmp_path / target).graph_def == model.graph_def


@pytest.mark.slow
def test_a_graph_grown_past_2_gb(tmp_path):
    (tmp_path / "graph.pb").write_text("mine")
    model = tfinst.load(GRAPH)
    size = 2**27 + 1
    block = TensorProto(dtype="DT_UINT8", tensor_shape={"dim": [{"size": size}]}, tensor_content=bytes(size))
    for _ in range(16):
        nodes.const(value=block, dtype=np.uint8, scope=model.main)
    with pytest.raises(tfinst.SaveError, match="over protobuf's limit of 2 GB"):
        model.save(tmp_path / "graph.pb", overwrite=True)
    assert contents(tmp_path) == {Path("graph.pb"): b"mine"}


def test_fields_of_a_newer_tensorflow_are_kept(tmp_path):
    newer = GRAPH.SerializeToString() + b"\xf8\x07\x01"
    (tmp_path / "in.pb").write_bytes(newer)
    model = tfinst.load(tmp_path / "in.pb")
    model.node("a").rename("b")
    model.save(tmp_path / "out.pb")
    assert (tmp_path / "out.pb").read_bytes().endswith(b"\xf8\x07\x01")
    with pytest.raises(tfinst.SaveError, match="text would lose fields"):
        model.save(tmp_path / "out.pbtxt")
