"""`tfinst check`, and what all the commands share."""

import json
from pathlib import Path

import pytest

from tests.support import tools
from tests.support.graphs import FLOAT, as_text, constant, graph_of, node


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
