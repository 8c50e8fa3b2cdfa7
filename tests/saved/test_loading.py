"""Every kind of source, and files that are no model."""

import codecs
import gzip
import lzma
import tarfile
import zipfile

import pytest
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

import tfinst
from tests.support.graphs import FLOAT, as_text, constant, graph_of, node
from tests.support.models import v1

GRAPH = graph_of(constant("a", 1.0), constant("text", "é # no comment"), node("n", "Neg", "a", T=FLOAT))
META_GRAPH = v1.MetaGraphDef(graph_def=GRAPH, meta_info_def={"tags": ["serve"]})
SAVED_MODEL = SavedModel(saved_model_schema_version=1, meta_graphs=[META_GRAPH])
TEXT = as_text(GRAPH)
ROOTS = pytest.mark.parametrize("root", [GRAPH, META_GRAPH, SAVED_MODEL], ids=lambda root: root.DESCRIPTOR.name)


@ROOTS
@pytest.mark.parametrize("name", ["model.pb", "model.pbtxt", "model"])
def test_content_decides_the_format(root, name, tmp_path):
    for data in (root.SerializeToString(), as_text(root).encode()):
        (tmp_path / name).write_bytes(data)
        for path in (tmp_path / name, str(tmp_path / name)):
            model = tfinst.load(path)
            assert model.graph_def == GRAPH and root.DESCRIPTOR.name in repr(model)


@ROOTS
def test_a_proto_is_copied(root):
    before = root.SerializeToString(deterministic=True)
    tfinst.load(root).node("a").rename("b")
    assert root.SerializeToString(deterministic=True) == before


def test_live_sources():
    function = tf.function(lambda x: tf.negative(x, "n"))
    concrete = function.get_concrete_function(tf.TensorSpec([]))
    assert tfinst.load(concrete).graph_def == tfinst.load(concrete.graph).graph_def == concrete.graph.as_graph_def()
    with pytest.raises(tfinst.LoadError, match=r"call its \.get_concrete_function"):
        tfinst.load(function)


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + TEXT.encode(),
        TEXT.replace("\n", "\r\n").encode(),
        f"# a comment\n{TEXT}".replace("\n", "\r").encode(),
        codecs.BOM_UTF8 + f"# é\n\n{TEXT}# end".replace("\n", "\r\n").encode(),
        f"\n\n  {TEXT}".replace("  ", "\t").encode(),
        f"node [{', '.join(f'{{{as_text(each)}}}' for each in GRAPH.node)}] versions {{producer: 1000}}".encode(),
    ],
    ids=["byte order mark", "CRLF", "CR", "comments", "tabs", "list form"],
)
def test_text_as_people_save_it(data, tmp_path):
    (tmp_path / "graph.pb").write_bytes(data)
    assert tfinst.load(tmp_path / "graph.pb").graph_def == GRAPH


def test_tags():
    other = v1.MetaGraphDef(graph_def=graph_of(constant("b", 1)), meta_info_def={"tags": ["serve", "gpu"]})
    both = SavedModel(meta_graphs=[META_GRAPH, other])
    assert tfinst.load(both, tags="serve").graph_def == GRAPH
    assert tfinst.load(both, tags=["gpu", "serve"]).graph_def == other.graph_def
    for tags in (None, "train"):
        with pytest.raises(tfinst.LoadError, match=r"it has \['serve'\] and \['gpu', 'serve'\]"):
            tfinst.load(both, tags=tags)


def zipped(*names):
    def make(path):
        with zipfile.ZipFile(path, "w") as archive:
            for name in names:
                archive.writestr(name, "{}")

    return make


def tarred(path):
    with tarfile.open(path, "w") as archive:
        archive.addfile(tarfile.TarInfo("model/saved_model.pb"))


def too_large(path):
    with path.open("wb") as file:
        file.truncate(2**31)


def writes(data):
    return lambda path: path.write_bytes(data)


EXAMPLE = tf.train.Example(features={"feature": {"x": tf.train.Feature(float_list={"value": [1]})}})
BAD_FILES = {
    "missing": (lambda path: None, "No such file"),
    "empty": (writes(b""), "is empty"),
    "cut": (writes(GRAPH.SerializeToString()[:-20]), "cut short"),
    "cut text": (writes(TEXT[:60].encode()), r"line \d+"),
    "only comments": (writes(b"# nothing\n"), "is not a GraphDef"),
    "another proto": (writes(EXAMPLE.SerializeToString()), "is not a GraphDef, MetaGraphDef or SavedModel"),
    "another text proto": (writes(as_text(EXAMPLE).encode()), "line 1: not a GraphDef"),
    "syntax error": (writes(b'node {\n  name: "a"\n  opp: "Neg"\n}'), 'line 3: .*no field named "opp"'),
    "Latin-1": (writes(b'node {\n  name: "\xe9"\n}'), "line 2: not UTF-8"),
    "folder": (lambda path: path.mkdir(), "is a folder with no saved_model.pb"),
    "too large": (too_large, "over protobuf's limit of 2 GB"),
    "keras": (zipped("config.json"), r"\.keras model: .*model\.export"),
    "h5": (writes(b"\x89HDF\r\n\x1a\n" + bytes(64)), r"\.h5 model"),
    "tflite": (writes(b"\x1c\0\0\0TFL3" + bytes(64)), "TensorFlow Lite"),
    "gzip": (writes(gzip.compress(GRAPH.SerializeToString())), "unpack it"),
    "xz": (writes(lzma.compress(GRAPH.SerializeToString())), "unpack it"),
    "zip": (zipped("config.json", "saved_model.pb"), "zip archive: unpack it"),
    "cut zip": (writes(b"PK\x03\x04"), "zip archive: unpack it"),
    "tar": (tarred, "tar archive: unpack it"),
    "pointer": (writes(b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"), "git lfs pull"),
}


@pytest.mark.parametrize(("make", "cause"), BAD_FILES.values(), ids=BAD_FILES)
def test_bad_files_are_named_for_what_they_are(make, cause, tmp_path):
    path = tmp_path / "model.pb"
    make(path)
    with pytest.raises(tfinst.LoadError, match=cause) as caught:
        tfinst.load(path)
    assert str(path) in str(caught.value) and "\n" not in str(caught.value)


def test_every_way_to_name_a_checkpoint(tmp_path):
    prefix = tf.train.Checkpoint(v=tf.Variable(1.0)).save(str(tmp_path / "ckpt"))
    for path in (prefix, tmp_path, *tmp_path.iterdir()):
        with pytest.raises(tfinst.LoadError, match="a checkpoint, which holds weights and no graph"):
            tfinst.load(path)


def test_a_folder_of_versions_points_at_the_highest(tmp_path):
    for version in ("9", "10", "temp"):
        tfinst.load(SAVED_MODEL).save(tmp_path / version)
    assert tfinst.load(tmp_path / "9" / "saved_model.pb").graph_def == GRAPH
    with pytest.raises(tfinst.LoadError, match=r"try .*/10$"):
        tfinst.load(tmp_path)
