import importlib
import importlib.util
import shutil
from pathlib import Path

import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework.op_def_pb2 import OpList

import tfinst
from tests.support import models, tools
from tests.support.graphs import as_text, graph_of, node
from tfinst.schema import catalog

OP_LIST = tools.FIXTURES / "custom_ops.pbtxt"
GENERATE = ("generate", "--out", "out", "--op-list", OP_LIST)

WITH_SCALE = """
import sys
import tensorflow as tf
import tfinst
from scaling import nodes, ops

@tf.RegisterGradient("Scale")
def gradient(op: tf.Operation, grad: tf.Tensor) -> tf.Tensor:
    if len(sys.argv) > 9:
        print(op.inputs[1], op.get_attr("factr"))
    return grad * ops.ScaleInst(op).attrs.factor

def slope(x: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = ops.scale(x, factor=3).y()
    return y, tape.gradient(y, x)

try:
    with tf.Graph().as_default():
        ops.scale(1.0)
except tfinst.Error as error:
    print(error)
tf.load_op_library("./scale.so")
traced = tf.function(slope).get_concrete_function(tf.TensorSpec([]))
print([float(value) for value in traced(tf.constant(2.0))])
(scale,) = tfinst.find(traced, ops.ScaleInst)
print(type(tfinst.wrap(scale.op)).__name__, tfinst.load(traced).find(nodes.ScaleNode)[0].attrs.factor)
"""
WITH_TEXT = """
import tensorflow as tf, tensorflow_text as text, tfinst
from text_ops import ops
traced = tf.function(lambda: text.WhitespaceTokenizer().tokenize(["a bc"])).get_concrete_function()
(tokenize,) = tfinst.find(traced, ops.TFTextWhitespaceTokenizeWithOffsetsV2Inst)
print(tokenize.input_values.source.dtype.name, sum(name.endswith("Inst") for name in dir(ops)))
print(tf.function(lambda: ops.case_fold_utf8(["ABC"]).output())().numpy())
"""
WITH_FOREST = """
import tfinst
from forest.nodes import SimpleMLInferenceOpWithHandleNode
print([node.numerical_features.source.name for node in tfinst.load("model").find(SimpleMLInferenceOpWithHandleNode)])
"""


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def op_types(folder):
    text = Path(folder, "ops", "__init__.pyi").read_text()
    return [line.split()[0].removesuffix("Inst") for line in text.splitlines() if "Inst as" in line]


def test_check_and_the_user_s_own_files(tfinst_command):
    assert tfinst_command(*GENERATE, "--check").returncode == 1 and not Path("out").exists()
    Path("out/ops").mkdir(parents=True)
    own = {"__init__.py": b"VERSION = 1\n", "ops/_mine.py": b"x = 1\n", "notes.txt": b"mine"}
    for name, data in own.items():
        Path("out", name).write_bytes(data)
    assert tfinst_command(*GENERATE).stdout == "out: 3 ops, 9 files changed\n"
    assert tfinst_command(*GENERATE, "--check").returncode == 0
    before = contents("out")
    stale = tfinst_command(*GENERATE, "--op=Scale", "--check")
    assert stale.returncode == 1 and "out/ops/_custom.pyi is stale" in stale.stdout and contents("out") == before
    assert tfinst_command(*GENERATE, "--op=Scale").returncode == 0 and op_types("out") == ["Scale"]
    assert own.items() <= contents("out").items()


def test_a_checkout_with_crlf_is_not_stale(tfinst_command):
    tfinst_command(*GENERATE)
    for name, data in contents("out").items():
        Path("out", name).write_bytes(data.replace(b"\n", b"\r\n"))
    assert tfinst_command(*GENERATE, "--check").returncode == 0


def test_a_file_in_the_way(refusal):
    Path("out/ops").mkdir(parents=True)
    Path("out/ops/__init__.py").write_text("mine = 1")
    assert "out/ops/__init__.py is in the way" in refusal(*GENERATE)
    assert contents("out") == {"ops/__init__.py": b"mine = 1"}


def test_an_op_list_reads_the_same_however_it_is_saved(tfinst_command):
    tfinst_command(*GENERATE)
    text = OP_LIST.read_text()
    for number, data in enumerate(
        (text_format.Parse(text, OpList()).SerializeToString(), text.replace("\n", "\r\n").encode("utf-8-sig"))
    ):
        Path("ops.txt").write_bytes(data)
        tfinst_command("generate", "--op-list=ops.txt", f"--out=out{number}")
        assert contents(f"out{number}") == contents("out")


def test_prose_is_added_on_request(tfinst_command):
    for options in ([], ["--docs"]):
        tfinst_command(*GENERATE, *options)
        assert ("How many to take." in Path("out/ops/_custom.pyi").read_text()) == bool(options)


def test_an_internal_op_by_name(tfinst_command, monkeypatch, graph):
    assert tfinst_command("generate", "--out=internal", "--op=_FusedMatMul").returncode == 0
    monkeypatch.syspath_prepend(Path.cwd())
    ops = importlib.import_module("internal.ops")
    fused = ops.internal_fused_mat_mul(tf.eye(2), tf.eye(2), [tf.ones(2)], fused_ops=["BiasAdd"])
    assert type(tfinst.wrap(fused.op)) is ops.InternalFusedMatMulInst
    assert tfinst.ops.relu(fused.product()).features.producer(ops.InternalFusedMatMulInst) == fused


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "say where the ops are"),
        (["--library=missing.so"], "cannot load missing.so"),
        (["--library=plain.pbtxt"], "cannot load plain.pbtxt"),
        (["--import=no_such_module"], "cannot import no_such_module: ModuleNotFoundError"),
        (["--import=json"], "module json has no ops"),
        (["--model=plain.pbtxt"], "plain.pbtxt has no ops that are not built in"),
        (["--model=unknown.pbtxt"], "uses 'Unheard' and does not define it"),
        (["--op-list=plain.pbtxt"], "plain.pbtxt, line 1"),
        (["--op-list=missing"], "cannot read missing"),
        (["--op-list", OP_LIST, "--op=Scael"], "there is no op 'Scael'; did you mean 'Scale'"),
        (["--op-list", OP_LIST, "--op-list=other.pbtxt"], "'Scale' is defined in two ways"),
    ],
)
def test_a_bad_source_writes_nothing(refusal, options, message):
    Path("plain.pbtxt").write_text(as_text(graph_of(node("a", "NoOp"))))
    Path("unknown.pbtxt").write_text(as_text(graph_of(node("a", "Unheard"))))
    Path("other.pbtxt").write_text('op { name: "Scale" }')
    assert message in refusal("generate", "--out=out", *options)
    assert not Path("out").exists()


def test_an_op_list_defines_a_models_op(tfinst_command, monkeypatch):
    # An op is not built in just because a rendered package with it has been imported.
    monkeypatch.setitem(catalog._topics, "imported", {"Scale": "_custom"})
    assert "Scale" in catalog.op_types()
    Path("model.pbtxt").write_text(as_text(graph_of(node("a", "Scale"))))
    assert tfinst_command(*GENERATE, "--model=model.pbtxt").returncode == 0
    assert tfinst_command(*GENERATE, "--check").returncode == 0


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    tools.require_program("g++")
    flags = (*tf.sysconfig.get_compile_flags(), *tf.sysconfig.get_link_flags())
    source = tools.FIXTURES / "scale_op.cc"
    tools.run("g++", "-shared", "-fPIC", "-w", source, "-o", "scale.so", *flags, cwd=folder, check=True)
    return folder / "scale.so"


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_library_that_is_cut_short(library, refusal):
    Path("cut.so").write_bytes(library.read_bytes()[:5000])
    assert "cannot load cut.so" in refusal("generate", "--out=out", "--library=cut.so")


@pytest.mark.slow
def test_a_library_and_a_module_with_the_same_op(library, tmp_path):
    shutil.copy(library, tmp_path)
    (tmp_path / "wrapper.py").write_text("import tensorflow as tf; tf.load_op_library('./scale.so')")
    generate = ("-m", "tfinst", "generate", "--out=out", "--import=wrapper", "--library", library)
    assert tools.python(*generate, cwd=tmp_path, check=True).stdout.startswith("out: 1 op, ")


@pytest.mark.slow
def test_a_compiled_op_with_a_gradient(library, tmp_path, mypy_cache):
    shutil.copy(library, tmp_path)
    tools.python("-m", "tfinst", "generate", "--out=scaling", "--library=scale.so", "--docs", cwd=tmp_path, check=True)
    assert "What to multiply by." in (tmp_path / "scaling/ops/_custom.pyi").read_text()
    (tmp_path / "user.py").write_text(WITH_SCALE)
    assert tools.python("user.py", cwd=tmp_path, check=True).stdout.splitlines() == [
        f"Scale is not registered in TensorFlow {tf.__version__}: load scale.so with tf.load_op_library first",
        "[6.0, 3.0]",
        "ScaleInst 3.0",
    ]
    (tmp_path / "mypy.ini").write_text("[mypy]\nplugins = tfinst.mypy_plugin\n[tfinst]\npackages = scaling\n")
    found = tools.reports(tools.mypy("user.py", mypy_cache, cwd=tmp_path).stdout)
    assert [code for *_, code in found if "untyped" not in code] == ["op-index", "op-attr"]


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("tensorflow_text"), reason="tensorflow-text is not installed")
def test_tensorflow_text(tmp_path, mypy_cache):
    command = ("-m", "tfinst", "generate", "--out=text_ops", "--import=tensorflow_text", "--docs")
    assert tools.python(*command, cwd=tmp_path, check=True).stderr == ""
    assert tools.python("-c", WITH_TEXT, cwd=tmp_path, check=True).stdout == "string 38\n[b'abc']\n"
    tools.mypy("text_ops", mypy_cache, cwd=tmp_path, check=True)


@pytest.mark.slow
def test_ops_that_only_a_model_defines(tfinst_command, tmp_path, mypy_cache):
    path = shutil.copytree(models.named("adult_rf"), tmp_path / "model")
    assert tfinst_command("generate", "--out=forest", "--model", path).returncode == 0
    graph_def = models.meta_graph(path).graph_def
    protos = [proto for function in graph_def.library.function for proto in function.node_def]
    edges = [proto.input[0] for proto in protos if proto.op == "SimpleMLInferenceOpWithHandle"]
    names = [f"{edge.partition(':')[0]}:0" for edge in edges]
    assert names and tools.python("-c", WITH_FOREST, cwd=tmp_path, check=True).stdout == f"{names}\n"
    tools.mypy("forest", mypy_cache, cwd=tmp_path, check=True)
