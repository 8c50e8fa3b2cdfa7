"""Let mypy check ordinary TensorFlow, read a traced network's ops by name, and lint code with no annotations."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import tensorflow as tf

import tfinst
from tfinst.ops import Conv2DInst, MaxPoolInst, SplitInst

CHECKED = Path(__file__).with_name("checked")
MYPY = "mypy --strict --pretty"


class GatedConvNet(tf.Module):
    def __init__(self) -> None:
        super().__init__()
        self.kernel = tf.Variable(tf.random.normal([3, 3, 1, 8]))
        self.weights = tf.Variable(tf.random.normal([7 * 7 * 4, 10]))

    def classify(self, images: tf.Tensor) -> tf.Tensor:
        features = tf.nn.conv2d(images, self.kernel, strides=2, padding="SAME", name="conv")
        value, gate = tf.split(features, 2, axis=-1, name="halves")
        pooled = tf.nn.max_pool2d(value * tf.sigmoid(gate), 2, 2, "VALID", name="pool")
        return tf.nn.softmax(tf.reshape(pooled, [-1, 7 * 7 * 4]) @ self.weights)


def read_by_name() -> None:
    network = GatedConvNet()
    traced = tf.function(network.classify).get_concrete_function(tf.TensorSpec([None, 28, 28, 1]))
    print("\nThe ops of a traced network, by argument name\n")
    for inst in tfinst.find(traced):
        if inst.named_inputs():
            print(f"  {inst}")
    print()
    for conv in tfinst.find(traced, Conv2DInst):
        print(f"  conv.filter.source.shape  {conv.filter.source.shape}")
        print(f"  conv.attrs.strides        {conv.attrs.strides}")
    for split in tfinst.find(traced, SplitInst):
        print(f"  split.output()            {[half.name for half in split.output()]}")
        print(f"  split.value.producer(...) {split.value.producer(Conv2DInst, MaxPoolInst)}")


def check(command: str, name: str, folder: str) -> int:
    """In a folder of its own, as in a user's project: from this repository's root mypy would not see the stubs."""
    print(f"\n{command} examples/checked/{name}\n", flush=True)
    shutil.copy(CHECKED / name, folder)
    return subprocess.run([sys.executable, "-m", *command.split(), name], cwd=folder).returncode


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        statuses = [check(MYPY, "ordinary.py", folder)]
        read_by_name()
        statuses += [check(MYPY, "right.py", folder), check(MYPY, "wrong.py", folder)]
        statuses.append(check("tfinst lint", "unannotated.py", folder))
    if statuses != [1, 0, 1, 1]:
        sys.exit("only right.py should pass")


if __name__ == "__main__":
    main()
