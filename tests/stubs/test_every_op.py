"""The exact type of every accessor, builder and raw op, with expectations made from TensorFlow's definitions."""

import ast
import inspect
import re
import sys

import pytest
import tensorflow as tf

from tests.support import every_op, tools
from tests.support.every_op import attr_member, attr_parameter, is_list, member
from tfinst import raw_ops

pytestmark = [pytest.mark.slow, pytest.mark.pinned]

RAW_STUBS = tools.ROOT / "tfinst-tensorflow/_tfinst_raw_ops-stubs/__init__.pyi"
IMPORTS = """
from typing import Any, Literal
import numpy as np
import tensorflow as tf
from typing_extensions import assert_type
import tfinst
from tfinst import nodes, ops, raw_ops, saved
"""
ATTR_TYPES = {
    "type": "tf.DType",
    "shape": "tf.TensorShape",
    "tensor": "np.ndarray[Any, np.dtype[Any]]",
    "func": "tfinst.FunctionRef",
}


def listed(hint, is_a_list):
    return f"list[{hint}]" if is_a_list else hint


def attr_type(attr):
    kind = attr.type.removeprefix("list(").removesuffix(")")
    hint = ATTR_TYPES.get(kind, kind)
    if attr.allowed_values.list.s:
        hint = f"Literal{[value.decode() for value in attr.allowed_values.list.s]}"
    elif kind == "string":
        hint = "bytes" if attr.name in every_op.SERIALIZED else "str"
    return listed(hint, attr.type.startswith("list("))


def uses(op_def, family, suffix, handles, output):
    """Reads everything, then builds the op again from what it read."""
    cls = f"{family}.{op_def.name}{suffix}"
    yield f"def use_{op_def.name}(it: {cls}) -> None:"
    yield f"    assert_type(it.attrs, {family}.{op_def.name}Attrs)"
    for arg in op_def.input_arg:
        yield f"    assert_type(it.{member(arg.name)}, {handles}.Input{'List' * is_list(arg)})"
    for arg in op_def.output_arg:
        yield f"    assert_type(it.{member(arg.name)}(), {listed(output, is_list(arg))})"
    for attr in op_def.attr:
        yield f"    assert_type(it.attrs.{attr_member(attr.name)}, {attr_type(attr)})"
    given = [attr.name for attr in op_def.attr if attr.name not in every_op.implied_attrs(op_def)]
    arguments = [f"{member(arg.name)}=it.{member(arg.name)}" for arg in op_def.input_arg]
    arguments += [f"{attr_parameter(name)}=it.attrs.{attr_member(name)}" for name in given]
    call = f"{family}.{every_op.builder_name(op_def.name)}({', '.join(arguments)})"
    yield f"    assert_type({call}, {cls}){ignore(op_def)}"


def ignore(op_def):
    return "  # type: ignore[deprecated]" * op_def.HasField("deprecation")


def raw_uses(op_def):
    function = getattr(tf.raw_ops, op_def.name)
    arguments = ", ".join(f"{name}=anything" for name in inspect.signature(function).parameters)
    results = [listed("tf.Tensor", is_list(arg)) for arg in op_def.output_arg] or ["tf.Operation | None"]
    yield f"def use_{op_def.name}(anything: Any) -> None:"
    yield f"    result = raw_ops.{op_def.name}({arguments}){ignore(op_def)}"
    if len(results) == 1:
        yield f"    assert_type(result, {results[0]})"
    else:
        fields = getattr(sys.modules[function.__module__], f"_{op_def.name}Output")._fields
        yield from (f"    assert_type(result.{field}, {hint})" for field, hint in zip(fields, results, strict=True))


def test_every_type_is_exact(tmp_path, mypy_cache):
    op_defs = every_op.public_ops()
    assert len(op_defs) == 1627
    files = {
        "live.py": (uses(op, "ops", "Inst", "tfinst", "tf.Tensor") for op in op_defs),
        "in_files.py": (uses(op, "nodes", "Node", "saved", "saved.Output") for op in op_defs),
        "raw.py": (raw_uses(op) for op in op_defs if hasattr(tf.raw_ops, op.name)),
    }
    for name, functions in files.items():
        (tmp_path / name).write_text(IMPORTS + "".join(f"{line}\n" for lines in functions for line in lines))
    tools.mypy(*files, mypy_cache, cwd=tmp_path, check=True)


def test_what_tensorflow_documents_as_a_serialized_proto_is_bytes():
    documented = set()
    for op_def in every_op.public_ops():
        text = getattr(tf.raw_ops, op_def.name, None).__doc__ or ""
        for attr in op_def.attr:
            entry = re.search(rf"^    {attr.name}: (.*\n(?:      .*\n)*)", text, re.MULTILINE)
            if (
                "string" in attr.type
                and entry
                and re.search(r"(?i)serialized\s+(string|`?(tf|tensorflow)\.)", entry[1])
            ):
                documented.add(attr.name)
    assert len(documented) >= 4 and documented <= every_op.SERIALIZED


def test_the_stubs_pass_mypy_themselves(tmp_path):
    """mypy keeps quiet about an installed package, so they are checked as a project's own files."""
    source = tools.copy_of_checkout(tmp_path)
    for stub in (source / "tfinst-stubs").rglob("*.pyi"):
        stub.rename(source / "tfinst" / stub.relative_to(source / "tfinst-stubs"))
    output = tools.mypy("--config-file=", *source.glob("tfinst/**/*.pyi"), "--follow-imports=silent", cwd=source)
    assert output.stdout.startswith("Success"), output.stdout


def test_stubtest(tmp_path):
    allowlist = tools.ROOT / "tests" / "stubs" / "allowlist.txt"
    modules = ("tfinst.ops", "tfinst.nodes")
    result = tools.python("-m", "mypy.stubtest", *modules, "--concise", f"--allowlist={allowlist}", cwd=tmp_path)
    # stubtest takes a descriptor of ours for its value, so it reports each input, and must report nothing else.
    lines = result.stdout.splitlines()
    assert [line for line in lines if not line.endswith("runtime type tfinst.live.inst._InputAccessor")][:20] == []
    assert len(lines) == sum(len(op_def.input_arg) for op_def in every_op.public_ops()), result.stderr


def test_a_raw_op_that_may_return_its_operation_says_so():
    stubs = ast.parse(RAW_STUBS.read_text()).body
    functions = (stub for stub in stubs if isinstance(stub, ast.FunctionDef))
    documented = {stub.name for stub in functions if "the list would be empty" in ast.get_docstring(stub)}
    expected = set()
    for op_def in every_op.public_ops():
        if hasattr(tf.raw_ops, op_def.name) and op_def.output_arg:
            length = op_def.output_arg[0].number_attr or op_def.output_arg[0].type_list_attr
            if any(attr.name == length and not attr.minimum for attr in op_def.attr):
                wrapper = inspect.getclosurevars(getattr(tf.raw_ops, op_def.name)).nonlocals["f"]
                expected |= {op_def.name} if "if not _result:" in inspect.getsource(wrapper) else set()
    assert documented == expected and "PyFunc" in expected


def test_raw_ops_are_tensorflow_s_own_with_its_signatures():
    stubs = ast.parse(RAW_STUBS.read_text()).body
    stubs = {stub.name: stub.args for stub in stubs if isinstance(stub, ast.FunctionDef)}
    assert sorted(stubs) == dir(raw_ops) == [name for name in dir(tf.raw_ops) if name[0] != "_"]
    assert len(stubs) == 1464
    for name, stub in stubs.items():
        function = getattr(tf.raw_ops, name)
        assert getattr(raw_ops, name) is function
        parameters = inspect.signature(function).parameters.values()
        assert not stub.args and [arg.arg for arg in stub.kwonlyargs] == [parameter.name for parameter in parameters]
        for default, parameter in zip(stub.kw_defaults, parameters, strict=True):
            value = inspect.Parameter.empty if default is None else ast.literal_eval(default)
            assert value == parameter.default or (value is ... and parameter.default is not parameter.empty), name
