import numpy as np
import tensorflow as tf
from typing_extensions import assert_type

from tfinst import raw_ops


def calling(x: tf.Tensor) -> None:
    assert_type(raw_ops.Relu(features=np.ones(2)), tf.Tensor)
    assert_type(raw_ops.Split(axis=0, value=x, num_split=2), list[tf.Tensor])
    assert_type(raw_ops.NoOp(), tf.Operation | None)
    assert_type(raw_ops.Any(input=x, axis=[0]), tf.Tensor)
    assert_type(raw_ops.UniqueWithCounts(x=x).count, tf.Tensor)
    values, _ = raw_ops.TopKV2(input=x, k=2)
    assert_type(values, tf.Tensor)


def mistakes(x: tf.Tensor) -> None:
    raw_ops.Relu(x)  # type: ignore[call-arg]
    raw_ops.Relu(features=x, nmae="relu")  # type: ignore[call-arg]
    raw_ops.Conv2D(input=x, filter=x, strides=[1], padding="FULL")  # type: ignore[arg-type]
    print(raw_ops.TopKV2(input=x, k=2).indexes)  # type: ignore[attr-defined]
    print(raw_ops.Rellu)  # type: ignore[attr-defined]
