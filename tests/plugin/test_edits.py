"""After any edit, a run with a cache and the daemon report what a fresh run does."""

import os
import random
import shutil
import time

import pytest

from tests.support import tools

pytestmark = pytest.mark.slow

FILES = {
    "mypy.ini": """[mypy]
plugins = tfinst.mypy_plugin
files = user.py, helper.py
warn_unused_ignores = True
ignore_missing_imports = True
no_site_packages = True
[tfinst]
packages = frozen
""",
    "pyproject.toml": '[tool.tfinst]\n# ignore = ["op-type"]\n',
    # Stands in for the real stubs, which take a fresh run ten times as long.
    "tensorflow.pyi": """from typing import Any
class Operation:
    type: str
    def get_attr(self, name: str) -> Any: ...
def __getattr__(name: str) -> Any: ...
""",
    "helper.py": "def size() -> int:\n    raise NotImplementedError\n",
    "user.py": """import tensorflow as tf

import helper

def built_in(op: tf.Operation) -> None:
    if op.type == "Conv2D":
        op.get_attr("stridez")
        op.get_attr("padding") + helper.size()
        op.get_attr("dilations")  # type: ignore[op-attr]

class Converter:
    def custom(self, op) -> None:
        if op.type == "Scale":
            op.get_attr("factr")
            op.get_attr("factor")  # type: ignore[op-attr]

for each in tf.Graph().get_operations():
    each.type == "Conv2d"
""",
}
# Each is made if it has not been, and else undone.
EDITS = [
    ("user.py", '"stridez"', '"strides"'),
    ("user.py", "import helper\n", "import helper\n\n\n"),
    ("helper.py", "def size", "added = 1\ndef size"),
    ("helper.py", "-> int", "-> bytes"),
    ("mypy.ini", "\npackages = frozen", "\n# packages = frozen"),
    ("pyproject.toml", "\n# ignore", "\nignore"),
    ("frozen/_definitions/_custom.py", '"factor"', '"factr"'),
    ("site/tfinst/_definitions/_nn.py", '"dilations"', '"dilation"'),
    ("site/tfinst/errors.py", "; did you mean", "; is it"),
]


@pytest.fixture
def run(tmp_path):
    """Runs a module in the project, with a copy of tfinst that can be edited, and gives the sorted reports."""

    def run(*command):
        result = tools.python("-m", *command, cwd=tmp_path, PYTHONPATH=str(tmp_path / "site"))
        assert result.returncode in (0, 1) and not result.stderr, result.stdout + result.stderr
        return sorted(tools.reports(result.stdout))

    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    shutil.copytree(tools.FIXTURES / "format2", tmp_path / "frozen")
    shutil.copytree(tools.ROOT / "tfinst", tmp_path / "site/tfinst")
    yield run
    tools.python("-m", "mypy.dmypy", "kill", cwd=tmp_path)


def edit(folder, name, before, after):
    file = folder / name
    text, stamp = file.read_text(), max(file.stat().st_mtime, time.time()) + 1
    assert before in text
    file.write_text(text.replace(before, after))
    # Python and mypy both take a file of the same size and second for unchanged.
    os.utime(file, (stamp, stamp))


def test_a_seeded_sequence(tmp_path, run):
    generator, made, seen = random.Random(0), set(), []
    for step in [None, *generator.sample(EDITS, len(EDITS)), *generator.sample(EDITS, 1)]:
        if step:
            name, before, after = step
            edit(tmp_path, name, *((after, before) if step in made else (before, after)))
            made ^= {step}
        seen.append(run("mypy", "--no-incremental", f"--cache-dir={os.devnull}"))
        assert run("mypy") == seen[-1], step
        # With no plugin too, the daemon forgets a file's unused ignores when it checks only other files.
        may_forget = step and step[0].startswith("helper")
        allowed = [seen[-1], [report for report in seen[-1] if not (may_forget and report[3] == "unused-ignore")]]
        assert run("mypy.dmypy", "run", "--timeout=300") in allowed, step
    assert {code for reports in seen for *_, code in reports} == {"op-attr", "op-type", "operator", "unused-ignore"}


def test_workers(tmp_path, run):
    expected = run("mypy", "--cache-dir=alone")
    assert len(expected) == 6 and run("mypy", "--num-workers=2") == expected
    edit(tmp_path, "helper.py", "def size", "added = 1\ndef size")
    assert run("mypy", "--num-workers=2") == expected
