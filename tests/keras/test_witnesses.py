"""Keras's stubs against calls that run."""

import json
import re

import pytest

from tests.support import tools
from tfinst.codegen.stubs import table

pytestmark = [pytest.mark.slow, pytest.mark.pinned]

NOT_WITNESSED = {
    "they raise on a symbolic tensor": r"(random\.\w+|activations\.(hard_silu|mish|sparsemax)"
    r"|ops\.(bartlett|blackman|hamming|hanning|kaiser)) -> keras.KerasTensor",
    "each takes seconds to build; one of them is witnessed": r"applications\.[A-Z]",
    "what the layer gives is witnessed in its place": r"\.call ->",
    "several classes repeat it; one of them is witnessed": r"\.(from_config|kernel) ->",
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("witness")
    environment = {"PYTHONPATH": str(tools.ROOT), "KERAS_HOME": str(folder)}
    tools.python("-m", "tests.keras.statements", "report.json", cwd=folder, check=True, **environment)
    return json.loads((folder / "report.json").read_text())


def test_each_statement_that_runs_passes_mypy(report):
    assert report["ran"] > 3000
    # NumPy's own stubs refuse its integers there.
    assert [line for line in report["rejected"] if 'variant of "eye"' not in line] == []


def test_each_result_has_the_type_that_was_promised(report):
    assert report["wrong"] == []


def test_each_tensor_and_each_row_of_the_table_is_witnessed(report):
    rows = table.rows((tools.ROOT / "templates/keras/table.txt").read_text())
    stated = [row for row in rows if isinstance(row, table.Row) and row.result]
    lacking = [
        promise
        for promise in report["unwitnessed"]
        for name, result in [re.fullmatch(r".*\.(\w+) -> (.*)", promise).groups()]
        if result != "None" and (re.search(r"Tensor\b", result) or any(row.covers(name) for row in stated))
    ]
    for reason, pattern in NOT_WITNESSED.items():
        others = [promise for promise in lacking if not re.search(pattern, promise)]
        assert others != lacking, f"no longer so: {reason}"
        lacking = others
    assert lacking == []
