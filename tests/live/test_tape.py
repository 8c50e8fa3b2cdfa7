"""The stand-in that a GradientTape passes to a gradient function."""

import pytest
import tensorflow as tf
from tensorflow.python.framework.ops import _gradient_registry

import tfinst
from tfinst import ops


def stand_in(monkeypatch, op_type, compute, traced=False):
    seen = []
    entry = _gradient_registry._registry[op_type]
    original = entry["type"]
    monkeypatch.setitem(entry, "type", lambda op, *grads: seen.append(op) or original(op, *grads))

    def differentiate(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = compute(x)
        return tape.gradient(y, x)

    (tf.function(differentiate) if traced else differentiate)(tf.ones([1, 2, 2, 1]))
    return seen[0]


@pytest.mark.parametrize("traced", [False, True])
def test_attributes_repr_and_kept_tensors(monkeypatch, traced):
    op = stand_in(monkeypatch, "Split", lambda x: tf.raw_ops.Split(axis=1, value=x, num_split=2), traced)
    split = ops.SplitInst(op)
    assert split.op is op and split == tfinst.wrap(op)
    assert (split.attrs.num_split, split.attrs.T) == (2, tf.float32)
    assert split.split_dim.source is op.inputs[0]
    assert split.split_dim.constant().tolist() == 1
    assert "value=<dropped>" in repr(split)
    assert (split.split_dim.producer(ops.ConstInst) is not None) == traced
    with pytest.raises(tfinst.Error, match="dropped input 'value' of Split, because"):
        _ = split.value.source
    with pytest.raises(tfinst.Error, match="dropped output 'output' of Split"):
        split.output()


def test_attributes_as_the_caller_spelled_them(monkeypatch):
    def convolve(x):
        return tf.raw_ops.Conv2D(input=x, filter=tf.ones([1, 1, 1, 1]), strides=(1, 1, 1, 1), padding=b"SAME")

    attrs = ops.Conv2DInst(stand_in(monkeypatch, "Conv2D", convolve)).attrs
    assert (attrs.strides, attrs.padding, attrs.data_format, attrs.explicit_paddings) == (
        [1, 1, 1, 1],
        "SAME",
        "NHWC",
        [],
    )


def test_lists_when_every_input_is_dropped(monkeypatch):
    pack = ops.PackInst(stand_in(monkeypatch, "Pack", lambda x: tf.stack([x, x, x])))
    assert [handle.index for handle in pack.values] == [0, 1, 2]
    with pytest.raises(tfinst.DroppedTensorError):
        _ = pack.values.sources


def test_an_argument_after_a_list(monkeypatch):
    concat = ops.ConcatV2Inst(stand_in(monkeypatch, "ConcatV2", lambda x: tf.concat([x, x], 3)))
    assert (concat.axis.index, int(concat.axis.source), len(concat.values.sources)) == (2, 3, 2)


def test_a_kept_output_and_a_wrong_class(monkeypatch):
    op = stand_in(monkeypatch, "Tanh", tf.tanh)
    assert ops.TanhInst(op).y() is op.outputs[0]
    with pytest.raises(tfinst.OpTypeError, match="is a Tanh, not a Relu"):
        ops.ReluInst(op)
