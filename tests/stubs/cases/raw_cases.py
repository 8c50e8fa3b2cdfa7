from collections.abc import Sequence

import numpy as np
import tensorflow as tf
from typing_extensions import assert_type

from tfinst import hints, raw_ops


def calling(x: tf.Tensor) -> None:
    assert_type(raw_ops.Relu(features=np.ones(2)), tf.Tensor)
    assert_type(raw_ops.Split(axis=0, value=x, num_split=2), list[tf.Tensor])
    assert_type(raw_ops.NoOp(), tf.Operation | None)
    assert_type(raw_ops.Any(input=x, axis=[0]), tf.Tensor)
    assert_type(raw_ops.UniqueWithCounts(x=x).count, tf.Tensor)
    values, _ = raw_ops.TopKV2(input=x, k=2)
    assert_type(values, tf.Tensor)


def giving_values(x: tf.Tensor, sizes: Sequence[int], rows: list[list[float]]) -> None:
    raw_ops.Reshape(tensor=rows, shape=sizes)
    raw_ops.Reshape(tensor=[b"a", "b"], shape=[tf.size(x), 1, np.int32(1)])
    raw_ops.Sum(input=[[1, 2.5], (x, 1j)], axis=range(1))
    raw_ops.Squeeze(input=x, axis=sizes)
    raw_ops.Squeeze(input=x, axis=(0, np.int64(1)))
    raw_ops.AddN(inputs=(x, x))
    raw_ops.LogicalAnd(x=[True], y=np.True_)
    raw_ops.StringJoin(inputs=["a", [b"b"], x])
    raw_ops.Cast(x=x, DstT=float)
    raw_ops.Cast(x=x, DstT=bool)
    raw_ops.Cast(x=x, DstT=np.int8)
    raw_ops.Placeholder(dtype="int32", shape=[None, 4])


def wrapping(x: tf.Tensor, padding: hints.Padding, data_format: hints.DataFormat) -> None:
    raw_ops.Conv2D(input=x, filter=x, strides=[1], padding=padding, data_format=data_format)
    raw_ops.MaxPool(input=x, ksize=[1], strides=[1], padding=b"SAME", data_format=data_format)


def mistakes(x: tf.Tensor) -> None:
    raw_ops.Relu(x)  # type: ignore[call-arg]
    raw_ops.Relu(features=x, nmae="relu")  # type: ignore[call-arg]
    raw_ops.Conv2D(input=x, filter=x, strides=[1], padding="FULL")  # type: ignore[arg-type]
    print(raw_ops.TopKV2(input=x, k=2).indexes)  # type: ignore[attr-defined]
    print(raw_ops.Rellu)  # type: ignore[attr-defined]
    raw_ops.Reshape(tensor=x, shape=None)  # type: ignore[arg-type]
    raw_ops.Reshape(tensor=x, shape=[None, 4])  # type: ignore[list-item]
    raw_ops.Reshape(tensor=x, shape="4")  # type: ignore[arg-type]
    raw_ops.Conv2D(input=x, filter=x, strides=[1], padding=b"same")  # type: ignore[arg-type]
    raw_ops.LogicalAnd(x=1.5, y=x)  # type: ignore[arg-type]
    raw_ops.LogicalAnd(x=x, y="a")  # type: ignore[arg-type]
    raw_ops.Relu(features="a")  # type: ignore[arg-type]
    raw_ops.StringLength(input=1)  # type: ignore[arg-type]
    raw_ops.AddN(inputs=x)  # type: ignore[arg-type]
    raw_ops.Squeeze(input=x, axis=x)  # type: ignore[arg-type]
    raw_ops.Cast(x=x, DstT=int)  # type: ignore[arg-type]
