"""Code that people write, after public reports of false alarms and of missed mistakes."""

import importlib.util
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow.compat.v1 as v1
from tensorflow.keras.preprocessing import sequence
from tensorflow.keras.utils import to_categorical
from tensorflow.python.framework import dtypes, ops, tensor
from tensorflow.python.ops import array_ops
from typing_extensions import assert_type

from tfinst.ops import Conv2DInst

x = tf.ones([2, 2])
i = tf.constant([1, 0])


def operators_that_are_attached_at_run_time() -> None:
    for result in (i % 2, 2.0**x, ~(x > 1), (x > 1) ^ (x > 2)):
        assert_type(result, tf.Tensor)


def indexing_and_iteration() -> None:
    a, b = x
    for result in (x[..., tf.newaxis], x[0, ...], a, b):
        assert_type(result, tf.Tensor)
    for row in x:
        assert_type(row, tf.Tensor)
    assert_type(len(tf.data.Dataset.range(2)), int)


def python_values_for_a_tensor() -> None:
    assert_type(tf.Variable(1.0), tf.Variable)
    assert_type(tf.Variable(np.zeros(3)), tf.Variable)
    for result in (tf.constant(b"a"), tf.constant(1j), tf.transpose(np.zeros((2, 3)))):
        assert_type(result, tf.Tensor)


def tensors_for_python_values() -> None:
    for result in (tf.tile(x, [1, tf.shape(x)[0]]), tf.transpose(x, i), tf.concat([x, x], tf.constant(0))):
        assert_type(result, tf.Tensor)
    if importlib.util.find_spec("tensorboard"):
        tf.summary.scalar("s", x[0, 0])


def shapes_and_dtypes() -> None:
    print(x.shape[0] * 2, range(x.shape[0]))
    assert_type(tf.TensorSpec(None), tf.TensorSpec)
    assert_type(x.shape.rank is None, bool)
    assert_type(tf.ones([2], np.float32), tf.Tensor)


def other_spellings() -> None:
    assert_type(tf.pad(x, [[1, 1], [0, 0]], mode="reflect"), tf.Tensor)
    padding = "same".upper()
    with tf.Graph().as_default():
        kernel = tf.ones([1, 1, 1, 1])
        conv = Conv2DInst(tf.nn.conv2d(kernel, kernel, 1, padding).op)
        assert_type(tf.nn.conv2d(kernel, kernel, conv.attrs.strides, padding=conv.attrs.padding), tf.Tensor)


def imports() -> None:
    print(to_categorical([0, 1]), sequence.pad_sequences([[1], [2, 3]]), array_ops.identity(x))
    with tf.Graph().as_default():
        private: tensor.Tensor = v1.placeholder(tf.float32)
    op: ops.Operation = private.op
    dtype: dtypes.DType = private.dtype
    assert_type(private, tf.Tensor)
    assert_type(op, tf.Operation)
    assert_type(dtype, tf.DType)


@tf.function
def double(value: tf.Tensor) -> tf.Tensor:
    return value * 2


class Doubler(tf.Module):
    @tf.function
    def double(self, value: tf.Tensor) -> tf.Tensor:
        return value * 2


def members_of_a_compiled_function() -> None:
    assert_type(double.get_concrete_function(tf.TensorSpec(None))(x), tf.Tensor)
    doubler = Doubler()
    assert_type(doubler.double.get_concrete_function(tf.TensorSpec(None))(x), tf.Tensor)


def misspelt_members() -> None:
    with tf.Graph().as_default():
        op = tf.constant(1).op
    print(x.shpae)  # type: ignore[attr-defined]
    print(op.ouputs)  # type: ignore[attr-defined]
    print(tf.nn.relux)  # type: ignore[attr-defined]
    print(tf.placeholder)  # type: ignore[attr-defined]


def wrong_calls() -> None:
    tf.raw_ops.Snapshot(x)  # type: ignore[call-arg]
    double(x, training=True)  # type: ignore[call-arg]
    with tf.Graph().as_default():
        kernel = tf.ones([1, 1, 1, 1])
        conv = Conv2DInst(tf.nn.conv2d(kernel, kernel, 1, "SAME").op)
        assert_type(tf.gather(conv.input.source, [0]), tf.Tensor)
        tf.gather(conv.input, [0])  # type: ignore[call-overload]


def results_taken_for_a_tensor() -> None:
    print(tf.math.top_k(x).shape)  # type: ignore[attr-defined]
    with tf.Graph().as_default() as graph:
        tf.constant(1, name="conv")
    print(graph.get_operation_by_name("conv").shape)  # type: ignore[attr-defined]


def other_operands() -> None:
    assert_type(x @ tf.linalg.LinearOperatorIdentity(2), tf.Tensor)
    assert_type(tf.complex(*tf.unstack(x)), tf.Tensor)
    limits = [0.0, 1.0]
    assert_type(tf.clip_by_value(x, *limits), tf.Tensor)


def a_result_of_any_kind_is_not_taken_for_dense() -> None:
    words = tf.strings.split(tf.constant(["A b", "c"]))
    assert_type(tf.strings.lower(words), Any)
    assert_type(tf.cast(tf.strings.length(words), tf.float32), Any)


def the_order_of_arguments_before_version_1() -> None:
    tf.concat(1, [x, x])  # type: ignore[call-overload]
    tf.split(0, 2, x)  # type: ignore[call-overload]


class Masked(tf.experimental.ExtensionType):
    values: tf.Tensor  # pyright: ignore[reportUninitializedInstanceVariable]
    mask: tf.Tensor  # pyright: ignore[reportUninitializedInstanceVariable]


def extension_types() -> None:
    @tf.experimental.dispatch_for_binary_elementwise_apis(tf.Tensor, Masked)
    def binary(function: Any, left: tf.Tensor, right: Masked) -> Masked:
        return Masked(function(left, right.values), right.mask)

    @tf.experimental.dispatch_for_api(tf.stack, {"values": list[Masked]})
    def stack(values: list[Masked], axis: int = 0) -> Masked:
        return Masked(tf.stack([each.values for each in values], axis), [each.mask for each in values])

    masked = Masked([1.0, 2.0], [True, False])
    print(tf.add(x, masked).mask, tf.stack([masked, masked]).mask)
