"""What the lint costs on TensorFlow's own Python."""

import ast
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.util import decode_source, find_spec
from pathlib import Path

from benchmarks.measure import Result, fastest, seconds
from tfinst.lint import analyse

GRADIENT = '@tf.RegisterGradient("Relu")\ndef gradient(op, grad):\n    return grad * op.outputs[0]\n'


def results() -> Iterator[Result]:
    spec = find_spec("tensorflow")
    assert spec and spec.origin
    for work, pattern in (("all of TensorFlow", "*.py"), ("its gradients alone", "*_grad.py")):
        sources = [decode_source(file.read_bytes()) for file in Path(spec.origin).parent.rglob(pattern)]
        runs = (partial(seconds, partial(function, sources)) for function in (_lint, _parse))
        ours, theirs = fastest(*runs, rounds=3)
        yield Result(f"linting {work}, {len(sources)} files", ours, "ast.parse", theirs, 3)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "gradient.py").write_text(GRADIENT)
        commands = (["-m", "tfinst", "lint", "gradient.py"], ["-c", ""])
        runs = (
            partial(seconds, partial(subprocess.check_call, [sys.executable, *run], cwd=folder)) for run in commands
        )
        ours, theirs = fastest(*runs, rounds=5)
        yield Result("tfinst lint, one small file (aim: 0.5 s)", ours, "starting Python", theirs, 0.5 / theirs)


def _lint(sources: list[str]) -> None:
    for source in sources:
        analyse(source, {})


def _parse(sources: list[str]) -> None:
    for source in sources:
        ast.parse(source)
