"""By position and string, types cannot show these mistakes. By name, mypy sees them all."""

import tensorflow as tf

from tfinst import ops
from tfinst.ops import Conv2DInst, SplitInst


def by_position(conv: tf.Operation) -> None:
    print(conv.inputs[2])
    print(conv.get_attr("stridez"))
    print(conv.get_attr("padding") == "same")
    print(tf.nn.conv2d(conv.inputs[0], conv.inputs[1], strides=1, padding="FULL"))


def mistakes(conv: Conv2DInst, split: SplitInst) -> None:
    print(conv.bias)
    print(conv.attrs.stridez)
    print(conv.attrs.padding == "same")
    print(split.output().shape)
    print(ops.conv2d(conv.input, conv.filter, strides=[1] * 4, padding="FULL"))
