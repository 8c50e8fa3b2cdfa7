"""Classes on a TensorFlow that defines their op differently: really so on an old one, and by a made-up class on any."""

import pytest
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

import tfinst
from tests.support.every_op import PINNED
from tfinst import ops
from tfinst.live import declare
from tfinst.schema import Arg, Attr, Op

X, Y, T = Arg("x", dtype_attr="T"), Arg("y", dtype_attr="T"), Attr("T", "type")
VERSION = f"TensorFlow {tf.__version__}"
old_only = pytest.mark.skipif(not tf.__version__.startswith("2.15."), reason="needs TensorFlow 2.15")


def declared(op):
    attrs = type("A", (declare.Attrs,), {attr.name: declare.Member(attr.name) for attr in op.attrs}, definition=op)
    return type("NewerInst", (declare.Inst,), {}, definition=op, attrs=attrs)


def test_a_newer_attribute_reads_as_its_default_and_cannot_be_set(graph):
    neg = declare.builder(declared(Op("Neg", (X,), (Y,), (T, Attr("fast", "bool", default=True)))))
    for inst in (neg(1.0), neg(1.0, fast=True)):
        assert inst.attrs.fast is True
        assert list(inst.op.node_def.attr) == ["T"]
    with pytest.raises(tfinst.VersionError, match=f"Neg: in {VERSION}, attribute 'fast' does not exist"):
        neg(1.0, fast=False)


def test_a_missing_op(graph):
    with pytest.raises(tfinst.VersionError, match=f"Newer is not registered in {VERSION}"):
        declare.builder(declared(Op("Newer")))()


def test_other_arguments_never_give_a_wrong_slot(graph):
    cls = declared(Op("Neg", (Arg("first", dtype="int32"), X), (Y,), (T,)))
    for call in (lambda: cls(tf.negative(1.0).op), lambda: declare.builder(cls)(0, 1.0)):
        with pytest.raises(tfinst.VersionError, match=rf"Neg is \(x\) -> \(y\) in {VERSION}"):
            call()


def test_grad_a_on_any_version(graph):
    a = tf.eye(2)
    assert ops.mat_mul(a, a, grad_a=False).attrs.grad_a is False


@old_only
def test_tensorflow_2_15(graph):
    assert not PINNED and op_def_registry.get("XlaSparseDenseMatmulWithStaticBufferSize") is None
    with pytest.raises(tfinst.VersionError, match=f"MatMul: in {VERSION}, attribute 'grad_a'"):
        ops.mat_mul(tf.eye(2), tf.eye(2), grad_a=True)
    with pytest.raises(tfinst.VersionError, match=f"CheckPinned is not registered in {VERSION}"):
        ops.check_pinned(1.0)
    with pytest.raises(tfinst.VersionError, match=f"CustomAggregator is .* in {VERSION}"):
        ops.custom_aggregator(1.0, id="a")
    with pytest.raises(tfinst.Error, match=f"of {VERSION} has no 'CheckPinned'"):
        _ = tfinst.raw_ops.CheckPinned
