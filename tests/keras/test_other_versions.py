"""Stubs that are rendered, as the manual says, for another Keras or back end: what runs there passes mypy."""

from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support import tools

pytestmark = pytest.mark.slow
IS_KERAS_2 = version("keras").startswith("2.")
# Where `make test-keras` puts it.
OLDER_KERAS = tools.BIN.parent / "older-keras"
ANY_KERAS = """
import tensorflow as tf
from tensorflow.keras import layers

class Block(tf.keras.Model):
    def __init__(self) -> None:
        super().__init__(name="block")
        self.dense = layers.Dense(2, name="dense")

    def build(self, shape: object) -> None:
        self.dense.build(shape)

    def call(self, features: tf.Tensor, training: bool = False) -> object:
        return self.dense(features)

def typed(layer: "layers.Layer[tf.Tensor, tf.Tensor]") -> tf.Tensor:
    return layer(tf.ones([1, 2]))

Block()(tf.ones([1, 2]))
inputs = tf.keras.Input((2,))
model = tf.keras.Model(inputs, layers.Dense(1)(inputs))
model.compile(tf.optimizers.SGD(clipnorm=1.0), "mse")
"""
KERAS_2 = """
tf.reduce_sum(inputs)
model.predict(tf.ones([1, 2]), use_multiprocessing=False)
model.trainable_variables[0].read_value()
tf.keras.metrics.Mean().reset_states()
tf.keras.optimizers.legacy.SGD(lr=0.1)
layers.LocallyConnected1D(1, 1)
"""
MISTAKE = "layers.Conv2D(3)\n"


def check(folder, program, *paths, **environment):
    """The program runs, and mypy rejects only the mistake that is added to it."""
    path = ":".join(map(str, paths))
    (folder / "program.py").write_text(ANY_KERAS + program)
    script = "from tfinst.codegen.__main__ import main; assert main() == 0; import program"
    tools.python("-c", script, "--out=types", cwd=folder, check=True, PYTHONPATH=path, **environment)
    (folder / "program.py").write_text(ANY_KERAS + program + MISTAKE)
    output = tools.mypy("program.py", cwd=folder, PYTHONPATH=f"types:{path}").stdout
    assert [line for _, line, *_ in tools.reports(output)] == [(ANY_KERAS + program + MISTAKE).count("\n")], output


def folder_of(package):
    return Path(find_spec(package).origin).parents[1] if find_spec(package) else pytest.skip(f"needs {package}")


@pytest.mark.skipif(not IS_KERAS_2, reason="needs TensorFlow 2.15")
def test_keras_2(tmp_path):
    check(tmp_path, KERAS_2 + "import keras\nkeras.Sequential([keras.layers.Dense(1), layers.Dense(1)])\n")


def test_tf_keras(tmp_path):
    program = KERAS_2 + "import tf_keras\nsame: tf_keras.Model = model\n"
    check(tmp_path, program, folder_of("tf_keras"), TF_USE_LEGACY_KERAS="1")


@pytest.mark.skipif(IS_KERAS_2 or not OLDER_KERAS.is_dir(), reason="needs an older Keras 3")
def test_an_older_keras_3(tmp_path):
    program = """
import keras
from typing_extensions import assert_type
assert_type(keras.layers.Dense(1)(inputs), keras.KerasTensor)
layers.Layer().add_weight((1,), "zeros", "float32", False)  # Later ones take three by position.
"""
    check(tmp_path, program, OLDER_KERAS)


@pytest.mark.parametrize(
    ("backend", "program"),
    [
        ("jax", "model(tf.ones([1, 2])).block_until_ready()\nmodel.weights[0].value.at[0].get()\n"),
        ("torch", "model(tf.ones([1, 2])).detach()\nmodel.zero_grad()\nlist(model.parameters())\n"),
    ],
    ids=["jax", "torch"],
)
def test_another_back_end(tmp_path, backend, program):
    check(tmp_path, program, folder_of(backend), KERAS_BACKEND=backend)
