"""mypy accepts this, and knows the type of every name in it."""

import tensorflow as tf

from tfinst import ops
from tfinst.ops import Conv2DInst, SplitInst


def first_half(op: tf.Operation) -> tf.Tensor:
    return SplitInst(op).output()[0]


def is_strided(op: tf.Operation) -> bool:
    conv = Conv2DInst(op)
    return conv.attrs.padding == "SAME" and max(conv.attrs.strides) > 1


def without_padding(op: tf.Operation) -> tf.Tensor:
    conv = Conv2DInst(op)
    return ops.conv2d(conv.input, conv.filter, strides=conv.attrs.strides, padding="VALID").output()
