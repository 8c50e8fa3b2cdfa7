"""The stubs against calls that run: TensorFlow's own examples, and our own in `calls*.txt`."""

import json

import pytest

from tests.support import tools

pytestmark = [pytest.mark.slow, pytest.mark.pinned]

# Examples of which mypy must say this, whatever the stubs say.
BEYOND_STUBS = {
    "a nested list of both int and float rows is a list[object]": ("tf.where", 'type "list[object]"'),
    "the example annotates bytes as an array": ("tf.data.Dataset.map", 'has no attribute "decode"'),
    "a member is assigned to a bare Module, which only a catch-all would allow": ("tf.Variable", 'attribute "v"'),
    "a named tuple is made within an expression": ("tf.nest.assert_same_structure", '"tuple"'),
}
NEED_A_GPU = "config.experimental.get_memory_"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("witness")
    tools.python("-m", "tests.support.statements", "report.json", cwd=folder, check=True, PYTHONPATH=str(tools.ROOT))
    return json.loads((folder / "report.json").read_text())


def test_each_statement_that_runs_passes_mypy(report):
    assert report["ran"] > 6000
    rejected = report["rejected"]
    for reason, (owner, text) in BEYOND_STUBS.items():
        others = [line for line in rejected if not (line.startswith(owner + ":") and text in line)]
        assert others != rejected, f"no longer so: {reason}"
        rejected = others
    assert rejected == []


def test_each_result_has_the_type_that_was_promised(report):
    # A compiled function keeps its signature as written, though it turns a Variable that it returns into a Tensor.
    assert [line for line in report["wrong"] if "read_and_decrement()" not in line] == []


def test_each_typed_result_is_witnessed(report):
    assert report["promises"] > 2400
    assert [promise for promise in report["unwitnessed"] if NEED_A_GPU not in promise] == []
