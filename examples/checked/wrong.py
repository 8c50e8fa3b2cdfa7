"""The same mistakes twice. By position and string mypy sees none of them; by name it sees them all."""

import tensorflow as tf

from tfinst import ops
from tfinst.ops import Conv2DInst, SplitInst


def by_position(conv: tf.Operation, split: tf.Operation) -> None:
    print(conv.inputs[2])
    print(conv.get_attr("stridez"))
    print(conv.get_attr("padding") == "same")
    print(tf.raw_ops.Split(axis=0, value=split.inputs[1], num_split=2).shape)
    print(tf.raw_ops.Conv2D(input=conv.inputs[0], filter=conv.inputs[1], strides=[1] * 4, padding="FULL"))


def by_name(conv: Conv2DInst, split: SplitInst) -> None:
    print(conv.bias)
    print(conv.attrs.stridez)
    print(conv.attrs.padding == "same")
    print(split.output().shape)
    print(ops.conv2d(conv.input, conv.filter, strides=[1] * 4, padding="FULL"))
