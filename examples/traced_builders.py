"""A traced function made with builders: a gated linear unit."""

import tensorflow as tf

import tfinst
from tfinst import ops
from tfinst.ops import SplitInst


def gated(x: tf.Tensor) -> tf.Tensor:
    value, gate = ops.split(split_dim=-1, value=x, num_split=2, name="halves").output()
    return ops.mul(value, ops.sigmoid(gate).y()).z()


def main() -> None:
    # Called, not used as a decorator: `tf.function` is untyped, and `gated` keeps its signature this way.
    traced = tf.function(gated).get_concrete_function(tf.TensorSpec([None, 4]))
    print(traced(tf.constant([[2.0, 4.0, 0.0, 0.0]])).numpy())
    print(tfinst.find(traced, SplitInst))


if __name__ == "__main__":
    main()
