"""What an editor, a notebook and `help` show."""

import inspect
import pydoc

import pytest

from tests.support import tools
from tests.support.language_server import LanguageServer
from tfinst import nodes, ops, raw_ops

START = """import tensorflow as tf
import tfinst
from tfinst import nodes, ops, raw_ops

def f(op: tf.Operation, x: tf.Tensor, node: nodes.SplitNode, saved: nodes.Conv2DNode) -> None:
    split, conv = ops.SplitInst(op), ops.Conv2DInst(op)
    """
SHARED = {"value", "split_dim", "output", "attrs", "op_type", "named_inputs", "named_outputs"}
OFFERED = {
    "split.": SHARED | {"op"},
    "node.": SHARED | {"name", "proto", "scope", "control_inputs", "rename", "remove"},
    "split.value.": {"op", "index", "name", "source", "producer", "constant"},
    "conv.attrs.": {"T", "strides", "use_cudnn_on_gpu", "padding", "explicit_paddings", "data_format", "dilations"},
}
OFFERED["saved.attrs."] = OFFERED["conv.attrs."]
MODULES = {"ops.": ops, "nodes.": nodes, "raw_ops.": raw_ops}


def public(names):
    return {name for name in names if not name.startswith("_")}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with LanguageServer(tmp_path_factory.mktemp("edited")) as started:
        yield started


@pytest.mark.pinned
@pytest.mark.slow
class TestLanguageServer:
    @pytest.mark.parametrize("typed", OFFERED)
    def test_members(self, server, typed):
        assert public(server.completions(START + typed, typed)) == OFFERED[typed]

    @pytest.mark.parametrize("typed", MODULES)
    def test_modules(self, server, typed):
        assert public(server.completions(START + typed, typed)) == set(dir(MODULES[typed]))

    def test_allowed_values(self, server):
        offered = server.completions(START + 'ops.conv2d(x, x, strides=[1], padding="")', 'padding="')
        assert offered == {'"SAME"', '"VALID"', '"EXPLICIT"'}

    def test_an_editable_attribute(self, server):
        hover = server.ask("hover", START + "saved.attrs.strides", "attrs.stri")["contents"]["value"]
        assert "strides: list[int]" in hover and "A list of ints." in hover
        assert '"SAME"' in server.completions(START + 'saved.attrs.padding = ""', 'padding = "')

    def test_signature_help(self, server):
        (signature,) = server.ask("signatureHelp", START + "ops.split(0, )", "(0, ")["signatures"]
        assert signature["label"].startswith("(split_dim: ") and signature["label"].endswith("-> SplitInst")
        assert "Input 1" in str(signature["parameters"][signature["activeParameter"]])

    def test_hover(self, server):
        hover = server.ask("hover", START + "split.split_dim", ".split_d")
        assert "Input 0, of dtype int32" in hover["contents"]["value"]

    def test_definition(self, server):
        places = server.ask("definition", START + "split.output()", ".outp")
        (line,) = (place["range"]["start"]["line"] for place in places if place["uri"].endswith("ops/_array.pyi"))
        before = (tools.ROOT / "tfinst-stubs/ops/_array.pyi").read_text().splitlines()[: line + 1]
        assert before[-1] == "    def output(self) -> list[tf.Tensor]:"
        assert [text for text in before if text.startswith("class ")][-1] == "class SplitInst(Inst):"


@pytest.mark.pinned
@pytest.mark.slow
class TestJedi:
    def script(self, typed, folder):
        import jedi

        return jedi.Script(START + typed, path=folder / "edited.py")

    @pytest.mark.parametrize("typed", [*OFFERED, "ops.", "raw_ops."])
    def test_names(self, typed, tmp_path):
        # After the public names, jedi lists the underscore names that it finds in the source, stubs or no stubs.
        offered = {item.name for item in self.script(typed, tmp_path).complete() if item.name[0] != "_"}
        assert offered == (OFFERED.get(typed) or set(dir(MODULES[typed])))

    def test_docs(self, tmp_path):
        docs = {item.name: item.docstring() for item in self.script("split.", tmp_path).complete()}
        assert "Input 0, of dtype int32" in docs["split_dim"] and "Outputs from 0" in docs["output"]
        for typed in ("ops.SplitInst", "ops.split"):
            assert "`split_dim`, `value` -> `output`" in self.script(typed, tmp_path).help()[0].docstring()
        assert "value: Input 1" in self.script("ops.split(", tmp_path).get_signatures()[0].docstring()

    def test_an_editable_attribute(self, tmp_path):
        assert "append" in {item.name for item in self.script("saved.attrs.strides.", tmp_path).complete()}
        (item,) = self.script("saved.attrs.stride", tmp_path).complete()
        assert "A list of ints." in item.docstring()

    def test_ipython(self, graph, tmp_path, monkeypatch):
        from IPython.core.completer import provisionalcompleter
        from IPython.core.interactiveshell import InteractiveShell

        monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
        x = ops.placeholder(dtype="float32").output()
        names = {"split": ops.split(0, x, num_split=2), "conv": ops.conv2d(x, x, strides=[1] * 4, padding="SAME")}
        shell = InteractiveShell(user_ns=names)
        with provisionalcompleter():
            for typed in ("split.", "split.value.", "conv.attrs."):
                offered = {completion.text.lstrip(".") for completion in shell.Completer.completions(typed, len(typed))}
                assert offered == OFFERED[typed]
        assert "Input 0, of dtype int32" in shell.object_inspect("split.split_dim")["docstring"]


def test_help():
    text = pydoc.render_doc(ops.SplitInst, renderer=pydoc.plaintext)
    assert "`split_dim`, `value` -> `output`" in text and "Input 0, of dtype int32" in text


def test_signature():
    assert str(inspect.signature(ops.split)).startswith("(split_dim, value, *, num_split, name=None)")
    assert inspect.signature(ops.conv2d).parameters["data_format"].default == "NHWC"
    assert "num_split" in ops.split.__doc__
