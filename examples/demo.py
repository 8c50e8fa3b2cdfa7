"""Trace a small network, read its ops by name, and let mypy judge a right and a wrong file."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import tensorflow as tf

import tfinst
from tfinst.ops import Conv2DInst, MaxPoolInst, SplitInst

CHECKED = Path(__file__).with_name("checked")


class GatedConvNet(tf.Module):
    def __init__(self) -> None:
        super().__init__()
        self.kernel = tf.Variable(tf.random.normal([3, 3, 1, 8]))
        self.weights = tf.Variable(tf.random.normal([7 * 7 * 4, 10]))

    def classify(self, images: tf.Tensor) -> tf.Tensor:
        features = tf.nn.conv2d(images, self.kernel, strides=2, padding="SAME", name="conv")
        value, gate = tf.split(features, 2, axis=-1, name="halves")
        pooled = tf.nn.max_pool2d(value * tf.sigmoid(gate), 2, 2, "VALID", name="pool")
        scores: tf.Tensor = tf.nn.softmax(tf.reshape(pooled, [-1, 7 * 7 * 4]) @ self.weights)
        return scores


def read_by_name() -> None:
    network = GatedConvNet()
    traced = tf.function(network.classify).get_concrete_function(tf.TensorSpec([None, 28, 28, 1]))
    print("The ops of a traced network, by argument name\n")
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


def check(name: str, folder: str) -> int:
    """In a folder of its own, as in a user's project: from this repository's root mypy would not see the stubs."""
    print(f"\nmypy --strict examples/checked/{name}\n", flush=True)
    shutil.copy(CHECKED / name, folder)
    return subprocess.run([sys.executable, "-m", "mypy", "--strict", "--pretty", name], cwd=folder).returncode


def main() -> None:
    read_by_name()
    with tempfile.TemporaryDirectory() as folder:
        if (check("right.py", folder), check("wrong.py", folder)) != (0, 1):
            sys.exit("mypy should accept right.py and reject wrong.py")


if __name__ == "__main__":
    main()
