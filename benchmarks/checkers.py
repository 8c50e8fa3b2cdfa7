"""What the types cost in mypy and in an editor."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.environments import python_with
from benchmarks.measure import ROOT, Result, fastest, seconds
from tests.support.language_server import LanguageServer
from tests.support.tools import BASELINE

PLAIN = "import tensorflow as tf\n\ndef f(op: tf.Operation) -> None:\n    print(op.outputs)\n"
TYPED = PLAIN.replace("\n\n", "\nfrom tfinst.ops import SplitInst\n\n").replace("op.outputs", "SplitInst(op).output()")
KERAS = """import keras
import tensorflow as tf

model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(2, activation="relu")])
model.compile(keras.optimizers.Adam(1e-3), "mse")
print(model.fit(tf.ones([4, 3]), tf.ones([4, 2])).history)
"""
GRADIENT = """
@tf.RegisterGradient("Conv2D")
def gradient_{}(op: tf.Operation, grad: tf.Tensor) -> tuple[tf.Tensor, None]:
    print(op.inputs[0], op.inputs[1], op.outputs[0], op.get_attr("strides"), op.get_attr("padding"))
    return grad, None
"""
FILES = {
    "plain.py": PLAIN,
    "typed.py": TYPED,
    "model.py": KERAS,
    "gradients.py": PLAIN + "".join(map(GRADIENT.format, range(200))),
    "plugin.ini": "[mypy]\nplugins = tfinst.mypy_plugin\n",
}


def results() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in FILES.items():
            (folder / file).write_text(text)
        theirs = f"--python-executable={python_with(folder / 'theirs', BASELINE)}"
        ours = f"--python-executable={python_with(folder / 'ours', ROOT, ROOT / 'tfinst-tensorflow')}"
        runs = (
            *(["plain.py", theirs], ["plain.py", ours], ["model.py", ours], ["typed.py", ours]),
            *(["gradients.py", "--config-file=plugin.ini"], ["gradients.py"]),
        )
        times = fastest(*(partial(_cold_mypy, folder, run) for run in runs), rounds=5)
        alone, plain, model, typed, plugin, without = times
        yield Result("mypy, cold, import tensorflow", plain, "types-tensorflow alone", alone, 1.4)
        yield Result("mypy, cold, a Keras model", model, "types-tensorflow alone", alone, 1.9)
        yield Result("mypy, cold, one class", typed, "types-tensorflow alone", alone, 1.7)
        yield Result("mypy, cold, the plugin on 200 gradients", plugin, "no plugin", without, 1.1)
        instance, operation = (
            list(map(min, zip(*(_completions(folder, text, cursor) for _ in range(3)), strict=True)))
            for text, cursor in ((TYPED, "SplitInst(op)."), (PLAIN, "print(op."))
        )
        for which, cost, baseline in zip(("first", "second"), instance, operation, strict=True):
            yield Result(f"pyright's {which} completion on an instance", cost, "on a tf.Operation", baseline)


def _cold_mypy(folder: Path, arguments: list[str]) -> float:
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-m", "mypy", f"--cache-dir={cache}", *arguments]
        return seconds(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True))


def _completions(folder: Path, text: str, cursor: str) -> list[float]:
    with LanguageServer(folder) as server:
        return [seconds(partial(server.completions, text + "#" * edit, cursor)) for edit in range(2)]
