"""Whatever a definition holds, it gives valid code and stays text."""

import ast
import builtins
import importlib
import itertools
import keyword
import math

import pytest
from google.protobuf import text_format
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from tensorflow.core.framework.op_def_pb2 import OpDef

import tfinst
from tests.support import every_op, tools
from tests.support.graphs import FLOAT, constant, graph_of, node
from tfinst.codegen.package import generate
from tfinst.codegen.render import CUSTOM

TEXT = '"""\' \\ {{ 1 }} {% x %} {0}\n# type: ignore\r\x00\x1b[2J\u2028 \\N{x} naïve 名前 """); import os #\\'
NAMES = {*keyword.kwlist, *keyword.softkwlist, *every_op.RESERVED, *dir(builtins)}
NAMES |= {"self", "cls", "tf", "final", "Final", "Literal", "Sequence", "Input", "Attrs", "Output", "mro", "deprecated"}
NAMES = sorted(name for name in NAMES if name[0] != "_")
NUMBERS = itertools.count()


def string_attr(name, text):
    raw = text.encode()
    return {"name": name, "type": "string", "default_value": {"s": raw}, "allowed_values": {"list": {"s": [raw, b"-"]}}}


def imported(op_defs, folder, monkeypatch):
    name = f"awkward{next(NUMBERS)}"
    generate(op_defs, folder / name, CUSTOM, docs=True)
    monkeypatch.syspath_prepend(folder)
    return folder / name, importlib.import_module(f"{name}.ops"), importlib.import_module(f"{name}.nodes")


def saved(op_type, *inputs, **attrs):
    return tfinst.load(graph_of(constant("x", 1.0), node("it", op_type, *inputs, **attrs))).node("it")


def awkward_ops():
    floats = {"high": math.inf, "low": -math.inf, "neither": math.nan}
    numbers = [{"name": name, "type": "float", "default_value": {"f": value}} for name, value in floats.items()]
    numbers.append({"name": "both", "type": "list(float)", "default_value": {"list": {"f": [math.inf, 1]}}})
    binary = {"name": "raw", "type": "string", "default_value": {"s": b"\xff\xfe"}, "description": TEXT}
    floating = [{"name": name, "type": "DT_FLOAT"} for name in NAMES]
    return [
        OpDef(name="Odd>Nothing"),
        OpDef(name="_OddInternal"),
        OpDef(name="OddValues", summary=TEXT, description=TEXT, attr=[*numbers, binary, string_attr("mode", TEXT)]),
        OpDef(name="OddInputs", input_arg=floating, output_arg=[{"name": "y", "type": "DT_FLOAT"}]),
        OpDef(name="OddOutputs", output_arg=floating, deprecation={"version": 1, "explanation": TEXT}),
        OpDef(name="OddAttrs", attr=[string_attr(name, name) for name in NAMES]),
        *(OpDef(name=name, attr=numbers) for name in ("Lambda", "Tf", "Float", "Property", "Final", "Int", "Str")),
    ]


def test_awkward_definitions_work(tmp_path, monkeypatch):
    _, ops, nodes = imported(awkward_ops(), tmp_path, monkeypatch)
    assert (ops.OddNothingInst.op_type, ops.InternalOddInternalInst.op_type) == ("Odd>Nothing", "_OddInternal")
    attrs = saved("OddValues").attrs
    assert (attrs.high, attrs.low, attrs.both, attrs.mode) == (math.inf, -math.inf, [math.inf, 1], TEXT)
    assert math.isnan(attrs.neither) and attrs.raw.encode("utf-8", "surrogateescape") == b"\xff\xfe"
    scope = saved("NoOp").scope
    built = nodes.odd_inputs(**{every_op.member(name): number for number, name in enumerate(NAMES)}, scope=scope)
    assert [getattr(built, every_op.member(name)).constant() for name in NAMES] == list(range(len(NAMES)))
    outputs = saved("OddOutputs")
    assert [getattr(outputs, every_op.member(name))().index for name in NAMES] == list(range(len(NAMES)))
    built = nodes.odd_attrs(**{every_op.attr_parameter(name): "-" for name in NAMES}, scope=scope)
    assert {name: value.s for name, value in built.proto.attr.items()} == dict.fromkeys(NAMES, b"-")
    assert nodes.lambda_(scope=scope).op_type == "Lambda"


def test_a_definition_that_shares_only_its_name_with_a_raw_op(tmp_path, monkeypatch):
    _, ops, _ = imported([OpDef(name="Split", attr=[{"name": "other", "type": "int"}])], tmp_path, monkeypatch)
    assert "other" in ops.split.__doc__
    assert type(saved("Split")) is tfinst.nodes.SplitNode


@pytest.mark.slow
def test_awkward_definitions_pass_mypy(tmp_path, mypy_cache):
    generate(awkward_ops(), tmp_path / "odd", CUSTOM, docs=True)
    tools.mypy("odd", mypy_cache, cwd=tmp_path, check=True)


@settings(max_examples=30)
@given(
    st.from_regex(r"Odd[A-Za-z0-9_]{0,4}(>[A-Z][a-z]{0,3})?", fullmatch=True),
    st.lists(st.sampled_from(NAMES) | st.from_regex(r"[A-Za-z][a-z0-9_]{0,3}", fullmatch=True), min_size=3, max_size=3),
    st.text(st.sampled_from(TEXT) | st.characters(codec="utf-8"), max_size=150),
)
def test_any_definition_stays_text(tmp_path_factory, op_type, names, text):
    first, second, third = names
    assume(len({name.rstrip("_") for name in [*names, "T"]}) == 4)
    op_def = OpDef(
        name=op_type,
        description=text,
        input_arg=[{"name": first, "type_attr": "T", "description": text}],
        output_arg=[{"name": second, "type_attr": "T", "description": text}],
        attr=[{"name": "T", "type": "type"}, string_attr(third, text)],
    )
    with pytest.MonkeyPatch.context() as monkeypatch:
        folder, *_ = imported([op_def], tmp_path_factory.mktemp("any"), monkeypatch)
    it = saved(op_type, "x", T=FLOAT)
    assert getattr(it, every_op.member(first)).source.name == "x:0"
    assert getattr(it.attrs, every_op.attr_member(third)) == text
    for stub in folder.glob("*/_custom.pyi"):
        tree = ast.parse(stub.read_text("utf-8"))
        assert not any(isinstance(found, ast.Call) for found in ast.walk(tree))
        cls = [found for found in tree.body if isinstance(found, ast.ClassDef)][1]
        assert "".join(text.split()) in "".join(ast.get_docstring(cls).split())


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (['name: "../Up"'], "definition of '../Up' is invalid"),
        (['name: "A" input_arg { name: "x=1" type: DT_FLOAT }'], "'x=1' must start with a letter"),
        (['name: "A" input_arg { name: "x" }'], "'A' is invalid.*'x'"),
        (['name: "A" input_arg { name: "x" type_attr: "T" }'], "'A' is invalid.*'T'"),
        (['name: "A" attr { name: "a" type: "os.system" }'], "'A' is invalid.*os.system"),
        (['name: "A" attr { name: "a" type: "int" default_value { s: "1" } }'], "'A' is invalid.*'a'"),
        (['name: "A" attr { name: "a" type: "int" } attr { name: "a" type: "int" }'], "'a' is defined twice"),
        (['name: "A" attr { name: "in" type: "int" } attr { name: "in_" type: "int" }'], "'in' and 'in_' would both"),
        (['name: "A>B"', 'name: "AB"'], "'A>B' and 'AB' would both be named"),
        (['name: "FooBar"', 'name: "FOOBar"'], "would both be named 'foo_bar'"),
    ],
)
def test_a_bad_definition_writes_nothing(tmp_path, texts, message):
    with pytest.raises(tfinst.GenerateError, match=message):
        generate([text_format.Parse(text, OpDef()) for text in texts], tmp_path / "out", CUSTOM)
    assert not list(tmp_path.iterdir())
