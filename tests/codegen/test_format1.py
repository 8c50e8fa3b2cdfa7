"""A package that a user rendered in format 1 and committed. It is never rendered again."""

import importlib
import shutil

import pytest

import tfinst
from tests.support import tools
from tests.support.graphs import constant, graph_of


def test_its_nodes_read_build_and_edit(monkeypatch):
    monkeypatch.syspath_prepend(tools.FIXTURES)
    nodes = importlib.import_module("format1.nodes")
    model = tfinst.load(graph_of(constant("x", 1.0)))
    x = model.node("x").output()
    nodes.text_mix([x, x], [1, "a"], 2, count=3, name="mix").attrs.mode = "exact"
    mix = tfinst.load(model.graph_def).node("mix")
    assert type(mix) is nodes.TextMixNode
    assert (len(mix.parts), mix.in_.index, len(mix.pieces()), mix.name_().index) == (2, 4, 3, 3)
    attrs = mix.attrs
    assert (attrs.mode, attrs.lambda_, attrs.widths, attrs.fill, attrs.f.name) == ("exact", True, [1, 2], 0.5, "mix")
    assert attrs.shape.as_list() == [None, 3]


def test_its_live_builders_say_what_is_missing(monkeypatch, graph):
    monkeypatch.syspath_prepend(tools.FIXTURES)
    with pytest.raises(tfinst.VersionError, match=r"Text>Mix is not registered.*load the op library"):
        importlib.import_module("format1.ops").text_mix([1.0], [], 2, count=1)


@pytest.mark.slow
def test_its_stubs_are_as_exact(tmp_path, mypy_cache):
    shutil.copytree(tools.FIXTURES / "format1", tmp_path / "custom")
    cases = shutil.copy(tools.ROOT / "tests/stubs/cases/custom_cases.py", tmp_path)
    tools.mypy(cases, "custom", mypy_cache, cwd=tmp_path, check=True)


def test_a_later_format_asks_for_an_upgrade(tmp_path, monkeypatch):
    catalog = shutil.copytree(tools.FIXTURES / "format1", tmp_path / "later") / "_definitions/__init__.py"
    catalog.write_text(catalog.read_text().replace("format=1", "format=1000"))
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(tfinst.VersionError, match=r"later has format 1000.*upgrade tfinst"):
        importlib.import_module("later")
