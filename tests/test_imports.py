"""Which part of the package may import which."""

import ast
import importlib
import re

import pytest

from tests.support import tools

PACKAGE = tools.ROOT / "tfinst"
FOR_ALL = {"errors", "_lazy", "_tensorflow", "schema"}
ALLOWED = {
    "errors": set(),
    "_lazy": set(),
    "_tensorflow": set(),
    "schema": set(),
    "_binding": set(),
    "_raw_hints": set(),
    "hints": {"_binding", "_raw_hints"},
    "live": {"_binding", "hints"},
    "saved": {"_binding", "hints"},
    "lint": set(),
    "codegen": {"_binding"},
    "_definitions": set(),
    "ops": {"live"},
    "raw_ops": {"live"},
    "nodes": {"saved"},
    "_plugin_config": {"lint"},
    "_plugin": {"lint", "_choices"},
    "_choices": set(),
    "mypy_plugin": {"lint", "_plugin", "_plugin_config", "_definitions"},
    "_commands": {"_binding", "hints", "saved", "codegen", "lint"},
    "cli": {"_commands"},
    "__main__": {"cli"},
    "__init__": set(),
}
# They only forward to the new homes of what was released there.
FORWARDING = {PACKAGE / "schema" / f"{name}.py" for name in ("builders", "hints", "members", "protos", "values")}


def imports(path):
    for statement in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom) and not statement.level:
            yield from (f"{statement.module}.{alias.name}" for alias in statement.names)


def test_layers():
    for path in set(PACKAGE.rglob("*.py")) - FORWARDING:
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        used = {name.split(".")[1] for name in imports(path) if name.startswith("tfinst.")}
        assert used <= {part} | FOR_ALL | ALLOWED[part], path


def test_one_module_names_tensorflow_s_private_ones():
    # The generator of TensorFlow's stubs writes about them.
    paths = set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("codegen/tensorflow_stubs/*.py"))
    users = [path.name for path in paths if re.search(r"tensorflow\.python\b", path.read_text("utf-8"))]
    assert users == ["_tensorflow.py"]


def loaded_by(code, folder):
    return tools.python("-c", f"{code}; import sys; print(*sys.modules)", cwd=folder, check=True).stdout.split()


def test_the_package_and_its_definitions_need_no_tensorflow(tmp_path):
    code = "import tfinst; tfinst.Error; from tfinst.schema import catalog; assert catalog.find_definition('Split')"
    assert "tensorflow" not in loaded_by(code, tmp_path)


@pytest.mark.slow
def test_a_class_loads_only_its_own_topic(tmp_path):
    loaded = loaded_by("from tfinst.ops import SplitInst", tmp_path)
    generated = [
        name for name in loaded if name.startswith(("tfinst._definitions.", "tfinst.nodes", "tfinst.saved", "jinja2"))
    ]
    assert generated == ["tfinst._definitions._array"]


@pytest.mark.parametrize(
    "line", (tools.FIXTURES / "released_names.txt").read_text().splitlines(), ids=lambda line: line.split()[0]
)
def test_released_paths_resolve(line):
    path, *names = line.split()
    module = importlib.import_module(path)
    assert [name for name in names if not hasattr(module, name)] == []
