"""`tfinst check`, and what all the commands share."""

import ast
import json
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
import tensorflow as tf

from tests.support import tools
from tests.support.graphs import FLOAT, as_text, constant, graph_of, node
from tests.support.models import v1
from tfinst import saved


def test_check(tfinst_command):
    Path("sound").write_text(as_text(graph_of(constant("x", 1.0), node("y", "Neg", "x", T=FLOAT))))
    Path("broken").write_text(as_text(graph_of(node("y", "Neg", "x", T=FLOAT))))
    sound, broken = tfinst_command("check", "sound"), tfinst_command("check", "broken")
    assert (sound.returncode, sound.stdout, broken.returncode) == (0, "no problems\n", 1)
    assert broken.stdout.endswith("input 'x' names the missing node 'x'\n1 problem\n") and "y" in broken.stdout
    assert json.loads(tfinst_command("check", "broken", "--json").stdout) == {
        "format": 1,
        "problems": [{"scope": "", "node": "y", "message": "input 'x' names the missing node 'x'"}],
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "required: COMMAND"),
        (["show", "a", "b", "c"], "unrecognized arguments: c"),
        (["show", "a", "--json", "--dot"], "not allowed with"),
        (["show", "a", "--nodes", "--dot"], "not allowed with"),
        (["show", "x" * 300], "File name too long"),
        (["generate", "--op=Neg", "--out", "x" * 300], "File name too long"),
        (["generate", "--out=out", "--model", "x" * 300], "File name too long"),
        (["lint", "x" * 300], "no such file"),
        (["check", "."], ". is a folder with no saved_model.pb"),
        (["show", "two\nlines"], "cannot read two\\nlines"),
    ],
)
def test_bad_arguments(refusal, arguments, message):
    assert message in refusal(*arguments)


@pytest.mark.slow
def test_bad_input_gets_one_line_and_none_of_tensorflow_s_log(tmp_path):
    (tmp_path / "empty.pb").touch()
    result = tools.run(tools.BIN / "tfinst", "show", "empty.pb", cwd=tmp_path, TF_CPP_MIN_LOG_LEVEL="0")
    assert (result.returncode, result.stdout, result.stderr) == (2, "", "tfinst: empty.pb is empty\n")


def test_help_needs_no_tensorflow(tmp_path):
    result = tools.python("-X", "importtime", "-m", "tfinst", "generate", "--help", cwd=tmp_path, check=True)
    assert "--op-list" in result.stdout and "tfinst.cli" in result.stderr and "tensorflow" not in result.stderr


def test_check_names_the_ops_that_need_a_library(tfinst_command):
    meta_graph = v1.MetaGraphDef(graph_def=graph_of(node("a", "Unheard")))
    meta_graph.meta_info_def.stripped_op_list.op.add(name="Unheard")
    Path("model").write_text(as_text(meta_graph))
    result = tfinst_command("check", "model")
    assert (result.returncode, result.stdout) == (0, "note: TensorFlow needs an op library for Unheard\nno problems\n")
    assert json.loads(tfinst_command("check", "model", "--json").stdout)["unregistered_ops"] == ["Unheard"]


def test_freeze(tfinst_command, refusal):
    module = tf.Module()
    module.v = tf.Variable(3.0)
    module.f = tf.function(lambda x: {"y": x * module.v}, [tf.TensorSpec([])], autograph=False)
    tf.saved_model.save(module, "model", {"triple": module.f})
    assert "'serving_default'" in refusal("freeze", "model", "out")
    freeze = ("freeze", "model", "out", "--signature=triple")
    assert tfinst_command(*freeze).stdout.startswith("out: signature triple, ")
    assert "pass --overwrite" in refusal(*freeze) and tfinst_command(*freeze, "--overwrite").returncode == 0
    assert not Path("out/variables").exists()
    assert tf.saved_model.load("out").signatures["triple"](x=tf.constant(2.0))["y"] == 6


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
@pytest.mark.parametrize("lines", [1, 1000], ids=["at the end", "on the way"])
def test_output_to_a_full_disk(lines, tmp_path):
    mistake = "@tf.RegisterGradient('Neg')\ndef gradient(op, grad):\n    return op.inputs[1]\n"
    (tmp_path / "a.py").write_text("import tensorflow as tf\n" + mistake * lines)
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "tfinst", "lint", tmp_path]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (result.returncode, result.stderr) == (2, "tfinst: [Errno 28] No space left on device\n")


def test_the_version_and_stubs_that_shadow_ours(tfinst_command, tmp_path, monkeypatch):
    plain = tfinst_command("--version")
    assert (plain.returncode, plain.stdout) == (0, f"tfinst {metadata.version('tfinst')}\n")
    assert bool(plain.stderr) == any(each.name == "types-tensorflow" for each in metadata.distributions())
    (tmp_path / "site" / "types_tensorflow-2.18.0.dist-info").mkdir(parents=True)
    monkeypatch.syspath_prepend(tmp_path / "site")
    shadowed = tfinst_command("--version")
    assert (shadowed.returncode, shadowed.stdout) == (0, plain.stdout)
    assert "`pip uninstall types-tensorflow`" in shadowed.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_does_not_hide_bad_input(tmp_path):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-u", "-m", "tfinst", "lint", "missing.py"]
        result = subprocess.run(command, cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert result.returncode == 2 and "missing.py" in result.stderr


def test_the_commands_use_only_what_users_can():
    for path in (tools.ROOT / "tfinst" / "_commands").glob("*.py"):
        for statement in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(statement, ast.ImportFrom):
                for name in (f"{statement.module}.{alias.name}" for alias in statement.names):
                    assert not name.startswith(("tfinst._binding", "tfinst._tensorflow")), path
                    assert (
                        not name.startswith("tfinst.saved.") or name.removeprefix("tfinst.saved.") in saved.__all__
                    ), path
