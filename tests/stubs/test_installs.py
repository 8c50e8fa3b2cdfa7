"""Each way to install, in an environment of its own, under each checker with no configuration."""

import json
import re
import shutil
import sysconfig
from pathlib import Path

import pytest

from tests.support import tools

pytestmark = pytest.mark.slow
OWN_CASES = sorted(Path(__file__).with_name("cases").glob("*.py"))
CASES = sorted(tools.ROOT.glob("tests/*/cases/*.py"))
MISTAKE = re.compile(r"  # type: ignore\[.*\]")
RUN = """
import sys, tfinst
from tfinst import nodes, ops, raw_ops
import custom.nodes, tensorflow as tf
assert not tfinst.__file__.startswith(sys.argv[1])
traced = tf.function(lambda: ops.split(0, [1, 2], num_split=2).output()).get_concrete_function()
print([half.numpy().tolist() for half in traced()], tfinst.load(traced).find(nodes.SplitNode)[0].attrs.num_split)
"""
GRADIENT = """
import tensorflow as tf
from typing_extensions import assert_type

@tf.RegisterGradient("Conv2D")  # type: ignore[untyped-decorator]
def gradient(op: tf.Operation, grad: tf.Tensor) -> tuple[tf.Tensor, None]:
    assert_type(op.get_attr("padding"), bytes)
    return grad, None
"""


@pytest.fixture(scope="module", params=["wheel", "git", "editable"])
def project(request, tmp_path_factory):
    """A user's folder with its .venv, which borrows only tfinst's dependencies from this one."""
    source, folder = tools.copy_of_checkout(tmp_path_factory.mktemp("source")), tmp_path_factory.mktemp("project")
    tools.python("-m", "venv", "--without-pip", ".venv", cwd=folder, check=True)
    (site_packages,) = folder.glob(".venv/lib/*/site-packages")
    (site_packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    # TensorFlow 2.18 imports distutils, which on Python 3.12 comes from this hook of setuptools.
    for hook in Path(sysconfig.get_path("purelib")).glob("distutils-precedence.pth"):
        shutil.copy(hook, site_packages)
    if request.param == "wheel":
        tools.python("-m", "hatchling", "build", "--target=wheel", cwd=source, check=True)
        what = list(source.glob("dist/*.whl"))
    elif request.param == "git":
        identity = ("-c", "user.name=tfinst", "-c", "user.email=tfinst@example.invalid")
        for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Add tfinst"]):
            tools.run("git", *identity, *command, cwd=source, check=True)
        what = [f"tfinst @ git+{source.as_uri()}"]
    else:
        what = ["--editable", source]
    options = ("--python=.venv", "--no-deps", "--no-build-isolation", "--no-cache", "--no-index")
    tools.run(tools.BIN / "uv", "pip", "install", *options, *what, cwd=folder, check=True)
    if request.param != "editable":
        shutil.rmtree(source)
    op_list = tools.FIXTURES / "custom_ops.pbtxt"
    activated(folder, folder / ".venv/bin/tfinst", "generate", "--out=custom", f"--op-list={op_list}", check=True)
    return folder


def activated(folder, *command, **options):
    venv = folder / ".venv"
    return tools.run(*command, cwd=folder, VIRTUAL_ENV=str(venv), PATH=f"{venv / 'bin'}:/usr/bin:/bin", **options)


def test_user_code_runs(project):
    assert activated(project, "python", "-c", RUN, tools.ROOT / "tfinst", check=True).stdout == "[[1], [2]] 2\n"


def test_mypy(project):
    names = [Path(shutil.copy(case, project)).name for case in CASES]
    activated(project, "python", "-m", "mypy", "--strict", *names, "custom", check=True)


@pytest.mark.parametrize("project", ["wheel"], indirect=True)
def test_the_plugin_fails_on_every_run(project):
    (project / "plugin.ini").write_text("[mypy]\nplugins = tfinst.mypy_plugin\n")
    (project / "planted.py").write_text(GRADIENT.replace("padding", "pading") + "import helper\n")
    options = ("--config-file=plugin.ini", "--cache-dir=planted", "--no-site-packages", "--ignore-missing-imports")
    for text in ("", "", "added = 1"):
        (project / "helper.py").write_text(text)
        result = activated(project, "python", "-m", "mypy", *options, "planted.py")
        assert "did you mean 'padding'" in result.stdout and result.returncode == 1


def test_no_file_is_among_another_distributions(project):
    (record,) = project.glob(".venv/lib/*/site-packages/tfinst-*.dist-info/RECORD")
    top_level = {line.partition(",")[0].partition("/")[0] for line in record.read_text().splitlines()}
    assert all("tfinst" in name for name in top_level - {".."}), top_level


@pytest.mark.pinned
@pytest.mark.parametrize("project", ["wheel"], indirect=True)
def test_with_types_tensorflow_left_from_an_upgrade(project):
    if not tools.BASELINE.is_dir():
        pytest.skip("`make` did not set up this environment")
    (site_packages,) = project.glob(".venv/lib/*/site-packages")
    theirs = [shutil.copytree(path, site_packages / path.name) for path in tools.BASELINE.glob("*tensorflow*")]
    try:
        assert "pip uninstall types-tensorflow" in activated(project, "tfinst", "--version", check=True).stderr
        (project / "plugin.ini").write_text("[mypy]\nplugins = tfinst.mypy_plugin\n")
        (project / "gradient.py").write_text(GRADIENT)
        names = [Path(shutil.copy(case, project)).name for case in OWN_CASES]
        options = ("--strict", "--config-file=plugin.ini", "--cache-dir=shadowed")
        result = activated(project, "python", "-m", "mypy", *options, *names, "gradient.py", "custom")
        output = result.stdout
        assert result.stderr.count("pip uninstall types-tensorflow") == 1
        lines = [(project / file).read_text().splitlines()[line - 1] for file, line, *_ in tools.reports(output)]
        # Those stubs lack tf.gather, and give a dimension the type `int | None`.
        # The plugin also finds the padding that one case gets wrong on purpose.
        assert lines and all(re.search(r'tf\.gather\(|\.shape\[0\]|padding="FULL"', line) for line in lines), output
    finally:
        for path in theirs:
            shutil.rmtree(path)
    assert activated(project, "tfinst", "--version", check=True).stderr == ""


def pyright(project, names):
    output = activated(project, tools.BIN / "basedpyright", "--outputjson", "--level=error", *names).stdout
    found = json.loads(output)["generalDiagnostics"]
    return {(Path(error["file"]).name, error["range"]["start"]["line"] + 1) for error in found}, output


def ty(project, names):
    output = activated(project, tools.BIN / "ty", "check", "--output-format=concise", *names).stdout
    return {(name, int(line)) for name, line in re.findall(r"^(\S+?):(\d+):\d+: ", output, re.MULTILINE)}, output


def pyrefly(project, names):
    # In a folder with no configuration at all, pyrefly turns most of its own checks off.
    options = ("--preset=default", "--output-format=json")
    output = activated(project, tools.BIN / "pyrefly", "check", *options, *names).stdout
    return {(Path(error["path"]).name, error["line"]) for error in json.loads(output)["errors"]}, output


@pytest.mark.pinned
@pytest.mark.parametrize("checker", [pyright, ty, pyrefly])
def test_other_checkers_reject_the_same_lines(project, checker):
    planted = set()
    for case in CASES:
        text = case.read_text()
        (project / case.name).write_text(MISTAKE.sub("", text))
        planted |= {(case.name, number) for number, line in enumerate(text.splitlines(), 1) if MISTAKE.search(line)}
    found, output = checker(project, [case.name for case in CASES])
    assert found == planted, output
