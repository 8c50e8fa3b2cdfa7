import contextlib
import json
import math
import os
import pty
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import tensorflow as tf

from tests.support import models, tools
from tests.support.graphs import FLOAT, Traced, as_text, constant, graph_of, node
from tests.support.models import v1

ODD = '[red]a"b\\N&amp;<i>\x1b[2J\n{x}'
PRINTED = '[red]a"b\\N&amp;<i>\\x1b[2J\\n{x}'


def write(*nodes):
    Path("g.pbtxt").write_text(as_text(graph_of(*nodes)))
    return "g.pbtxt"


@pytest.fixture
def traced(tfinst_command):
    traced = Traced("function", lambda x: tf.concat(tf.split(x, 2, name="halves")[::-1], 0, name="joined"), x=[4])
    Path("g.pb").write_bytes(traced.original.SerializeToString())
    return traced


def strict_json(result):
    return json.loads(result.stdout, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def drawn(result):
    """The texts in Graphviz's picture."""
    tools.require_program("dot")
    svg = subprocess.run(["dot", "-Tsvg"], input=result.stdout, capture_output=True, text=True, check=True).stdout
    return [element.text.strip() for element in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_a_saved_model(tfinst_command):
    module = tf.Module()
    module.f = tf.function(lambda x: {"y": tf.nn.relu(x)}, input_signature=[tf.TensorSpec([None, 2], name="x")])
    tf.saved_model.save(module, "model", module.f)
    meta_graph = models.meta_graph(Path("model"))
    functions, signature = meta_graph.graph_def.library.function, meta_graph.signature_def["serving_default"]
    data = strict_json(tfinst_command("show", "model", "--json"))
    assert list(data) == ["format", "kind", "tags", "signatures", "functions", "nodes", "ops"]
    assert (data["format"], data["kind"], data["tags"], data["ops"]["Relu"]) == (1, "SavedModel", ["serve"], 1)
    assert data["functions"] == {function.signature.name: {"nodes": len(function.node_def)} for function in functions}
    assert data["nodes"] == len(meta_graph.graph_def.node) + sum(len(function.node_def) for function in functions)
    name = signature.inputs["x"].name
    assert data["signatures"]["serving_default"]["inputs"] == {
        "x": {"tensor": name, "dtype": "float32", "shape": [None, 2]}
    }
    rows = [line.split() for line in tfinst_command("show", "model").stdout.splitlines()]
    assert ["input", "x", name, "float32", "[?,", "2]"] in rows and ["Relu", "1"] in rows


def test_a_node_in_a_function(tfinst_command, traced):
    assert strict_json(tfinst_command("show", "g.pb", "--json", "halves")) == {
        "format": 1,
        "scope": traced.scope.name,
        "name": "halves",
        "op": "Split",
        "device": "",
        "inputs": [
            {"name": "split_dim", "index": 0, "source": "halves/split_dim:0", "op": "Const", "dtype": "int32"},
            {"name": "value", "index": 1, "source": "x", "op": None, "dtype": "float32"},
        ],
        "control_inputs": [],
        "outputs": [
            {"name": name, "index": index, "dtype": "float32", "consumers": [{"node": "joined", "input": consumer}]}
            for index, (name, consumer) in enumerate([("output[0]", "values[1]"), ("output[1]", "values[0]")])
        ],
        "attrs": {"num_split": 2, "T": "float32"},
        "defaults": [],
    }
    assert "  output[1]  float32  joined (values[0])\n" in tfinst_command("show", "g.pb", "halves:1").stdout


def test_a_function(tfinst_command, traced):
    data = strict_json(tfinst_command("show", "g.pb", "--function", traced.scope.name, "--json"))
    assert data["arguments"] == [{"name": "x", "dtype": "float32"}]
    assert data["returns"] == [{"name": "identity", "dtype": "float32", "source": "Identity:output:0"}]
    assert tfinst_command("show", "g.pb", traced.scope.name).stdout.startswith(f"Function {traced.scope.name}: 5 nodes")


def test_a_graph_with_no_signature_shows_its_placeholders_and_results(tfinst_command):
    with tf.Graph().as_default() as graph:
        tf.constant(1, name="unused")
        tf.math.top_k(v1.placeholder(tf.float32, [None, 4], "x"), name="top")
    Path("g.pb").write_bytes(graph.as_graph_def(add_shapes=True).SerializeToString())
    data = strict_json(tfinst_command("show", "g.pb", "--json"))
    assert [[entry["name"] for entry in data[key]] for key in ("placeholders", "results")] == [["x"], ["top"]]
    rows = [" ".join(line.split()) for line in tfinst_command("show", "g.pb").stdout.splitlines()]
    assert {"x Placeholder output float32 [?, 4]", "top TopKV2 indices int32 [?, 1]"} <= set(rows)


def test_nodes_have_the_dtypes_and_shapes_that_tensorflow_gives(tfinst_command):
    with tf.Graph().as_default() as graph:
        tf.group(tf.split(v1.placeholder(tf.float32, [None, 4]), 2, 1), tf.shape(v1.placeholder(tf.string)))
    Path("g.pb").write_bytes(graph.as_graph_def(add_shapes=True).SerializeToString())
    listed = strict_json(tfinst_command("show", "g.pb", "--nodes", "--json"))["nodes"]
    for entry, op in zip(listed, graph.get_operations(), strict=True):
        assert (entry["scope"], entry["name"], entry["op"]) == ("", op.name, op.type)
        found = [(each["tensor"], each["dtype"], tf.TensorShape(each["shape"]).as_proto()) for each in entry["outputs"]]
        assert found == [(tensor.name, tensor.dtype.name, tensor.shape.as_proto()) for tensor in op.outputs]
    assert "group_deps NoOp - - -" in " ".join(tfinst_command("show", "g.pb", "--nodes").stdout.split())


def test_nodes_by_op_and_by_function(tfinst_command, refusal, traced):
    def listed(*options):
        return [entry["name"] for entry in strict_json(tfinst_command("show", "g.pb", "--json", *options))["nodes"]]

    assert listed("--nodes", "--op=Split", "--op=ConcatV2") == ["halves", "joined"]
    assert listed("--op=Identity") == ["result", "Identity"] and listed("--op=Conv2D") == []
    assert listed("--op=Identity", "--function", traced.scope.name) == ["Identity"]
    assert f"Function {traced.scope.name}\n" in tfinst_command("show", "g.pb", "--op=Split").stdout
    assert refusal("show", "g.pb", "--nodes", "--op=split").endswith("no op 'split'; did you mean 'Split'?")


def test_an_edge_that_names_a_whole_list(tfinst_command, traced):
    joined = next(each for each in traced.original.library.function[0].node_def if each.name == "joined")
    joined.input[:2] = ["halves:output"]
    Path("g.pb").write_bytes(traced.original.SerializeToString())
    inputs = strict_json(tfinst_command("show", "g.pb", "joined", "--json"))["inputs"]
    assert [(entry["name"], entry["source"]) for entry in inputs] == [
        ("values[0]", "halves:0"),
        ("values[1]", "halves:1"),
        ("axis", "joined/axis:0"),
    ]


def test_drawings(tfinst_command, traced):
    whole = drawn(tfinst_command("show", "g.pb", traced.scope.name, "--dot"))
    assert {"x", "Split", "split_dim", "output[0] > values[1]", "axis", "return"} <= set(whole)
    near = drawn(tfinst_command("show", "g.pb", "halves", "--dot", "--depth=1"))
    assert "ConcatV2" in near and "Identity" not in near


def test_values_are_strict_json(tfinst_command):
    attrs = {"_raw": v1.AttrValue(s=b"\xff"), "T": FLOAT}
    path = write(constant("c", [math.inf, math.nan, 0.1]), node("leak", "LeakyRelu", "c", **attrs))
    value = strict_json(tfinst_command("show", path, "c", "--json"))["attrs"]["value"]
    assert value == {"dtype": "float32", "shape": [3], "values": ["inf", "nan", 0.1]}
    data = strict_json(tfinst_command("show", path, "leak", "--json"))
    assert data["attrs"] == {"alpha": pytest.approx(0.2), "T": "float32", "_raw": {"base64": "/w=="}}
    assert data["defaults"] == ["alpha"]


def test_names_stay_text_in_a_broken_graph(tfinst_command):
    path = write(constant(ODD, 1.0), node("user", "Neg", ODD, "gone", T=FLOAT), node("other", ODD))
    assert strict_json(tfinst_command("show", path, "user", "--json"))["inputs"][0]["source"] == f"{ODD}:0"
    assert {PRINTED, "gone", "(missing)"} <= set(drawn(tfinst_command("show", path, "--dot")))
    for arguments in (["show", path], ["show", path, "--nodes"], ["show", path, "user"], ["show", path, ODD]):
        assert PRINTED in tfinst_command(*arguments).stdout
    assert "\x1b" not in tfinst_command("check", path).stdout


@pytest.mark.slow
def test_on_a_terminal(tfinst_command):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "tfinst", "show", write(node("a", ODD))]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm", "COLUMNS": "99"}):
        os.close(theirs)
        screen = b""
        # Linux reports the end of a terminal's output as an error.
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                screen += chunk
    os.close(ours)
    assert "Starting TensorFlow" in screen.decode() and "╭─" in screen.decode()
    assert PRINTED in screen.decode() and b"\x1b[2J" not in screen


def test_a_misspelt_name(refusal, traced):
    assert refusal("show", "g.pb", "halvs").endswith(
        "g.pb: there is no node or function 'halvs'; did you mean 'halves'?"
    )
    assert f"did you mean '{traced.scope.name}'" in refusal("show", "g.pb", "--function", traced.scope.name + "x")


@pytest.mark.slow
@models.each()
def test_public_models(tfinst_command, path):
    graph_def = models.meta_graph(path).graph_def
    count = len(graph_def.node) + sum(len(function.node_def) for function in graph_def.library.function)
    assert strict_json(tfinst_command("show", path, "--json"))["nodes"] == count
    last = graph_def.node[-1]
    assert tfinst_command("show", path, last.name).stdout.startswith(f"{last.op} {last.name}")
    assert last.op in drawn(tfinst_command("show", path, last.name, "--dot", "--depth=1"))
