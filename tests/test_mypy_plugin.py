import ast
import re
import shutil
from pathlib import Path

import pytest
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from tests.support import every_op, tools

pytestmark = pytest.mark.slow

CONFIG = "[mypy]\nplugins = tfinst.mypy_plugin\ndisable_error_code = untyped-decorator, misc, no-untyped-call\n"
CASES = """
from typing import Any

import tensorflow as tf
from tensorflow import RegisterGradient
from tensorflow.core.framework.tensor_shape_pb2 import TensorShapeProto
from typing_extensions import assert_type

NAME = "Relu"


@tf.RegisterGradient("Conv2D")
def conv(op: tf.Operation, other: tf.Operation, number: int, name: str) -> None:
    op.inputs[2]  # Conv2D has no input 2: it has 0 (input), 1 (filter)
    op.inputs[-3]  # Conv2D has no input -3
    op.outputs[1]  # Conv2D has no output 1: it has 0 (output)
    op.get_attr("stridez")  # Conv2D has no attribute 'stridez'; did you mean 'strides'?
    op.get_attr("padding") == "SAME"  # Non-overlapping equality check
    [op.inputs[5] for _ in "ab"]  # Conv2D has no input 5
    lambda: op.inputs[6]  # Conv2D has no input 6
    assert_type(op.get_attr("padding"), bytes)
    assert_type(op.get_attr("strides"), list[int])
    assert_type(op.get_attr("T"), tf.DType)
    assert_type(op.get_attr(name="use_cudnn_on_gpu"), bool)
    assert_type(op.get_attr(name), Any)
    first, second = op.inputs
    op.inputs[1], op.inputs[-2], op.inputs[1:9], op.inputs[number], op.inputs[1 + 1], op.get_attr("_XlaScope")
    other.inputs[7], other.get_attr("x"), op.inputs[0].op.inputs[7]
    try:
        op.get_attr("newer")
    except ValueError:
        pass

    def shadowing(op: tf.Operation) -> None:
        op.inputs[7]


@RegisterGradient("Placeholder")
def by_its_bare_name(operation: tf.Operation) -> None:
    operation.inputs[0]  # Placeholder has no input 0: it has none
    assert_type(operation.get_attr("shape"), TensorShapeProto)


@tf.RegisterGradient("Neg")
@tf.RegisterGradient("Sub")
def for_two(op: tf.Operation) -> None:
    op.inputs[1]
    op.inputs[2]  # Neg or Sub has no input 2


@tf.RegisterGradient("ConcatV2")
def with_a_list(op: tf.Operation) -> None:
    op.inputs[9]
    op.outputs[1]  # ConcatV2 has no output 1


@tf.RegisterGradient("MyOverride")
def unknown(op: tf.Operation) -> None:
    op.inputs[9], op.get_attr("x")


@tf.RegisterGradient(NAME)
def computed(op: tf.Operation) -> None:
    op.inputs[9], op.get_attr("x")


@tf.RegisterGradient("Relu")
def reassigned(op: tf.Operation) -> None:
    op, _ = op.inputs[0].op, 0
    op.inputs[9], op.get_attr("x")


@tf.RegisterGradient("Relu")
def looping(op: tf.Operation) -> None:
    for op in op.inputs[0].consumers():
        op.inputs[9]


def unregistered(op: tf.Operation) -> None:
    op.inputs[9], op.get_attr("x")
"""
CUSTOM = """import tensorflow as tf

@tf.RegisterGradient("Scale")
def scale(op: tf.Operation) -> None:
    op.get_attr("factor"), op.get_attr("factr")
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "mypy.ini").write_text(CONFIG)
    return tmp_path


def test_reports_and_silence_with_a_cold_and_a_warm_cache(project, mypy_cache):
    expected = [(number, line.partition("  # ")[2]) for number, line in enumerate(CASES.split("\n"), 1) if "#" in line]
    for edit in ("", "", "# Checked again, with TensorFlow's stubs from the cache."):
        (project / "cases.py").write_text(CASES + edit)
        found = tools.reports(tools.mypy("cases.py", mypy_cache, cwd=project).stdout)
        assert [line for _, line, _, _ in found] == [number for number, _ in expected], found
        assert all(report[2].startswith(start) for report, (_, start) in zip(found, expected, strict=True)), found


def test_it_does_not_import_tensorflow(project, mypy_cache):
    (project / "unseen.py").write_text(CASES)
    code = f"import sys, mypy.api; print(mypy.api.run(['unseen.py', {mypy_cache!r}])[0], 'tensorflow' in sys.modules)"
    output = tools.python("-c", code, cwd=project, check=True).stdout
    assert "[op-index]" in output and output.endswith("False\n")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("setup.cfg", CONFIG + "[tfinst]\npackages = lib.frozen,\n"),
        ("pyproject.toml", '[tool.mypy]\nplugins = ["tfinst.mypy_plugin"]\n[tool.tfinst]\npackages = ["lib.frozen"]\n'),
    ],
    ids=["ini", "toml"],
)
def test_a_generated_package(tmp_path, mypy_cache, file, text):
    def messages():
        output = tools.mypy("gradient.py", mypy_cache, cwd=tmp_path).stdout
        return [message for _, _, message, code in tools.reports(output) if code == "op-attr"]

    (tmp_path / file).write_text(text)
    (tmp_path / "gradient.py").write_text(CUSTOM)
    missing = tools.mypy("gradient.py", mypy_cache, cwd=tmp_path)
    assert "found no package 'lib.frozen'" in missing.stdout + missing.stderr and missing.returncode == 2
    shutil.copytree(tools.FIXTURES / "format1", tmp_path / "lib" / "frozen")
    assert messages() == ["Scale has no attribute 'factr'; did you mean 'factor'?"]
    definitions = tmp_path / "lib/frozen/_definitions/_custom.py"
    definitions.write_text(definitions.read_text().replace('"factor"', '"factr"'))
    assert messages() == ["Scale has no attribute 'factor'; did you mean 'factr'?"]


def annotated(path):
    """A file of TensorFlow's with `op` annotated and a mistake planted in each gradient; and how many were planted."""
    module, planted = ast.parse(path.read_text()), 0
    for function in (node for node in module.body if isinstance(node, ast.FunctionDef)):
        names = re.findall(r"RegisterGradient\('([A-Z]\w*)'\)", " ".join(map(ast.unparse, function.decorator_list)))
        if not names:
            continue
        op = function.args.args[0]
        op.annotation = ast.parse("tf.Operation", mode="eval").body
        op_defs = list(map(op_def_registry.get, names))
        stores = (node for node in ast.walk(function) if isinstance(getattr(node, "ctx", None), ast.Store))
        if all(op_defs) and op.arg not in (getattr(node, "id", None) for node in stores):
            mistakes = [f"{op.arg}.get_attr('planted')"]
            for side in ("input", "output"):
                each = [getattr(op_def, f"{side}_arg") for op_def in op_defs]
                if not any(every_op.is_list(arg) for args in each for arg in args):
                    mistakes.append(f"{op.arg}.{side}s[{max(map(len, each))}]")
            function.body[:0] = [ast.parse(f"print('planted', {mistake})") for mistake in mistakes]
            planted += len(mistakes)
    return "import tensorflow as tf\n" + ast.unparse(module), planted


@pytest.mark.pinned
def test_on_tensorflow_s_own_gradients(project, mypy_cache):
    lines, planted = {}, 0
    for number, path in enumerate(sorted(Path(tf.__file__).parent.glob("python/**/*_grad.py"))):
        text, count = annotated(path)
        name = f"copy{number}_{path.name}"
        (project / name).write_text(text)
        lines[name], planted = text.splitlines(), planted + count

    def reports(*options):
        command = ("-m", "mypy", "--strict-equality", "--ignore-missing-imports", mypy_cache, *options, *lines)
        return set(tools.reports(tools.python(*command, cwd=project).stdout))

    (project / "plain.ini").write_text(CONFIG.replace("plugins = tfinst.mypy_plugin\n", ""))
    found, real = 0, set()
    for file, line, _, code in reports() - reports("--config-file=plain.ini"):
        if "'planted'" in lines[file][line - 1]:
            found += 1
        else:
            real.add((re.findall(r"^def (\w+)", "\n".join(lines[file][:line]), re.MULTILINE)[-1], code))
    assert found == planted > 900
    assert real == {
        # `bytes` compared with `str`, which is never equal.
        ("_SpaceToDepthGrad", "comparison-overlap"),
        ("_DepthToSpaceGrad", "comparison-overlap"),
        # `bytes` formatted into a message.
        ("_PreventGradientGrad", "str-bytes-safe"),
        ("_CheckNumericsGrad", "str-bytes-safe"),
        ("_CheckNumericsV2Grad", "str-bytes-safe"),
        # `equation = equation.decode()` rebinds `bytes` to `str`, and the rest follows from that.
        *(("_EinsumGrad", code) for code in ("assignment", "arg-type", "operator", "str-bytes-safe")),
    }
